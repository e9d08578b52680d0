/* Turns a node's frames of a past hour into chunks, and deletes them, in the same transaction. */
#include "base/number.h"
#include "store/internal.h"

/* An hour is left alone for this long after its end, for the frames still on their way. */
#define GRACE_MS MINUTE_MS

/* The frames that start within the hour from start_ms. The last may reach into the next hour. */
static bool is_in_batch(const struct waiting_frame *waiting, int64_t start_ms)
{
    return round_down(waiting->span.from_ms, HOUR_MS) == start_ms;
}

/* NULL for one device of the host's: only the node's totals are kept. */
static struct subject *add_subject(struct store *store, const struct store_node *node,
                                   const struct frame *frame, int at, struct span hour,
                                   struct readings *readings)
{
    struct subject subject = { frame_domain(frame, at), .id = node->id };

    if (at >= 0) {
        subject.id = inventory_gpu_id(store, frame->gpus.items[at].uuid);
    } else if (at != SUBJECT_NODE) {
        subject.owner = frame->parts.items[SUBJECT_PART(at)].owner;
        if (subject.domain != DOMAIN_JOB || !owner_is_a_job(&subject.owner))
            return NULL;
        subject.id = tenants_note(store, node, &subject.owner, round_up(hour.to_ms, HOUR_MS));
    }
    *vec_push(readings) = subject;
    return vec_last(readings);
}

void compact_want_all(struct store *store, const struct store_node *node, const struct frame *frame,
                      struct span hour, struct readings *readings)
{
    struct subject *subject = NULL;
    int current = SUBJECT_NONE;

    vec_each (sample, &frame->samples) {
        if (sample->subject != current) {
            current = sample->subject;
            subject = frames_subject(store, node, frame, current, readings);
            if (!subject)
                subject = add_subject(store, node, frame, current, hour, readings);
        }
        if (subject && !subject->of[sample->metric].points)
            subject->of[sample->metric] = series_create(hour.from_ms, hour.to_ms, WINDOW_MS);
    }
}

static void write_hour(struct store *store, struct store_node *node, int64_t batch_ms,
                       struct span hour)
{
    struct readings readings = { 0 };
    struct uses uses = { 0 };

    vec_each (waiting, &node->waiting) {
        const bool wanted =
            is_in_batch(waiting, batch_ms) && span_length_ms(span_intersect(waiting->span, hour));
        const struct frame *frame = wanted ? frames_get(store, waiting) : NULL;

        if (!frame)
            continue;
        compact_want_all(store, node, frame, hour, &readings);
        frames_gather(store, node, frame, hour, &readings);
        frames_gather_uses(store, frame, &uses);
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
        sql_run(store, "DELETE FROM frames WHERE id = ?", SQL_ARGS(SQL_INT(waiting->id)));
        node->compacted_ms = max64(node->compacted_ms, waiting->span.to_ms);
    }
    node->waiting.count = kept;
    inventory_save(store, node);
}

bool compact_one_node(struct store *store, int64_t now_ms)
{
    const int64_t due_ms = round_down(now_ms - GRACE_MS, HOUR_MS);

    for (size_t tried = 0; tried < store->nodes.count; tried++) {
        struct store_node *node =
            store->nodes.items[store->compaction_cursor++ % store->nodes.count];

        vec_each (waiting, &node->waiting) {
            if (waiting->span.from_ms < due_ms) {
                compact(store, node, round_down(waiting->span.from_ms, HOUR_MS));
                return true;
            }
        }
    }
    return false;
}
