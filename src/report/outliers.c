#include "report/outliers.h"

#include <math.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "base/vec.h"
#include "diagnose/finding.h"
#include "model/state.h"

/* With fewer tasks there is no "rest". */
#define LEAST_TASKS 3
#define UTIL_POINTS 25
#define TIMES_LONGER 2

static bool is_judged(const json_t *task)
{
    const int verdict = state_named(json_text_at(task, "verdict"));

    return verdict > STATE_UNKNOWN && verdict != STATE_STARTUP && verdict != STATE_SUSPENDED;
}

static bool is_completed(const json_t *task)
{
    return text_equal(json_text_at(task, "state"), "COMPLETED");
}

static bool has_failed(const json_t *task)
{
    return text_list_has("FAILED,TIMEOUT,OUT_OF_MEMORY,NODE_FAIL", json_text_at(task, "state"));
}

/* NAN with too few tasks. */
static double median_of(const json_t *tasks, const char *key, bool (*counts)(const json_t *task))
{
    struct {
        VEC_MEMBERS(double);
    } values = { 0 };
    const json_t *task;
    double median;
    size_t i;

    json_array_foreach (tasks, i, task) {
        if (counts(task) && !isnan(json_number_at(task, key)))
            *vec_push(&values) = json_number_at(task, key);
    }
    median = values.count >= LEAST_TASKS ? number_median(values.items, values.count) : NAN;
    vec_free(&values);
    return median;
}

/* What most tasks are like. */
struct usual {
    const char *verdict; /* NULL if no verdict is that of most */
    bool completes;
    double util, elapsed_s;
};

static struct usual find_usual(const json_t *tasks)
{
    struct usual usual = { .util = median_of(tasks, "util_mean", is_judged),
                           .elapsed_s = median_of(tasks, "elapsed", is_completed) };
    size_t verdicts[STATE_COUNT] = { 0 };
    size_t judged = 0, completed = 0, failed = 0;
    const json_t *task;
    size_t i;

    json_array_foreach (tasks, i, task) {
        completed += is_completed(task);
        failed += has_failed(task);
        judged += is_judged(task);
        if (is_judged(task))
            verdicts[state_named(json_text_at(task, "verdict"))]++;
    }
    for (enum state state = 0; state < STATE_COUNT; state++) {
        if (judged >= LEAST_TASKS && 2 * verdicts[state] > judged)
            usual.verdict = state_name(state);
    }
    usual.completes = completed > failed;
    return usual;
}

static void tell_apart(const json_t *task, const struct usual *usual, struct buf *reason)
{
    const char *verdict = json_text_at(task, "verdict");
    const double util = json_number_at(task, "util_mean");
    const double elapsed_s = json_number_at(task, "elapsed");

    if (is_judged(task) && usual->verdict && !text_equal(verdict, usual->verdict))
        finding_say(reason, "%s, where most are %s", verdict, usual->verdict);
    else if (is_judged(task) && fabs(util - usual->util) >= UTIL_POINTS)
        finding_say(reason, "utilisation %.0f%% against the usual %.0f%%", util, usual->util);
    if (text_list_has("idle,hung", json_text_at(task, "state_now")) &&
        !text_equal(json_text_at(task, "state_now"), verdict))
        finding_say(reason, "now %s", json_text_at(task, "state_now"));
    if (has_failed(task) && usual->completes)
        finding_say(reason, "ended as %s", json_text_at(task, "state"));
    if (elapsed_s >= TIMES_LONGER * usual->elapsed_s && elapsed_s >= usual->elapsed_s + 60)
        finding_say(reason, "ran %s against the usual %s",
                    clock_duration_label((int64_t)elapsed_s).text,
                    clock_duration_label((int64_t)usual->elapsed_s).text);
}

void outliers_put(json_t *report)
{
    const json_t *tasks = json_at(report, "parts");
    const struct usual usual = find_usual(tasks);
    json_t *outliers = json_object_get(report, "outliers");
    const json_t *task;
    size_t i;

    json_array_foreach (tasks, i, task) {
        struct buf reason = { 0 };

        tell_apart(task, &usual, &reason);
        if (reason.length) {
            json_t *outlier = json_append_object(outliers);

            json_put_text(outlier, "job", json_text_at(task, "id"));
            json_put_text(outlier, "nodes", json_text_at(task, "nodes"));
            json_put_text(outlier, "reason", reason.data);
        }
        buf_free(&reason);
    }
}
