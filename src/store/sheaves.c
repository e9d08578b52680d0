/* A sheaf is some minutes of a node's frames, with their samples sorted by metric and not changed.
 * A read of one metric over the hour that is not compacted yet then need not go through all others.
 * docs/formats.md gives the layout. */
#include <zlib.h>

#include "base/number.h"
#include "model/fields.h"
#include "store/waiting.h"

#define FRAMES_IN_SHEAF 30

/* Running jobs and alerts read all metrics of the latest frames. */
#define KEPT_LOOSE_MS MINUTE_MS

/* The type of a sheaf's other records is their metric's id. */
#define RECORD_HEAD 0

enum {
    HEAD_WINDOW = 1,
    HEAD_SUBJECT = 2,
    HEAD_USE = 3,
};

static const struct field window_fields[] = {
    FIELD(struct span, from_ms),
    FIELD(struct span, to_ms),
    FIELDS_END,
};

static const struct field subject_fields[] = {
    FIELD(struct subject_key, domain),
    FIELD(struct subject_key, id),
    FIELD(struct subject_key, owner.job_id),
    FIELD(struct subject_key, owner.sluid),
    FIELDS_END,
};

struct binding {
    struct {
        VEC_MEMBERS(struct subject_key);
    } subjects;
    struct uses uses;
    int window_count;
    struct span span;
    struct buf head;
    struct buf columns[METRIC_END];
};

static size_t position_of(struct binding *binding, const struct subject_key *key)
{
    vec_each (known, &binding->subjects) {
        if (known->id == key->id && known->domain == key->domain &&
            owner_equal(&known->owner, &key->owner))
            return known - binding->subjects.items;
    }
    *vec_push(&binding->subjects) = *key;
    fields_put_record(&binding->head, HEAD_SUBJECT, subject_fields, key);
    return binding->subjects.count - 1;
}

static void add_samples(struct binding *binding, size_t subject, struct wire in, int64_t length_ms)
{
    struct buf *prefix = &binding->columns[METRIC_NONE];
    struct raw_sample raw;

    buf_truncate(prefix, 0);
    wire_put_uint(prefix, binding->window_count);
    wire_put_uint(prefix, subject);
    for (const unsigned char *start = in.at; raw_sample_next(&in, length_ms, &raw); start = in.at) {
        char *entry;

        if (!raw.metric)
            continue;
        entry = buf_extend(&binding->columns[raw.metric], prefix->length + (in.at - start));
        memcpy(mempcpy(entry, prefix->data, prefix->length), start, in.at - start);
    }
}

static void add_frame(struct binding *binding, struct store *store, const struct store_node *node,
                      const struct waiting_frame *waiting)
{
    const struct frame *frame = frames_outline(store, waiting);
    struct subject_key key;

    binding->span.from_ms = min64(binding->span.from_ms, waiting->span.from_ms);
    binding->span.to_ms = max64(binding->span.to_ms, waiting->span.to_ms);
    if (!frame)
        return;
    vec_each (record, &store->scratch_records) {
        if (frames_identify(store, node, frame, record->subject, &key))
            add_samples(binding, position_of(binding, &key), record->samples, frame->length_ms);
    }
    frames_gather_uses(store, node, frame, &binding->uses);
    fields_put_record(&binding->head, HEAD_WINDOW, window_fields, &waiting->span);
    binding->window_count++;
}

static uint64_t checksum(uint64_t type, const void *bytes, size_t length)
{
    return crc32_z(type, bytes, length);
}

/* Frees the body. */
static void put_checked(struct buf *out, unsigned type, struct buf *body)
{
    const size_t mark = wire_begin_record(out, type);

    wire_put_uint(out, checksum(type, buf_text(body), body->length));
    buf_append(out, buf_text(body), body->length);
    wire_end_record(out, mark);
    buf_free(body);
}

static bool is_sound(uint64_t type, struct wire *body)
{
    const uint64_t stated = wire_uint(body);

    return stated == checksum(type, body->at, body->left);
}

/* Frees what the binding holds. */
static struct waiting_frame save(struct binding *binding, struct store *store,
                                 const struct store_node *node)
{
    struct waiting_frame sheaf = { .span = binding->span, .is_sheaf = true };
    struct buf body = { 0 };

    vec_each (use, &binding->uses)
        fields_put_record(&binding->head, HEAD_USE, use_fields, use);
    put_checked(&body, RECORD_HEAD, &binding->head);
    metric_each (metric) {
        if (binding->columns[metric].length)
            put_checked(&body, metric, &binding->columns[metric]);
    }
    sheaf.id = sql_insert(store, "INSERT INTO sheaves VALUES (NULL, ?, ?, ?, ?)",
                          SQL_ARGS(SQL_INT(node->id), SQL_INT(sheaf.span.from_ms),
                                   SQL_INT(sheaf.span.to_ms), SQL_BLOB(body.data, body.length)));
    buf_free(&body);
    buf_free(&binding->columns[METRIC_NONE]);
    vec_free(&binding->subjects);
    vec_free(&binding->uses);
    return sheaf;
}

/* A sheaf's frames start within one hour, since they are compacted together. */
static bool is_ripe(const struct store_node *node, const struct waiting_frame *waiting,
                    int64_t hour_ms)
{
    return !waiting->is_sheaf && waiting->span.to_ms <= node->newest_ms - KEPT_LOOSE_MS &&
           waiting->span.from_ms >= hour_ms && waiting->span.from_ms < hour_ms + HOUR_MS;
}

bool sheaves_bind(struct store *store, struct store_node *node, int64_t hour_ms)
{
    struct binding *binding;
    size_t count = 0;
    size_t kept = 0;
    size_t place = 0;

    vec_each (waiting, &node->waiting)
        count += is_ripe(node, waiting, hour_ms);
    if (count < FRAMES_IN_SHEAF)
        return false;
    binding = xcalloc(1, sizeof(*binding));
    binding->span.from_ms = CLOCK_MAX_MS;
    count = 0;
    vec_each (waiting, &node->waiting) {
        if (count == FRAMES_IN_SHEAF || !is_ripe(node, waiting, hour_ms)) {
            node->waiting.items[kept++] = *waiting;
            continue;
        }
        add_frame(binding, store, node, waiting);
        frames_delete(store, waiting);
        if (!count++)
            place = kept++;
    }
    node->waiting.items[place] = save(binding, store, node);
    node->waiting.count = kept;
    free(binding);
    return true;
}

/* What the entries of a sheaf's columns refer to. */
struct head {
    struct span windows[FRAMES_IN_SHEAF];
    size_t window_count;
    struct {
        VEC_MEMBERS(int64_t);
    } positions; /* of each subject, among the readings */
};

static void read_head(const struct gathering *gathering, struct wire in, struct head *head)
{
    struct wire body;
    uint64_t type;

    while (wire_record(&in, &type, &body)) {
        if (type == HEAD_WINDOW && head->window_count < FRAMES_IN_SHEAF) {
            fields_decode(&in, body, window_fields, &head->windows[head->window_count++]);
        } else if (type == HEAD_SUBJECT) {
            struct subject_key key = { 0 };

            fields_decode(&in, body, subject_fields, &key);
            *vec_push(&head->positions) = gathering_find(gathering, &key);
        } else if (type == HEAD_USE && gathering->uses) {
            struct use use = { 0 };

            fields_decode(&in, body, use_fields, &use);
            uses_add(gathering->uses, &use);
        }
    }
}

static bool is_wanted(const struct gathering *gathering, enum metric metric)
{
    vec_each (subject, gathering->readings) {
        if (gathering->takes_all || subject->of[metric].points)
            return true;
    }
    return false;
}

static void read_column(const struct gathering *gathering, const struct head *head, struct wire in)
{
    struct raw_sample raw;

    while (in.left) {
        const uint64_t window = wire_uint(&in);
        const uint64_t subject = wire_uint(&in);
        struct span read;

        if (window >= head->window_count || subject >= head->positions.count)
            return;
        read = head->windows[window];
        if (read.from_ms < 0 || read.to_ms <= read.from_ms ||
            !raw_sample_next(&in, read.to_ms - read.from_ms, &raw))
            return;
        if (head->positions.items[subject] >= 0 && read.to_ms > gathering->span.from_ms &&
            read.from_ms < gathering->span.to_ms)
            gathering_add(gathering, head->positions.items[subject], &raw, read);
    }
}

/* As with a frame, what has rotted is a gap. */
void sheaves_read(const struct gathering *gathering, struct wire sheaf)
{
    struct head head = { 0 };
    struct wire body;
    uint64_t type;

    while (wire_record(&sheaf, &type, &body)) {
        if (type == RECORD_HEAD && is_sound(type, &body))
            read_head(gathering, body, &head);
        else if (metric_with_id(type) && is_wanted(gathering, metric_with_id(type)) &&
                 is_sound(type, &body))
            read_column(gathering, &head, body);
    }
    vec_free(&head.positions);
}

void sheaves_gather(const struct gathering *gathering, const struct waiting_frame *waiting)
{
    sqlite3_stmt *row = sql_query(gathering->store, "SELECT body FROM sheaves WHERE id = ?",
                                  SQL_ARGS(SQL_INT(waiting->id)));

    while (sql_row(gathering->store, row))
        sheaves_read(gathering, sql_wire(row, 0));
}

bool sheaves_is_sound(struct wire sheaf)
{
    struct wire body;
    uint64_t type;

    while (wire_record(&sheaf, &type, &body))
        sheaf.failed |= !is_sound(type, &body);
    return !sheaf.failed;
}
