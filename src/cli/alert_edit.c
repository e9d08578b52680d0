/* sweat alert add, edit and rm. */
#include <stdio.h>

#include "alert/expression.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/alert.h"

static const struct option_spec flags[] = {
    { "when", 0, "EXPR", NULL, "what to look for: 'gpu.temperature > 80', 'state == hung'" },
    { "for", 0, "DURATION", NULL, "how long it must hold before it fires (0s)" },
    { "severity", 0, "LEVEL", NULL, "info, warning or critical (warning)" },
    { "notify", 0, "CHANNEL", NULL,
      "mail:ADDRESS, mail:owner, or webhook:, slack: or alertmanager:URL" },
    { "notify-file", 0, "FILE", NULL,
      "channels, one a line, to keep a secret out of sight; - is stdin" },
    { "per", 0, "UNIT", NULL, "judge each gpu, node or job (what EXPR is about)" },
    { "clear", 0, "VALUE", NULL, "resolve only beyond this value (5% from the threshold)" },
    { "clear-for", 0, "DURATION", NULL, "how long it must be over (as --for, within 20s to 2m)" },
    { "advice", 0, "TEXT", NULL, "add this to its messages" },
    { 0 },
};

static size_t count_characters(const char *text)
{
    size_t count = 0;

    for (; *text; text++)
        count += ((unsigned char)*text & 0xc0) != 0x80;
    return count;
}

/* Returns 0, or the status to exit with. */
static int check_expression(const char *text)
{
    struct expression expression;
    struct buf shown = { 0 };
    struct error err;
    size_t fault;
    size_t column;
    char *before;

    if (expression_parse(text, &expression, &fault, &err) == 0)
        return 0;
    before = xstrndup(text, fault);
    text_escape(&shown, before);
    column = count_characters(buf_text(&shown));
    text_escape(&shown, text + fault);
    log_line("--when: %s", err.message);
    fprintf(stderr, "  %s\n  %*s^\n", buf_text(&shown), (int)column, "");
    buf_free(&shown);
    free(before);
    return EXIT_USAGE;
}

static int put_terms(json_t *body, const struct options *options, const struct command_spec *spec)
{
    static const char *const keys[][2] = {
        { "when", "when" },     { "for", "for" },     { "severity", "severity" },
        { "per", "per" },       { "clear", "clear" }, { "clear-for", "clear_for" },
        { "advice", "advice" },
    };
    const char *when = options_get(options, "when");
    const int status = when ? check_expression(when) : 0;

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *value = options_get(options, keys[i][0]);

        if (value)
            json_object_set_new(body, keys[i][1],
                                text_equal(value, "default") ? json_null() : json_text(value));
    }
    return status ? status : alert_put_channels(body, options, spec);
}

static int run_add(struct options *options, const struct command_spec *spec)
{
    struct call call = cli_path(options, spec, "alerts/rules", NULL);
    json_t *body = json_object();
    json_t *rule;

    json_put_text(body, "name", options->operands.items[0]);
    call.status = options_get(options, "when") ? put_terms(body, options, spec)
                                               : options_misuse(spec, "--when is missing");
    rule = alert_send(&call, "POST", body);
    if (rule && !options_get(options, "json"))
        log_line("added; it does nothing until you attach it: sweat alert attach %s %s%s",
                 json_text_at(rule, "name"), *json_text_at(rule, "owner") ? "user:" : "cluster",
                 json_text_at(rule, "owner"));
    json_decref(rule);
    return call.status;
}

const struct cli_command alert_add_command = {
    .spec = { .name = "sweat alert add",
              .operands = "NAME",
              .summary = "Add a rule for alerts. It does nothing until it is attached.",
              .options = { flags, cli_json_option, cli_hub_options },
              .examples =
                  "  sweat alert add hot --when 'gpu.temperature > 80' --for 5m --notify "
                  "mail:ops@example.org\n"
                  "  sweat alert add xids --when 'finding == xid' --notify-file slack.txt\n"
                  "  sweat alert add resting --when 'state == idle' --per job --for 20m\n" },
    .operand_count = 1,
    .run = run_add,
};

static int run_edit(struct options *options, const struct command_spec *spec)
{
    struct call call = cli_path(options, spec, "alerts/rules", options->operands.items[0]);
    json_t *body = json_object();

    call.status = put_terms(body, options, spec);
    if (!call.status && !json_object_size(body))
        call.status = options_misuse(spec, "say what to change, as with --when or --for");
    json_decref(alert_send(&call, "PATCH", body));
    return call.status;
}

const struct cli_command alert_edit_command = {
    .spec = { .name = "sweat alert edit",
              .operands = "NAME",
              .summary = "Change a rule. What is not given stays; the value 'default' resets.",
              .options = { flags, cli_json_option, cli_hub_options },
              .examples = "  sweat alert edit high-temperature --when 'gpu.temperature > 88'\n"
                          "  sweat alert edit hot --for 10m --clear default\n" },
    .operand_count = 1,
    .run = run_edit,
};

static int run_rm(struct options *options, const struct command_spec *spec)
{
    struct call call = cli_path(options, spec, "alerts/rules", options->operands.items[0]);

    json_decref(cli_send(&call, "DELETE", NULL));
    return call.status;
}

const struct cli_command alert_rm_command = {
    .spec = { .name = "sweat alert rm",
              .operands = "NAME",
              .summary = "Remove a rule. Its alerts resolve, and stay in the history.",
              .options = { cli_hub_options },
              .examples = "  sweat alert rm hot\n" },
    .operand_count = 1,
    .run = run_rm,
};
