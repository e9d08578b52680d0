/* Turns a node's frames of a past hour into chunks, and deletes them, in the same transaction. */
#include "base/number.h"
#include "store/waiting.h"

/* An hour is left alone for this long after its end, for the frames still on their way. */
#define GRACE_MS MINUTE_MS

/* The hour that a backlog has got to is left alone while its pushes come this often. Its chunks
 * would be written again for each of them. */
#define BACKLOG_PAUSE_MS (SECOND_MS / 2)

/* The frames that start within the hour from start_ms. The last may reach into the next hour. */
static bool is_in_batch(const struct waiting_frame *waiting, int64_t start_ms)
{
    return round_down(waiting->span.from_ms, HOUR_MS) == start_ms;
}

static void write_hour(struct store *store, struct store_node *node, int64_t batch_ms,
                       struct span hour)
{
    struct readings readings = { 0 };
    struct uses uses = { 0 };
    const struct gathering gathering = { store, node, hour, &readings, &uses, .takes_all = true };

    vec_each (waiting, &node->waiting) {
        if (is_in_batch(waiting, batch_ms))
            gathering_take(&gathering, waiting);
    }
    vec_each (subject, &readings) {
        metric_each (metric) {
            if (subject->of[metric].points)
                chunks_add_hour(store, subject->id, metric, &subject->of[metric]);
        }
    }
    chunks_add_uses(store, node->id, hour.from_ms, &uses);
    readings_free(&readings);
    vec_free(&uses);
}

static void compact(struct store *store, struct store_node *node, int64_t batch_ms)
{
    size_t kept = 0;

    for (int64_t from_ms = batch_ms; from_ms <= batch_ms + HOUR_MS; from_ms += HOUR_MS)
        write_hour(store, node, batch_ms, (struct span){ from_ms, from_ms + HOUR_MS });
    vec_each (waiting, &node->waiting) {
        if (!is_in_batch(waiting, batch_ms)) {
            node->waiting.items[kept++] = *waiting;
            continue;
        }
        frames_delete(store, waiting);
        sums_forget(node, waiting->span);
        node->compacted_ms = max64(node->compacted_ms, waiting->span.to_ms);
    }
    node->waiting.count = kept;
    inventory_save(store, node);
}

static bool tend(struct store *store, struct store_node *node, int64_t now_ms)
{
    const int64_t hour_ms = round_down(now_ms - GRACE_MS, HOUR_MS);
    const bool is_arriving = llabs(now_ms - node->arrived_ms) < BACKLOG_PAUSE_MS;
    const int64_t due_ms =
        is_arriving ? min64(hour_ms, round_down(node->newest_ms, HOUR_MS)) : hour_ms;

    vec_each (waiting, &node->waiting) {
        if (waiting->span.from_ms < due_ms) {
            compact(store, node, round_down(waiting->span.from_ms, HOUR_MS));
            return true;
        }
    }
    return sheaves_bind(store, node, hour_ms) || sums_restore(store, node);
}

bool compact_one_node(struct store *store, int64_t now_ms)
{
    for (size_t tried = 0; tried < store->nodes.count; tried++) {
        if (tend(store, store->nodes.items[store->compaction_cursor++ % store->nodes.count],
                 now_ms))
            return true;
    }
    return false;
}
