/* Frames as they arrived. They are appended in order of arrival, which is the cheapest way to write
 * them, and found again through each node's list in memory. */
#include "base/number.h"
#include "base/text.h"
#include "model/codec.h"
#include "store/events.h"
#include "store/internal.h"

/* Sequence numbers are kept as ranges: one for each stream, unless frames were lost or reordered.
 */
bool store_receive(struct store *store, const struct frame *frame)
{
    const int64_t end_ms = frame_span(frame).to_ms;
    int64_t first = -1;
    int64_t last = -1;
    sqlite3_stmt *row = sql_query(store,
                                  "SELECT first, last FROM received WHERE stream = ? AND first <= "
                                  "? ORDER BY first DESC LIMIT 1",
                                  SQL_ARGS(SQL_INT(frame->stream), SQL_INT(frame->sequence)));

    while (sql_row(store, row)) {
        first = sqlite3_column_int64(row, 0);
        last = sqlite3_column_int64(row, 1);
    }
    if (last >= frame->sequence)
        return false;
    sql_run(store,
            "INSERT INTO received VALUES (?1, ?2, ?3, ?4) ON CONFLICT (stream, first)"
            " DO UPDATE SET last = ?3, newest_ms = max(newest_ms, ?4)",
            SQL_ARGS(SQL_INT(frame->stream),
                     SQL_INT(first >= 0 && last == frame->sequence - 1 ? first : frame->sequence),
                     SQL_INT(frame->sequence), SQL_INT(end_ms)));
    return true;
}

int64_t store_final_ms(const struct store *store)
{
    return store->final_ms;
}

void store_add_frame(struct store *store, const struct frame *frame, const char *bytes, size_t size)
{
    struct store_node *node = inventory_note(store, frame);
    const struct span span = frame_span(frame);
    const int64_t id = sql_insert(store, "INSERT INTO frames VALUES (NULL, ?, ?, ?, ?)",
                                  SQL_ARGS(SQL_INT(node->id), SQL_INT(span.from_ms),
                                           SQL_INT(span.to_ms), SQL_BLOB(bytes, size)));

    *vec_push(&node->waiting) = (struct waiting_frame){ id, span };
    store_add_events(store, node, &frame->events);
}

const struct frame *frames_get(struct store *store, const struct waiting_frame *waiting)
{
    sqlite3_stmt *row =
        sql_query(store, "SELECT body FROM frames WHERE id = ?", SQL_ARGS(SQL_INT(waiting->id)));
    bool good = false;

    while (sql_row(store, row)) {
        const struct wire body = sql_wire(row, 0);
        struct error ignored;

        good = codec_check((const char *)body.at, body.left, body.left, &ignored) &&
               codec_decode((const char *)body.at, body.left, &store->scratch, &ignored) == 0;
    }
    /* One rotten frame is a gap of seconds. It must not stop compaction for good. */
    if (!good)
        return NULL;
    frame_shift(&store->scratch, waiting->span.from_ms - store->scratch.start_ms);
    return &store->scratch;
}

const struct frame *store_newest_frame(struct store *store, const struct store_node *node)
{
    for (size_t i = node->waiting.count; i-- > 0;) {
        if (node->waiting.items[i].span.to_ms == node->newest_ms)
            return frames_get(store, &node->waiting.items[i]);
    }
    return NULL;
}

void frames_load(struct store *store)
{
    sqlite3_stmt *row = sql_query(
        store, "SELECT name, f.id, from_ms, to_ms FROM frames f CROSS JOIN nodes n ON n.id = node",
        NULL);

    while (sql_row(store, row)) {
        struct store_node *node = map_get(&store->nodes_by_name, sql_text(row, 0));
        const struct span span = { sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3) };

        *vec_push(&node->waiting) = (struct waiting_frame){ sqlite3_column_int64(row, 1), span };
        node->newest_ms = max64(node->newest_ms, span.to_ms);
    }
    for (size_t i = 0; i < store->nodes.count; i++) {
        const struct frame *newest = store_newest_frame(store, store->nodes.items[i]);

        if (newest)
            inventory_note(store, newest);
    }
}

struct subject *frames_subject(const struct store *store, const struct store_node *node,
                               const struct frame *frame, int subject,
                               const struct readings *readings)
{
    if (subject == SUBJECT_NODE)
        return readings_find(readings, DOMAIN_NODE, node->id);
    if (subject >= 0)
        return readings_find(readings, DOMAIN_GPU,
                             inventory_gpu_id(store, frame->gpus.items[subject].uuid));
    return frame_domain(frame, subject) == DOMAIN_JOB
               ? tenants_subject(readings, &frame->parts.items[SUBJECT_PART(subject)].owner)
               : NULL;
}

void frames_gather(const struct store *store, const struct store_node *node,
                   const struct frame *frame, struct span span, struct readings *readings)
{
    struct subject *subject = NULL;
    int current = SUBJECT_NONE;

    vec_each (sample, &frame->samples) {
        if (sample->subject != current) {
            current = sample->subject;
            subject = frames_subject(store, node, frame, current, readings);
        }
        if (subject && subject->of[sample->metric].points)
            series_add(&subject->of[sample->metric], &sample->point, frame_span(frame), span);
    }
}

static void add_use(struct uses *uses, const struct use *seen)
{
    /* A use that goes on is among the last few. Missing it only costs a row. */
    const size_t oldest = uses->count > 1024 ? uses->count - 1024 : 0;

    for (size_t i = uses->count; i-- > oldest;) {
        struct use *use = &uses->items[i];

        if (use->gpu_id == seen->gpu_id && use->owner.job_id == seen->owner.job_id &&
            text_equal(use->owner.sluid, seen->owner.sluid) &&
            seen->span.from_ms >= use->span.from_ms && seen->span.from_ms <= use->span.to_ms) {
            use->span.to_ms = max64(use->span.to_ms, seen->span.to_ms);
            return;
        }
    }
    *vec_push(uses) = *seen;
}

void frames_gather_uses(const struct store *store, const struct frame *frame, struct uses *uses)
{
    vec_each (process, &frame->processes) {
        const struct use use = { inventory_gpu_id(store, frame->gpus.items[process->gpu].uuid),
                                 process->owner, frame_span(frame) };

        add_use(uses, &use);
    }
}
