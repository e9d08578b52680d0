/* The weekly mail in words. */
#include "hub/weekly.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "base/units.h"

#define NAME_BYTES_SHOWN 60

/* Less unknown time than this share is the ends of jobs, and not worth a word. */
#define NOTABLE_SHARE 0.05

static struct label hours_at(const json_t *item, const char *path)
{
    return units_hours_label(json_number_at(item, path));
}

static struct label time_at(const json_t *message, const char *key, const char *format)
{
    return clock_time_label(json_int_at(message, key), format);
}

static double share_of(const json_t *message, const char *key)
{
    return json_number_at(message, key) / fmax(json_number_at(message, "gpu_seconds"), 1);
}

static void write_totals(struct buf *text, const json_t *message)
{
    const char *currency = json_text_at(message, "currency");
    const double cost = json_number_at(message, "lost_cost");

    buf_printf(text, "From %s to %s your jobs held %s GPU-hours, and lost %s of them (%.0f%%)",
               time_at(message, "since", "%a %F %R").text,
               time_at(message, "until", "%a %F %R %Z").text, hours_at(message, "gpu_seconds").text,
               hours_at(message, "lost_seconds").text, 100 * share_of(message, "lost_seconds"));
    if (cost > 0)
        buf_printf(text, ", at a cost of %.2f%s%s", cost, *currency ? " " : "", currency);
    buf_putc(text, '.');
    if (json_int_at(message, "lost_while_queued_seconds"))
        buf_printf(text, " %s were lost while other jobs were queueing.",
                   hours_at(message, "lost_while_queued_seconds").text);
    if (share_of(message, "unknown_seconds") >= NOTABLE_SHARE)
        buf_printf(text, " %s could not be judged, and do not count as lost.",
                   hours_at(message, "unknown_seconds").text);
    buf_putc(text, '\n');
}

static void write_jobs(struct buf *text, const json_t *jobs)
{
    const json_t *job;
    size_t i;

    json_array_foreach (jobs, i, job) {
        char name[NAME_BYTES_SHOWN + 1];

        text_copy(name, sizeof(name), json_text_at(job, "name"));
        buf_printf(text, "%s  %s (", i ? "" : "\nThe jobs that lost most:\n",
                   json_text_at(job, "job"));
        text_escape(text, name);
        buf_printf(text, "): %s of %s GPU-hours, mostly %s\n", hours_at(job, "lost_seconds").text,
                   hours_at(job, "gpu_seconds").text, json_text_at(job, "mostly"));
    }
}

static void word_change(json_t *message)
{
    const int64_t count = json_int_at(message, "change.job_count");
    const char *job = json_text_at(message, "change.job");

    json_put_text(message, "diagnosis", NULL);
    if (!count)
        return;
    json_object_set_new(
        message, "diagnosis",
        count == 1
            ? json_sprintf("The one change that would help most goes with %s lost GPU-hours, in "
                           "job %s (%s).",
                           hours_at(message, "change.lost_seconds").text, job,
                           json_text_at(message, "change.cause"))
            : json_sprintf("The one change that would help most goes with %s lost GPU-hours, in "
                           "%" PRId64 " jobs such as %s (%s).",
                           hours_at(message, "change.lost_seconds").text, count, job,
                           json_text_at(message, "change.cause")));
}

void weekly_word(json_t *message)
{
    const char *job = json_text_at(message, "change.job");
    struct buf text = { 0 };

    json_object_set_new(message, "summary",
                        json_sprintf("Your week on the GPUs: %s of %s GPU-hours lost",
                                     hours_at(message, "lost_seconds").text,
                                     hours_at(message, "gpu_seconds").text));
    json_object_set_new(message, "command",
                        *job ? json_sprintf("sweat job %s", job) : json_string("sweat ledger"));
    word_change(message);
    write_totals(&text, message);
    write_jobs(&text, json_at(message, "subjects"));
    json_put_text(message, "text", text.data);
    buf_free(&text);
}
