/* Bringing a run up to date with what the scheduler says.
 *
 * last_poll_s is the time of the poll before this one. Each function returns the time from which
 * earlier judgements of the run no longer hold, or RUN_UNCHANGED. */
#pragma once

#include "model/run.h"

#define RUN_UNCHANGED INT64_MAX

/* The queue lists the job. A zeroed run becomes a new one. */
int64_t run_seen_in_queue(struct run *run, const struct job *job, int64_t last_poll_s);

/* The queue no longer lists it. */
int64_t run_left_queue(struct run *run, bool requeued, int64_t last_poll_s);

/* Accounting tells how the job ended. A zeroed run becomes a new one. */
int64_t run_seen_in_history(struct run *run, const struct job *job);

/* A quick test for the usual poll. If it holds, run_seen_in_queue would change nothing. */
bool run_is_as_seen(const struct run *run, const struct job *job);
