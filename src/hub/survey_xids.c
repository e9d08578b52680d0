/* Xids, whatever runs on the GPU. */
#include "hub/survey_internal.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "diagnose/device.h"
#include "hub/incidents.h"
#include "model/meaning.h"

/* An Xid that is older than this when it is first seen came with a backlog. */
#define XID_NEWS_MS (5 * MINUTE_MS)

/* Its alert lasts this long after the last one. */
#define XID_LINGERS_MS HOUR_MS

#define MOST_EVENTS 10000

static const struct gpu *card_of(const struct cards *cards, const struct event *event)
{
    vec_each (card, cards) {
        if (!card->placement->gpu.slice && event_is_about(event, &card->placement->gpu))
            return &card->placement->gpu;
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

void survey_find_events(const struct survey *survey, const struct store_node *node,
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
    survey_find_events(survey, node,
                       (struct span){ windows.from_ms - XID_LINGERS_MS, windows.to_ms }, &events);
    if (events.count)
        survey_cards(survey, node, windows, &cards);
    vec_each (stored, &events) {
        if (stored->event.kind == EVENT_XID)
            add_xid(survey, stored, &cards, windows, &done);
    }
    map_free(&done, free);
    vec_free(&cards);
    vec_free(&events);
}
