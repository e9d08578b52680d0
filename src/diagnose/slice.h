/* What a diagnosis is shown of a run: consecutive slices of its time, of one window each. Time with
 * no readings may come in longer ones. */
#pragma once

#include "model/summary.h"

/* One of the run's nodes during a slice. */
struct host_slice {
    struct point figures[HOST_COUNT];
};

/* One of the run's GPUs during a slice. A zeroed one is held, and nothing is known of it. */
struct gpu_slice {
    bool released;  /* the run does not hold it at this time */
    bool is_mig;    /* a MIG slice; its utilisation is its engine's activity, where that is known */
    bool is_shared; /* other jobs may be on it by right */
    const struct host_slice *host; /* among the slice's; may be NULL */
    struct point figures[FIGURE_COUNT];

    /* Whose processes were on it. */
    bool own, other_job, no_job;

    /* other_job, and not just one that Slurm gave the GPU to while either job was suspended. */
    bool intruder;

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
    const struct host_slice *hosts;   /* one for each node on which it has GPUs */
    size_t host_count;
    bool is_interactive;
};

/* NAN if it is unknown. */
double slice_mean(const struct gpu_slice *gpu, enum figure figure);

/* Likewise, for a profiling counter. After an Xid they can all read 0 while the GPU works. */
double slice_counter(const struct gpu_slice *gpu, enum figure figure);

/* The utilisation of its busiest part: a video engine's work is not in gpu.util. */
struct point slice_util(const struct gpu_slice *gpu);

/* Bytes a second that the node both sends and receives, without its file systems' traffic. That is
 * what ranks on different nodes do. NAN if it is unknown. */
double slice_exchange(const struct host_slice *host, enum host_figure rx, enum host_figure tx);
