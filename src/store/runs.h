/* Runs, their summaries, and the checkpoints from which their diagnosis can start again. */
#pragma once

#include "model/run.h"
#include "model/summary.h"
#include "store/samples.h"

struct stored_run {
    struct run run;
    bool judged; /* it is over, and its summary is complete */
    struct summary summary;
};

struct stored_runs {
    VEC_MEMBERS(struct stored_run);
};

void stored_run_free(struct stored_run *stored);
void stored_runs_free(struct stored_runs *runs);

/* Gives a new run its id. */
void store_save_run(struct store *store, struct run *run);
void store_delete_run(struct store *store, int64_t id);

/* These append to runs. */

/* With this id of the store's. */
void store_find_run(struct store *store, int64_t id, struct stored_runs *runs);

/* With this raw id, or part of the array or heterogeneous job of this id. Oldest first. */
void store_find_runs(struct store *store, int64_t job_id, struct stored_runs *runs);

/* With this raw id. Oldest first. */
void store_find_own_runs(struct store *store, int64_t job_id, struct stored_runs *runs);

/* The last one that was added of this array or heterogeneous job. */
void store_find_last_of_family(struct store *store, int64_t family, struct stored_runs *runs);

/* Still in the queue, or not judged. */
void store_find_open_runs(struct store *store, struct stored_runs *runs);

/* Judged, with GPUs on the node, and ended after a time. */
void store_find_judged_runs(struct store *store, const char *node, int64_t after_ms,
                            struct stored_runs *runs);

/* Likewise those that ended within a span: up to limit of them, the latest or else the earliest. */
void store_find_runs_ended_on(struct store *store, const char *node, struct span span, bool latest,
                              int64_t limit, struct stored_runs *runs);

/* Calls visit for each run that has not ended, or ended at since_s or later. */
void store_visit_runs(struct store *store, int64_t since_s,
                      void (*visit)(void *context, const struct stored_run *stored), void *context);

/* Likewise, without their summaries. visit may take the run over, and leave it zeroed. */
void store_visit_bare_runs(struct store *store, int64_t since_s,
                           void (*visit)(void *context, struct run *run), void *context);

/* Likewise, but only those that have ended. */
void store_visit_ended_runs(struct store *store, int64_t since_s,
                            void (*visit)(void *context, struct run *run), void *context);

/* Marks a run that is over as judged. */
void store_save_summary(struct store *store, const struct run *run, const struct summary *summary);

/* Takes back what was judged of a run from a time on, as far as that history is not final. */
void store_reopen_run(struct store *store, int64_t id, int64_t from_ms);

void store_save_checkpoint(struct store *store, int64_t id, int64_t time_ms,
                           const struct buf *body);

/* The latest up to a time, or nothing. */
void store_load_checkpoint(struct store *store, int64_t id, int64_t until_ms, struct buf *body);

/* Like store_read for one subject, but only of the time that a run held it. Every window of the
 * subject's series then has the run's own readings, and none of the jobs before and after. */
void store_read_for_run(struct store *store, int64_t run_id, const struct store_node *node,
                        enum period period, struct span held, struct span span,
                        struct readings *readings);
