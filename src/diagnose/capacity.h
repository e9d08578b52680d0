/* Shares out one node's GPU-time, so that every moment of every GPU is counted exactly once. */
#pragma once

#include "base/vec.h"
#include "diagnose/strip.h"

/* The node's GPUs, for a time in which they stayed the same. */
struct stock {
    size_t gpu_count;
    double *weights; /* for each of Slurm's indices, how much of a card it is */
    bool is_down;
    double unheld_ms[STATE_COUNT]; /* the result: free, down and unknown GPU-time */
    struct strip *strip;           /* unless NULL, that is added to it too */
};

/* How much of a card a job had, for some time. */
struct grant {
    struct span span;
    double weight;
    const struct stock *stock;
};

struct grants {
    VEC_MEMBERS(struct grant);
};

enum fact_kind {
    FACT_STOCK,   /* these must not overlap; outside them the node has nothing to share out */
    FACT_HELD,    /* by a job */
    FACT_LOST,    /* by the driver */
    FACT_UNCLEAR, /* what no job is known to have held may not have been free */
};

/* A claim gets only what those of the ranks before it leave. */
enum claim_rank {
    CLAIM_RUNNING,
    CLAIM_MAYBE_SUSPENDED,
    CLAIM_SUSPENDED,
    CLAIM_RANK_COUNT
};

struct fact {
    enum fact_kind kind;
    struct span span;
    int64_t slurm_index; /* of what is held or lost; -1 if unknown */
    double share;        /* of that GPU, which is held */
    struct stock *stock;
    struct grants *grants; /* the result for what is held: appended, in order of time */
    enum claim_rank rank;
};

struct facts {
    VEC_MEMBERS(struct fact);
};

/* Sorts the facts, and fills in their results. Jobs of one rank that together claim more than is
 * left of a GPU, or of the node, have their claims cut in proportion. */
void capacity_share_out(struct facts *facts);
