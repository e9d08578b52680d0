/* sweat events. */
#include "report/events.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/cli.h"
#include "report/print.h"

/* What the table needs for the longest meaning of an Xid. */
#define FULL_WIDTH 132

static const struct option_spec flags[] = {
    { "node", 'w', "NODES", NULL, "only on these nodes: gpu[01-04]" },
    { "job", 'j', "ID", NULL, "only on this job's GPUs, while it held them" },
    { "kind", 'k', "KINDS", NULL, "only these: xid, driver, slurmd, gpu_missing" },
    { "cause", 0, "CAUSES", NULL, "only these: program, hardware, system, unknown" },
    { "since", 'S', "TIME", NULL, "from TIME (1d, or the job's start)" },
    { "until", 'E', "TIME", NULL, "up to TIME" },
    { "limit", 'n', "N", NULL, "only the last N" },
    { "verbose", 'v', NULL, NULL, "add the log's own line, and what to do" },
    { 0 },
};

static void write_place(struct buf *cell, const json_t *event)
{
    buf_puts(cell, json_text_at(event, *json_text_at(event, "gpu") ? "gpu" : "node"));
    if (!*json_text_at(event, "gpu") && *json_text_at(event, "bus"))
        buf_printf(cell, " %s", json_text_at(event, "bus"));
}

static const struct column columns[] = {
    { "time", "TIME", .kind = COLUMN_TIME },
    { .key = "last_time" },
    { "node", "WHERE", .write = write_place },
    { .key = "gpu" },
    { .key = "uuid" },
    { .key = "bus" },
    { "kind", "KIND", .kind = COLUMN_TEXT },
    { .key = "xid" },
    { .key = "pid" },
    { "count", "COUNT", .kind = COLUMN_NUMBER },
    { "cause", "CAUSE", .kind = COLUMN_TEXT },
    { "meaning", "WHAT", .write = events_describe },
    { .key = "advice" },
    { .key = "text" },
    { 0 },
};

/* In a narrow terminal, WHAT takes the room of KIND, and is cut to fit. */
static void print_table(const json_t *items)
{
    const bool is_narrow = table_terminal_width() < FULL_WIDTH;
    struct column fitted[COUNT_OF(columns)];

    memcpy(fitted, columns, sizeof(columns));
    for (struct column *column = fitted; is_narrow && column->key; column++) {
        if (text_equal(column->key, "kind"))
            column->heading = NULL;
        if (text_equal(column->key, "meaning"))
            column->kind = COLUMN_NAME;
    }
    table_print(fitted, items);
}

static void keep_last(json_t *answer, size_t count)
{
    const json_t *items = json_at(answer, "items");
    const size_t size = json_array_size(items);
    json_t *last = json_array();

    for (size_t i = size > count ? size - count : 0; i < size; i++)
        json_array_append(last, json_array_get(items, i));
    json_object_set_new(answer, "items", last);
}

static void print_in_full(const json_t *event)
{
    const int64_t lasted_s = json_int_at(event, "last_time") - json_int_at(event, "time");
    struct buf summary = { 0 };

    if (!*json_text_at(event, "gpu"))
        buf_printf(&summary, "%s ", json_text_at(event, "node"));
    events_summarise(&summary, event);
    print_line("%s  %s", clock_time_label(json_int_at(event, "time"), "%F %T %Z").text,
               summary.data);
    if (lasted_s > 0)
        print_line("  For    %s", clock_duration_label(lasted_s).text);
    if (*json_text_at(event, "meaning") && *json_text_at(event, "text"))
        print_line("  Log    %s", json_text_at(event, "text"));
    if (*json_text_at(event, "advice"))
        print_line("  Try    %s", json_text_at(event, "advice"));
    buf_free(&summary);
}

static int run_events(struct options *options, const struct command_spec *spec)
{
    struct call call = cli_path(options, spec, "events", NULL);
    const char *limit_text = options_get(options, "limit");
    int64_t limit = 0;
    const json_t *items;
    json_t *answer;

    if (limit_text && !number_parse(limit_text, 1, INT32_MAX, &limit))
        call.status = options_misuse(spec, "--limit: '%s' is not a number above 0", limit_text);
    cli_pass(&call, "node");
    cli_pass(&call, "job");
    cli_pass(&call, "kind");
    cli_pass(&call, "cause");
    cli_pass_time(&call, "since");
    cli_pass_time(&call, "until");
    answer = cli_list(&call, 0);
    if (!answer)
        return call.status;
    if (limit)
        keep_last(answer, limit);
    items = json_at(answer, "items");
    if (!cli_print_data(options, items, columns, items)) {
        if (!json_array_size(items))
            log_line("no events to show%s",
                     options_get(options, "since") || options_get(options, "job")
                         ? ""
                         : " (--since looks further back than a day)");
        else if (!options_get(options, "verbose"))
            print_table(items);
        for (size_t i = 0; options_get(options, "verbose") && i < json_array_size(items); i++)
            print_in_full(json_array_get(items, i));
    }
    json_decref(answer);
    return EXIT_SUCCESS;
}

const struct cli_command events_command = {
    .spec = { .name = "sweat events",
              .summary = "List Xids, missing GPUs and slurmd's errors.",
              .options = { flags, cli_output_options, cli_hub_options },
              .examples = "  sweat events --cause hardware --since 7d\n"
                          "  sweat events --node gpu01 --verbose\n"
                          "  sweat events --job 4821\n" },
    .run = run_events,
};
