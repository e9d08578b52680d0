/* sweat alert replay. */
#include <inttypes.h>
#include <stdio.h>

#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "report/print.h"

#define ALERTS_SHOWN 40
#define LISTENERS_SHOWN 12

static const struct option_spec flags[] = {
    { "since", 'S', "TIME", NULL, "from TIME (7d)" },
    { "until", 'E', "TIME", NULL, "up to TIME" },
    { "target", 0, "TARGET", NULL, "try it there, not where it is attached" },
    { "all", 'a', NULL, NULL, "show every alert, not only those with most at stake" },
    { 0 },
};

static void write_lasted(struct buf *cell, const json_t *alert)
{
    const int64_t resolved_s = json_int_at(alert, "resolved");

    buf_puts(cell, resolved_s ? clock_duration_label(resolved_s - json_int_at(alert, "fired")).text
                              : "to the end");
}

static void write_hours(struct buf *cell, const json_t *alert)
{
    buf_puts(cell, units_hours_label(json_number_at(alert, "gpu_seconds")).text);
}

static void write_listener(struct buf *out, const json_t *listener)
{
    const char *user = json_text_at(listener, "user");
    const char *channel = json_text_at(listener, "channel");

    if (text_equal(channel, "mail:owner"))
        buf_printf(out, "%s by mail", user);
    else
        buf_printf(out, "%s%s%s", channel, *user ? " for " : "", user);
}

static void write_told(struct buf *cell, const json_t *alert)
{
    const json_t *listener;
    size_t i;

    json_array_foreach (json_at(alert, "told"), i, listener) {
        buf_puts(cell, i ? ", " : "");
        write_listener(cell, listener);
    }
}

static const struct column columns[] = {
    { .key = "id" },
    { .key = "since" },
    { "fired", "FIRED", .kind = COLUMN_TIME },
    { "resolved", "LASTED", COLUMN_FIGURE, .write = write_lasted },
    { "gpu_seconds", "GPU-HOURS", COLUMN_FIGURE, .write = write_hours },
    { .key = "gpu_seconds_firing" },
    { .key = "subject_count" },
    { "place", "WHERE", .kind = COLUMN_NAME },
    { "listeners", "TOLD", COLUMN_TEXT, .spare = 1, .is_optional = true },
    { .key = "reason" },
    { 0 },
};

/* Copies, with those who were told as one text. */
static json_t *make_rows(const json_t *alerts)
{
    json_t *rows = json_deep_copy(alerts);
    json_t *row;
    size_t i;

    json_array_foreach (rows, i, row) {
        struct buf told = { 0 };

        write_told(&told, row);
        json_put_text(row, "listeners", buf_text(&told));
        buf_free(&told);
    }
    return rows;
}

static int compare_stakes(const void *a, const void *b)
{
    return compare64(json_int_at(*(json_t *const *)b, "gpu_seconds"),
                     json_int_at(*(json_t *const *)a, "gpu_seconds"));
}

static int compare_ids(const void *a, const void *b)
{
    return compare64(json_int_at(*(json_t *const *)a, "id"),
                     json_int_at(*(json_t *const *)b, "id"));
}

static void print_rows(const json_t *rows, size_t most)
{
    struct {
        VEC_MEMBERS(json_t *);
    } order = { 0 };
    json_t *shown = json_array();

    for (size_t i = 0; i < json_array_size(rows); i++)
        *vec_push(&order) = json_array_get(rows, i);
    vec_sort(&order, compare_stakes);
    order.count = order.count < most ? order.count : most;
    vec_sort(&order, compare_ids);
    vec_each (row, &order)
        json_array_append(shown, *row);
    putchar('\n');
    table_print(columns, shown);
    if (order.count < json_array_size(rows))
        printf("These %zu had most at stake; --all shows the other %zu.\n", order.count,
               json_array_size(rows) - order.count);
    json_decref(shown);
    vec_free(&order);
}

static void print_rule(const json_t *replay)
{
    struct buf text = { 0 };
    const json_t *target;
    size_t i;

    buf_puts(&text, json_text_at(replay, "when"));
    if (json_int_at(replay, "for"))
        buf_printf(&text, " for %s", clock_duration_label(json_int_at(replay, "for")).text);
    buf_printf(&text, ", per %s, on ", json_text_at(replay, "per"));
    json_array_foreach (json_at(replay, "targets"), i, target) {
        buf_printf(&text, "%s%s", i ? ", " : "", json_text_at(target, "target"));
        if (*json_text_at(target, "user"))
            buf_printf(&text, " (jobs of %s)", json_text_at(target, "user"));
    }
    print_detail("Rule", text.data);
    buf_free(&text);
}

static void print_told(const json_t *replay)
{
    const json_t *told = json_at(replay, "told");
    const int64_t count = json_int_at(replay, "message_count");
    struct buf text = { 0 };

    if (count)
        buf_printf(&text, "%" PRId64 " message%s: ", count, count == 1 ? "" : "s");
    else
        buf_puts(&text, "nobody; --notify gives a rule its channels");
    for (size_t i = 0; i < json_array_size(told) && i < LISTENERS_SHOWN; i++) {
        buf_printf(&text, "%s%" PRId64 " to ", i ? ", " : "",
                   json_int_at(json_array_get(told, i), "messages"));
        write_listener(&text, json_array_get(told, i));
    }
    if (json_array_size(told) > LISTENERS_SHOWN)
        buf_printf(&text, ", and the rest to %zu others", json_array_size(told) - LISTENERS_SHOWN);
    print_detail("Told", text.data);
    buf_free(&text);
}

static void print_outcome(const json_t *replay)
{
    const int64_t count = json_int_at(replay, "alert_count");
    char text[160];

    if (!count) {
        print_detail("Fired", "nothing");
        return;
    }
    snprintf(text, sizeof(text), "%" PRId64 " alert%s", count, count == 1 ? "" : "s");
    print_detail("Fired", text);
    print_told(replay);
    snprintf(text, sizeof(text), "%s GPU-hours, %s of them after it had fired",
             units_hours_label(json_number_at(replay, "gpu_seconds")).text,
             units_hours_label(json_number_at(replay, "gpu_seconds_firing")).text);
    print_detail("Stake", text);
}

static void print_replay(const json_t *replay, const json_t *rows, bool all)
{
    const int64_t since_s = json_int_at(replay, "since");
    const int64_t until_s = json_int_at(replay, "until");
    const json_t *note;
    size_t i;

    print_line("Replay of %s   %s to %s (%s)", json_text_at(replay, "rule"),
               clock_time_label(since_s, "%F %R").text, clock_time_label(until_s, "%F %R %Z").text,
               clock_duration_label(until_s - since_s).text);
    print_rule(replay);
    print_outcome(replay);
    json_array_foreach (json_at(replay, "notes"), i, note)
        print_detail("Note", json_string_value(note));
    if (json_array_size(rows))
        print_rows(rows, all ? SIZE_MAX : ALERTS_SHOWN);
}

static int run_replay(struct options *options, const struct command_spec *spec)
{
    struct call call = cli_path(options, spec, "alerts/replays", options->operands.items[0]);
    const json_t *note;
    json_t *replay, *rows;
    bool is_empty;
    size_t i;

    call.is_errand = true;
    cli_pass_time(&call, "since");
    cli_pass_time(&call, "until");
    cli_add(&call, "target", options_get(options, "target"));
    replay = cli_send(&call, "GET", NULL);
    if (!replay)
        return call.status;
    rows = make_rows(json_at(replay, "alerts"));
    is_empty = json_int_at(replay, "since") == json_int_at(replay, "until");
    if (!cli_print_data(options, replay, columns, rows) && !is_empty)
        print_replay(replay, rows, options_get(options, "all"));
    json_array_foreach (json_at(replay, "notes"), i, note) {
        if (options_get(options, "csv") || is_empty)
            log_line("%s", json_string_value(note));
    }
    json_decref(rows);
    json_decref(replay);
    return EXIT_SUCCESS;
}

const struct cli_command alert_replay_command = {
    .spec = { .name = "sweat alert replay",
              .operands = "NAME",
              .summary = "Try a rule on the past: what would have fired, and who would have heard.",
              .options = { flags, cli_output_options, cli_hub_options },
              .examples = "  sweat alert replay hung-job --since 7d\n"
                          "  sweat alert replay hot --since 2d --target partition:gpu --csv\n" },
    .operand_count = 1,
    .run = run_replay,
};
