/* sweat metrics. */
#include <stdio.h>

#include "base/text.h"
#include "cli/cli.h"
#include "report/catalogue.h"

static const struct option_spec flags[] = {
    { "traintask", 0, NULL, NULL, "how Tencent's QCE/TI_TRAINTASK metrics follow from them" },
    { "prometheus", 0, NULL, NULL, "their names in Prometheus" },
    { 0 },
};

static const struct column prometheus_columns[] = {
    { "name", "METRIC", .kind = COLUMN_TEXT },
    { "prometheus.name", "IN PROMETHEUS", .kind = COLUMN_TEXT },
    { "prometheus.type", "TYPE", .kind = COLUMN_TEXT },
    { .key = "prometheus.factor" },
    { 0 },
};

static const struct column own_columns[] = {
    { "name", "METRIC", .kind = COLUMN_TEXT },
    { "unit", "UNIT", .kind = COLUMN_TEXT },
    { .key = "resolution" },
    { .key = "domain" },
    { .key = "aggregation" },
    { "description", "MEANING", .kind = COLUMN_TEXT },
    { 0 },
};

static void write_formula(struct buf *cell, const json_t *item)
{
    const char *rule = json_text_at(item, "rule");
    const char *first = json_string_value(json_array_get(json_at(item, "metrics"), 0));
    const char *second = json_string_value(json_array_get(json_at(item, "metrics"), 1));
    const double factor = json_number_at(item, "factor");

    if (!second)
        buf_puts(cell, first);
    else if (text_equal(rule, "ratio"))
        buf_printf(cell, "%s / %s", first, second);
    else
        buf_printf(cell, text_equal(rule, "sum") ? "(%s + %s)" : "max(%s, %s)", first, second);
    if (factor != 1)
        buf_printf(cell, " %c %.0f", factor > 1 ? '*' : '/', factor > 1 ? factor : 1 / factor);
}

static const struct column traintask_columns[] = {
    { "name", "NAME", .kind = COLUMN_TEXT },
    { "dimension", "DIMENSION", .kind = COLUMN_TEXT },
    { "unit", "UNIT", .kind = COLUMN_TEXT },
    { "metrics", "FROM", .write = write_formula },
    { .key = "rule" },
    { .key = "factor" },
    { 0 },
};

static int run_metrics(struct options *options, const struct command_spec *spec)
{
    const bool traintask = options_get(options, "traintask");
    const struct column *columns = traintask                            ? traintask_columns
                                   : options_get(options, "prometheus") ? prometheus_columns
                                                                        : own_columns;
    json_t *items = traintask ? catalogue_traintask_json() : catalogue_json();

    (void)spec;
    if (!cli_print_data(options, items, columns, items)) {
        table_print(columns, items);
        if (traintask)
            puts("\nA kind of file system that is not mounted counts as 0 in a sum or a max.");
    }
    json_decref(items);
    return EXIT_SUCCESS;
}

const struct cli_command metrics_command = {
    .spec = { .name = "sweat metrics",
              .summary = "List the metrics that can be queried.",
              .options = { flags, cli_output_options },
              .examples = "  sweat metrics --json\n" },
    .run = run_metrics,
};
