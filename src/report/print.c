#include "report/print.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "diagnose/finding.h"
#include "model/state.h"
#include "report/timeline.h"

/* Of an array's outliers, and of disagreements. */
#define REMARKS_SHOWN 8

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
    if (!json_is_integer(json_at(report, "start"))) {
        if (*json_text_at(report, "reason"))
            buf_printf(line, " (%s)", json_text_at(report, "reason"));
        return;
    }
    if (*json_text_at(report, "state"))
        buf_puts(line, json_int_at(report, "end") ? " after " : " ");
    buf_puts(line, clock_duration_label(json_int_at(report, "elapsed")).text);
    if (json_int_at(report, "time_limit"))
        buf_printf(line, " of %s", clock_duration_label(json_int_at(report, "time_limit")).text);
}

static void write_subject(struct buf *line, const json_t *report)
{
    const json_t *files = json_at(report, "files");
    const json_t *first = json_array_get(files, 0);

    if (*json_text_at(report, "id"))
        buf_printf(line, "Job %s %s", json_text_at(report, "id"), json_text_at(report, "name"));
    else if (*json_text_at(report, "name"))
        buf_puts(line, json_text_at(report, "name"));
    else if (json_array_size(files) > 1)
        buf_printf(line, "%s and %zu more", json_text_at(first, "path"),
                   json_array_size(files) - 1);
    else
        buf_printf(line, "%s (%s)", json_text_at(first, "path"), json_text_at(first, "format"));
    if (*json_text_at(report, "user"))
        buf_printf(line, "   %s", json_text_at(report, "user"));
}

static void print_heading(const json_t *report)
{
    const char *type = json_text_at(report, "gpu_type");
    struct buf line = { 0 };

    write_subject(&line, report);
    if (*json_text_at(report, "account"))
        buf_printf(&line, "/%s", json_text_at(report, "account"));
    if (*json_text_at(report, "nodes"))
        buf_printf(&line, "   %s", json_text_at(report, "nodes"));
    if (json_int_at(report, "gpu_count"))
        buf_printf(&line, "   %" PRId64 " x %s", json_int_at(report, "gpu_count"),
                   *type ? type : "GPU");
    buf_puts(&line, "   ");
    write_progress(&line, report);
    if (json_is_true(json_at(report, "interactive")))
        buf_puts(&line, "   interactive");
    print_line("%s", line.data);
    if (json_int_at(report, "start"))
        print_line("Started %s", clock_time_label(json_int_at(report, "start"), "%F %T %Z").text);
    buf_free(&line);
}

/* A state or a finding's kind, in capitals, and a sentence. */
static void print_title(const char *name, const char *sentence)
{
    const char *colour = table_state_colour(name) ? table_state_colour(name) : "\033[1m";
    struct buf word = { 0 };

    putchar('\n');
    if (state_named(name) >= 0 || finding_kind_named(name) >= 0) {
        put_in_case(&word, name, toupper);
        printf("%s%s%s  ", table_wants_colour() ? colour : "", buf_text(&word),
               table_wants_colour() ? "\033[0m" : "");
    }
    print_line("%s", sentence);
    buf_free(&word);
}

void print_detail(const char *label, const char *text)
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

static void print_course(const json_t *report)
{
    const double flops = json_number_at(report, "flop_util_estimate");
    struct buf line = { 0 };

    timeline_draw_states(&line, json_at(report, "timeline"));
    if (!text_equal(json_text_at(report, "verdict"), "unknown"))
        print_detail("States", buf_text(&line));
    buf_truncate(&line, 0);
    if (flops >= 0)
        buf_printf(&line,
                   "%s of the tensor cores' peak, as an estimate from their activity and clock",
                   units_label(flops, "%").text);
    print_detail("FLOPs", buf_text(&line));
    buf_free(&line);
}

static void print_explanations(const json_t *report)
{
    const json_t *item;
    size_t i;

    json_array_foreach (json_at(report, "explanations"), i, item) {
        const char *state = json_text_at(item, "state");
        const double share = json_number_at(json_at(report, "states"), state) /
                             json_number_at(report, "gpu_seconds");
        char *sentence =
            xasprintf("%s of the time%s.", units_label(100 * share, "%").text,
                      text_equal(state, json_text_at(report, "state_now")) ? ", and now" : "");

        print_title(state, sentence);
        print_detail("Seen", json_text_at(item, "evidence"));
        print_detail("Try", json_text_at(item, "advice"));
        free(sentence);
    }
}

static struct label offset_label(const json_t *report, const json_t *finding, const char *key)
{
    return clock_duration_label(max64(json_int_at(finding, key) - json_int_at(report, "start"), 0));
}

static size_t count_of_kind(const json_t *findings, const char *kind)
{
    size_t count = 0;

    for (size_t i = 0; i < json_array_size(findings); i++)
        count += text_equal(json_text_at(json_array_get(findings, i), "kind"), kind);
    return count;
}

/* An array's tasks tend to have the same findings, so the first of each kind stands for the rest.
 */
static void print_findings(const json_t *report, bool all)
{
    const json_t *findings = json_at(report, "findings");
    const bool has_parts = json_array_size(json_at(report, "parts"));
    const bool folds = has_parts && !all;
    struct buf shown = { 0 };
    const json_t *item;
    size_t i;

    json_array_foreach (findings, i, item) {
        const char *kind = json_text_at(item, "kind");
        struct buf sentence = { 0 };

        if (folds && text_list_has(buf_text(&shown), kind))
            continue;
        buf_join(&shown, ",", kind);
        if (has_parts)
            buf_printf(&sentence, "In %s", json_text_at(item, "job"));
        else if (json_int_at(item, "start") == json_int_at(item, "end"))
            buf_printf(&sentence, "At %s into the run", offset_label(report, item, "start").text);
        else
            buf_printf(&sentence, "From %s to %s into the run",
                       offset_label(report, item, "start").text,
                       offset_label(report, item, "end").text);
        if (folds && count_of_kind(findings, kind) > 1)
            buf_printf(&sentence, ", and %zu more like it", count_of_kind(findings, kind) - 1);
        buf_putc(&sentence, '.');
        print_title(kind, sentence.data);
        print_detail("Seen", json_text_at(item, "evidence"));
        print_detail("Try", json_text_at(item, "advice"));
        buf_free(&sentence);
    }
    buf_free(&shown);
}

static void print_some(const char *label, const json_t *items, const char *key, bool all)
{
    const size_t count = json_array_size(items);

    for (size_t i = 0; i < count && (all || i < REMARKS_SHOWN); i++) {
        const json_t *item = json_array_get(items, i);
        char *text = xasprintf("%s%s%s", json_text_at(item, "job"),
                               *json_text_at(item, "job") ? ": " : "", json_text_at(item, key));

        print_detail(label, text);
        free(text);
    }
    if (!all && count > REMARKS_SHOWN)
        print_line("  %-6s and %zu more", "", count - REMARKS_SHOWN);
}

static void print_remarks(const json_t *report, bool all)
{
    const json_t *item;
    size_t i;

    print_some("Odd", json_at(report, "outliers"), "reason", all);
    print_some("Check", json_at(report, "disagreements"), "message", all);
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

void print_report_in_full(const json_t *report, bool all)
{
    print_heading(report);
    print_title(json_text_at(report, "verdict"), json_text_at(report, "headline"));
    print_detail("Seen", json_text_at(report, "evidence"));
    print_detail("Try", json_text_at(report, "advice"));
    if (!text_equal(json_text_at(report, "state_now"), json_text_at(report, "verdict")))
        print_detail("Now", json_text_at(report, "state_now"));
    print_time_spent(report);
    print_course(report);
    print_remarks(report, all);
    print_explanations(report);
    print_findings(report, all);
    print_report_table(report, all);
}

void print_report(const json_t *report)
{
    print_report_in_full(report, false);
}
