/* What the parts of the answer to `sweat why` share. */
#pragma once

#include "outlook/gate.h"

/* Lists of jobs in the answer are cut to this. */
#define WAIT_JOBS_SHOWN 20

struct node_list {
    VEC_MEMBERS(const struct node *);
};

/* One of the job's partitions that would take it, and the nodes there that could run it. */
struct venue {
    const struct partition *partition;
    struct node_list nodes;
};

/* A pending job's. All that it points to is the scene's. */
struct wait {
    const struct scene *scene;
    const struct job *job;
    const struct bid *bid; /* NULL if the scheduler gave none */
    int64_t task;          /* the one asked about, if the job stands for several; or -1 */
    struct map bids;       /* by wait_key */
    struct map partitions; /* by name; empty if the viewer is not shown them */
    struct map bookings;   /* by node: the first reservation that keeps the job off it */
    struct {
        VEC_MEMBERS(struct venue);
    } venues;
    struct gate gate;
    json_t *answer;
};

void wait_begin(struct wait *wait, const struct scene *scene, const struct job *job,
                json_t *answer);
void wait_end(struct wait *wait);

struct label wait_key(int64_t job_id);

/* Whether the viewer may be missing some of a kind, such as "jobs", whoever asked Slurm. */
bool wait_may_lack(const struct scene *scene, const char *kind);

/* Whether a job that names these reservations runs only on their nodes. */
bool wait_is_confined(const struct wait *wait, const char *reservations);

/* Adds a sentence to the answer's "notes". */
void wait_note(const struct wait *wait, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds the keys that name and describe a job. "state_now" is null, for the hub to fill in. */
void wait_put_job(json_t *object, const struct job *job);

/* Whether a reservation would keep the job off the node, if it started now with this time limit. */
bool wait_is_kept(const struct wait *wait, const struct node *node, int64_t limit_s);

/* Adds "total", and how many of the nodes are busy, idle, reserved and down for such a job. */
void wait_put_counts(const struct wait *wait, json_t *object, const struct node *const *nodes,
                     size_t count, int64_t limit_s);
struct node_list wait_within(const struct node_list *nodes, const struct partition *partition);

/* Takes the nodes that suit the job in any partition, and by name those that it can have now. */
void wait_put_shorter(const struct wait *wait, const struct node_list *suitable,
                      const struct map *own);

/* Empty if it has none. */
const char *wait_qos_of_partition(const struct wait *wait, const char *name);

/* The job's owner's or account's own record, where Slurm keeps one. NULL if the QOS sets none. */
const struct quota *wait_qos_limit(const struct wait *wait, const char *qos, const char *name,
                                   const char *tres);

/* Whether this is a QOS's general record of a limit that would hold for the job in a partition. */
bool wait_qos_governs(const struct wait *wait, const struct quota *quota, const char *partition);

/* Each adds its own keys to the answer. The first also finds the venues, which the second needs.
 * The third may change the advice in "reason". */
void wait_put_nodes(struct wait *wait);
void wait_put_rank(const struct wait *wait);
void wait_put_quotas(const struct wait *wait);
