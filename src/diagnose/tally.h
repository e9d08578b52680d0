/* GPU-time added up over GPUs and runs, and the verdict that follows from it. */
#pragma once

#include "model/summary.h"

struct tally {
    double state_ms[STATE_COUNT]; /* each GPU's, weighted by the share held */
    double now[STATE_COUNT];      /* the GPUs in each state now, weighted likewise */
    struct point figures[FIGURE_KEPT];
    double unused_ms; /* the lost share of starved and light time */
};

/* Leaves "now" to the caller, who knows whether the usage reaches the present. */
void tally_add(struct tally *tally, const struct usage *usage, double share);
void tally_merge(struct tally *tally, const struct tally *other);

/* The state with the most time, leaving out startup, suspended and unknown unless there is nothing
 * else. A tie goes to the kinder state. */
enum state tally_verdict(const struct tally *tally);

/* The state that most of the GPUs are in now. */
enum state tally_state_now(const struct tally *tally);

double tally_held_ms(const struct tally *tally);
double tally_lost_ms(const struct tally *tally);
