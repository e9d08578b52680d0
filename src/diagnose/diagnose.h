/* Judges one run, as a fold over consecutive slices of its time. The state is bounded, and there is
 * no I/O. docs/states.md gives the rules. */
#pragma once

#include "model/interval.h"
#include "model/settings.h"
#include "model/summary.h"

/* One of the run's GPUs during a slice. A zeroed one is held, and nothing is known of it. */
struct gpu_slice {
    bool released; /* the run does not hold it at this time */
    bool is_mig;   /* a MIG slice; its utilisation is its engine's activity, where that is known */
    struct point figures[FIGURE_COUNT];

    /* Whose processes were on it. */
    bool own, other_job, no_job;

    /* The run had processes on a GPU of the same node that it does not hold. */
    bool own_elsewhere;
};

enum slice_kind {
    SLICE_RUNNING,
    SLICE_SUSPENDED,
    SLICE_MAYBE_SUSPENDED,
};

/* From where the last one ended. */
struct slice {
    int64_t end_ms;
    enum slice_kind kind;
    const struct gpu_slice *gpus;     /* one for each of the run's */
    const struct unheld_list *unheld; /* in use during the slice; may be NULL */
};

struct diagnosis;

/* Borrows rules. */
struct diagnosis *diagnose_create(const struct rules *rules, int64_t start_ms, size_t gpu_count);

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
