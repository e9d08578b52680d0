/* sweat signal list and info. */
#include "base/log.h"
#include "cli/cli.h"
#include "cli/signal_child.h"
#include "report/print.h"

static const char *const aggregation_names[] = {
    [SWEAT_AGGREGATION_SUM] = "sum",
    [SWEAT_AGGREGATION_AVERAGE] = "average",
    [SWEAT_AGGREGATION_EXPECT_SAME] = "expect_same",
    [SWEAT_AGGREGATION_INTEGER_BITWISE_OR] = "integer_bitwise_or",
};

static void write_control(struct buf *cell, const json_t *item)
{
    buf_puts(cell, json_is_true(json_at(item, "control")) ? "yes" : "no");
}

static const struct column signal_columns[] = {
    { "name", "NAME", .kind = COLUMN_TEXT },
    { "domain", "DOMAIN", .kind = COLUMN_TEXT },
    { "aggregation", "AGGREGATION", .kind = COLUMN_TEXT },
    { "unit", "UNIT", .kind = COLUMN_TEXT },
    { "format", "FORMAT", .kind = COLUMN_TEXT, .spare = 1 },
    { "control", "CONTROL", .kind = COLUMN_TEXT, .write = write_control },
    { "alias_of", "ALIAS OF", .kind = COLUMN_TEXT, .spare = 2 },
    { "description", NULL, .kind = COLUMN_TEXT },
    { 0 },
};

/* name is info's own, or its alias. */
static void add_signal(json_t *items, const struct sweat_signal_info *info, const char *name)
{
    json_t *item = json_append_object(items);

    json_put_text(item, "name", name);
    json_put_text(item, "domain", signal_domain_name(info->domain));
    json_put_text(item, "aggregation", aggregation_names[info->aggregation]);
    json_put_text(item, "unit", info->unit);
    json_put_text(item, "format", info->format == SWEAT_FORMAT_INTEGER ? "integer" : "double");
    json_put_bool(item, "control", info->is_control);
    json_put_text(item, "alias_of", name == info->name ? NULL : info->name);
    json_put_text(item, "description", info->description);
}

static json_t *all_signals(void)
{
    const struct sweat_signal_info *info;
    json_t *items = json_array();

    for (int i = 0; (info = sweat_signal_at(i)); i++)
        add_signal(items, info, info->name);
    for (int i = 0; (info = sweat_signal_at(i)); i++) {
        if (info->alias)
            add_signal(items, info, info->alias);
    }
    return items;
}

static json_t *all_domains(const struct settings *settings)
{
    static const enum sweat_domain domains[] = { SWEAT_DOMAIN_BOARD, SWEAT_DOMAIN_GPU };
    struct signal_child child = signal_child_start(settings);
    json_t *items = json_array();

    for (size_t i = 0; i < COUNT_OF(domains); i++) {
        const struct signal_request request = { .domain = domains[i] };
        const int count = signal_child_call(&child, ACTION_COUNT_DOMAIN, &request, NULL);
        json_t *item = json_append_object(items);

        json_put_text(item, "domain", signal_domain_name(domains[i]));
        json_put_int_if(item, "count", count >= 0, count);
        if (count < 0)
            log_line("warning: %s", child.err.message);
    }
    signal_child_stop(&child);
    return items;
}

static int run_list(struct options *options, const struct command_spec *spec)
{
    static const struct column domain_columns[] = {
        { "domain", "DOMAIN", .kind = COLUMN_TEXT },
        { "count", "COUNT", .kind = COLUMN_NUMBER },
        { 0 },
    };
    const bool domains = options_get(options, "domains");
    const struct column *columns = domains ? domain_columns : signal_columns;
    json_t *items = domains ? all_domains(&options->settings) : all_signals();

    (void)spec;
    if (!cli_print_data(options, items, columns, items))
        table_print(columns, items);
    json_decref(items);
    return EXIT_SUCCESS;
}

static const struct option_spec list_flags[] = {
    { "domains", 0, NULL, NULL, "list the domains, with this machine's count of each" },
    { 0 },
};

const struct cli_command signal_list_command = {
    .spec = { .name = "sweat signal list",
              .summary = "List the signals and controls of a machine's GPUs, by GEOPM's names.",
              .options = { list_flags, cli_output_options },
              .examples = "  sweat signal list\n"
                          "  sweat signal list --domains\n" },
    .run = run_list,
};

static void print_signal(const json_t *item)
{
    struct buf control = { 0 };

    write_control(&control, item);
    print_line("%s: %s", json_text_at(item, "name"), json_text_at(item, "description"));
    if (*json_text_at(item, "alias_of"))
        print_line("  Alias of     %s", json_text_at(item, "alias_of"));
    print_line("  Domain       %s", json_text_at(item, "domain"));
    print_line("  Aggregation  %s", json_text_at(item, "aggregation"));
    print_line("  Unit         %s", json_text_at(item, "unit"));
    print_line("  Format       %s", json_text_at(item, "format"));
    print_line("  Control      %s", buf_text(&control));
    buf_free(&control);
}

static int run_info(struct options *options, const struct command_spec *spec)
{
    const bool named = options->operands.count;
    struct signal_request request = { 0 };
    const json_t *item;
    struct error err;
    json_t *items;
    size_t i;

    if (named && signal_parse_name(options->operands.items[0], &request, &err) < 0)
        return options_misuse(spec, "%s", err.message);
    items = named ? json_array() : all_signals();
    if (named)
        add_signal(items, request.info, request.name);
    if (!cli_print_data(options, named ? json_array_get(items, 0) : items, signal_columns, items)) {
        json_array_foreach (items, i, item) {
            if (i)
                print_line("%s", "");
            print_signal(item);
        }
    }
    json_decref(items);
    return EXIT_SUCCESS;
}

const struct cli_command signal_info_command = {
    .spec = { .name = "sweat signal info",
              .operands = "[NAME]",
              .summary = "Describe a signal, or all of them.",
              .options = { cli_output_options },
              .examples = "  sweat signal info DCGM::SM_ACTIVE\n" },
    .optional_count = 1,
    .run = run_info,
};
