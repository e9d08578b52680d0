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

/* What a name is asked for. */
enum traintask_level {
    TRAINTASK_JOB,
    TRAINTASK_NODE, /* a job on one node */
    TRAINTASK_CARD,
    TRAINTASK_LEVELS
};

struct traintask_quantity {
    const char *unit; /* as published; clocks are listed in "s" there, and are MHz */
    double factor;    /* from the inputs' unit to that */
    enum traintask_rule rule;
    enum metric inputs[2]; /* the second may be METRIC_NONE */

    const char *names[TRAINTASK_LEVELS]; /* NULL where there is none */
};

/* The dimension that each of a quantity's names is asked by. */
extern const char *const traintask_dimensions[TRAINTASK_LEVELS];

/* The dimensions that all of them have. */
#define TRAINTASK_ACCOUNT "AppId"
#define TRAINTASK_USER "SubUin"

/* One of the 102. */
struct traintask_metric {
    const char *name;
    const struct traintask_quantity *quantity;
    enum traintask_level level;
};

/* Moves on to the next, or from a zeroed one to the first. False after the last. */
bool traintask_next(struct traintask_metric *metric);

/* By its name, in any case. */
bool traintask_find(const char *name, struct traintask_metric *metric);
