/* A reading is in a waiting frame, in a chunk, or in a chunk that was moved away, and only in one
 * of them. So a read is the sum of the three. */
#include "base/number.h"
#include "base/text.h"
#include "store/waiting.h"

/* Following a job takes dozens of series of one point, and these share a block. */
#define BLOCK_POINTS 128

struct point_block {
    struct point_block *next;
    size_t used, size;
    struct point points[];
};

struct series readings_new_series(struct readings *readings, struct span span, int64_t step_ms)
{
    struct series series = series_shape(span.from_ms, span.to_ms, step_ms);
    struct point_block *block = readings->blocks;

    if (!block || block->size - block->used < series.count) {
        const size_t size = max64((int64_t)series.count, BLOCK_POINTS);

        block = xcalloc(1, sizeof(*block) + size * sizeof(struct point));
        block->next = readings->blocks;
        block->size = size;
        readings->blocks = block;
    }
    series.points = block->points + block->used;
    block->used += series.count;
    return series;
}

struct subject *readings_find(const struct readings *readings, enum domain domain, int64_t id)
{
    vec_each (subject, readings) {
        if (subject->domain == domain && subject->id == id)
            return subject;
    }
    return NULL;
}

struct series *readings_want(struct readings *readings, enum domain domain, int64_t id,
                             enum metric metric, struct span span, int64_t step_ms)
{
    struct subject *subject = readings_find(readings, domain, id);

    if (!subject) {
        subject = vec_push(readings);
        subject->domain = domain;
        subject->id = id;
    }
    if (!subject->of[metric].points)
        subject->of[metric] = readings_new_series(readings, span, step_ms);
    return &subject->of[metric];
}

void readings_free(struct readings *readings)
{
    while (readings->blocks) {
        struct point_block *block = readings->blocks;

        readings->blocks = block->next;
        free(block);
    }
    vec_free(readings);
}

int64_t gathering_find(const struct gathering *gathering, const struct subject_key *key)
{
    struct readings *readings = gathering->readings;
    struct subject *subject = key->domain == DOMAIN_JOB
                                  ? tenants_subject(readings, &key->owner)
                                  : readings_find(readings, (enum domain)key->domain, key->id);

    if (!subject && gathering->takes_all && !(gathering->is_summing && key->domain == DOMAIN_JOB)) {
        subject = vec_push(readings);
        subject->domain = (enum domain)key->domain;
        subject->owner = key->owner;
        subject->id = key->domain == DOMAIN_JOB
                          ? tenants_note(gathering->store, gathering->node, &key->owner,
                                         round_up(gathering->span.to_ms, HOUR_MS))
                          : key->id;
    }
    return subject ? subject - readings->items : -1;
}

void gathering_take(const struct gathering *gathering, const struct waiting_frame *waiting)
{
    if (waiting->span.to_ms <= gathering->span.from_ms ||
        waiting->span.from_ms >= gathering->span.to_ms)
        return;
    if (waiting->is_sheaf)
        sheaves_gather(gathering, waiting);
    else
        frames_gather(gathering, waiting);
}

static void gather_waiting(struct gathering gathering, struct span span)
{
    gathering.span = span;
    for (size_t i = 0; span.from_ms < span.to_ms && i < gathering.node->waiting.count; i++)
        gathering_take(&gathering, &gathering.node->waiting.items[i]);
}

static void gather(const struct gathering *gathering, enum period period)
{
    struct store *store = gathering->store;
    const struct store_node *node = gathering->node;
    struct readings *readings = gathering->readings;
    const struct span span = gathering->span;
    /* Following running jobs reads the last seconds again and again: spare those the look-ups. */
    const bool has_chunks = span.from_ms < node->compacted_ms;
    struct span summed;

    if (!span_length_ms(span))
        return;
    for (size_t i = 0; has_chunks && i < readings->count; i++) {
        struct subject *subject = &readings->items[i];

        metric_each (metric) {
            if (subject->of[metric].points)
                chunks_read(store, period, subject->id, metric, span, &subject->of[metric]);
        }
    }
    if (has_chunks && span.from_ms < store->moved_before_ms)
        moved_read(store, period, span, readings);
    if (has_chunks && gathering->uses)
        chunks_read_uses(store, node->id, span, gathering->uses);
    summed = sums_gather(gathering, period);
    gather_waiting(*gathering, (struct span){ span.from_ms, summed.from_ms });
    gather_waiting(*gathering, (struct span){ summed.to_ms, span.to_ms });
}

void store_read(struct store *store, const struct store_node *node, enum period period,
                struct span span, struct readings *readings, struct uses *uses)
{
    gather(&(struct gathering){ store, node, span, readings, .uses = uses }, period);
}

bool store_lacks_readings(struct store *store)
{
    const bool lacks = store->lacks_readings;

    store->lacks_readings = false;
    return lacks;
}

static void want_domain(struct readings *readings, enum domain domain, int64_t id, struct span span)
{
    metric_each (metric) {
        if (metric_info(metric)->domain == domain)
            readings_want(readings, domain, id, metric, span, WINDOW_MS);
    }
}

static void want_all_compacted(struct store *store, const struct store_node *node, struct span span,
                               struct readings *readings)
{
    sqlite3_stmt *row =
        sql_query(store, "SELECT id, job_id, sluid FROM tenants WHERE node = ? AND until_ms > ?",
                  SQL_ARGS(SQL_INT(node->id), SQL_INT(span.from_ms)));

    while (sql_row(store, row)) {
        struct owner *owner;

        want_domain(readings, DOMAIN_JOB, sqlite3_column_int64(row, 0), span);
        owner = &vec_last(readings)->owner;
        owner->job_id = sqlite3_column_int64(row, 1);
        text_copy(owner->sluid, sizeof(owner->sluid), sql_text(row, 2));
    }
    want_domain(readings, DOMAIN_NODE, node->id, span);
    vec_each (placement, &node->placements) {
        if (span_length_ms(span_intersect(placement->span, span)))
            want_domain(readings, DOMAIN_GPU, placement->gpu_id, span);
    }
}

void store_read_all(struct store *store, const struct store_node *node, struct span span,
                    struct readings *readings)
{
    if (span.from_ms < node->compacted_ms)
        want_all_compacted(store, node, span, readings);
    gather(&(struct gathering){ store, node, span, readings, .takes_all = true }, PERIOD_10S);
}
