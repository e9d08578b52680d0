/* The findings about the cluster as a whole, as a fold over the scheduler's polls. */
#pragma once

#include "diagnose/demand.h"
#include "diagnose/finding.h"

/* Something that has held at every poll since a time. It is a finding once it has lasted. */
struct condition {
    char kind[32];        /* the finding's name */
    char node[NAME_SIZE]; /* empty unless it is about one */
    int64_t since_ms;
    double gpu_ms; /* the free GPU-time that it is about */
};

struct conditions {
    VEC_MEMBERS(struct condition);
};

/* Takes the conditions from the poll at previous_ms on to the one at time_ms. Start again with none
 * if the two are far apart. */
void cluster_step(struct conditions *conditions, const struct demand *demand, int64_t previous_ms,
                  int64_t time_ms);

/* Whether one of the conditions is a finding as of the last step, which was at time_ms. */
bool cluster_is_finding(const struct conditions *conditions, const struct condition *condition,
                        int64_t time_ms);

/* Appends the findings as of the last step, which must have been of this cluster. */
void cluster_findings(const struct conditions *conditions, const struct cluster *cluster,
                      struct findings *findings);

/* Loading appends, unless the bytes are damaged. */
void cluster_save(struct buf *out, const struct conditions *conditions);
void cluster_load(struct conditions *conditions, const struct buf *saved);
