/* A run's course in a fixed number of buckets, which double in length as it goes on. */
#pragma once

#include "model/series.h"
#include "model/state.h"

#define TIMELINE_BUCKETS 32

struct timeline {
    int64_t start_ms;
    int64_t step_ms;   /* 0 if there is none */
    int64_t *state_ms; /* STATE_COUNT for each bucket; NULL while all are empty */
};

/* One GPU's utilisation in the same buckets. */
struct trace {
    int64_t sums[TIMELINE_BUCKETS]; /* of percent times milliseconds */
    int64_t covered_ms[TIMELINE_BUCKETS];
};

struct timeline timeline_copy(const struct timeline *timeline);
void timeline_free(struct timeline *timeline);

/* The time in each state. */
const int64_t *timeline_bucket(const struct timeline *timeline, size_t bucket);

/* Doubles the step. Every trace must then be folded too. */
void timeline_fold(struct timeline *timeline);
void trace_fold(struct trace *trace);

/* How many buckets the time up to until_ms takes. It may be more than there are. */
int64_t timeline_length(const struct timeline *timeline, int64_t until_ms);

/* What lies outside the buckets is left out. */
void timeline_add(struct timeline *timeline, struct span span, enum state state);
void trace_add(struct trace *trace, const struct timeline *timeline, struct span span, double util);

/* NAN for a bucket with no reading. */
double trace_mean(const struct trace *trace, size_t bucket);

/* The bodies of records. */
void timeline_encode(struct buf *out, const struct timeline *timeline);
void timeline_decode(struct wire *in, struct timeline *timeline);
void trace_encode(struct buf *out, const struct trace *trace);
void trace_decode(struct wire *in, struct trace *trace);
