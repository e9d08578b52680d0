/* States and findings of jobs, as their diagnosis stood at the time. That is not how it stands in
 * hindsight: a GPU is known to be idle only two minutes into the spell. */
#include "hub/survey_internal.h"

#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "hub/slices.h"
#include "hub/tracker.h"

/* A finding stays in a job's report for good, and holds while its sign was last seen this lately.
 */
#define RECENT_MS MINUTE_MS

/* Bounds the memory of one step of a replay, in windows times GPUs. */
#define STEP_CELLS 20000

struct visit {
    struct survey *survey;
    struct entry *entry;
    struct lane **lanes; /* one for each allocation, or for the job; any may be NULL */
    size_t lane_count;
    bool is_per_gpu;
};

/* summary is NULL if it does not reach the look. */
static enum state state_of(const struct run *run, const struct summary *summary, size_t gpu)
{
    enum state state;

    if (!summary || gpu >= summary->gpus.count)
        return STATE_UNKNOWN;
    state = summary->gpus.items[gpu].state_now;
    /* The summary lags the scheduler by a window. */
    if (job_is_suspended(&run->job) && state != STATE_DOWN)
        return STATE_SUSPENDED;
    return state == STATE_DOWN || state == STATE_FREE ? STATE_UNKNOWN : state;
}

static enum state state_of_job(const struct visit *visit, const struct run *run,
                               const struct summary *summary, size_t look)
{
    struct tally tally = { 0 };

    for (size_t i = 0; i < run->allocations.count; i++) {
        const struct allocation *allocation = &run->allocations.items[i];

        if (survey_has(visit->survey, &visit->entry->stored.run, allocation, look))
            tally.now[state_of(run, summary, i)] += run_allocation_weight(allocation);
    }
    return tally.now[STATE_UNKNOWN] > 0 ? STATE_UNKNOWN : tally_state_now(&tally);
}

static bool names_gpu(const struct finding *finding, const struct allocation *allocation)
{
    const struct name name = name_of_gpu(allocation->node, allocation->index, allocation->slice);

    vec_each (gpu, &finding->gpus) {
        if (text_equal(*gpu, name.text))
            return true;
    }
    return false;
}

static enum tell tell_finding(const struct visit *visit, const struct findings *findings,
                              const struct summary *summary, size_t at)
{
    vec_each (finding, findings) {
        if (finding->kind != visit->survey->expression->finding ||
            finding->span.to_ms < summary->until_ms - RECENT_MS ||
            (visit->is_per_gpu &&
             !names_gpu(finding, &visit->entry->stored.run.allocations.items[at])))
            continue;
        lane_take_words(visit->lanes[at], finding);
        return TELL_HOLDS;
    }
    return TELL_CLEAR;
}

/* run is the entry's, as it stood then. */
static void take_look(const struct visit *visit, const struct run *run,
                      const struct summary *summary, size_t look)
{
    const struct survey *survey = visit->survey;
    const bool wants_state = survey->expression->kind == EXPRESSION_STATE;
    struct findings findings = { 0 };

    if (summary && !wants_state)
        inquest_find(&(struct inquest){ &survey->hub->settings->rules, run, summary, NULL },
                     &findings);
    for (size_t i = 0; i < visit->lane_count; i++) {
        struct lane *lane = visit->lanes[i];
        enum state state;

        if (!lane || lane->looks[look].tell == TELL_ABSENT)
            continue;
        state =
            visit->is_per_gpu ? state_of(run, summary, i) : state_of_job(visit, run, summary, look);
        if (state == STATE_UNKNOWN || (state == STATE_SUSPENDED && !wants_state))
            continue;
        if (wants_state)
            lane->looks[look] =
                (struct look){ survey->expression->states & 1U << state ? TELL_HOLDS : TELL_CLEAR,
                               state };
        else
            lane->looks[look].tell = tell_finding(visit, &findings, summary, i);
    }
    findings_free(&findings);
}

/* Returns whether any attachment covers the run. */
static bool add_lanes(struct visit *visit, struct span windows)
{
    const struct run *run = &visit->entry->stored.run;
    struct survey *survey = visit->survey;
    bool is_covered = false;

    for (size_t i = 0; i < visit->lane_count; i++) {
        struct whom whom = { .run = run,
                             .allocation = visit->is_per_gpu ? &run->allocations.items[i] : NULL,
                             .is_about_work = true };

        if (whom.allocation)
            whom.gpu_count = run_allocation_weight(whom.allocation);
        visit->lanes[i] = survey_lane(survey, &whom, windows);
        for (size_t look = 0; visit->lanes[i] && look < survey->look_count; look++) {
            is_covered = true;
            if (survey_has(survey, run, whom.allocation, look))
                visit->lanes[i]->looks[look] = (struct look){ TELL_NOTHING, NAN };
        }
    }
    return is_covered;
}

static void visit_present(struct visit *visit)
{
    const struct survey *survey = visit->survey;
    const struct entry *entry = visit->entry;
    const struct span windows =
        survey_windows(survey, entry->diagnosis ? diagnose_until_ms(entry->diagnosis) : 0);
    struct standing standing;

    if (!add_lanes(visit, windows) || survey_is_stale(survey, windows, true))
        return;
    tracker_standing(survey->hub, &entry->stored, survey->now_ms, &standing);
    take_look(visit, &entry->stored.run, standing.view.is_current ? standing.view.summary : NULL,
              0);
    summary_free(&standing.summary);
}

static void after_step(void *context)
{
    const struct visit *visit = context;
    const struct diagnosis *diagnosis = visit->entry->diagnosis;
    const int64_t since_ms = diagnose_until_ms(diagnosis) - visit->survey->span.from_ms;
    struct run running = visit->entry->stored.run;
    struct summary summary;

    if (since_ms < WINDOW_MS)
        return;
    running.job.state = "RUNNING";
    running.job.end_s = 0;
    summary = diagnose_summary(diagnosis, 0);
    take_look(visit, &running, &summary, since_ms / WINDOW_MS - 1);
    summary_free(&summary);
}

static void visit_past(struct visit *visit)
{
    struct hub *hub = visit->survey->hub;
    struct entry *entry = visit->entry;
    const struct run *run = &entry->stored.run;
    const int64_t most_ms = max64(STEP_CELLS / (int64_t)run->allocations.count, 1) * WINDOW_MS;
    const int64_t to_ms =
        min64(visit->survey->span.to_ms,
              round_down(run_span(run, hub->schedule.polled_ms).to_ms, WINDOW_MS));

    if (!add_lanes(visit, visit->survey->span))
        return;
    if (!entry->diagnosis)
        tracker_resume(hub, entry, visit->survey->span.from_ms);
    while (diagnose_until_ms(entry->diagnosis) < to_ms && !store_failed(hub->store)) {
        const int64_t from_ms = round_down(diagnose_until_ms(entry->diagnosis), WINDOW_MS);

        slices_follow(hub, entry,
                      (struct span){ from_ms, min64(to_ms, from_ms + min64(most_ms, HOUR_MS)) },
                      after_step, visit);
    }
}

void survey_diagnosis(struct survey *survey, struct entry *entry)
{
    const size_t gpu_count = entry->stored.run.allocations.count;
    struct visit visit = { survey, entry,
                           .is_per_gpu = sentry_rule(survey->sentry)->unit == UNIT_GPU };

    if (!gpu_count)
        return;
    visit.lane_count = visit.is_per_gpu ? gpu_count : 1;
    visit.lanes = xcalloc(visit.lane_count, sizeof(struct lane *));
    if (survey->is_live)
        visit_present(&visit);
    else
        visit_past(&visit);
    free(visit.lanes);
}
