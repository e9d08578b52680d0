/* How long the queue was and how much was allocated, over time. Each period has its own sums. */
#pragma once

#include "model/series.h"
#include "store/store.h"

/* In the order of the table's columns. */
enum total_kind {
    TOTAL_RUNNING,
    TOTAL_PENDING,
    TOTAL_CPUS_ALLOCATED,
    TOTAL_CPU_COUNT,
    TOTAL_GPUS_ALLOCATED,
    TOTAL_GPU_COUNT,
    TOTAL_COUNT
};

/* The totals before this one count jobs, and the rest are the nodes'. */
#define TOTAL_FIRST_OF_NODES TOTAL_CPUS_ALLOCATED

struct totals {
    int64_t of[TOTAL_COUNT];
    bool has_nodes;
};

/* Notes that they held for a span, which must not overlap one that was noted before. */
void store_add_totals(struct store *store, struct span span, const struct totals *totals);

/* Calls visit, in order of time, with the means of each step that has any; NAN is unknown. The span
 * is of whole steps, and a step of whole periods. */
void store_visit_totals(struct store *store, enum period period, struct span span, int64_t step_ms,
                        void (*visit)(void *context, int64_t time_ms, const double *means),
                        void *context);
