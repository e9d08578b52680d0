/* How jobs, runs, nodes and GPUs are named. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/job.h"

/* With its terminator. */
#define NAME_SIZE 128

/* A node's, cluster's or token's name: letters, digits, and . _ - @ */
bool name_is_valid(const char *name);

/* Returned by value, so that it can be used within one expression. */
struct name {
    char text[NAME_SIZE + 64];
};

/* As squeue shows it: 123, 123_4, 123_[5-9] or 123+0. */
struct name name_of_job(const struct job *job);

/* CLUSTER:RAW_ID:SUBMIT_TIME, which no other run shares. */
struct name name_of_run(const struct job *job);

/* 0, by the index that nvidia-smi shows, or 0/1 for a MIG slice; "?" for the index -1. slice is as
 * in struct gpu. */
struct name name_of_index(int64_t index, int64_t slice);

/* gpu01:0 or gpu01:0/1. A node that is unknown ("") becomes "?". */
struct name name_of_gpu(const char *node, int64_t index, int64_t slice);

/* Whether a list of indices, names and UUIDs has the GPU; NULL has all. A card's mean only the
 * card, and not its slices. */
bool name_list_has_gpu(const char *list, const char *node, int64_t index, int64_t slice,
                       const char *uuid);

/* What somebody typed to name a job. */
struct job_ref {
    enum {
        JOB_REF_ID,        /* 123 */
        JOB_REF_TASK,      /* 123_4 */
        JOB_REF_WAITING,   /* 123_[5-9] */
        JOB_REF_COMPONENT, /* 123+0 */
        JOB_REF_RUN,       /* lab:123:1767225600 */
    } kind;
    int64_t id;
    int64_t part; /* the task, the component or the submit time */
    char cluster[NAME_SIZE];
};

int job_ref_parse(const char *text, struct job_ref *ref, struct error *err);

/* A bare id matches the job of that raw id, and all of the array or heterogeneous job it leads. */
bool job_ref_matches(const struct job_ref *ref, const struct job *job);
