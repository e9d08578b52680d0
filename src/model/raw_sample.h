/* A sample as a frame encodes it, for readers that pass over most of a frame's. */
#pragma once

#include "model/series.h"

/* The low bits of its first varint; the rest is the metric's id. */
enum {
    RAW_HAS_RANGE = 1,
    RAW_HAS_COVERAGE = 2,
    RAW_FLAG_BITS = 2,
};

/* In steps of the metric's resolution. */
struct raw_sample {
    enum metric metric; /* METRIC_NONE if this release does not know it */
    int64_t mean;
    uint64_t below, above;
    uint64_t covered_ms;
};

/* length_ms is its frame's. False at the end of the input, or when that is damaged. */
static inline bool raw_sample_next(struct wire *in, int64_t length_ms, struct raw_sample *raw)
{
    uint64_t tag;

    if (!in->left || in->failed)
        return false;
    tag = wire_uint(in);
    raw->metric = metric_with_id(tag >> RAW_FLAG_BITS);
    raw->mean = wire_int(in);
    raw->below = tag & RAW_HAS_RANGE ? wire_uint(in) : 0;
    raw->above = tag & RAW_HAS_RANGE ? wire_uint(in) : 0;
    raw->covered_ms = tag & RAW_HAS_COVERAGE ? wire_uint(in) : (uint64_t)length_ms;
    in->failed |= raw->covered_ms > (uint64_t)length_ms;
    return !in->failed;
}

/* False if it is no reading that a subject of the domain can have. */
static inline bool raw_sample_point(const struct raw_sample *raw, enum domain domain,
                                    struct point *point)
{
    const struct metric_info *info = raw->metric ? metric_info(raw->metric) : NULL;
    const double mean = (double)raw->mean;

    if (!info || info->domain != domain || !raw->covered_ms)
        return false;
    *point = point_of(mean * info->resolution, (double)raw->covered_ms);
    point->min = (mean - (double)raw->below) * info->resolution;
    point->max = (mean + (double)raw->above) * info->resolution;
    return metric_accepts(raw->metric, point->min) && metric_accepts(raw->metric, point->max);
}
