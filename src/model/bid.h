/* What decides when a pending job starts. It changes all the time, so it is no part of a run. */
#pragma once

#include "base/vec.h"
#include "model/fields.h"

/* What a pending job asks for, beyond struct job. Strings are owned. */
struct bid {
    int64_t job_id;
    int64_t priority;   /* 0 while it is held */
    int64_t eligible_s; /* 0 if that is not in sight */
    int64_t start_s;    /* Slurm's estimate; 0 for none */
    char *detail;       /* what Slurm adds to the reason */
    char *dependency;   /* "afterok:7(unfulfilled),afterany:8_*(unfulfilled)" */
    char *reservation;  /* names, joined by commas */
    char *features;     /* as --constraint takes them */
    char *required_nodes, *excluded_nodes;
    char *tres;          /* the whole request: "cpu=2,mem=8G,node=1,gres/gpu=2" */
    int64_t time_min_s;  /* --time-min; 0 for none */
    int64_t array_limit; /* how many tasks may run at once; 0 for any number */

    /* The least that each of its nodes must have. */
    int64_t cpus, memory_bytes, gpus, shards, mps;
    char *gpu_types;          /* one of these, unless it is empty */
    int64_t needs_every_type; /* or all of them */

    int64_t least_nodes; /* of a range, whose top is the job's node_count; 0 for no range */
};

struct bids {
    VEC_MEMBERS(struct bid);
};

/* The parts of a job's priority in one partition, as sprio has them: weighted already. */
struct factor {
    int64_t job_id;
    char *partition;
    int64_t priority;
    int64_t age, association, fair_share, job_size, partition_factor, qos, tres, site;
    int64_t nice; /* which is taken off */
};

struct factors {
    VEC_MEMBERS(struct factor);
};

extern const struct field bid_fields[], factor_fields[];
