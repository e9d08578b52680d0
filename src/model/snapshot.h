/* What the scheduler said in one poll. */
#pragma once

#include "model/bid.h"
#include "model/job.h"
#include "model/quota.h"
#include "model/reservation.h"
#include "model/share.h"

/* More GPUs or MIG slices than any node has. */
#define NODE_MAX_GPUS 256

/* How the names of sweat-sim's GPU types start. */
#define SIMULATED_GPU_TYPE "sim-"

/* A node as the scheduler sees it. Strings are owned. */
struct node {
    char *name;
    char *state; /* the base state and its flags, joined by commas: "IDLE,DRAIN" */
    char *reason;
    char *partitions; /* joined by commas */
    int64_t cpu_count;
    int64_t cpus_allocated;
    int64_t memory_bytes;
    int64_t memory_allocated_bytes;
    int64_t gpu_count;
    char *gpu_type;
    char *gpus_allocated; /* Slurm's indices, joined by commas */
    int64_t shard_count;  /* over all of its GPUs */
    int64_t mps_count;
    char *features;    /* that it has or can be rebooted into, joined by commas */
    char *gpu_types;   /* where they differ: one for each of Slurm's indices, joined by commas */
    int64_t gpus_used; /* at least this many are allocated, also where Slurm gives no indices */
    int64_t cpus_specialized, memory_specialized_bytes; /* kept for the system */
    char *owner; /* the only user whose jobs it takes for now, or empty */
};

/* As max_nodes, for MaxNodes=0: every job has more. */
#define PARTITION_NO_NODES (-1)

struct partition {
    char *name;
    char *state;
    char *nodes;          /* a host list */
    int64_t time_limit_s; /* or JOB_UNLIMITED */
    int64_t priority_tier;
    int64_t min_nodes, max_nodes; /* for one job; 0 for no limit */

    /* Joined by commas; empty where nobody is singled out. */
    char *allow_groups, *allow_accounts, *deny_accounts, *allow_qos, *deny_qos;
    char *qos; /* whose limits hold for its jobs, or empty */
    int64_t is_default, is_hidden, is_root_only, needs_reservation;
    int64_t is_exclusive;      /* each job gets whole nodes */
    int64_t is_exclusive_user; /* its jobs share no node with another user's */
    int64_t lacks_flags;       /* this poll lacks those from is_default on, and the two below */
    int64_t max_node_cpus, max_node_bytes; /* that a job may have of one node; 0 for no limit */
};

/* The accounts whose jobs a user may see besides their own. */
struct coordinator {
    char *user;
    char *accounts; /* joined by commas */
};

/* A line of `scontrol show config`. */
struct parameter {
    char *name;
    char *value;
};

/* Not one of Slurm's: PrivateData's value again, if it holds for the user who asked. */
#define PARAMETER_WITHHELD "WithheldData"

struct nodes {
    VEC_MEMBERS(struct node);
};

struct partitions {
    VEC_MEMBERS(struct partition);
};

struct coordinators {
    VEC_MEMBERS(struct coordinator);
};

struct parameters {
    VEC_MEMBERS(struct parameter);
};

/* A list that is not named in parts says nothing, even if it is empty. */
enum snapshot_part {
    SNAPSHOT_QUEUE = 1,
    SNAPSHOT_NODES = 2,
    SNAPSHOT_PARTITIONS = 4,
    SNAPSHOT_COORDINATORS = 8,
    SNAPSHOT_PARAMETERS = 16,
    SNAPSHOT_RESERVATIONS = 32,
    SNAPSHOT_SHARES = 64,
    SNAPSHOT_BIDS = 128,
    SNAPSHOT_FACTORS = 256,
    SNAPSHOT_QUOTAS = 512,
};

#define SNAPSHOT_PART_COUNT 10

/* A part's position, from 0 on. */
static inline int snapshot_part_index(enum snapshot_part part)
{
    return __builtin_ctz(part);
}

struct snapshot {
    int64_t parts;
    int64_t time_ms;     /* just before the queue was asked for */
    int64_t history_ms;  /* accounting has been read up to here; 0 if it was not asked */
    struct jobs queue;   /* every job that the controller knows */
    struct jobs history; /* some jobs that have ended, from accounting */
    struct nodes nodes;
    struct partitions partitions;
    struct coordinators coordinators;
    struct parameters parameters; /* only those that sweat has a use for */
    struct reservations reservations;
    struct shares shares;
    struct bids bids; /* of the queue's pending jobs */
    struct factors factors;
    struct quotas quotas;
};

/* The body of a record. Decoding needs a zeroed snapshot, and sets failed on damage. */
void snapshot_encode(struct buf *out, const struct snapshot *snapshot);
void snapshot_decode(struct wire *in, struct snapshot *snapshot);
int snapshot_validate(const struct snapshot *snapshot, struct error *err);
void snapshot_free(struct snapshot *snapshot);

/* Replaces the lists that parts names, other than the queue, with copies of from's. */
void snapshot_copy_parts(struct snapshot *to, const struct snapshot *from, int64_t parts);

/* NULL if the snapshot does not have it. */
const char *snapshot_parameter(const struct snapshot *snapshot, const char *name);

/* Whether the node can start no job: down, drained, failed or not responding. */
bool node_is_down(const struct node *node);
bool node_gpu_is_allocated(const struct node *node, int64_t slurm_index);

/* What jobs can have of it. */
int64_t node_usable_cpus(const struct node *node);
int64_t node_usable_bytes(const struct node *node);
