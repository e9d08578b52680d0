/* What the queue asks of the cluster's GPUs, and what is left of them, at one poll. */
#pragma once

#include "base/map.h"
#include "model/run.h"
#include "model/snapshot.h"

struct queued {
    const struct run *run;
    bool is_visible; /* to whoever the findings are for */
};

/* The scheduler's word at one moment. Borrowed. */
struct cluster {
    int64_t time_ms;
    const struct nodes *nodes;
    struct {
        VEC_MEMBERS(struct queued);
    } queue;
};

/* One node's GPUs. */
struct supply {
    const struct node *node;
    int64_t taken_count;  /* that some job has all or part of */
    int64_t free_count;   /* that nobody has any part of; none while it is down */
    int64_t unseen_count; /* that Slurm has given to jobs which the queue does not show */
    int64_t unplaced_count;
    bool held[NODE_MAX_GPUS]; /* by Slurm's index */
};

struct demand {
    struct {
        VEC_MEMBERS(struct supply);
    } supplies;          /* of the nodes that have GPUs */
    struct map by_node;  /* into the supplies */
    int64_t usable_gpus; /* on nodes that are up */
    int64_t free_gpus;   /* not counting the next */
    int64_t kept_gpus;   /* that no job holds, on nodes that are kept or have an owner */
    bool is_any_held;

    /* Of GPU jobs. An array's waiting tasks count one by one. */
    int64_t waiting_jobs, waiting_gpus;
    int64_t short_jobs;   /* those of them with a time limit of DEMAND_SHORT_S at most */
    int64_t blocked_jobs; /* pending for another reason: a quota, a dependency, a hold... */
    int64_t oldest_submit_s;
    struct strings partitions; /* in which jobs are waiting */
};

#define DEMAND_SHORT_S 7200

/* Borrows the cluster's nodes. */
void demand_measure(struct demand *demand, const struct cluster *cluster);
void demand_free(struct demand *demand);

/* By its state alone: in a reservation, under maintenance, planned for a job that is to start, or
 * still clearing up after one, until which Slurm starts nothing there. */
bool demand_is_kept(const struct node *node);

bool demand_lacks_cores(const struct node *node);
bool demand_lacks_memory(const struct node *node);

/* Whether its free GPUs can start no job, since jobs have all of the node's cores or memory. */
bool demand_is_stranded(const struct supply *supply);
