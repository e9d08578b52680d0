/* Judges one run, as a fold over consecutive slices of its time. The state is bounded, and there is
 * no I/O. docs/diagnosis.md gives the rules. */
#pragma once

#include "diagnose/slice.h"
#include "model/interval.h"
#include "model/settings.h"

struct diagnosis;

/* Borrows rules. */
struct diagnosis *diagnose_create(const struct rules *rules, int64_t start_ms, size_t gpu_count);

/* One more GPU, which the run did not hold until now. */
void diagnose_add_gpu(struct diagnosis *diagnosis);

/* Accepts NULL. */
void diagnose_destroy(struct diagnosis *diagnosis);

/* Where the last slice ended. */
int64_t diagnose_until_ms(const struct diagnosis *diagnosis);

/* The GPUs that the run has been seen using without holding them. Borrowed. */
const struct unheld_list *diagnose_unheld(const struct diagnosis *diagnosis);

void diagnose_step(struct diagnosis *diagnosis, const struct slice *slice);

/* Shows it the window in which the run starts or ends. That is shared with other jobs and cannot be
 * judged, but work in it keeps a short run from being called idle. */
void diagnose_glimpse(struct diagnosis *diagnosis, const struct gpu_slice *gpus, bool is_last);

/* The figures so far. They are provisional: a pause counts as work until it has lasted long enough
 * to be idle. end_ms is the run's end once every whole slice before it has been stepped, else 0. */
struct summary diagnose_summary(const struct diagnosis *diagnosis, int64_t end_ms);

/* Appends the intervals that nothing can change any more, and forgets them. They stay in the
 * figures. A checkpoint saved afterwards does not have them. */
void diagnose_drain(struct diagnosis *diagnosis, struct intervals *intervals);

/* Appends all that have not been drained, as they stand. Together with the drained ones they make
 * up diagnose_summary's figures for the same end_ms, and cover just the time that each GPU was
 * held. */
void diagnose_open_intervals(const struct diagnosis *diagnosis, int64_t end_ms,
                             struct intervals *intervals);

/* A checkpoint. Restoring needs a new diagnosis, and leaves it new if the bytes are damaged. */
void diagnose_save(struct buf *out, const struct diagnosis *diagnosis);
bool diagnose_restore(struct diagnosis *diagnosis, const struct buf *checkpoint);
