/* A small scheduler: first come, first served in each partition, with a little backfill. */
#pragma once

#include "sim/cluster.h"

/* Whether the job would start at once. */
bool scheduler_has_room(const struct cluster *cluster, const struct pool *pool,
                        const struct script *script);

/* Queues a job, which the cluster owns. It starts at once if it can and nobody is waiting. With a
 * reason to hold it, it never starts. */
struct task *scheduler_submit(struct cluster *cluster, struct pool *pool,
                              const struct script *script, const struct order *order,
                              const char *hold);

/* Before a frame: starts the waiting jobs that fit. */
void scheduler_start_jobs(struct cluster *cluster);

/* After a frame: suspends, resumes and ends jobs. Those that ended before forget_s are dropped. */
void scheduler_end_jobs(struct cluster *cluster, int64_t forget_s);

/* Ends every job now. */
void scheduler_clear(struct cluster *cluster);
