/* The run that some files tell of: its GPUs, found as they appear, and its diagnosis. */
#pragma once

#include "base/map.h"
#include "cli/explain_merge.h"
#include "diagnose/diagnose.h"
#include "diagnose/inquest.h"

/* Start it zeroed, but for the rules. */
struct told_run {
    const struct rules *rules;
    struct run run; /* its job is empty unless `sweat run` recorded one */
    struct span span;
    struct diagnosis *diagnosis;
    struct strings nodes;
    struct strings notes;       /* where `sweat run` was unsure */
    struct incidents incidents; /* tied to allocations only by told_run_finish */
    bool has_util;
    const char *first_path; /* of the first file with GPUs that names its job, which is the next */
    struct job first_job;

    /* By position, as the run's allocations and the nodes are. */
    struct {
        VEC_MEMBERS(struct told_gpu);
    } gpus;
    struct {
        VEC_MEMBERS(struct gpu_slice);
    } gpu_slices;
    struct {
        VEC_MEMBERS(struct host_slice);
    } host_slices;
    struct map positions; /* of GPUs and nodes, by their keys */
};

/* Takes all the frames. */
int told_run_read(struct told_run *told, struct merge *merge, struct error *err);

/* Gives the run its job's times and sizes. The caller owns the result. */
struct summary told_run_finish(struct told_run *told);
void told_run_free(struct told_run *told);
