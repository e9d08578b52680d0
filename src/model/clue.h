/* Some time in which a thing was seen, and the means of a few values over it. What the values are
 * depends on the thing. A zeroed clue is empty. */
#pragma once

#include "model/series.h"

#define CLUE_VALUES 4

struct clue {
    struct span span;  /* from the first time to the last */
    int64_t length_ms; /* how much of that */
    double sums[CLUE_VALUES], weights[CLUE_VALUES];
};

/* NAN is an unknown value. */
struct clue_values {
    double of[CLUE_VALUES];
};

struct clue clue_of(struct span span, struct clue_values values);

void clue_merge(struct clue *into, const struct clue *from);

/* NAN if it was never known. */
double clue_mean(const struct clue *clue, int value);

/* A record of that type, unless the clue is empty. */
void clue_encode(struct buf *out, unsigned type, uint64_t kind, const struct clue *clue);

/* Reads such a record's body, and returns its kind. */
uint64_t clue_decode(struct wire *body, struct clue *clue);
