#include "model/series.h"

#include <math.h>

#include "base/alloc.h"
#include "base/number.h"

static const struct {
    int64_t ms;
    int precision;
} periods[PERIOD_COUNT] = {
    [PERIOD_10S] = { WINDOW_MS, 1 },
    [PERIOD_60S] = { MINUTE_MS, 10 },
    [PERIOD_300S] = { 5 * MINUTE_MS, 10 },
    /* These are merged again and again, and must not drift. */
    [PERIOD_1H] = { HOUR_MS, 1000 },
    [PERIOD_1D] = { DAY_MS, 1000 },
};

void point_merge_weighted(struct point *into, const struct point *from, double weight)
{
    point_merge(into, &(struct point){ from->covered_ms * weight, from->sum * weight, from->min,
                                       from->max });
}

double point_mean(const struct point *point)
{
    return point->covered_ms > 0 ? point->sum / point->covered_ms : NAN;
}

double point_max(const struct point *point)
{
    return point->covered_ms > 0 ? point->max : NAN;
}

void points_add(struct points *points, enum metric metric, double value, double covered_ms)
{
    const struct point reading = point_of(value, covered_ms);

    if (metric_accepts(metric, value))
        point_merge(&points->of[metric], &reading);
}

void points_encode(struct buf *out, const struct points *points)
{
    metric_each (metric) {
        const struct point *point = &points->of[metric];

        if (point->covered_ms <= 0)
            continue;
        wire_put_uint(out, metric);
        wire_put_real(out, point->covered_ms);
        wire_put_real(out, point->sum);
        wire_put_real(out, point->min);
        wire_put_real(out, point->max);
    }
}

void points_decode(struct wire *in, struct points *points)
{
    while (in->left) {
        const enum metric metric = metric_with_id(wire_uint(in));
        struct point point;

        point.covered_ms = wire_real(in);
        point.sum = wire_real(in);
        point.min = wire_real(in);
        point.max = wire_real(in);
        if (metric && !in->failed)
            point_merge(&points->of[metric], &point);
    }
}

int64_t period_ms(enum period period)
{
    return periods[period].ms;
}

int period_precision(enum period period)
{
    return periods[period].precision;
}

struct series series_shape(int64_t from_ms, int64_t to_ms, int64_t step_ms)
{
    struct series series = { .start_ms = round_down(from_ms, step_ms), .step_ms = step_ms };

    if (to_ms > from_ms)
        series.count = (round_up(to_ms, step_ms) - series.start_ms) / step_ms;
    return series;
}

struct series series_create(int64_t from_ms, int64_t to_ms, int64_t step_ms)
{
    struct series series = series_shape(from_ms, to_ms, step_ms);

    series.points = xcalloc(series.count, sizeof(*series.points));
    return series;
}

void series_free(struct series *series)
{
    free(series->points);
    *series = (struct series){ 0 };
}

struct span span_intersect(struct span a, struct span b)
{
    return (struct span){ max64(a.from_ms, b.from_ms), min64(a.to_ms, b.to_ms) };
}

struct span span_inner(struct span span, int64_t step_ms)
{
    return (struct span){ round_up(span.from_ms, step_ms), round_down(span.to_ms, step_ms) };
}

int64_t span_length_ms(struct span span)
{
    return max64(span.to_ms - span.from_ms, 0);
}

/* The window that has all of read, if that is within clip too; otherwise -1. */
static int64_t only_window(const struct series *series, struct span read, struct span clip)
{
    const int64_t at = (read.from_ms - series->start_ms) / series->step_ms;

    return read.from_ms >= max64(clip.from_ms, series->start_ms) && at < (int64_t)series->count &&
                   read.to_ms <= min64(clip.to_ms, series_time_ms(series, at + 1))
               ? at
               : -1;
}

void series_add(struct series *series, const struct point *point, struct span read,
                struct span clip)
{
    const struct span whole = { series->start_ms, series_time_ms(series, series->count) };
    const int64_t window = only_window(series, read, clip);
    struct span rest;

    if (window >= 0) {
        point_merge(&series->points[window], point);
        return;
    }
    rest = span_intersect(span_intersect(read, clip), whole);
    while (rest.from_ms < rest.to_ms) {
        const size_t at = (rest.from_ms - series->start_ms) / series->step_ms;
        const int64_t end_ms = min64(series_time_ms(series, at + 1), rest.to_ms);
        const double share = (double)(end_ms - rest.from_ms) / (double)span_length_ms(read);
        struct point part = *point;

        part.covered_ms *= share;
        part.sum *= share;
        point_merge(&series->points[at], &part);
        rest.from_ms = end_ms;
    }
}
