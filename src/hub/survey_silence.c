/* Nodes whose agent is silent. */
#include "hub/survey_internal.h"

#include <math.h>

#include "base/number.h"
#include "base/text.h"

/* Nothing is expected of it. */
static bool is_off(const struct node *node)
{
    return node &&
           (node_is_down(node) ||
            text_lists_meet(node->state, "POWERED_DOWN,POWERING_DOWN,POWERING_UP,REBOOT_ISSUED"));
}

static void find_silence_now(const struct survey *survey, struct lane *lane,
                             const struct node *scheduled, const struct store_node *node)
{
    const int64_t before_ms = hub_silent_before_ms(survey->now_ms);
    const int64_t silent_s = node ? (survey->now_ms - node->newest_ms) / SECOND_MS : 0;

    lane->looks[0] = (struct look){ TELL_HOLDS, node ? (double)silent_s : NAN };
    if (node && node->newest_ms >= before_ms)
        lane->looks[0].tell = TELL_CLEAR;
    else if (survey->listening_ms >= before_ms || is_off(scheduled))
        lane->looks[0].tell = TELL_NOTHING;
    lane->evidence = node
                         ? xasprintf("its agent has sent nothing since %s",
                                     clock_time_label(node->newest_ms / SECOND_MS, "%F %T %Z").text)
                         : xstrdup("no agent has ever reported for it, though Slurm gives it GPUs");
}

/* Those of the node's that overlap the survey. They share their strings. */
static void find_eras(struct survey *survey, const char *name, struct eras *eras)
{
    if (!survey->has_eras)
        store_find_eras(survey->hub->store, survey->span, &survey->eras);
    survey->has_eras = true;
    vec_each (era, &survey->eras) {
        if (text_equal(era->node, name))
            *vec_push(eras) = *era;
    }
}

/* NULL if the scheduler gave the node no GPUs then. */
static const struct era *era_at(const struct eras *eras, int64_t time_ms)
{
    vec_each (era, eras) {
        if (era->span.from_ms <= time_ms && time_ms < era->span.to_ms)
            return era;
    }
    return NULL;
}

/* The store keeps no list of frames, so any of these stands for one. */
static void read_signs(const struct survey *survey, const struct store_node *node, struct span span,
                       struct readings *readings)
{
    readings_want(readings, DOMAIN_NODE, node->id, METRIC_CPU_UTIL, span, WINDOW_MS);
    readings_want(readings, DOMAIN_NODE, node->id, METRIC_MEM_USED, span, WINDOW_MS);
    vec_each (placement, &node->placements) {
        if (!placement->gpu.slice && span_length_ms(span_intersect(placement->span, span)))
            readings_want(readings, DOMAIN_GPU, placement->gpu_id, METRIC_GPU_UTIL, span,
                          WINDOW_MS);
    }
    store_read(survey->hub->store, node, PERIOD_10S, span, readings, NULL);
}

static bool has_sign(const struct readings *readings, size_t at)
{
    vec_each (subject, readings) {
        metric_each (metric) {
            if (subject->of[metric].points && subject->of[metric].points[at].covered_ms > 0)
                return true;
        }
    }
    return false;
}

static bool had_gpus_before(const struct store_node *node, int64_t time_ms)
{
    for (size_t i = 0; node && i < node->placements.count; i++) {
        if (node->placements.items[i].span.from_ms < time_ms)
            return true;
    }
    return false;
}

/* By the gaps that no backlog has filled. Where the scheduler was not heard, the hub itself may
 * have been away. */
static void find_past_silence(struct survey *survey, struct lane *lane,
                              const struct store_node *node)
{
    const struct span span = { hub_silent_before_ms(survey->span.from_ms), survey->span.to_ms };
    const size_t lead = (survey->span.from_ms - span.from_ms) / WINDOW_MS;
    const bool was_known =
        had_gpus_before(node, span.from_ms) || sentry_knows(survey->sentry, lane->key);
    struct readings readings = { 0 };
    struct eras eras = { 0 };
    int64_t heard_ms = 0;

    if (node)
        read_signs(survey, node, span, &readings);
    find_eras(survey, lane->suspect.node, &eras);
    for (size_t at = 0; at < lead + survey->look_count; at++) {
        const int64_t time_ms = survey_window(span, at).to_ms;
        const struct era *era = era_at(&eras, time_ms);
        enum tell tell = TELL_HOLDS;

        heard_ms = has_sign(&readings, at) ? time_ms : heard_ms;
        if (at < lead || !(was_known || heard_ms || era))
            continue;
        if (heard_ms >= hub_silent_before_ms(time_ms))
            tell = TELL_CLEAR;
        else if ((era && era->is_down) ||
                 (survey->hub->schedule.polled_ms && !survey_is_heard(survey, at - lead)))
            tell = TELL_NOTHING;
        lane->looks[at - lead] = (struct look){ tell, NAN };
    }
    vec_free(&eras);
    readings_free(&readings);
}

void survey_silence(struct survey *survey, const char *name)
{
    const struct node *scheduled = map_get(&survey->hub->schedule.nodes, name);
    const struct store_node *node = store_node(survey->hub->store, name);
    const struct whom whom = { node        ? node->name
                               : scheduled ? scheduled->name
                                           : NULL,
                               .gpu_count = scheduled ? (double)scheduled->gpu_count : 0 };
    struct lane *lane = node || whom.gpu_count > 0
                            ? survey_lane(survey, &whom, survey_windows(survey, survey->now_ms))
                            : NULL;

    if (lane && survey->is_live)
        find_silence_now(survey, lane, scheduled, node);
    else if (lane)
        find_past_silence(survey, lane, node);
}
