/* What the uncompacted readings of a node's latest hour add up to, for the node and its GPUs. A
 * read by hours or days then need not go through that hour's frames. The sums are only in memory.
 * Where keeping them right would be hard, they are dropped, and upkeep adds them up again. */
#include "base/number.h"
#include "model/codec.h"
#include "store/waiting.h"

_Static_assert(METRIC_END <= UINT8_MAX, "a place must fit in a byte");

struct subject_sums {
    int64_t id;
    enum domain domain;
    uint8_t count;
    uint8_t places[METRIC_END]; /* 1 + each metric's position among the points; 0 for none */
    struct point *points;
};

struct sums {
    struct span hour;
    VEC_MEMBERS(struct subject_sums);
};

static struct span hour_at(int64_t time_ms)
{
    return (struct span){ round_down(time_ms, HOUR_MS), round_down(time_ms, HOUR_MS) + HOUR_MS };
}

static struct subject_sums *find(const struct sums *sums, enum domain domain, int64_t id)
{
    vec_each (subject, sums) {
        if (subject->id == id && subject->domain == domain)
            return subject;
    }
    return NULL;
}

static struct subject_sums *find_or_add(struct sums *sums, enum domain domain, int64_t id)
{
    struct subject_sums *subject = find(sums, domain, id);

    if (!subject) {
        vec_reserve(sums, sums->count + 1);
        subject = vec_push(sums);
        subject->id = id;
        subject->domain = domain;
    }
    return subject;
}

static inline void add(struct subject_sums *subject, enum metric metric, const struct point *point)
{
    if (subject->places[metric]) {
        point_merge(&subject->points[subject->places[metric] - 1], point);
        return;
    }
    subject->points = xreallocarray(subject->points, subject->count + 1, sizeof(*point));
    subject->points[subject->count] = *point;
    subject->places[metric] = ++subject->count;
}

void sums_free(struct store_node *node)
{
    if (!node->sums)
        return;
    vec_each (subject, node->sums)
        free(subject->points);
    vec_free(node->sums);
    free(node->sums);
    node->sums = NULL;
}

void sums_forget(struct store_node *node, struct span span)
{
    if (node->sums && span_length_ms(span_intersect(span, node->sums->hour)))
        sums_free(node);
}

/* Unless there is something to add up already. */
static void start(struct store_node *node, struct span hour)
{
    sums_free(node);
    vec_each (waiting, &node->waiting) {
        if (span_length_ms(span_intersect(waiting->span, hour)))
            return;
    }
    node->sums = xcalloc(1, sizeof(*node->sums));
    node->sums->hour = hour;
}

void sums_add_frame(struct store *store, struct store_node *node, const struct frame *frame,
                    const char *bytes, size_t size)
{
    const struct span span = frame_span(frame);
    const struct span hour = hour_at(span.to_ms - 1);
    struct wire records = codec_records(bytes, size);
    struct sample_record record;

    if (!node->waiting.count || (node->sums && hour.from_ms > node->sums->hour.from_ms))
        start(node, hour);
    if (!node->sums || span.from_ms < node->sums->hour.from_ms) {
        sums_forget(node, span);
        return;
    }
    while (codec_next_samples(&records, &record)) {
        struct subject_sums *subject;
        struct subject_key key;
        struct raw_sample raw;
        struct point point;

        frames_identify(store, node, frame, record.subject, &key);
        subject = find_or_add(node->sums, (enum domain)key.domain, key.id);
        while (raw_sample_next(&record.samples, frame->length_ms, &raw)) {
            if (raw_sample_point(&raw, subject->domain, &point))
                add(subject, raw.metric, &point);
        }
    }
}

bool sums_restore(struct store *store, struct store_node *node)
{
    struct readings readings = { 0 };
    const struct gathering gathering = {
        store, node, hour_at(node->newest_ms - 1), &readings, .takes_all = true, .is_summing = true
    };

    if (node->sums || !node->waiting.count)
        return false;
    vec_each (waiting, &node->waiting)
        gathering_take(&gathering, waiting);
    node->sums = xcalloc(1, sizeof(*node->sums));
    node->sums->hour = gathering.span;
    vec_each (subject, &readings) {
        metric_each (metric) {
            const struct point *point = subject->of[metric].points;

            if (point && point->covered_ms > 0)
                add(find_or_add(node->sums, subject->domain, subject->id), metric, point);
        }
    }
    readings_free(&readings);
    return true;
}

struct span sums_gather(const struct gathering *gathering, enum period period)
{
    const struct sums *sums = gathering->node->sums;
    const struct span none = { gathering->span.to_ms, gathering->span.to_ms };

    if (!sums || period < PERIOD_1H || gathering->uses ||
        span_length_ms(span_intersect(sums->hour, gathering->span)) < HOUR_MS)
        return none;
    vec_each (subject, gathering->readings) {
        if (subject->domain == DOMAIN_JOB)
            return none;
    }
    vec_each (subject, gathering->readings) {
        const struct subject_sums *known = find(sums, subject->domain, subject->id);

        metric_each (metric) {
            if (known && known->places[metric] && subject->of[metric].points)
                series_add(&subject->of[metric], &known->points[known->places[metric] - 1],
                           sums->hour, gathering->span);
        }
    }
    return sums->hour;
}
