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

/* One record for each clue that is not empty. */
void clues_encode(struct buf *out, unsigned type, const struct clue *clues, size_t count);

/* Reads one such record's body. A clue past count is a later release's, and is skipped. */
void clues_decode(struct wire *body, struct clue *clues, size_t count);
