/* The few of somebody's jobs that the overview has room for. An array counts as one. */
#pragma once

#include "base/map.h"
#include "report/digest.h"

/* Start it zeroed. */
struct shortlist {
    VEC_MEMBERS(struct digest *);
    struct map arrays;
};

void shortlist_add(struct shortlist *shortlist, const struct run_view *view);

/* Adds "counts", "jobs" and "jobs_left_out" to the answer, and frees the list. */
void shortlist_finish(struct shortlist *shortlist, json_t *answer);
