/* What the parts of the answer to `sweat why` share. */
#pragma once

#include "outlook/scene.h"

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
    struct map partitions; /* by name */
    struct {
        VEC_MEMBERS(struct venue);
    } venues;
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

/* Each adds its own keys to the answer. The first also finds the venues, which the second needs.
 * The third may change the advice in "reason". */
void wait_put_nodes(struct wait *wait);
void wait_put_rank(const struct wait *wait);
void wait_put_quotas(const struct wait *wait);
