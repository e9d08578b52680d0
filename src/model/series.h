/* Values over time. Every mean is weighted by the time that its readings cover. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/clock.h"
#include "base/wire.h"
#include "model/metric.h"

/* What was read of one metric in some stretch of time. A zeroed one is unknown. */
struct point {
    double covered_ms;
    double sum; /* of value times milliseconds */
    double min, max;
};

static inline struct point point_of(double value, double covered_ms)
{
    return (struct point){ covered_ms, value * covered_ms, value, value };
}

static inline void point_merge(struct point *into, const struct point *from)
{
    if (from->covered_ms <= 0)
        return;
    if (into->covered_ms <= 0) {
        *into = *from;
        return;
    }
    into->covered_ms += from->covered_ms;
    into->sum += from->sum;
    into->min = from->min < into->min ? from->min : into->min;
    into->max = from->max > into->max ? from->max : into->max;
}

/* For a mean over devices: the time of from counts weight times. */
void point_merge_weighted(struct point *into, const struct point *from, double weight);

/* These give NAN for an unknown point. */
double point_mean(const struct point *point);
double point_max(const struct point *point);

/* A point for each metric. */
struct points {
    struct point of[METRIC_END];
};

/* Adds a reading, unless it is outside the metric's range. */
void points_add(struct points *points, enum metric metric, double value, double covered_ms);

/* Exact, and to the end of the input. Decoding merges, and skips metrics it does not know. */
void points_encode(struct buf *out, const struct points *points);
void points_decode(struct wire *in, struct points *points);

/* The periods that are stored. Their windows start at multiples of the period, in Unix time. */
enum period {
    PERIOD_10S,
    PERIOD_60S,
    PERIOD_300S,
    PERIOD_1H,
    PERIOD_1D,
    PERIOD_COUNT
};

/* The length of the finest window. */
#define WINDOW_MS (10 * SECOND_MS)

int64_t period_ms(enum period period);

/* How many steps a stored mean has for each one of its metric's resolution. */
int period_precision(enum period period);

/* One point for each of some consecutive windows. */
struct series {
    int64_t start_ms;
    int64_t step_ms;
    size_t count;
    struct point *points;
};

/* Makes unknown points for every window that overlaps from_ms up to to_ms. */
struct series series_create(int64_t from_ms, int64_t to_ms, int64_t step_ms);

/* Likewise, but the caller provides the points. */
struct series series_shape(int64_t from_ms, int64_t to_ms, int64_t step_ms);
void series_free(struct series *series);

static inline int64_t series_time_ms(const struct series *series, size_t at)
{
    return series->start_ms + (int64_t)at * series->step_ms;
}

struct span {
    int64_t from_ms;
    int64_t to_ms; /* not included */
};

/* The common part, which is empty (to_ms <= from_ms) if there is none. */
struct span span_intersect(struct span a, struct span b);

/* The whole windows within a span. */
struct span span_inner(struct span span, int64_t step_ms);

/* 0 for an empty span. */
int64_t span_length_ms(struct span span);

/* Merges a point that was read over a span into the windows it overlaps, in proportion. Only the
 * part within clip counts. */
void series_add(struct series *series, const struct point *point, struct span read,
                struct span clip);
