/* What can be wrong with a node whatever runs on it: Xids, lost GPUs, strays and a silent agent. */
#include "hub/survey_internal.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "diagnose/device.h"
#include "hub/incidents.h"
#include "hub/inspect.h"
#include "model/meaning.h"
#include "store/history.h"

/* An Xid that is older than this when it is first seen came with a backlog. */
#define XID_NEWS_MS (5 * MINUTE_MS)

/* Its alert lasts this long after the last one. */
#define XID_LINGERS_MS HOUR_MS

#define MOST_EVENTS 10000

static const struct gpu *card_of(const struct cards *cards, const struct event *event)
{
    vec_each (card, cards) {
        if (!(*card)->gpu.slice && event_is_about(event, &(*card)->gpu))
            return &(*card)->gpu;
    }
    return NULL;
}

/* NULL unless one job had the GPU to itself. */
static const struct run *run_hit(struct survey *survey, const struct stored_event *stored)
{
    const struct run *hit = NULL;

    vec_each (tenant, survey_tenants(survey, stored->node->name)) {
        struct span held;
        const struct allocation *allocation =
            incidents_allocation_hit(survey->hub, tenant->run, stored, &held);

        if (!allocation || tenant->run == hit)
            continue;
        if (hit || allocation->share < 1)
            return NULL;
        hit = tenant->run;
    }
    return hit;
}

static void word_xid(struct lane *lane, const struct event *event)
{
    const struct meaning *meaning = meaning_of(event);
    struct buf evidence = { 0 };

    buf_printf(&evidence, "Xid %" PRId64, event->code);
    if (!*lane->gpu.text && *event->bus)
        buf_printf(&evidence, " at PCI address %s", event->bus);
    if (event_count(event) > 1)
        buf_printf(&evidence, ", %" PRId64 " times", event_count(event));
    if (meaning->summary)
        buf_printf(&evidence, ": %s", meaning->summary);
    if (meaning->cause != CAUSE_UNKNOWN)
        buf_printf(&evidence, "; likely cause: the %s", meaning_cause_name(meaning->cause));
    lane->evidence = buf_take(&evidence);
    lane->advice =
        xstrdup(meaning->advice ? meaning->advice
                                : "see `sweat events`, and the job's output from that time");
}

/* Events that are alike share their key, and the latest speaks for all: done marks its looks. */
static void add_xid(struct survey *survey, const struct stored_event *stored,
                    const struct cards *cards, struct span windows, struct map *done)
{
    const struct event *event = &stored->event;
    char detail[96];
    const struct whom whom = { stored->node->name, card_of(cards, event), run_hit(survey, stored),
                               .detail = detail,   .gpu_count = 1,        .stands_alone = true };
    struct lane *lane;
    bool *is_done;

    /* One that a program caused is news again in each process. */
    snprintf(detail, sizeof(detail), "%" PRId64 " %" PRId64 " %s", event->code,
             device_is_fault(event) ? 0 : event->pid, whom.gpu ? "" : event->bus);
    lane = expression_matches_xid(survey->expression, event, whom.run)
               ? survey_lane(survey, &whom, windows)
               : NULL;
    if (!lane)
        return;
    word_xid(lane, event);
    is_done = map_get(done, lane->key);
    if (!is_done) {
        is_done = xcalloc(survey->look_count, sizeof(*is_done));
        map_put(done, lane->key, is_done);
    }
    for (size_t look = 0; look < survey->look_count; look++) {
        const int64_t seen_ms = survey_window(windows, look).to_ms;
        const int64_t age_ms = (survey->is_live ? survey->now_ms : seen_ms) - event->last_ms;

        if (is_done[look] || event->first_ms > seen_ms || event->last_ms < seen_ms - XID_LINGERS_MS)
            continue;
        is_done[look] = true;
        lane->looks[look] =
            (struct look){ age_ms <= XID_NEWS_MS ? TELL_HOLDS : TELL_LINGERS, (double)event->code };
    }
}

static int compare_latest_first(const void *a, const void *b)
{
    return compare64(((const struct stored_event *)b)->event.last_ms,
                     ((const struct stored_event *)a)->event.last_ms);
}

static void find_events(const struct survey *survey, const struct store_node *node,
                        struct span span, struct stored_events *events)
{
    span.to_ms++;
    store_find_events(survey->hub->store, node, span, (struct event_cursor){ 0 }, MOST_EVENTS,
                      events);
    vec_sort(events, compare_latest_first);
}

void survey_xids(struct survey *survey, const char *name)
{
    const struct store_node *node = store_node(survey->hub->store, name);
    struct stored_events events = { 0 };
    struct cards cards = { 0 };
    struct map done = { 0 };
    struct span windows;

    if (!node)
        return;
    windows = survey_windows(survey, node->newest_ms);
    find_events(survey, node, (struct span){ windows.from_ms - XID_LINGERS_MS, windows.to_ms },
                &events);
    if (events.count)
        survey_cards(node, windows, &cards);
    vec_each (stored, &events) {
        if (stored->event.kind == EVENT_XID)
            add_xid(survey, stored, &cards, windows, &done);
    }
    map_free(&done, free);
    vec_free(&cards);
    vec_free(&events);
}

/* NULL unless a job has the card whole at the look. */
static const struct run *holder_of(struct survey *survey, const char *node,
                                   const struct placement *card, size_t look)
{
    vec_each (tenant, survey_tenants(survey, node)) {
        if (tenant->allocation->gpu_id == card->gpu_id && tenant->allocation->share >= 1 &&
            !job_is_suspended(&tenant->run->job) &&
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

/* Marks the looks at which the driver answered for the card. */
static void add_lost_card(struct survey *survey, const char *node, const struct placement *card,
                          const struct series *lost, bool *has_answered)
{
    const struct span windows = { lost->start_ms, series_time_ms(lost, lost->count) };
    struct whom whom = { node, &card->gpu, .gpu_count = 1, .stands_alone = true };
    struct lane *lane = NULL;

    for (size_t look = 0; look < survey->look_count; look++) {
        const struct run *holder = holder_of(survey, node, card, look);
        const double value =
            survey_is_stale(survey, windows, false) ? NAN : point_max(&lost->points[look]);

        if (!look || holder != whom.run) {
            whom.run = holder;
            lane = survey_lane(survey, &whom, windows);
        }
        has_answered[look] |= !isnan(value);
        if (lane && value > 0 && !lane->evidence)
            word_lost(lane, &card->gpu);
        if (lane)
            lane->looks[look] = (struct look){ isnan(value) ? TELL_NOTHING
                                               : value > 0  ? TELL_HOLDS
                                                            : TELL_CLEAR,
                                               NAN };
    }
}

/* The driver lists fewer GPUs than Slurm has. */
static void add_missing(struct survey *survey, const struct store_node *node, struct span windows,
                        const bool *has_answered)
{
    struct lane *lane = survey_lane(survey, &(struct whom){ node->name, .gpu_count = 1 }, windows);
    struct stored_events events = { 0 };

    if (!lane)
        return;
    if (!survey_is_stale(survey, windows, false))
        find_events(survey, node, windows, &events);
    for (size_t look = 0; look < survey->look_count; look++)
        lane->looks[look] = (struct look){ has_answered[look] ? TELL_CLEAR : TELL_NOTHING, NAN };
    vec_each (stored, &events) {
        const struct event *event = &stored->event;

        if (event->kind != EVENT_GPU_MISSING || *event->uuid)
            continue;
        word_lost(lane, NULL);
        xreplace(&lane->evidence, event->text);
        for (size_t look = 0; look < survey->look_count; look++) {
            if (span_length_ms(span_intersect(survey_window(windows, look),
                                              (struct span){ event->first_ms, event->last_ms })))
                lane->looks[look].tell = TELL_HOLDS;
        }
    }
    vec_free(&events);
}

void survey_lost_gpus(struct survey *survey, const char *name)
{
    const struct store_node *node = store_node(survey->hub->store, name);
    struct readings readings = { 0 };
    struct cards cards = { 0 };
    struct span windows;
    bool *has_answered;

    if (!node)
        return;
    windows = survey_windows(survey, node->newest_ms);
    has_answered = xcalloc(survey->look_count, sizeof(*has_answered));
    survey_cards(node, windows, &cards);
    vec_each (card, &cards)
        readings_want(&readings, DOMAIN_GPU, (*card)->gpu_id, METRIC_GPU_LOST, windows, WINDOW_MS);
    store_read(survey->hub->store, node, PERIOD_10S, windows, &readings, NULL);
    vec_each (card, &cards) {
        if (gpu_has_metric(&(*card)->gpu, METRIC_GPU_LOST))
            add_lost_card(
                survey, node->name, *card,
                &readings_find(&readings, DOMAIN_GPU, (*card)->gpu_id)->of[METRIC_GPU_LOST],
                has_answered);
    }
    add_missing(survey, node, windows, has_answered);
    free(has_answered);
    readings_free(&readings);
    vec_free(&cards);
}

/* On GPUs that no job holds. The store keeps too little of their processes for a replay. */
void survey_strays(struct survey *survey, const char *name)
{
    struct findings findings = { 0 };
    struct node_census node;
    bool can_tell;

    if (!survey->is_live || !store_node(survey->hub->store, name))
        return;
    if (!survey->census.hub)
        census_take(&survey->census, survey->hub, survey->now_ms);
    census_node(&survey->census, name, &node);
    can_tell = node.frame && survey_is_heard(survey, 0);
    inspect_strays(&survey->census, &node, &findings);
    vec_each (seat, &node.seats) {
        const struct gpu *gpu = seat->placement ? &seat->placement->gpu : NULL;
        const struct whom whom = { node.reported->name, gpu, .gpu_count = 1 };
        struct lane *lane =
            gpu ? survey_lane(survey, &whom, survey_windows(survey, node.reported->newest_ms))
                : NULL;

        if (!lane)
            continue;
        lane->looks[0] =
            (struct look){ can_tell && seat->subject >= 0 ? TELL_CLEAR : TELL_NOTHING, NAN };
        vec_each (finding, &findings) {
            if (text_equal(finding->gpus.items[0],
                           name_of_gpu(name, gpu->index, gpu->slice).text)) {
                lane->looks[0].tell = TELL_HOLDS;
                lane_take_words(lane, finding);
            }
        }
    }
    findings_free(&findings);
    census_node_free(&node);
}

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

    lane->looks[0] =
        (struct look){ TELL_HOLDS,
                       node ? (double)((survey->now_ms - node->newest_ms) / SECOND_MS) : NAN };
    if (node && node->newest_ms >= before_ms)
        lane->looks[0].tell = TELL_CLEAR;
    else if (survey->listening_ms >= before_ms || is_off(scheduled))
        lane->looks[0].tell = TELL_NOTHING;
    lane->evidence = node
                         ? xasprintf("its agent has sent nothing since %s",
                                     clock_time_label(node->newest_ms / SECOND_MS, "%F %T %Z").text)
                         : xstrdup("no agent has ever reported for it, though Slurm gives it GPUs");
}

static bool was_down(struct survey *survey, const char *name, int64_t time_ms)
{
    if (!survey->has_eras)
        store_find_eras(survey->hub->store, survey->span, &survey->eras);
    survey->has_eras = true;
    vec_each (era, &survey->eras) {
        if (era->is_down && era->span.from_ms <= time_ms && time_ms < era->span.to_ms &&
            text_equal(era->node, name))
            return true;
    }
    return false;
}

/* By the gaps that no backlog has filled. */
static void find_past_silence(struct survey *survey, struct lane *lane,
                              const struct store_node *node)
{
    const int64_t lead_ms = survey->span.from_ms - hub_silent_before_ms(survey->span.from_ms);
    const struct span span = { survey->span.from_ms - lead_ms, survey->span.to_ms };
    const size_t lead = lead_ms / WINDOW_MS;
    struct readings readings = { 0 };
    const struct series *load = readings_want(&readings, DOMAIN_NODE, node ? node->id : 0,
                                              METRIC_CPU_UTIL, span, WINDOW_MS);
    int64_t heard_ms = 0;

    if (node)
        store_read(survey->hub->store, node, PERIOD_10S, span, &readings, NULL);
    for (size_t at = 0; at < load->count; at++) {
        const int64_t time_ms = series_time_ms(load, at + 1);
        enum tell tell = TELL_CLEAR;

        heard_ms = load->points[at].covered_ms > 0 ? time_ms : heard_ms;
        if (at < lead)
            continue;
        if (heard_ms < hub_silent_before_ms(time_ms))
            tell =
                survey_is_heard(survey, at - lead) && !was_down(survey, lane->suspect.node, time_ms)
                    ? TELL_HOLDS
                    : TELL_NOTHING;
        lane->looks[at - lead] = (struct look){ tell, NAN };
    }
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
