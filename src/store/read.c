/* A reading is in a chunk or in a waiting frame, never in both, so a read is the sum of the two. */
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
