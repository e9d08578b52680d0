#include "hub/inspect.h"

#include "base/number.h"
#include "base/text.h"
#include "diagnose/device.h"
#include "diagnose/offender.h"
#include "hub/poller.h"
#include "store/events.h"
#include "store/history.h"

/* A stray process is followed this far back. */
#define STRAY_SPAN_MS HOUR_MS

/* An agent that misses a frame or two has not seen the process end. */
#define STRAY_GAP_MS (3 * WINDOW_MS)

/* Finding them decodes a day's jobs. Between polls, these only grow older. */
#define OFFENDERS_KEPT_MS MINUTE_MS

#define MOST_EVENTS 10000

static void add_lost(const struct census *census, const struct node_census *node,
                     const struct seat *seat, struct findings *findings)
{
    const int64_t now_ms = node->reported->newest_ms;
    const struct span spell = store_last_spell(
        census->hub->store, (struct topic){ SPELL_LOST, node->name, seat->slurm_index });

    device_lost(node->name, seat->placement ? &seat->placement->gpu : NULL, seat->slurm_index,
                spell.to_ms == now_ms ? spell : (struct span){ now_ms, now_ms }, findings);
}

void inspect_lost(const struct census *census, const struct node_census *node,
                  struct findings *findings)
{
    vec_each (seat, &node->seats) {
        if (seat->is_lost)
            add_lost(census, node, seat, findings);
    }
}

static bool may_be(const struct allocation *allocation, const char *node, const struct seat *seat)
{
    if (allocation->gpu_id)
        return allocation->gpu_id == seat->placement->gpu_id;
    return (!*allocation->node || text_equal(allocation->node, node)) &&
           (allocation->slurm_index < 0 || seat->slurm_index < 0 ||
            allocation->slurm_index == seat->slurm_index);
}

static int64_t later_release_ms(const struct run *run, const struct node_census *node,
                                const struct seat *seat, int64_t polled_ms, int64_t latest_ms)
{
    vec_each (allocation, &run->allocations) {
        if (may_be(allocation, node->name, seat))
            latest_ms = max64(latest_ms, run_allocation_span(run, allocation, polled_ms).to_ms);
    }
    return latest_ms;
}

/* The end of a span in which no job can have held the GPU. */
static struct span unheld_span(struct hub *hub, const struct node_census *node,
                               const struct seat *seat, struct span span)
{
    const int64_t polled_ms = hub->schedule.polled_ms;
    const struct span heard = store_last_spell(hub->store, (struct topic){ SPELL_HEARD, "", 0 });
    struct stored_runs judged = { 0 };

    span = span_intersect(span, heard);
    store_find_judged_runs(hub->store, node->name, span.from_ms, &judged);
    vec_each (stored, &judged)
        span.from_ms = later_release_ms(&stored->run, node, seat, polled_ms, span.from_ms);
    vec_each (entry, &hub->roster.entries)
        span.from_ms = later_release_ms(&(*entry)->stored.run, node, seat, polled_ms, span.from_ms);
    stored_runs_free(&judged);
    return span;
}

static int compare_latest_first(const void *a, const void *b)
{
    return compare64(((const struct use *)b)->span.to_ms, ((const struct use *)a)->span.to_ms);
}

static void inspect_seat(struct hub *hub, const struct node_census *node, const struct frame *frame,
                         const struct seat *seat, const struct uses *uses,
                         struct findings *findings)
{
    const int64_t now_ms = frame_span(frame).to_ms;
    const int subject = frame_find_gpu(frame, seat->placement->gpu.uuid);
    struct strays strays = { 0 };

    vec_each (process, &frame->processes) {
        int64_t since_ms = now_ms;

        if (process->gpu != subject)
            continue;
        vec_each (use, uses) {
            if (use->gpu_id == seat->placement->gpu_id &&
                owner_equal(&use->owner, &process->owner) &&
                use->span.to_ms >= since_ms - STRAY_GAP_MS)
                since_ms = min64(since_ms, use->span.from_ms);
        }
        *vec_push(&strays) = (struct stray){ *process, since_ms };
    }
    if (strays.count)
        device_strays(frame, subject, &strays,
                      unheld_span(hub, node, seat, (struct span){ now_ms - STRAY_SPAN_MS, now_ms }),
                      findings);
    vec_free(&strays);
}

/* Any other state of a GPU without holders means that it may have one after all. */
static bool is_suspect(const struct node_census *node, const struct seat *seat)
{
    if (seat->holders.count || (seat->state != STATE_FREE && seat->state != STATE_DOWN))
        return false;
    vec_each (process, &node->frame->processes) {
        if (process->gpu == seat->subject)
            return true;
    }
    return false;
}

void inspect_strays(const struct census *census, const struct node_census *node,
                    struct findings *findings)
{
    struct hub *hub = census->hub;
    struct frame frame = { 0 };
    struct uses uses = { 0 };
    struct seats suspects = { 0 };

    if (!node->frame || !node->scheduled || poller_is_stale(hub, census->now_ms))
        return;
    vec_each (seat, &node->seats) {
        if (is_suspect(node, seat))
            *vec_push(&suspects) = *seat;
    }
    if (suspects.count) {
        const int64_t end_ms = round_up(frame_span(node->frame).to_ms, WINDOW_MS);

        /* Reading the past takes the place of the node's frame. */
        frame.start_ms = node->frame->start_ms;
        frame.length_ms = node->frame->length_ms;
        text_copy(frame.node, sizeof(frame.node), node->name);
        frame_merge(&frame, node->frame);
        store_read(hub->store, node->reported, PERIOD_10S,
                   (struct span){ end_ms - STRAY_SPAN_MS, end_ms }, &(struct readings){ 0 }, &uses);
        vec_sort(&uses, compare_latest_first);
    }
    vec_each (seat, &suspects)
        inspect_seat(hub, node, &frame, seat, &uses, findings);
    vec_free(&suspects);
    vec_free(&uses);
    frame_free(&frame);
}

/* The card that was last seen where the event happened, or NULL. */
static const struct gpu *card_of(const struct store_node *node, const struct event *event)
{
    const struct placement *best = NULL;

    vec_each (placement, &node->placements) {
        if (!placement->gpu.slice && event_is_about(event, &placement->gpu) &&
            (!best || placement->span.to_ms > best->span.to_ms))
            best = placement;
    }
    return best ? &best->gpu : NULL;
}

struct card {
    const struct gpu *gpu;
    struct events events;
};

void inspect_xids(const struct census *census, const struct store_node *node,
                  struct findings *findings)
{
    struct stored_events recent = { 0 };
    struct {
        VEC_MEMBERS(struct card);
    } cards = { 0 };

    store_find_recent_events(census->hub->store, node, census->now_ms - DEVICE_XID_SPAN_MS,
                             MOST_EVENTS, &recent);
    vec_each (stored, &recent) {
        const struct gpu *gpu = card_of(node, &stored->event);
        struct card *card = NULL;

        if (stored->event.kind != EVENT_XID)
            continue;
        vec_each (known, &cards) {
            if (known->gpu == gpu &&
                (gpu || text_equal(known->events.items[0].bus, stored->event.bus)))
                card = known;
        }
        card = card ? card : vec_push(&cards);
        card->gpu = gpu;
        *vec_push(&card->events) = stored->event;
    }
    vec_each (card, &cards) {
        device_xids(node->name, card->gpu, &card->events, findings);
        vec_free(&card->events);
    }
    vec_free(&cards);
    vec_free(&recent);
}

static void take_ended(void *context, struct run *run)
{
    struct jobs *ended = context;

    if (!run->job.end_s)
        return;
    *vec_push(ended) = run->job;
    run->job = (struct job){ 0 };
}

static void find_offenders(struct hub *hub, int64_t now_ms)
{
    struct jobs ended = { 0 };

    store_visit_bare_runs(hub->store, (now_ms - OFFENDER_SPAN_MS) / SECOND_MS, take_ended, &ended);
    findings_free(&hub->offenders);
    offender_findings(&ended, &hub->offenders);
    hub->offenders_ms = now_ms;
    jobs_free(&ended);
}

void inspect_failures(const struct census *census, struct findings *findings)
{
    struct hub *hub = census->hub;

    if (llabs(census->now_ms - hub->offenders_ms) > OFFENDERS_KEPT_MS)
        find_offenders(hub, census->now_ms);
    vec_each (known, &hub->offenders) {
        struct finding *finding = findings_add(findings, known->kind, known->span);

        vec_each (node, &known->nodes)
            strings_add(&finding->nodes, *node);
        buf_append(&finding->evidence, known->evidence.data, known->evidence.length);
        buf_append(&finding->advice, known->advice.data, known->advice.length);
    }
}
