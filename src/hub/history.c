#include "hub/history.h"

#include "base/number.h"
#include "base/text.h"
#include "hub/census.h"
#include "hub/missing.h"
#include "hub/poller.h"
#include "store/history.h"

/* Little that matters is missed between two polls this close: Slurm lists an ended job for five
 * minutes, by default. */
#define POLL_GAP_MS (5 * MINUTE_MS)

static bool is_unchanged(const struct era *era, const struct node *node)
{
    return era->gpu_count == node->gpu_count && era->is_down == node_is_down(node) &&
           text_equal(era->gpu_type, node->gpu_type) &&
           text_equal(era->partitions, node->partitions);
}

static void note_nodes(struct hub *hub, int64_t time_ms)
{
    struct eras open = { 0 };
    struct map kept = { 0 };

    /* Only the queue's snapshots are refused when they come out of order. */
    time_ms = max64(time_ms, store_get_number(hub->store, "nodes_ms"));
    store_set_number(hub->store, "nodes_ms", time_ms);
    store_find_eras(hub->store, (struct span){ CLOCK_MAX_MS - 1, CLOCK_MAX_MS }, &open);
    vec_each (era, &open) {
        const struct node *node = map_get(&hub->schedule.nodes, era->node);

        if (node && is_unchanged(era, node))
            map_put(&kept, era->node, era);
        else
            store_end_era(hub->store, era->id, time_ms);
    }
    vec_each (node, &hub->schedule.layout.nodes) {
        const struct era era = { .span = { time_ms, CLOCK_MAX_MS },
                                 .node = node->name,
                                 .gpu_count = node->gpu_count,
                                 .gpu_type = node->gpu_type,
                                 .partitions = node->partitions,
                                 .is_down = node_is_down(node) };

        if (node->gpu_count && !map_get(&kept, node->name)) {
            store_add_era(hub->store, &era);
            map_put(&kept, node->name, node);
        }
    }
    map_free(&kept, NULL);
    eras_free(&open);
}

/* What held at two polls in a row is taken to have held between them. */
static void note_held(struct store *store, enum spell_kind kind, const char *name,
                      struct span polls)
{
    const struct topic topic = { kind, name, 0 };

    if (store_last_spell(store, topic).to_ms != polls.from_ms)
        polls.from_ms = polls.to_ms;
    store_add_spell(store, topic, polls);
}

static void note_queue(struct hub *hub, int64_t previous_ms, bool has_nodes)
{
    const int64_t longest_ms = max64(POLL_GAP_MS, 3 * hub->settings->slurm.interval_ms);
    struct cluster cluster = history_cluster(hub);
    const bool goes_on = cluster.time_ms - previous_ms <= longest_ms;
    const struct span polls = { goes_on ? previous_ms : cluster.time_ms, cluster.time_ms };
    struct conditions conditions = { 0 };
    struct buf saved = { 0 };
    struct demand demand;

    demand_measure(&demand, &cluster);
    note_held(hub->store, SPELL_HEARD, "", polls);
    vec_each (partition, &demand.partitions)
        note_held(hub->store, SPELL_WAITING, *partition, polls);
    vec_each (supply, &demand.supplies) {
        if (has_nodes && supply->unseen_count)
            note_held(hub->store, SPELL_UNCLEAR, supply->node->name, polls);
    }
    if (goes_on)
        history_conditions(hub, &conditions);
    cluster_step(&conditions, &demand, polls.from_ms, polls.to_ms);
    vec_each (condition, &conditions) {
        char *name = xasprintf("%s %s", condition->kind, condition->node);

        if (cluster_is_finding(&conditions, condition, polls.to_ms))
            note_held(hub->store, SPELL_FINDING, name, polls);
        free(name);
    }
    if (!store_get_number(hub->store, "findings_noted_ms"))
        store_set_number(hub->store, "findings_noted_ms", polls.to_ms);
    cluster_save(&saved, &conditions);
    store_set_bytes(hub->store, "conditions", &saved);
    buf_free(&saved);
    vec_free(&conditions);
    demand_free(&demand);
    vec_free(&cluster.queue);
}

/* A poll stands for the time since the one before it, unless that had gone stale. */
static void note_totals(struct hub *hub, int64_t previous_ms)
{
    const int64_t time_ms = hub->schedule.polled_ms;
    const int64_t fresh_since_ms = time_ms - poller_fresh_ms(hub);
    const int64_t from_ms = previous_ms >= fresh_since_ms ? previous_ms : time_ms - SECOND_MS;
    struct totals totals = census_totals(hub);

    totals.has_nodes &= store_get_number(hub->store, "nodes_ms") >= fresh_since_ms;
    store_add_totals(hub->store, (struct span){ from_ms, time_ms }, &totals);
}

void history_note_snapshot(struct hub *hub, const struct snapshot *snapshot, int64_t previous_ms)
{
    if (snapshot->parts & SNAPSHOT_NODES)
        note_nodes(hub, snapshot->time_ms);
    if (snapshot->parts & SNAPSHOT_QUEUE) {
        note_queue(hub, previous_ms, snapshot->parts & SNAPSHOT_NODES);
        note_totals(hub, previous_ms);
    }
}

void history_note_frame(struct hub *hub, const struct frame *frame)
{
    const struct node *node = map_get(&hub->schedule.nodes, frame->node);
    const struct span span = frame_span(frame);
    bool is_listed[NODE_MAX_GPUS] = { false };
    bool is_unclear = false;
    int64_t listed = 0;
    int64_t numbered = 0;

    for (size_t i = 0; i < frame->gpus.count; i++) {
        const int64_t index = frame->gpus.items[i].slurm_index;
        const bool is_lost = frame_value(frame, (int)i, METRIC_GPU_LOST) > 0;

        if (!gpu_is_handed_out(&frame->gpus.items[i]))
            continue;
        listed++;
        is_unclear = is_unclear || (is_lost && index == SLURM_INDEX_UNKNOWN);
        numbered += index != SLURM_INDEX_UNKNOWN;
        if (index >= 0 && index < NODE_MAX_GPUS)
            is_listed[index] = true;
        if (index >= 0 && is_lost)
            store_add_spell(hub->store, (struct topic){ SPELL_LOST, frame->node, index }, span);
    }
    if (node && missing_is_certain(frame, node, store_node(hub->store, frame->node))) {
        is_unclear = is_unclear || numbered < listed;
        for (int64_t index = 0; numbered == listed && index < node->gpu_count; index++) {
            if (!is_listed[index])
                store_add_spell(hub->store, (struct topic){ SPELL_LOST, frame->node, index }, span);
        }
    }
    if (is_unclear)
        store_add_spell(hub->store, (struct topic){ SPELL_UNCLEAR, frame->node, 0 }, span);
}

struct cluster history_cluster(const struct hub *hub)
{
    struct cluster cluster = { hub->schedule.polled_ms, .nodes = &hub->schedule.layout.nodes };

    vec_each (entry, &hub->roster.entries) {
        if ((*entry)->stored.run.listed)
            *vec_push(&cluster.queue) = (struct queued){ &(*entry)->stored.run, true };
    }
    return cluster;
}

void history_conditions(struct hub *hub, struct conditions *conditions)
{
    struct buf saved = { 0 };

    store_get_bytes(hub->store, "conditions", &saved);
    cluster_load(conditions, &saved);
    buf_free(&saved);
}
