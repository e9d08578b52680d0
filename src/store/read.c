/* A reading is in a waiting frame, in a chunk, or in a chunk that was moved away, and only in one
 * of them. So a read is the sum of the three. */
#include "base/text.h"
#include "store/internal.h"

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
        subject->of[metric] = series_create(span.from_ms, span.to_ms, step_ms);
    return &subject->of[metric];
}

void readings_free(struct readings *readings)
{
    vec_each (subject, readings) {
        metric_each (metric)
            series_free(&subject->of[metric]);
    }
    vec_free(readings);
}

void store_read(struct store *store, const struct store_node *node, enum period period,
                struct span span, struct readings *readings, struct uses *uses)
{
    /* Following running jobs reads the last seconds again and again: spare those the look-ups. */
    const bool has_chunks = span.from_ms < node->compacted_ms;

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
    if (has_chunks && uses)
        chunks_read_uses(store, node->id, span, uses);
    vec_each (waiting, &node->waiting) {
        const struct frame *frame =
            span_length_ms(span_intersect(waiting->span, span)) ? frames_get(store, waiting) : NULL;

        if (frame)
            frames_gather(store, node, frame, span, readings);
        if (frame && uses)
            frames_gather_uses(store, frame, uses);
    }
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
    vec_each (waiting, &node->waiting) {
        const struct frame *frame =
            span_length_ms(span_intersect(waiting->span, span)) ? frames_get(store, waiting) : NULL;

        if (frame)
            compact_want_all(store, node, frame, span, readings);
    }
    store_read(store, node, PERIOD_10S, span, readings, NULL);
}
