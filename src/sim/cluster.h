/* The simulated cluster: its nodes, its partitions and the jobs in its queue. Times are Unix
 * seconds, and it moves on a frame at a time. */
#pragma once

#include "sim/script.h"

#define CLUSTER_NAME "simulated"
#define CLUSTER_MAX_NODES 10000
#define CLUSTER_MAX_NODE_GPUS 16
#define CLUSTER_USER_COUNT 24
#define CLUSTER_FIRST_UID 5000
#define STEP_S (WINDOW_MS / SECOND_MS)

/* A job, from its submission until the scheduler forgets it. */
struct task {
    struct job job;
    struct script script;
    struct pool *pool;
    struct order order;
    struct {
        VEC_MEMBERS(struct seat *);
    } seats;           /* by rank, once it has started */
    int64_t give_up_s; /* its owner cancels it if it still waits then */
    int64_t stop_s;    /* when it will end, once it has started */
    bool is_held;      /* for a reason other than the want of GPUs */

    /* Of an array's waiting tasks, and of jobs that fail in a row: how many are to come. */
    int64_t to_come, next_task, running_tasks;
    int64_t failures, first_failure_s; /* of the row so far */
    struct task *array;                /* the record that it was split off, which outlives it */

    /* What befell it, for the truth, in GPU-seconds. Only the states that are never a long job's
     * verdict are counted. Time spent loading weights may pass for start-up or for work. */
    int64_t state_s[STATE_COUNT], loading_s, hot_s;
};

/* A place for a GPU in a node. */
struct seat {
    struct card card;
    struct machine *machine;
    struct task *task; /* NULL while it is free */
    int64_t rank;
    int64_t lost_until_s;
    int64_t stray_until_s, stray_uid; /* of a process that belongs to no job */
    struct load stray;
};

struct machine {
    struct node node;
    struct pool *pool;
    struct seat *seats; /* node.gpu_count of them */
    struct dice dice;
    int64_t stream, sequence;
    int64_t drained_until_s;
};

/* A partition. Its nodes are consecutive, and have one type of GPU. */
struct pool {
    struct partition partition;
    const struct card_type *type;
    struct machine *machines;
    int64_t machine_count;
    int64_t gpus_in_use;
    int64_t waiting; /* jobs that lack only the GPUs */
};

struct cluster {
    uint64_t seed;
    int64_t now_s; /* the start of the next frame */
    int64_t node_gpus, next_job_id;
    struct dice dice;
    struct machine *machines;
    int64_t machine_count;
    struct pool pools[CARD_TYPE_COUNT];
    int64_t pool_count;
    struct {
        VEC_MEMBERS(struct task *);
    } tasks;             /* in the order of submission */
    struct truth *truth; /* borrowed; may be NULL */

    double usage_s[CLUSTER_USER_COUNT]; /* each user's GPU-time, fading as in Slurm */
};

struct cluster *cluster_create(uint64_t seed, int64_t nodes, int64_t node_gpus, int64_t start_s);

/* Accepts NULL. */
void cluster_destroy(struct cluster *cluster);
void task_destroy(struct task *task);

/* Appends the frame with which a poller would tell of the cluster as it is now. */
void cluster_encode_snapshot(struct cluster *cluster, int64_t stream, struct buf *out);
