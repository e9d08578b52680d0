#include "hub/schedule.h"

#include "hub/history.h"
#include "hub/queue.h"

/* The part of a snapshot that is kept whole under a key. */
static void load_part(struct store *store, const char *key, struct snapshot *into)
{
    struct buf bytes = { 0 };
    struct wire in;

    store_get_bytes(store, key, &bytes);
    in = wire_over(bytes.data, bytes.length);
    snapshot_decode(&in, into);
    buf_free(&bytes);
}

static void save_part(struct store *store, const char *key, const struct snapshot *part)
{
    struct buf bytes = { 0 };

    snapshot_encode(&bytes, part);
    store_set_bytes(store, key, &bytes);
    buf_free(&bytes);
}

static void load_layout(struct schedule *schedule, struct store *store)
{
    struct snapshot *layout = &schedule->layout;

    snapshot_free(layout);
    map_free(&schedule->nodes, NULL);
    map_free(&schedule->coordinators, NULL);
    load_part(store, "nodes", layout);
    load_part(store, "partitions", layout);
    load_part(store, "coordinators", layout);
    vec_each (node, &layout->nodes)
        map_put(&schedule->nodes, node->name, node);
    vec_each (coordinator, &layout->coordinators)
        map_put(&schedule->coordinators, coordinator->user, coordinator);
}

void schedule_load(struct schedule *schedule, struct store *store)
{
    schedule->polled_ms = store_get_number(store, "polled_ms");
    schedule->history_ms = store_get_number(store, "history_ms");
    load_layout(schedule, store);
}

void schedule_free(struct schedule *schedule)
{
    snapshot_free(&schedule->layout);
    map_free(&schedule->nodes, NULL);
    map_free(&schedule->coordinators, NULL);
}

void schedule_save_parameters(struct hub *hub)
{
    const struct snapshot part = {
        .parts = SNAPSHOT_PARAMETERS,
        .time_ms = briefing_freshness(&hub->briefing, SNAPSHOT_PARAMETERS)->time_ms,
        .parameters = hub->briefing.lists.parameters,
    };

    if (part.time_ms)
        save_part(hub->store, "parameters", &part);
}

void schedule_recall_parameters(struct hub *hub)
{
    struct snapshot part = { 0 };

    if (!briefing_freshness(&hub->briefing, SNAPSHOT_PARAMETERS)->time_ms)
        load_part(hub->store, "parameters", &part);
    briefing_take(&hub->briefing, &part);
    snapshot_free(&part);
}

void schedule_apply(struct hub *hub, const struct snapshot *snapshot)
{
    struct schedule *schedule = &hub->schedule;
    struct roster *roster = &hub->roster;
    struct store *store = hub->store;
    const int64_t previous_ms = schedule->polled_ms;

    if (snapshot->parts & SNAPSHOT_NODES)
        save_part(store, "nodes", &(struct snapshot){ .nodes = snapshot->nodes });
    if (snapshot->parts & SNAPSHOT_PARTITIONS)
        save_part(store, "partitions", &(struct snapshot){ .partitions = snapshot->partitions });
    if (snapshot->parts & SNAPSHOT_COORDINATORS)
        save_part(store, "coordinators",
                  &(struct snapshot){ .coordinators = snapshot->coordinators });
    if (snapshot->parts & SNAPSHOT_QUEUE) {
        queue_apply(roster, store, &snapshot->queue, schedule->polled_ms / SECOND_MS);
        store_set_number(store, "polled_ms", snapshot->time_ms);
    }
    queue_apply_history(roster, store, &snapshot->history);
    if (snapshot->history_ms)
        store_set_number(store, "history_ms", snapshot->history_ms);
    schedule_load(schedule, store);
    briefing_take(&hub->briefing, snapshot);
    if (snapshot->parts & SNAPSHOT_PARAMETERS)
        schedule_save_parameters(hub);
    history_note_snapshot(hub, snapshot, previous_ms);
    hub->offenders_ms = hub->ended_ms = 0;
    roster->has_news = true;
    roster->edition++;
}
