/* One pass over the hardware, which turns requests into values. */
#pragma once

#include <stddef.h>

#include "lib/activity.h"

/* All that signals are read from. */
struct machine {
    int64_t start_us;
    struct cards cards;
    struct terms terms;
    struct activity *activity;
};

/* A request that has been checked, and what came of it. */
struct reading {
    enum signal_id signal;
    enum sweat_domain domain;
    struct card_span span; /* empty for the board's own signals */
    double value;          /* NAN on failure */
    struct failure failure;
};

/* Asks each GPU for a signal only once, so a board's value agrees with its GPUs'. patient is as for
 * activity_update. */
void reading_take(struct machine *machine, struct reading *readings, size_t count, bool patient);
