/* How each metric of Tencent's namespace QCE/TI_TRAINTASK follows from the catalogue. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "model/metric.h"

/* How the inputs make one figure. */
enum traintask_rule {
    TRAINTASK_SUM,     /* of those that are known */
    TRAINTASK_LARGEST, /* likewise */
    TRAINTASK_RATIO,   /* the first over the second */
};

struct traintask_quantity {
    const char *unit; /* as published; clocks are listed in "s" there, and are MHz */
    double factor;    /* from the inputs' unit to that */
    enum traintask_rule rule;
    enum metric inputs[2]; /* the second may be METRIC_NONE */

    /* Its names for a job, for a job on one node, and for one GPU; NULL where there is none. */
    const char *names[3];
};

extern const struct traintask_quantity traintask_quantities[];
extern const size_t traintask_quantity_count;

/* The dimension that each of a quantity's names is asked by. */
extern const char *const traintask_dimensions[3];

/* Whether a quantity has this name, in any case. */
bool traintask_has_name(const char *name);
