/* GPUs that the driver has lost, or does not list. */
#include "hub/survey_internal.h"

#include <math.h>

#include "base/text.h"
#include "diagnose/device.h"

static bool is_suspended(const struct survey *survey, const struct run *run, size_t look)
{
    bool maybe;

    return survey->is_live ? job_is_suspended(&run->job)
                           : run_suspended_ms(run, survey_window(survey->span, look), &maybe) > 0;
}

/* NULL unless a job has the card whole at the look. */
static const struct run *holder_of(struct survey *survey, const char *node,
                                   const struct placement *card, size_t look)
{
    vec_each (tenant, survey_tenants(survey, node)) {
        if (tenant->allocation->gpu_id == card->gpu_id && tenant->allocation->share >= 1 &&
            !is_suspended(survey, tenant->run, look) &&
            survey_has(survey, tenant->run, tenant->allocation, look))
            return tenant->run;
    }
    return NULL;
}

static void word_lost(struct lane *lane, const struct gpu *gpu)
{
    struct findings findings = { 0 };

    device_lost(lane->suspect.node, gpu, -1, (struct span){ 0 }, &findings);
    lane_take_words(lane, &findings.items[0]);
    findings_free(&findings);
}

/* What is known of a node's cards at one look. */
struct roll_call {
    const struct event *missing; /* NULL unless the driver had fewer than Slurm */
    bool has_answer, has_lost, has_absent;
};

static void find_missing(const struct survey *survey, const struct stored_events *events,
                         struct span windows, struct roll_call *calls)
{
    vec_each (stored, events) {
        const struct span span = { stored->event.first_ms, stored->event.last_ms };

        for (size_t look = 0; stored->event.kind == EVENT_GPU_MISSING && look < survey->look_count;
             look++) {
            if (span_length_ms(span_intersect(survey_window(windows, look), span)))
                calls[look].missing = &stored->event;
        }
    }
}

/* An agent that has restarted no longer lists the card that was lost. */
static enum tell tell_card(const struct gpu *gpu, double lost, struct roll_call *call)
{
    const bool is_named = call->missing && text_equal(call->missing->uuid, gpu->uuid);
    const enum tell tell = lost > 0 || (isnan(lost) && is_named) ? TELL_HOLDS
                           : isnan(lost)                         ? TELL_NOTHING
                                                                 : TELL_CLEAR;

    call->has_answer |= !isnan(lost);
    call->has_lost |= tell == TELL_HOLDS;
    call->has_absent |= tell == TELL_NOTHING;
    return tell;
}

static void add_card(struct survey *survey, const char *node, const struct card *card,
                     const struct series *lost, struct roll_call *calls)
{
    const struct span windows = { lost->start_ms, series_time_ms(lost, lost->count) };
    struct whom whom = { node, &card->placement->gpu, .gpu_count = 1, .stands_alone = true };
    struct lane *lane = NULL;

    for (size_t look = 0; look < survey->look_count; look++) {
        const struct run *holder = holder_of(survey, node, card->placement, look);
        const enum tell tell =
            card->stands[look] ? tell_card(whom.gpu, point_max(&lost->points[look]), &calls[look])
                               : TELL_ABSENT;

        if (!look || holder != whom.run) {
            whom.run = holder;
            lane = survey_lane(survey, &whom, windows);
        }
        if (lane && tell == TELL_HOLDS && !lane->evidence)
            word_lost(lane, whom.gpu);
        if (lane)
            lane->looks[look] = (struct look){ tell, NAN };
    }
}

/* The driver lists fewer GPUs than Slurm has. An event that names a lost card may have gone on to
 * be about another. */
static void add_node(struct survey *survey, const char *node, struct span windows,
                     const struct roll_call *calls)
{
    struct lane *lane = survey_lane(survey, &(struct whom){ node, .gpu_count = 1 }, windows);

    for (size_t look = 0; lane && look < survey->look_count; look++) {
        const struct roll_call *call = &calls[look];

        lane->looks[look] = (struct look){ call->has_answer ? TELL_CLEAR : TELL_NOTHING, NAN };
        if (!call->missing || (*call->missing->uuid && (call->has_lost || !call->has_absent)))
            continue;
        lane->looks[look].tell = TELL_HOLDS;
        if (!lane->advice)
            word_lost(lane, NULL);
        xreplace(&lane->evidence, call->missing->text);
    }
}

void survey_lost_gpus(struct survey *survey, const char *name)
{
    const struct store_node *node = store_node(survey->hub->store, name);
    struct stored_events events = { 0 };
    struct readings readings = { 0 };
    struct cards cards = { 0 };
    struct roll_call *calls;
    struct span windows;

    if (!node)
        return;
    windows = survey_windows(survey, node->newest_ms);
    calls = xcalloc(survey->look_count, sizeof(*calls));
    survey_cards(survey, node, windows, &cards);
    vec_each (card, &cards)
        readings_want(&readings, DOMAIN_GPU, card->placement->gpu_id, METRIC_GPU_LOST, windows,
                      WINDOW_MS);
    if (!survey_is_stale(survey, windows, false)) {
        store_read(survey->hub->store, node, PERIOD_10S, windows, &readings, NULL);
        survey_find_events(survey, node, windows, &events);
    }
    find_missing(survey, &events, windows, calls);
    vec_each (card, &cards) {
        const struct subject *subject =
            readings_find(&readings, DOMAIN_GPU, card->placement->gpu_id);

        if (gpu_has_metric(&card->placement->gpu, METRIC_GPU_LOST))
            add_card(survey, node->name, card, &subject->of[METRIC_GPU_LOST], calls);
    }
    add_node(survey, node->name, windows, calls);
    free(calls);
    readings_free(&readings);
    vec_free(&events);
    vec_free(&cards);
}
