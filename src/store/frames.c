/* Frames as they arrived. They are appended in order of arrival, which is the cheapest way to write
 * them, and found again through each node's list in memory. */
#include "base/number.h"
#include "base/text.h"
#include "model/codec.h"
#include "store/events.h"
#include "store/waiting.h"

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

void store_add_frame(struct store *store, const struct frame *frame, const char *bytes, size_t size,
                     int64_t now_ms)
{
    struct store_node *node = inventory_note(store, frame);
    const struct span span = frame_span(frame);
    const int64_t id = sql_insert(store, "INSERT INTO frames VALUES (NULL, ?, ?, ?, ?)",
                                  SQL_ARGS(SQL_INT(node->id), SQL_INT(span.from_ms),
                                           SQL_INT(span.to_ms), SQL_BLOB(bytes, size)));

    sums_add_frame(store, node, frame, bytes, size);
    *vec_push(&node->waiting) = (struct waiting_frame){ id, span, false };
    node->arrived_ms = now_ms;
    store_add_events(store, node, &frame->events);
}

/* Copies its body into store->scratch_bytes. One rotten frame is a gap of seconds: it must not stop
 * compaction for good. */
static bool fetch(struct store *store, const struct waiting_frame *waiting)
{
    struct buf *body = &store->scratch_bytes;
    struct error ignored;

    sql_bytes(store, "SELECT body FROM frames WHERE id = ?", SQL_ARGS(SQL_INT(waiting->id)), body);
    return codec_check(buf_text(body), body->length, body->length, &ignored);
}

static const struct frame *decode(struct store *store, const struct waiting_frame *waiting)
{
    const struct buf *body = &store->scratch_bytes;
    struct error ignored;

    if (!fetch(store, waiting) ||
        codec_decode(body->data, body->length, &store->scratch, &ignored) < 0)
        return NULL;
    frame_shift(&store->scratch, waiting->span.from_ms - store->scratch.start_ms);
    return &store->scratch;
}

const struct frame *frames_outline(struct store *store, const struct waiting_frame *waiting)
{
    const struct buf *body = &store->scratch_bytes;

    if (!fetch(store, waiting) ||
        !codec_outline(body->data, body->length, &store->scratch, &store->scratch_records))
        return NULL;
    store->scratch.start_ms = waiting->span.from_ms;
    return &store->scratch;
}

void frames_delete(struct store *store, const struct waiting_frame *waiting)
{
    sql_run(store,
            waiting->is_sheaf ? "DELETE FROM sheaves WHERE id = ?"
                              : "DELETE FROM frames WHERE id = ?",
            SQL_ARGS(SQL_INT(waiting->id)));
}

const struct frame *store_newest_frame(struct store *store, const struct store_node *node)
{
    for (size_t i = node->waiting.count; i-- > 0;) {
        if (node->waiting.items[i].span.to_ms == node->newest_ms &&
            !node->waiting.items[i].is_sheaf)
            return decode(store, &node->waiting.items[i]);
    }
    return NULL;
}

void frames_load(struct store *store)
{
    sqlite3_stmt *row = sql_query(
        store,
        "SELECT name, s.id, from_ms, to_ms, 1 FROM sheaves s CROSS JOIN nodes n ON n.id = node "
        "UNION ALL"
        " SELECT name, f.id, from_ms, to_ms, 0 FROM frames f CROSS JOIN nodes n ON n.id = node",
        NULL);

    while (sql_row(store, row)) {
        struct store_node *node = map_get(&store->nodes_by_name, sql_text(row, 0));
        const struct span span = { sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3) };

        *vec_push(&node->waiting) = (struct waiting_frame){ sqlite3_column_int64(row, 1), span,
                                                            sqlite3_column_int(row, 4) };
        node->newest_ms = max64(node->newest_ms, span.to_ms);
    }
    for (size_t i = 0; i < store->nodes.count; i++) {
        const struct frame *newest = store_newest_frame(store, store->nodes.items[i]);

        if (newest)
            inventory_note(store, newest);
    }
}

bool frames_identify(const struct store *store, const struct store_node *node,
                     const struct frame *frame, int subject, struct subject_key *key)
{
    *key = (struct subject_key){ frame_domain(frame, subject), .id = node->id };
    if (subject >= 0)
        key->id = inventory_id_in_frame(store, node, frame, subject);
    if (subject >= SUBJECT_NODE)
        return true;
    key->owner = frame->parts.items[SUBJECT_PART(subject)].owner;
    return key->domain == DOMAIN_JOB && owner_is_a_job(&key->owner);
}

void frames_gather(const struct gathering *gathering, const struct waiting_frame *waiting)
{
    struct store *store = gathering->store;
    const struct frame *frame = frames_outline(store, waiting);

    if (!frame)
        return;
    vec_each (record, &store->scratch_records) {
        struct subject_key key;
        struct raw_sample raw;
        const int64_t at = frames_identify(store, gathering->node, frame, record->subject, &key)
                               ? gathering_find(gathering, &key)
                               : -1;

        while (at >= 0 && raw_sample_next(&record->samples, frame->length_ms, &raw))
            gathering_add(gathering, at, &raw, waiting->span);
    }
    if (gathering->uses)
        frames_gather_uses(store, gathering->node, frame, gathering->uses);
}

void uses_add(struct uses *uses, const struct use *seen)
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

void frames_gather_uses(const struct store *store, const struct store_node *node,
                        const struct frame *frame, struct uses *uses)
{
    vec_each (process, &frame->processes) {
        const struct use use = { inventory_id_in_frame(store, node, frame, process->gpu),
                                 process->owner, frame_span(frame) };

        uses_add(uses, &use);
    }
}
