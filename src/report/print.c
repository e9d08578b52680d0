#include "report/print.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/state.h"

static int64_t sum_of(const json_t *counts)
{
    const char *key;
    const json_t *count;
    int64_t sum = 0;

    json_object_foreach ((json_t *)counts, key, count)
        sum += json_integer_value(count);
    return sum;
}

static void write_job_id(struct buf *cell, const json_t *item)
{
    const int64_t tasks = sum_of(json_at(item, "tasks"));

    buf_puts(cell, json_text_at(item, "id"));
    if (tasks)
        buf_printf(cell, " (%" PRId64 " task%s)", tasks, tasks == 1 ? "" : "s");
}

static void write_lost_hours(struct buf *cell, const json_t *item)
{
    if (*json_text_at(item, "verdict") && !text_equal(json_text_at(item, "verdict"), "unknown"))
        buf_printf(cell, "%.1fh", json_number_at(item, "lost_seconds") / 3600);
}

const struct column print_job_columns[] = {
    { "id", "JOB", .write = write_job_id },
    { .key = "run" },
    { "name", "NAME", .kind = COLUMN_NAME },
    { "user", "USER", .kind = COLUMN_TEXT, .spare = 1 },
    { .key = "account" },
    { .key = "partition" },
    { "state", "STATE", .kind = COLUMN_STATE },
    { .key = "submit" },
    { .key = "start" },
    { .key = "end" },
    { "elapsed", "TIME", .kind = COLUMN_DURATION, .spare = 2 },
    { .key = "nodes" },
    { "gpu_count", "GPUS", .kind = COLUMN_NUMBER, .spare = 3 },
    { .key = "gpu_type" },
    { "verdict", "VERDICT", .kind = COLUMN_STATE },
    { "state_now", "NOW", .kind = COLUMN_STATE },
    { "util_mean", "UTIL", COLUMN_NUMBER, .unit = "%" },
    { .key = "gpu_seconds" },
    { "lost_seconds", "LOST", COLUMN_NUMBER, .write = write_lost_hours },
    { 0 },
};

const struct column print_gpu_columns[] = {
    { "name", "GPU", .kind = COLUMN_TEXT },
    { .key = "job" },
    { .key = "node" },
    { .key = "index" },
    { .key = "uuid" },
    { .key = "share" },
    { "verdict", "VERDICT", .kind = COLUMN_STATE },
    { "state_now", "NOW", .kind = COLUMN_STATE },
    { "util_mean", "UTIL", COLUMN_NUMBER, .unit = "%" },
    { "mem_used_max", "PEAK MEMORY", COLUMN_NUMBER, "bytes", .whole_key = "mem_total" },
    { .key = "mem_total" },
    { "power_mean", "POWER", COLUMN_NUMBER, "W", .whole_key = "power_limit" },
    { .key = "power_limit" },
    { "temperature_max", "PEAK TEMP", COLUMN_NUMBER, .unit = "°C", .spare = 1 },
    { .key = "gpu_seconds" },
    { .key = "lost_seconds" },
    { 0 },
};

void print_line(const char *format, ...)
{
    struct buf safe = { 0 };
    va_list args;
    char *line;

    va_start(args, format);
    if (vasprintf(&line, format, args) < 0)
        abort();
    va_end(args);
    text_escape(&safe, line);
    puts(buf_text(&safe));
    buf_free(&safe);
    free(line);
}

static void put_in_case(struct buf *out, const char *word, int (*convert)(int))
{
    for (; *word; word++)
        buf_putc(out, (char)convert((unsigned char)*word));
}

void print_counts(struct buf *out, const json_t *counts)
{
    const char *separator = "";
    const char *key;
    const json_t *count;

    json_object_foreach ((json_t *)counts, key, count) {
        buf_printf(out, "%s%" JSON_INTEGER_FORMAT " ", separator, json_integer_value(count));
        put_in_case(out, key, tolower);
        separator = ", ";
    }
}

static void write_progress(struct buf *line, const json_t *report)
{
    if (json_object_size(json_at(report, "tasks"))) {
        print_counts(line, json_at(report, "tasks"));
        return;
    }
    put_in_case(line, json_text_at(report, "state"), tolower);
    if (json_int_at(report, "exit_code"))
        buf_printf(line, " (exit %" PRId64 ")", json_int_at(report, "exit_code"));
    if (!json_int_at(report, "start")) {
        if (*json_text_at(report, "reason"))
            buf_printf(line, " (%s)", json_text_at(report, "reason"));
        return;
    }
    buf_printf(line, "%s %s", json_int_at(report, "end") ? " after" : "",
               clock_duration_label(json_int_at(report, "elapsed")).text);
    if (json_int_at(report, "time_limit"))
        buf_printf(line, " of %s", clock_duration_label(json_int_at(report, "time_limit")).text);
}

static void print_heading(const json_t *report)
{
    const char *type = json_text_at(report, "gpu_type");
    struct buf line = { 0 };

    buf_printf(&line, "Job %s %s   %s", json_text_at(report, "id"), json_text_at(report, "name"),
               json_text_at(report, "user"));
    if (*json_text_at(report, "account"))
        buf_printf(&line, "/%s", json_text_at(report, "account"));
    if (*json_text_at(report, "nodes"))
        buf_printf(&line, "   %s", json_text_at(report, "nodes"));
    if (json_int_at(report, "gpu_count"))
        buf_printf(&line, "   %" PRId64 " x %s", json_int_at(report, "gpu_count"),
                   *type ? type : "GPU");
    buf_puts(&line, "   ");
    write_progress(&line, report);
    print_line("%s", line.data);
    if (json_int_at(report, "start"))
        print_line("Started %s", clock_time_label(json_int_at(report, "start"), "%F %T %Z").text);
    buf_free(&line);
}

static void print_verdict(const json_t *report)
{
    const char *verdict = json_text_at(report, "verdict");
    const char *colour = table_wants_colour() ? table_state_colour(verdict) : NULL;
    struct buf word = { 0 };

    putchar('\n');
    if (state_named(verdict) >= 0) {
        put_in_case(&word, verdict, toupper);
        printf("%s%s%s  ", colour ? colour : "", buf_text(&word), colour ? "\033[0m" : "");
    }
    print_line("%s", json_text_at(report, "headline"));
    buf_free(&word);
}

/* In a terminal, long text is broken between words. */
static void print_detail(const char *label, const char *text)
{
    const size_t room = table_terminal_width() - strlen("  Label  ");

    for (; *text; label = "") {
        const char *space = strlen(text) > room ? memrchr(text, ' ', room + 1) : NULL;
        const size_t length = space ? (size_t)(space - text) : strlen(text);

        print_line("  %-6s %.*s", label, (int)length, text);
        text += length + (space != NULL);
    }
}

static void print_time_spent(const json_t *report)
{
    const double held_s = json_number_at(report, "gpu_seconds");
    const double unit_s = held_s < 3600 ? 60 : 3600;
    struct buf shares = { 0 };
    const json_t *seconds;
    const char *state;

    if (!(held_s > 0) || text_equal(json_text_at(report, "verdict"), "unknown"))
        return;
    json_object_foreach (json_at(report, "states"), state, seconds) {
        if (json_number_value(seconds) >= held_s / 200)
            buf_printf(&shares, "%s%s %.0f%%", shares.length ? ", " : "", state,
                       100 * json_number_value(seconds) / held_s);
    }
    print_detail("Time", buf_text(&shares));
    print_line("  Lost   %.1f of %.1f GPU-%s%s", json_number_at(report, "lost_seconds") / unit_s,
               held_s / unit_s, unit_s == 60 ? "minutes" : "hours",
               json_int_at(report, "end") ? "" : " so far");
    buf_free(&shares);
}

static void print_remarks(const json_t *report)
{
    const json_t *item;
    size_t i;

    json_array_foreach (json_at(report, "disagreements"), i, item)
        print_detail("Check", json_text_at(item, "message"));
    json_array_foreach (json_at(report, "notes"), i, item)
        print_detail("Note", json_is_string(item) ? json_string_value(item) : "");
    json_array_foreach (json_at(report, "other_runs"), i, item) {
        struct buf progress = { 0 };

        write_progress(&progress, item);
        print_line("  Also   run %s of this id: %s", json_text_at(item, "run"),
                   buf_text(&progress));
        buf_free(&progress);
    }
}

void print_report(const json_t *report)
{
    const bool has_parts = json_array_size(json_at(report, "parts"));

    print_heading(report);
    print_verdict(report);
    print_detail("Seen", json_text_at(report, "evidence"));
    print_detail("Try", json_text_at(report, "advice"));
    if (!text_equal(json_text_at(report, "state_now"), json_text_at(report, "verdict")))
        print_detail("Now", json_text_at(report, "state_now"));
    print_time_spent(report);
    print_remarks(report);
    if (has_parts || json_array_size(json_at(report, "gpus"))) {
        putchar('\n');
        table_print(has_parts ? print_job_columns : print_gpu_columns,
                    json_at(report, has_parts ? "parts" : "gpus"));
    }
}
