/* sweat alert list, show and history. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/alert.h"
#include "report/print.h"

#define TARGETS_SHOWN 3
#define SUBJECTS_SHOWN 40
#define HISTORY_SHOWN 100

static void write_targets(struct buf *cell, const json_t *rule)
{
    const json_t *targets = json_at(rule, "targets");
    const size_t count = json_array_size(targets);

    for (size_t i = 0; i < count && i < TARGETS_SHOWN; i++)
        buf_join(cell, " ", json_string_value(json_array_get(targets, i)));
    if (count > TARGETS_SHOWN)
        buf_printf(cell, " and %zu more", count - TARGETS_SHOWN);
}

static void write_name(struct buf *cell, const json_t *rule)
{
    buf_puts(cell, json_text_at(rule, "full_name"));
}

static int run_list(struct options *options, const struct command_spec *spec)
{
    static const struct column columns[] = {
        { "name", "NAME", .write = write_name },
        { .key = "owner" },
        { "severity", "SEVERITY", .kind = COLUMN_TEXT },
        { "when", "WHEN", .kind = COLUMN_TEXT },
        { .key = "threshold" },
        { "for", "FOR", .kind = COLUMN_DURATION, .spare = 1 },
        { "per", "PER", .kind = COLUMN_TEXT, .spare = 2 },
        { "status", "STATUS", .kind = COLUMN_TEXT },
        { .key = "pending" },
        { .key = "firing" },
        { "targets", "TARGETS", .kind = COLUMN_NAME, .write = write_targets },
        { 0 },
    };
    struct call call = cli_path(options, spec, "alerts/rules", NULL);
    json_t *answer = cli_list(&call, 0);
    const json_t *items = json_at(answer, "items");

    if (answer && !cli_print_data(options, items, columns, items)) {
        table_print(columns, items);
        alert_print_notes(answer);
    }
    json_decref(answer);
    return call.status;
}

const struct cli_command alert_list_command = {
    .spec = { .name = "sweat alert list",
              .summary = "List the rules for alerts, with their targets and status.",
              .options = { cli_output_options, cli_hub_options },
              .examples = "  sweat alert list\n" },
    .run = run_list,
};

static struct label duration_at(const json_t *item, const char *key)
{
    return clock_duration_label(json_int_at(item, key));
}

static void print_and_clear(const char *label, struct buf *text)
{
    print_detail(label, buf_text(text));
    buf_truncate(text, 0);
}

static const char *side_that_clears(const char *when)
{
    if (strchr(when, '>'))
        return strchr(when, '=') ? "below" : "at or below";
    return strchr(when, '=') ? "above" : "at or above";
}

static void print_terms(const json_t *rule)
{
    const double resolves_at = json_number_at(rule, "resolves_at");
    struct buf text = { 0 };

    print_line("Rule %s   %s   %s", json_text_at(rule, "full_name"), json_text_at(rule, "severity"),
               json_text_at(rule, "status"));
    buf_puts(&text, json_text_at(rule, "when"));
    if (json_int_at(rule, "for"))
        buf_printf(&text, " for %s", duration_at(rule, "for").text);
    buf_printf(&text, ", per %s", json_text_at(rule, "per"));
    print_and_clear("Fires", &text);
    buf_printf(&text, "after %s ", duration_at(rule, "resolves_after").text);
    if (isnan(resolves_at))
        buf_puts(&text, "without it");
    else
        buf_printf(&text, "%s %s", side_that_clears(json_text_at(rule, "when")),
                   units_label(resolves_at, json_text_at(rule, "unit")).text);
    print_and_clear("Ends", &text);
    alert_write_list(&text, json_at(rule, "notify"));
    print_and_clear("Tells", &text);
    print_detail("Advice", json_text_at(rule, "advice"));
    buf_free(&text);
}

static void write_channels(struct buf *cell, const json_t *attachment)
{
    alert_write_list(cell, json_at(attachment, "notify"));
    if (!cell->length)
        buf_puts(cell, "nobody");
}

static void write_place(struct buf *cell, const json_t *subject)
{
    const char *gpu = json_text_at(subject, "gpu");

    buf_printf(cell, "%s%s%s", json_text_at(subject, "node"), *gpu ? ":" : "", gpu);
}

static void write_status(struct buf *cell, const json_t *subject)
{
    buf_puts(cell, json_is_true(json_at(subject, "silenced")) ? "silenced"
                                                              : json_text_at(subject, "status"));
}

static void print_part(const struct column *columns, const json_t *items)
{
    if (!json_array_size(items))
        return;
    putchar('\n');
    table_print(columns, items);
}

static void print_rule(const json_t *rule, const struct column *subject_columns, bool all)
{
    static const struct column attachment_columns[] = {
        { "target", "ATTACHED TO", .kind = COLUMN_TEXT },
        { "user", "BY", .is_optional = true },
        { "ended", "JOB ENDED", .kind = COLUMN_TIME, .is_optional = true },
        { "notify", "TELLS", .write = write_channels },
        { 0 },
    };
    static const struct column silence_columns[] = {
        { "target", "SILENCED AT", .kind = COLUMN_TEXT },
        { "until", "UNTIL", .kind = COLUMN_TIME },
        { "author", "BY", .kind = COLUMN_TEXT },
        { "comment", "COMMENT", .kind = COLUMN_NAME, .is_optional = true },
        { 0 },
    };
    const int64_t count = json_int_at(rule, "pending") + json_int_at(rule, "firing");
    json_t *subjects = json_at(rule, "subjects");

    while (!all && json_array_size(subjects) > SUBJECTS_SHOWN)
        json_array_remove(subjects, json_array_size(subjects) - 1);
    print_terms(rule);
    print_part(attachment_columns, json_at(rule, "attachments"));
    print_part(silence_columns, json_at(rule, "silences"));
    print_part(subject_columns, subjects);
    if (count > (int64_t)json_array_size(subjects))
        print_line("In all, %" PRId64 " firing and %" PRId64 " pending%s.",
                   json_int_at(rule, "firing"), json_int_at(rule, "pending"),
                   all ? "" : "; --all lists them");
}

static int run_show(struct options *options, const struct command_spec *spec)
{
    struct call call = cli_path(options, spec, "alerts/rules", options->operands.items[0]);
    json_t *rule = cli_send(&call, "GET", NULL);
    const char *unit = json_text_at(rule, "unit");
    const struct column columns[] = {
        { "status", "NOW", .write = write_status },
        { .key = "silenced" },
        { "node", "WHERE", .write = write_place, .is_optional = true },
        { .key = "gpu" },
        { .key = "uuid" },
        { "job", "JOB", .is_optional = true },
        { "user", "USER", .is_optional = true },
        { "value", "VALUE", *unit ? COLUMN_NUMBER : COLUMN_TEXT, unit, .is_optional = true },
        { "since", "SINCE", .kind = COLUMN_TIME },
        { "seen", "LAST SEEN", .kind = COLUMN_TIME, .spare = 1 },
        { 0 },
    };

    if (rule && !cli_print_data(options, rule, columns, json_at(rule, "subjects"))) {
        print_rule(rule, columns, options_get(options, "all"));
        alert_print_notes(rule);
    }
    json_decref(rule);
    return call.status;
}

static const struct option_spec show_flags[] = {
    { "all", 'a', NULL, NULL, "list all that is pending or firing, not just the first" },
    { 0 },
};

const struct cli_command alert_show_command = {
    .spec = { .name = "sweat alert show",
              .operands = "NAME",
              .summary = "Show a rule, whom it tells, and what is pending or firing now.",
              .options = { show_flags, cli_output_options, cli_hub_options },
              .examples = "  sweat alert show low-utilisation\n" },
    .operand_count = 1,
    .run = run_show,
};

static const struct option_spec history_flags[] = {
    { "status", 0, "STATUS", NULL, "only firing, or only resolved" },
    { "severity", 0, "LEVEL", NULL, "only info, warning or critical" },
    { "user", 'u', "USER", NULL, "only about this user's jobs" },
    { "job", 'j', "ID", NULL, "only about this job" },
    { "node", 'w', "NODES", NULL, "only about these nodes or their GPUs: gpu[01-04]" },
    { "since", 'S', "TIME", NULL, "only those that were firing at TIME or later" },
    { "until", 'E', "TIME", NULL, "only those that had fired by TIME" },
    { "limit", 'n', "N", NULL, "only the last N (100; with --json or --csv, all)" },
    { "verbose", 'v', NULL, NULL, "add the evidence, the advice, and who was told" },
    { 0 },
};

static void write_length(struct buf *cell, const json_t *alert)
{
    const int64_t resolved_s = json_int_at(alert, "resolved");

    if (resolved_s)
        buf_puts(cell, clock_duration_label(resolved_s - json_int_at(alert, "fired")).text);
}

static const struct column history_columns[] = {
    { .key = "id" },
    { "fired", "FIRED", .kind = COLUMN_TIME },
    { "rule", "RULE", .kind = COLUMN_TEXT },
    { "severity", "SEVERITY", .spare = 1 },
    { "status", "STATUS", .kind = COLUMN_TEXT },
    { "resolved", "AFTER", .write = write_length, .spare = 2 },
    { "place", "WHERE", .kind = COLUMN_NAME },
    { .key = "subject_count" },
    { .key = "gpu_seconds" },
    { .key = "evidence" },
    { .key = "reason" },
    { 0 },
};

static void print_alert(const json_t *alert)
{
    const json_t *told = json_at(alert, "told");
    struct buf text = { 0 };

    print_line("%s  %s (%s) on %s", clock_time_label(json_int_at(alert, "fired"), "%F %T %Z").text,
               json_text_at(alert, "rule"), json_text_at(alert, "severity"),
               json_text_at(alert, "place"));
    print_detail("Seen", json_text_at(alert, "evidence"));
    print_detail("Try", json_text_at(alert, "advice"));
    for (size_t i = 0; i < json_array_size(told); i++) {
        buf_join(&text, ", ", json_text_at(json_array_get(told, i), "channel"));
        if (*json_text_at(json_array_get(told, i), "user"))
            buf_printf(&text, " (%s)", json_text_at(json_array_get(told, i), "user"));
    }
    print_and_clear("Told", &text);
    write_length(&text, alert);
    if (text.length)
        buf_printf(&text, " later: %s", json_text_at(alert, "reason"));
    print_and_clear("Ended", &text);
    buf_free(&text);
}

static int run_history(struct options *options, const struct command_spec *spec)
{
    const char *limit_text = options_get(options, "limit");
    const bool is_data = options_get(options, "json") || options_get(options, "csv");
    struct call call = cli_path(options, spec, "alerts", NULL);
    int64_t limit = is_data ? 0 : HISTORY_SHOWN;
    const json_t *items;
    json_t *answer;

    if (limit_text && !number_parse(limit_text, 1, INT32_MAX, &limit))
        call.status = options_misuse(spec, "--limit: '%s' is not a number above 0", limit_text);
    cli_add(&call, "rule", options->operands.count ? options->operands.items[0] : NULL);
    cli_pass(&call, "status");
    cli_pass(&call, "severity");
    cli_pass(&call, "user");
    cli_pass(&call, "job");
    cli_pass(&call, "node");
    cli_pass_time(&call, "since");
    cli_pass_time(&call, "until");
    answer = cli_list(&call, limit);
    items = json_at(answer, "items");
    if (answer && !cli_print_data(options, items, history_columns, items)) {
        if (!json_array_size(items))
            log_line("no alerts to show");
        else if (!options_get(options, "verbose"))
            table_print(history_columns, items);
        for (size_t i = 0; options_get(options, "verbose") && i < json_array_size(items); i++)
            print_alert(json_array_get(items, i));
        if (!limit_text && *json_text_at(answer, "next"))
            log_line("these are the latest; --limit shows more");
    }
    json_decref(answer);
    return call.status;
}

const struct cli_command alert_history_command = {
    .spec = { .name = "sweat alert history",
              .operands = "[NAME]",
              .summary = "List the alerts that have fired, the newest first.",
              .options = { history_flags, cli_output_options, cli_hub_options },
              .examples = "  sweat alert history --status firing\n"
                          "  sweat alert history hung-job --since 7d --verbose\n" },
    .optional_count = 1,
    .run = run_history,
};
