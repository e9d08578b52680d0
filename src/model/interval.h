/* A stretch of time that one of a run's GPUs spent in one state. */
#pragma once

#include "base/vec.h"
#include "model/fields.h"
#include "model/series.h"
#include "model/state.h"

/* Nothing is weighted by the run's share of the GPU yet. What was lost or used is taken to be
 * spread evenly over the interval. */
struct interval {
    int64_t gpu; /* a position in the run's allocations */
    int64_t from_ms, to_ms;
    int64_t state;
    double lost_ms;
    double energy_j;
    double metered_ms;  /* how much of the time its power was known */
    int64_t is_dormant; /* start-up, in a quiet spell that is long enough to be idle */
};

struct intervals {
    VEC_MEMBERS(struct interval);
};

extern const struct field interval_fields[];

static inline struct span interval_span(const struct interval *interval)
{
    return (struct span){ interval->from_ms, interval->to_ms };
}

/* The part within a span, with its share of the amounts. It may be empty. */
struct interval interval_part(const struct interval *interval, struct span span);

/* Appends it, or lengthens the last one if it carries that on. An empty one is dropped. */
void intervals_add(struct intervals *intervals, const struct interval *interval);
