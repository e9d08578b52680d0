#include "model/timeline.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/number.h"

#define CELLS ((size_t)TIMELINE_BUCKETS * STATE_COUNT)

static int64_t *cell(struct timeline *timeline, size_t bucket, size_t state)
{
    if (!timeline->state_ms)
        timeline->state_ms = xcalloc(CELLS, sizeof(*timeline->state_ms));
    return &timeline->state_ms[bucket * STATE_COUNT + state];
}

struct timeline timeline_copy(const struct timeline *timeline)
{
    struct timeline copy = { timeline->start_ms, timeline->step_ms, NULL };

    if (timeline->state_ms)
        memcpy(cell(&copy, 0, 0), timeline->state_ms, CELLS * sizeof(*copy.state_ms));
    return copy;
}

void timeline_free(struct timeline *timeline)
{
    free(timeline->state_ms);
    *timeline = (struct timeline){ 0 };
}

const int64_t *timeline_bucket(const struct timeline *timeline, size_t bucket)
{
    static const int64_t empty[STATE_COUNT];

    return timeline->state_ms ? &timeline->state_ms[bucket * STATE_COUNT] : empty;
}

static void fold(int64_t *buckets, size_t stride)
{
    for (size_t i = 0; i < TIMELINE_BUCKETS; i++)
        buckets[i * stride] =
            2 * i < TIMELINE_BUCKETS ? buckets[2 * i * stride] + buckets[(2 * i + 1) * stride] : 0;
}

void timeline_fold(struct timeline *timeline)
{
    timeline->step_ms *= 2;
    for (int state = 0; state < STATE_COUNT; state++)
        fold(cell(timeline, 0, state), STATE_COUNT);
}

void trace_fold(struct trace *trace)
{
    fold(trace->sums, 1);
    fold(trace->covered_ms, 1);
}

int64_t timeline_length(const struct timeline *timeline, int64_t until_ms)
{
    if (!timeline->step_ms || until_ms <= timeline->start_ms)
        return 0;
    return round_up(until_ms - timeline->start_ms, timeline->step_ms) / timeline->step_ms;
}

static int64_t first_bucket(const struct timeline *timeline, struct span span)
{
    return max64(timeline_length(timeline, span.from_ms) - 1, 0);
}

static int64_t end_bucket(const struct timeline *timeline, struct span span)
{
    return min64(timeline_length(timeline, span.to_ms), TIMELINE_BUCKETS);
}

static int64_t overlap_ms(const struct timeline *timeline, int64_t bucket, struct span span)
{
    const int64_t from_ms = timeline->start_ms + bucket * timeline->step_ms;

    return span_length_ms(
        span_intersect(span, (struct span){ from_ms, from_ms + timeline->step_ms }));
}

void timeline_add(struct timeline *timeline, struct span span, enum state state)
{
    for (int64_t i = first_bucket(timeline, span); i < end_bucket(timeline, span); i++)
        *cell(timeline, i, state) += overlap_ms(timeline, i, span);
}

void trace_add(struct trace *trace, const struct timeline *timeline, struct span span, double util)
{
    for (int64_t i = first_bucket(timeline, span); !isnan(util) && i < end_bucket(timeline, span);
         i++) {
        const int64_t common_ms = overlap_ms(timeline, i, span);

        trace->sums[i] += llround(util * (double)common_ms);
        trace->covered_ms[i] += common_ms;
    }
}

double trace_mean(const struct trace *trace, size_t bucket)
{
    return trace->covered_ms[bucket] > 0
               ? (double)trace->sums[bucket] / (double)trace->covered_ms[bucket]
               : NAN;
}

void timeline_encode(struct buf *out, const struct timeline *timeline)
{
    wire_put_int(out, timeline->start_ms);
    wire_put_int(out, timeline->step_ms);
    for (int i = 0; i < TIMELINE_BUCKETS; i++) {
        for (int state = 0; state < STATE_COUNT; state++) {
            if (!timeline_bucket(timeline, i)[state])
                continue;
            wire_put_uint(out, i);
            wire_put_uint(out, state);
            wire_put_int(out, timeline_bucket(timeline, i)[state]);
        }
    }
}

void timeline_decode(struct wire *in, struct timeline *timeline)
{
    timeline->start_ms = wire_int(in);
    timeline->step_ms = wire_int(in);
    in->failed |=
        (uint64_t)timeline->start_ms > CLOCK_MAX_MS || (uint64_t)timeline->step_ms > CLOCK_MAX_MS;
    while (in->left && !in->failed) {
        const uint64_t bucket = wire_uint(in);
        const uint64_t state = wire_uint(in);
        const int64_t length_ms = wire_int(in);

        if (bucket < TIMELINE_BUCKETS && state < STATE_COUNT)
            *cell(timeline, bucket, state) = length_ms;
    }
}

void trace_encode(struct buf *out, const struct trace *trace)
{
    int count = TIMELINE_BUCKETS;

    while (count && !trace->covered_ms[count - 1])
        count--;
    for (int i = 0; i < count; i++) {
        wire_put_int(out, trace->sums[i]);
        wire_put_int(out, trace->covered_ms[i] - (i ? trace->covered_ms[i - 1] : 0));
    }
}

void trace_decode(struct wire *in, struct trace *trace)
{
    uint64_t covered_ms = 0;

    for (int i = 0; i < TIMELINE_BUCKETS && in->left; i++) {
        trace->sums[i] = wire_int(in);
        covered_ms += (uint64_t)wire_int(in);
        trace->covered_ms[i] = (int64_t)covered_ms;
    }
}
