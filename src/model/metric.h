/* The catalogue: the one list of metrics. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* These ids are stored. Append only; never reuse one. */
enum metric {
    METRIC_NONE = 0,
    METRIC_GPU_UTIL = 1,
    METRIC_GPU_MEM_ACTIVITY = 2,
    METRIC_GPU_MEM_USED = 3,
    METRIC_GPU_MEM_TOTAL = 4,
    METRIC_GPU_TEMPERATURE = 5,
    METRIC_GPU_FAN = 6,
    METRIC_GPU_POWER = 7,
    METRIC_GPU_POWER_LIMIT = 8,
    METRIC_GPU_SM_CLOCK = 9,
    METRIC_GPU_SM_CLOCK_MAX = 10,
    METRIC_GPU_MEM_CLOCK = 11,
    METRIC_GPU_PROCESSES = 12,
    METRIC_GPU_LOST = 13,
    METRIC_CPU_UTIL = 14,
    METRIC_CPU_COUNT = 15,
    METRIC_MEM_USED = 16,
    METRIC_MEM_TOTAL = 17,
    METRIC_END
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name. */
#define metric_each(id) for (enum metric id = METRIC_NONE + 1; id < METRIC_END; id++)

/* Stored, like the ids. */
enum domain {
    DOMAIN_NODE = 0,
    DOMAIN_GPU = 1,
};

/* How several GPUs or nodes make one figure. Over time, it is always a mean. */
enum aggregation {
    AGGREGATE_MEAN,
    AGGREGATE_SUM,
};

struct metric_info {
    const char *name;
    const char *unit;
    double resolution; /* values are stored as multiples of this, so it never changes */
    enum domain domain;
    enum aggregation aggregation;
    double low, high; /* a reading outside these is unknown */
    const char *description;
};

const struct metric_info *metric_info(enum metric metric);

/* METRIC_NONE for a name or id that this release does not know. */
enum metric metric_named(const char *name);
enum metric metric_with_id(uint64_t id);

bool metric_accepts(enum metric metric, double value);
const char *metric_domain_name(enum domain domain);
const char *metric_aggregation_name(enum aggregation aggregation);
