/* sweat query. */
#include <inttypes.h>

#include "base/log.h"
#include "cli/cli.h"

/* With more series than this, the terminal gets one row for each and not one column. */
#define MAX_COLUMNS 8

static const struct option_spec flags[] = {
    { "node", 'w', "NODES", NULL, "only these nodes: gpu[01-04]" },
    { "gpu", 0, "GPUS", NULL, "only these GPUs, by index, name or UUID" },
    { "job", 'j', "ID", NULL, "only what this job held, while it held it" },
    { "since", 'S', "TIME", NULL, "from TIME (1h, or the job's start)" },
    { "until", 'E', "TIME", NULL, "up to TIME (now)" },
    { "period", 0, "SECONDS", NULL, "10, 60, 300, 3600 or 86400 (by the length of time)" },
    { "stat", 0, "STAT", NULL, "mean, min, max, or covered: seconds with readings (mean)" },
    { "by", 0, "KIND", NULL, "one series for each gpu, node or job, or for the cluster" },
    { 0 },
};

static void write_label(struct buf *out, const json_t *labels)
{
    if (*json_text_at(labels, "job"))
        buf_puts(out, json_text_at(labels, "job"));
    if (*json_text_at(labels, "node"))
        buf_join(out, " ", json_text_at(labels, "node"));
    if (*json_text_at(labels, "gpu"))
        buf_printf(out, ":%s", json_text_at(labels, "gpu"));
    if (!out->length)
        buf_puts(out, "cluster");
}

/* One object for each point, with its series' labels. The caller owns the array. */
static json_t *long_rows(const json_t *items)
{
    json_t *rows = json_array();
    const json_t *series;
    size_t i;

    json_array_foreach (items, i, series) {
        for (size_t j = 0; j < json_array_size(json_at(series, "times")); j++) {
            json_t *row = json_append_object(rows);

            json_object_update(row, json_at(series, "labels"));
            json_object_set(row, "time", json_array_get(json_at(series, "times"), j));
            json_object_set(row, "value", json_array_get(json_at(series, "values"), j));
        }
    }
    return rows;
}

/* One object for each window from the first value to the last, with series N's value under "N". */
static json_t *wide_rows(const json_t *answer)
{
    const int64_t since_s = json_int_at(answer, "since");
    const int64_t period_s = json_int_at(answer, "period");
    json_t *rows = json_array();
    const json_t *series;
    size_t i;

    json_array_foreach (period_s > 0 ? json_at(answer, "items") : NULL, i, series) {
        const char key[] = { (char)('0' + i), '\0' };

        for (size_t j = 0; j < json_array_size(json_at(series, "times")); j++) {
            const int64_t time_s = json_integer_value(json_array_get(json_at(series, "times"), j));
            const size_t at = time_s > since_s && time_s < json_int_at(answer, "until")
                                  ? (time_s - since_s) / period_s
                                  : 0;

            for (size_t next = json_array_size(rows); next <= at; next++)
                json_put_int(json_append_object(rows), "time", since_s + (int64_t)next * period_s);
            json_object_set(json_array_get(rows, at), key,
                            json_array_get(json_at(series, "values"), j));
        }
    }
    while (json_object_size(json_array_get(rows, 0)) == 1)
        json_array_remove(rows, 0);
    return rows;
}

static void print_wide(const json_t *answer)
{
    static const char *const keys[MAX_COLUMNS] = { "0", "1", "2", "3", "4", "5", "6", "7" };
    const json_t *items = json_at(answer, "items");
    struct column columns[MAX_COLUMNS + 2] = { { "time", "TIME", .kind = COLUMN_TIME } };
    struct strings headings = { 0 };
    json_t *rows = wide_rows(answer);

    for (size_t i = 0; i < json_array_size(items) && i < MAX_COLUMNS; i++) {
        struct buf label = { 0 };

        write_label(&label, json_at(json_array_get(items, i), "labels"));
        *vec_push(&headings) = buf_take(&label);
        columns[i + 1] = (struct column){ keys[i], *vec_last(&headings), COLUMN_NUMBER,
                                          .unit = json_text_at(answer, "unit") };
    }
    table_print(columns, rows);
    strings_free(&headings);
    json_decref(rows);
}

static void print_series(const struct options *options, const json_t *answer)
{
    const struct column columns[] = {
        { "time", "TIME", .kind = COLUMN_TIME },
        { "node", "SERIES", .write = write_label },
        { .key = "gpu" },
        { .key = "uuid" },
        { .key = "job" },
        { "value", "VALUE", COLUMN_NUMBER, .unit = json_text_at(answer, "unit") },
        { 0 },
    };
    const json_t *items = json_at(answer, "items");
    json_t *rows = options_get(options, "json") ? NULL : long_rows(items);

    if (!cli_print_data(options, items, columns, rows)) {
        if (!json_array_size(rows))
            log_line("no readings of %s in that time", json_text_at(answer, "metric"));
        else if (json_array_size(items) <= MAX_COLUMNS)
            print_wide(answer);
        else
            table_print(columns, rows);
    }
    json_decref(rows);
}

static int run_query(struct options *options, const struct command_spec *spec)
{
    static const char *const passed[] = { "node", "gpu", "job", "period", "stat", "by" };
    struct call call = cli_path(options, spec, "query", NULL);
    const json_t *note;
    json_t *answer;
    size_t i;

    cli_add(&call, "metric", options->operands.items[0]);
    for (i = 0; i < COUNT_OF(passed); i++)
        cli_pass(&call, passed[i]);
    cli_pass_time(&call, "since");
    cli_pass_time(&call, "until");
    answer = cli_list(&call, 0);
    if (!answer)
        return call.status;
    print_series(options, answer);
    if (json_int_at(answer, "since") + json_int_at(answer, "period") <
        json_int_at(answer, "kept_since"))
        log_line("a period of %" PRId64
                 " s is kept only from %s; a longer one may reach further back",
                 json_int_at(answer, "period"),
                 clock_time_label(json_int_at(answer, "kept_since"), "%F %R %Z").text);
    json_array_foreach (json_at(answer, "notes"), i, note)
        log_line("%s", json_is_string(note) ? json_string_value(note) : "");
    if (options_get(options, "job"))
        cli_warn_if_stale(answer);
    json_decref(answer);
    return EXIT_SUCCESS;
}

const struct cli_command query_command = {
    .spec = { .name = "sweat query",
              .operands = "METRIC",
              .summary = "Print a metric over time.",
              .options = { flags, cli_output_options, cli_hub_options },
              .examples = "  sweat query gpu.util --job 4821 --period 60\n"
                          "  sweat query gpu.temperature --node gpu01 --since 1d --stat max\n"
                          "  sweat query gpu.power --by cluster --since 7d --csv\n" },
    .operand_count = 1,
    .run = run_query,
};
