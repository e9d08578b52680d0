/* A run: one life of a job, from its submission or requeue to its end, put together from what the
 * scheduler said of it over time. */
#pragma once

#include "model/job.h"
#include "model/series.h"

/* How an allocation was tied to a device. Stored. */
enum basis {
    BASIS_NONE = 0,
    BASIS_SLURM = 1,   /* Slurm's index, through the node's table of devices */
    BASIS_PROCESS = 2, /* the job's processes were seen on it */
    BASIS_FILE = 3,    /* a recording or a log has it */
};

/* One GPU held by a run. Strings are owned, and empty where unknown. */
struct allocation {
    char *node;
    int64_t slurm_index; /* -1 if Slurm never told */
    double share;        /* of the device; under 1 for shards and MPS */
    int64_t from_ms;     /* 0 for the run's start */
    int64_t to_ms;       /* 0 for the run's end */
    int64_t basis;
    int64_t gpu_id; /* the store's; 0 with BASIS_NONE */
    char *uuid;
    int64_t index; /* as nvidia-smi shows it; -1 if unknown */
    char *model;
    int64_t slice; /* these two are as in struct gpu */
    double fraction;
};

/* The run was suspended for length_s between two times. If that is less than the time between them,
 * the polls did not show when. */
struct pause {
    int64_t from_s;
    int64_t to_s; /* 0 while it lasts */
    int64_t length_s;
};

struct run {
    int64_t id;          /* the store's; 0 until it is saved */
    struct job job;      /* without holdings: they become allocations */
    int64_t origin_s;    /* shared by the runs of one array or heterogeneous job */
    int64_t listed;      /* whether the last poll of the queue had it */
    int64_t end_guessed; /* it left the queue unseen: end_s is when it was last there */
    struct {
        VEC_MEMBERS(struct allocation);
    } allocations;
    struct {
        VEC_MEMBERS(struct pause);
    } pauses;
};

void run_free(struct run *run);

/* Adds an allocation that is tied to no device yet. */
struct allocation *run_allocate(struct run *run, const char *node, int64_t slurm_index,
                                double share);

/* How much of a card it is. A MIG slice of unknown size counts as a whole one. */
double run_allocation_weight(const struct allocation *allocation);
void run_drop_allocations(struct run *run);

/* All but the id. Decoding needs a zeroed run, and sets failed on damage. */
void run_encode(struct buf *out, const struct run *run);
void run_decode(struct wire *in, struct run *run);

/* From its start to its end, or to the last poll while it has none. Empty if it never started. */
struct span run_span(const struct run *run, int64_t polled_ms);
struct span run_allocation_span(const struct run *run, const struct allocation *allocation,
                                int64_t polled_ms);

/* Whether one of its allocations is tied to this GPU of the store's. */
bool run_has_gpu(const struct run *run, int64_t gpu_id);

/* Appends the nodes on which the run has, or may have, GPUs. */
void run_gpu_nodes(const struct run *run, struct strings *nodes);

/* The id of the array or heterogeneous job that the run is part of, or 0. */
int64_t run_family(const struct run *run);
bool run_same_family(const struct run *a, const struct run *b);

/* A text that only the runs of its array share, which the caller frees. NULL outside an array. */
char *run_array_key(const struct run *run);

/* Time within a span that the run is known to have been suspended. *maybe is set if it may have
 * been at other moments of the span too. */
int64_t run_suspended_ms(const struct run *run, struct span span, bool *maybe);
