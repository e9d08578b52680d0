/* Tells GPUs apart in a log that does not name them. A tool prints its GPUs in the same order in
 * each round, so what must be found is how many there are, and where each round starts. */
#pragma once

#include "logs/row.h"

enum rounds_clue {
    ROUNDS_NAMED,   /* the rows name their GPUs */
    ROUNDS_SINGLE,  /* nothing shows more than one */
    ROUNDS_TIMES,   /* the rows of a round are close in time */
    ROUNDS_HEADERS, /* a header or a date comes before each round */
    ROUNDS_VALUES,  /* memory and temperature repeat from round to round */
};

#define ROUNDS_MAX_GPUS 32

struct rounds {
    enum rounds_clue clue;
    size_t size;
    int64_t pause_ms;      /* a longer one starts a round */
    bool index_is_counter; /* what seemed to be the GPU's index counts the rows */
    bool has_last;
    struct row last[ROUNDS_MAX_GPUS];
    struct line_count dropped;
};

/* Learns from the first rows of a log, of which there is at least one. Fails if there are several
 * GPUs, but no telling how many. */
int rounds_learn(struct rounds *rounds, const struct rows *rows, bool has_times, struct error *err);

/* Sets the index of the rows in the rounds that start from first up to limit, and drops those of a
 * round with a row missing. Returns where the next round starts. */
size_t rounds_assign(struct rounds *rounds, struct rows *rows, size_t first, size_t limit);
void rounds_warn(const struct rounds *rounds, bool has_times, struct strings *warnings);
