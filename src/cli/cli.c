#include "cli/cli.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "slurm/conf.h"

#define TIMEOUT_MS (2 * MINUTE_MS)
#define ERRAND_TIMEOUT_MS (20 * MINUTE_MS)

const struct option_spec cli_hub_options[] = {
    { "hub", 0, "URL", "client.hub", "the hub to ask (or SWEAT_HUB)" },
    { "token-file", 0, "FILE", "client.token_file",
      "a token (or SWEAT_TOKEN); with none, MUNGE is used" },
    { "fingerprint", 0, "PIN", "client.fingerprint", "the hub's key, as it prints it" },
    { 0 },
};

const struct option_spec cli_output_options[] = {
    { "json", 0, NULL, NULL, "print JSON" },
    { "csv", 0, NULL, NULL, "print CSV" },
    { 0 },
};

const struct option_spec cli_json_option[] = {
    { "json", 0, NULL, NULL, "print JSON" },
    { 0 },
};

struct call cli_path(struct options *options, const struct command_spec *spec, const char *path,
                     const char *operand)
{
    struct call call = { .options = options, .spec = spec };

    buf_printf(&call.path, "/api/v1/%s", path);
    if (operand && call.path.data[call.path.length - 1] != '/')
        buf_putc(&call.path, '/');
    if (operand)
        http_escape(&call.path, operand);
    return call;
}

void cli_add(struct call *call, const char *name, const char *value)
{
    if (!value)
        return;
    buf_printf(&call->path, "%c%s=", strchr(buf_text(&call->path), '?') ? '&' : '?', name);
    http_escape(&call->path, value);
}

void cli_pass(struct call *call, const char *flag)
{
    struct buf values = { 0 };

    if (options_get(call->options, flag)) {
        options_join(call->options, flag, &values);
        /* An empty filter, as from an unset variable, must not pass for none. */
        if (!values.length && !call->status)
            call->status = options_misuse(call->spec, "--%s is empty", flag);
        cli_add(call, flag, buf_text(&values));
    }
    buf_free(&values);
}

int cli_read_time(const struct options *options, const struct command_spec *spec, const char *flag,
                  int64_t *time_ms)
{
    const char *text = options_get(options, flag);

    if (!text || clock_parse_time(text, clock_now_ms(), time_ms))
        return OPTIONS_GO_ON;
    return options_misuse(spec,
                          "--%s: '%s' is not a time; write 90m, 2d, 2026-03-01 or 2026-03-01T14:30",
                          flag, text);
}

void cli_pass_time(struct call *call, const char *flag)
{
    char seconds[24];
    int64_t time_ms = 0;

    if (!options_get(call->options, flag) || call->status)
        return;
    if (cli_read_time(call->options, call->spec, flag, &time_ms) != OPTIONS_GO_ON) {
        call->status = EXIT_USAGE;
        return;
    }
    snprintf(seconds, sizeof(seconds), "%" PRId64, time_ms / SECOND_MS);
    cli_add(call, flag, seconds);
}

struct client *cli_connect(struct settings *settings, int64_t timeout_ms, struct error *err)
{
    const struct client_config config = {
        .settings = settings,
        .token = settings->client.token,
        .token_file = settings->client.token_file,
        .role = ROLE_USER,
        .timeout_ms = timeout_ms,
        .stop_flag = -1,
    };

    slurm_conf_find_munge_socket(settings);
    return client_open(&config, err);
}

/* method is NULL for a list. */
static json_t *make_call(struct call *call, const char *method, const json_t *body, size_t limit)
{
    const int64_t timeout_ms = call->is_errand ? ERRAND_TIMEOUT_MS : TIMEOUT_MS;
    struct error err;
    struct client *client =
        call->status ? NULL : cli_connect(&call->options->settings, timeout_ms, &err);
    json_t *answer = NULL;

    if (client)
        answer = method ? client_call(client, method, call->path.data, body, &err)
                        : client_list(client, call->path.data, limit, &err);
    if (!answer && !call->status) {
        log_line("%s", err.message);
        /* The hub checks most arguments, so that the rules stand in one place. */
        call->status = client && client_last_status(client) == 400 ? EXIT_USAGE : EXIT_FAILURE;
    }
    client_close(client);
    buf_free(&call->path);
    return answer;
}

json_t *cli_send(struct call *call, const char *method, const json_t *body)
{
    return make_call(call, method, body, 0);
}

json_t *cli_list(struct call *call, size_t limit)
{
    return make_call(call, NULL, NULL, limit);
}

bool cli_print_data(const struct options *options, const json_t *whole,
                    const struct column *columns, const json_t *items)
{
    struct buf text = { 0 };

    if (options_get(options, "csv")) {
        table_print_csv(columns, items);
        return true;
    }
    if (!options_get(options, "json"))
        return false;
    /* Some characters above ASCII steer a terminal too. */
    json_write(&text, whole, JSON_ENSURE_ASCII | (isatty(STDOUT_FILENO) ? JSON_INDENT(2) : 0));
    puts(buf_text(&text));
    buf_free(&text);
    return true;
}

void cli_warn_if_stale(const json_t *answer)
{
    const json_t *scheduler = json_at(answer, "scheduler");
    const char *cause = json_text_at(scheduler, "error");

    if (!json_is_true(json_at(scheduler, "stale")))
        return;
    if (json_int_at(scheduler, "time"))
        log_line("warning: the scheduler data is %s old, from %s%s%s",
                 clock_duration_label(json_int_at(scheduler, "age")).text,
                 clock_time_label(json_int_at(scheduler, "time"), "%F %T %Z").text,
                 *cause ? ": " : "", cause);
    else
        log_line("no data from Slurm%s%s", *cause ? ": " : " yet", cause);
}
