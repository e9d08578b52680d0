/* sweat alert deliveries. */
#include <inttypes.h>

#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/cli.h"
#include "report/print.h"

#define DEFAULT_LIMIT 50

static const struct option_spec flags[] = {
    { "status", 0, "STATUS", NULL, "only those that are waiting, sent or failed" },
    { "limit", 'n', "N", NULL, "only the newest N (50; with --json or --csv, all)" },
    { 0 },
};

char *cli_delivery_trouble(const json_t *status)
{
    const json_t *sum = json_at(status, "deliveries");

    if (!*json_text_at(sum, "channel"))
        return NULL;
    return xasprintf("deliveries are failing (%" PRId64 " being retried, %" PRId64
                     " failed), the latest to %s: %s",
                     json_int_at(sum, "retrying"), json_int_at(sum, "failed"),
                     json_text_at(sum, "channel"), json_text_at(sum, "error"));
}

static void write_recipient(struct buf *cell, const json_t *item)
{
    const char *recipients = json_text_at(item, "recipients");

    buf_puts(cell, *recipients ? recipients : json_text_at(item, "channel"));
    if (!*recipients && *json_text_at(item, "user"))
        buf_printf(cell, " (%s)", json_text_at(item, "user"));
}

static const struct column columns[] = {
    { "id", "ID", .kind = COLUMN_NUMBER },
    { "created", "POSTED", .kind = COLUMN_TIME },
    { "rule", "RULE", .kind = COLUMN_TEXT },
    { "kind", "MESSAGE", .kind = COLUMN_TEXT },
    { "channel", "TO", .write = write_recipient },
    { .key = "user" },
    { .key = "recipients" },
    { "status", "STATUS", .kind = COLUMN_TEXT },
    { "attempts", "TRIES", .kind = COLUMN_NUMBER, .spare = 1 },
    { .key = "due" },
    { .key = "finished" },
    { .key = "error" },
    { .key = "summary" },
    { .key = "key" },
    { 0 },
};

/* Under the table, since they are long. Deliveries in a row that have the same share a line. */
static void print_errors(const json_t *items)
{
    const int64_t now_s = clock_now_ms() / SECOND_MS;
    struct buf ids = { 0 };
    bool is_first = true;
    const json_t *item;
    size_t i;

    json_array_foreach (items, i, item) {
        const char *error = json_text_at(item, "error");
        const int64_t due_s = json_int_at(item, "due");

        if (!*error)
            continue;
        buf_printf(&ids, "%s%" PRId64, ids.length ? ", " : "", json_int_at(item, "id"));
        if (!due_s && text_equal(error, json_text_at(json_array_get(items, i + 1), "error")) &&
            !json_int_at(json_array_get(items, i + 1), "due"))
            continue;
        if (is_first)
            print_line("%s", "");
        is_first = false;
        print_line("%s: %s%s%s", ids.data, error, due_s > now_s ? "; the next try is in " : "",
                   due_s > now_s ? clock_duration_label(due_s - now_s).text : "");
        buf_truncate(&ids, 0);
    }
    buf_free(&ids);
}

static int run_deliveries(struct options *options, const struct command_spec *spec)
{
    struct call call = cli_path(options, spec, "alerts/deliveries", NULL);
    const char *limit_text = options_get(options, "limit");
    int64_t limit = options_get(options, "json") || options_get(options, "csv") ? 0 : DEFAULT_LIMIT;
    const json_t *items;
    json_t *answer;

    if (limit_text && !number_parse(limit_text, 1, INT32_MAX, &limit))
        call.status = options_misuse(spec, "--limit: '%s' is not a number above 0", limit_text);
    cli_add(&call, "rule", options->operands.count ? options->operands.items[0] : NULL);
    cli_pass(&call, "status");
    answer = cli_list(&call, limit);
    if (!answer)
        return call.status;
    items = json_at(answer, "items");
    if (!cli_print_data(options, items, columns, items)) {
        if (json_array_size(items))
            table_print(columns, items);
        else
            log_line("no deliveries to show");
        print_errors(items);
        if (!limit_text && json_array_size(items) == DEFAULT_LIMIT)
            log_line("these are the newest %d; --limit shows more", DEFAULT_LIMIT);
    }
    json_decref(answer);
    return EXIT_SUCCESS;
}

const struct cli_command alert_deliveries_command = {
    .spec = { .name = "sweat alert deliveries",
              .operands = "[NAME]",
              .summary = "List the messages that wait, were sent or failed.",
              .options = { flags, cli_output_options, cli_hub_options },
              .examples = "  sweat alert deliveries\n"
                          "  sweat alert deliveries hot --status failed\n" },
    .optional_count = 1,
    .run = run_deliveries,
};
