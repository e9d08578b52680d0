/* sweat ledger. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "report/print.h"

static const struct option_spec flags[] = {
    { "by", 0, "KIND", NULL, "user (the default), account, partition, node or gpu-type" },
    { "since", 'S', "TIME", NULL, "from TIME (7d)" },
    { "until", 'E', "TIME", NULL, "up to TIME" },
    { 0 },
};

/* A figure of a row. The terminal has it in hours, unless it is no time. */
static const struct figure {
    const char *key, *heading;
    size_t spare;
    bool is_plain;
} figures[] = {
    { "gpu_seconds", "GPU-HOURS", 0, false },
    { "states.working", "WORKING", 0, false },
    { "states.light", "LIGHT", 3, false },
    { "states.starved", "STARVED", 2, false },
    { "states.hung", "HUNG", 4, false },
    { "states.idle", "IDLE", 0, false },
    { "states.startup", "STARTUP", 7, false },
    { "states.suspended", "SUSPENDED", 11, false },
    { "states.free", "FREE", 1, false },
    { "states.down", "DOWN", 8, false },
    { "states.unknown", "UNKNOWN", 6, false },
    { "lost_seconds", "LOST", 0, false },
    { "lost_while_queued_seconds", "WHILE QUEUED", 9, false },
    { "energy_kwh", "KWH", 10, true },
    { "metered_seconds", NULL, 0, false },
    { "cost", "COST", 5, true },
    { "lost_cost", NULL, 0, true },
    { "energy_cost", NULL, 0, true },
};

static void put_cell(json_t *line, const struct figure *figure, const json_t *row)
{
    const double value = json_number_at(row, figure->key);

    if (value > 0)
        json_object_set_new(line, figure->key,
                            figure->is_plain ? json_sprintf("%.2f", value)
                                             : json_text(units_hours_label(value).text));
}

/* The figures of a row as text, without those that are zero or unknown. */
static json_t *make_line(const json_t *row)
{
    json_t *line = json_object();

    for (size_t i = 0; i < COUNT_OF(figures); i++)
        put_cell(line, &figures[i], row);
    return line;
}

static const char *row_name(const json_t *row)
{
    const char *kind = json_text_at(row, "kind");

    return !*kind                       ? "(all)"
           : text_equal(kind, "others") ? "(others)"
           : text_equal(kind, "unheld") ? "(not held)"
                                        : json_text_at(row, "name");
}

static struct column column_of(const struct figure *figure)
{
    return (struct column){ figure->key, figure->heading, COLUMN_FIGURE, .spare = figure->spare };
}

static void print_rows(const json_t *ledger)
{
    const json_t *total = json_at(ledger, "total");
    struct column columns[COUNT_OF(figures) + 2] = { { "name", .kind = COLUMN_NAME } };
    json_t *rows = json_copy(json_at(ledger, "items"));
    json_t *lines = json_array();
    struct label heading;
    const json_t *row;
    size_t count = 1;
    size_t i;

    text_copy(heading.text, sizeof(heading.text), json_text_at(ledger, "by"));
    for (char *at = heading.text; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    columns[0].heading = heading.text;
    json_array_append(rows, (json_t *)total);
    json_array_foreach (rows, i, row) {
        json_array_append_new(lines, make_line(row));
        json_put_text(json_array_get(lines, i), "name", row_name(row));
    }
    /* A column with nothing in it is left out. */
    for (const struct figure *figure = figures; figure < figures + COUNT_OF(figures); figure++) {
        bool has_any = text_equal(figure->key, "lost_seconds");

        json_array_foreach (lines, i, row)
            has_any = has_any || json_object_get(row, figure->key);
        if (has_any)
            columns[count++] = column_of(figure);
    }
    table_print(columns, lines);
    json_decref(lines);
    json_decref(rows);
}

static void write_state(struct buf *cell, const json_t *line)
{
    static const char *const wasteful[] = { "idle", "hung", "starved", "light", "startup" };
    const json_t *states = json_at(line, "job.states");
    const char *most = wasteful[0];

    for (size_t i = 0; i < COUNT_OF(wasteful); i++) {
        if (json_number_at(states, wasteful[i]) > json_number_at(states, most))
            most = wasteful[i];
    }
    buf_puts(cell, most);
}

static void print_jobs(const json_t *jobs)
{
    static const struct column columns[] = {
        { "job.id", "JOB", .kind = COLUMN_TEXT },
        { "job.name", "NAME", .kind = COLUMN_NAME },
        { "job.user", "USER", .kind = COLUMN_TEXT },
        { "gpu_seconds", "GPU-HOURS", .kind = COLUMN_FIGURE },
        { "lost_seconds", "LOST", .kind = COLUMN_FIGURE },
        { "lost_while_queued_seconds", "WHILE QUEUED", COLUMN_FIGURE, .spare = 1 },
        { "job.states", "MOSTLY", COLUMN_STATE, .write = write_state },
        { 0 },
    };
    json_t *lines = json_array();
    json_t *job;
    size_t i;

    json_array_foreach (jobs, i, job) {
        json_array_append_new(lines, make_line(job));
        json_object_set(json_array_get(lines, i), "job", job);
    }
    puts("\nThe jobs that lost most");
    table_print(columns, lines);
    json_decref(lines);
}

static void add_cost(struct buf *line, const json_t *ledger, const char *words, const char *key)
{
    const char *currency = json_text_at(ledger, "currency");

    if (!isnan(json_number_at(ledger, key)))
        buf_printf(line, "%s %.2f%s%s", words, json_number_at(ledger, key), *currency ? " " : "",
                   currency);
}

static void print_totals(const json_t *ledger)
{
    const double all_s = json_number_at(ledger, "total.gpu_seconds");
    const double lost_s = json_number_at(ledger, "total.lost_seconds");
    const double metered_s = json_number_at(ledger, "total.metered_seconds");
    const int64_t since_s = json_int_at(ledger, "since");
    const int64_t until_s = json_int_at(ledger, "until");
    struct buf line = { 0 };

    print_line("Ledger   %s to %s (%s)", clock_time_label(since_s, "%F %R").text,
               clock_time_label(until_s, "%F %R %Z").text,
               clock_duration_label(until_s - since_s).text);
    add_cost(&line, ledger, ", at a cost of", "total.cost");
    print_line("  Had     %s GPU-hours%s", units_hours_label(all_s).text, buf_text(&line));
    buf_truncate(&line, 0);
    add_cost(&line, ledger, ", or", "total.lost_cost");
    print_line("  Lost    %s (%s)%s; %s of them while other jobs were queueing",
               units_hours_label(lost_s).text, units_label(100 * lost_s / all_s, "%").text,
               buf_text(&line),
               units_hours_label(json_number_at(ledger, "total.lost_while_queued_seconds")).text);
    buf_truncate(&line, 0);
    add_cost(&line, ledger, ", or", "total.energy_cost");
    if (metered_s > 0)
        print_line("  Energy  %.2f kWh%s, in the %s GPU-hours (%s) that were held and metered",
                   json_number_at(ledger, "total.energy_kwh"), buf_text(&line),
                   units_hours_label(metered_s).text,
                   units_label(100 * metered_s / all_s, "%").text);
    else
        print_line("  Energy  none of the time was metered");
    buf_free(&line);
}

static void print_ledger(const json_t *ledger)
{
    const bool is_empty = !json_array_size(json_at(ledger, "items"));
    const json_t *note;
    size_t i;

    if (is_empty)
        log_line("no GPU-time to show");
    else
        print_totals(ledger);
    json_array_foreach (json_at(ledger, "notes"), i, note) {
        if (is_empty)
            log_line("%s", json_string_value(note));
        else
            print_line("  Note    %s", json_string_value(note));
    }
    if (is_empty)
        return;
    putchar('\n');
    print_rows(ledger);
    if (json_array_size(json_at(ledger, "jobs")))
        print_jobs(json_at(ledger, "jobs"));
}

static int run_ledger(struct options *options, const struct command_spec *spec)
{
    struct column columns[COUNT_OF(figures) + 3] = { { .key = "kind" }, { .key = "name" } };
    struct call call = cli_path(options, spec, "ledger", NULL);
    json_t *ledger;

    call.is_errand = true;
    cli_pass(&call, "by");
    cli_pass_time(&call, "since");
    cli_pass_time(&call, "until");
    ledger = cli_send(&call, "GET", NULL);
    if (!ledger)
        return call.status;
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        columns[i + 2] = column_of(&figures[i]);
    if (!cli_print_data(options, ledger, columns, json_at(ledger, "items")))
        print_ledger(ledger);
    /* CSV has no place for them. */
    for (size_t i = 0; options_get(options, "csv") && i < json_array_size(json_at(ledger, "notes"));
         i++)
        log_line("%s", json_string_value(json_array_get(json_at(ledger, "notes"), i)));
    cli_warn_if_stale(ledger);
    json_decref(ledger);
    return EXIT_SUCCESS;
}

const struct cli_command ledger_command = {
    .spec = { .name = "sweat ledger",
              .summary = "Account for the cluster's GPU-hours: by state, with energy and cost.",
              .options = { flags, cli_output_options, cli_hub_options },
              .examples =
                  "  sweat ledger --by account --since 30d\n"
                  "  sweat ledger --by node --since 2026-03-01 --until 2026-04-01 --csv\n" },
    .run = run_ledger,
};
