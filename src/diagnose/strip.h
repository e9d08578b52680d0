/* GPU-time by state, in consecutive windows of equal length. */
#pragma once

#include "base/vec.h"
#include "model/series.h"
#include "model/state.h"

/* A window has an amount for each state, and then this. */
#define STRIP_LOST STATE_COUNT

struct strip_window {
    double amount_ms[STRIP_LOST + 1];
};

/* Windows start at multiples of their length, so the span may cut the first and the last. */
struct strip {
    struct span span;
    int64_t window_ms;
    struct strip_window *windows;
};

/* A strip is begun, added to and finished. Only then can it be read, cut or joined. */
void strip_begin(struct strip *strip, struct span span, int64_t window_ms);

/* Adds so many GPUs for a span, to a state or to STRIP_LOST. Any span takes equally long. strip may
 * be NULL. */
void strip_add(struct strip *strip, int kind, struct span span, double gpus);
void strip_finish(struct strip *strip);
void strip_free(struct strip *strip);

/* The sum of the windows that overlap span. */
struct strip_window strip_sum(const struct strip *strip, struct span span);

/* Keeps what is within span, whose ends must not fall inside a window. */
void strip_cut(struct strip *strip, struct span span);

/* Appends one that starts where this ends, between two windows. This one may be empty. */
void strip_join(struct strip *strip, const struct strip *next);
