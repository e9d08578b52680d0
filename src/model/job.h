/* A job as the scheduler describes it at one moment. Times are Unix seconds; 0 is "not yet". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"
#include "base/wire.h"

#define JOB_UNLIMITED (-1)

/* No job is taken to have more GPUs or nodes than this. */
#define JOB_MAX_SIZE 262144

/* One GPU that the scheduler gave to a job. */
struct holding {
    char *node;
    int64_t slurm_index; /* a position in the node's list of GPUs in Slurm */
    double share;        /* of the card; under 1 for shards and MPS */
};

struct holdings {
    VEC_MEMBERS(struct holding);
};

/* Strings are owned, and never NULL after job_fill. */
struct job {
    char *cluster;
    int64_t job_id; /* the raw id, which every array task and component has for itself */
    int64_t submit_s;
    int64_t start_s;
    int64_t end_s;
    char *state; /* Slurm's word: PENDING, RUNNING, SUSPENDED, COMPLETING, FAILED... */
    char *reason;
    char *name;
    char *user;
    int64_t uid; /* -1 if unknown */
    char *account;
    char *partition;
    char *qos;
    char *nodes; /* a host list */
    int64_t node_count;
    int64_t cpu_count;
    int64_t gpu_count;
    char *gpu_type;
    int64_t time_limit_s; /* or JOB_UNLIMITED; 0 if unknown */
    int64_t exit_code;    /* as a shell has it: 128 + N after signal N; -1 if unknown */
    int64_t restarts;
    int64_t array_id;    /* 0 outside an array */
    int64_t array_task;  /* -1 in the record that stands for all waiting tasks */
    char *array_waiting; /* those tasks, such as "2-9%2" */
    int64_t het_id;      /* 0 outside a heterogeneous job */
    int64_t het_offset;
    char *sluid;
    int64_t switched_s;     /* when it was last suspended or resumed */
    int64_t suspended_s;    /* time spent suspended, without a suspension still going on */
    int64_t memory_bytes;   /* of the hosts, over all of its nodes; 0 if unknown */
    int64_t is_interactive; /* a shell, or a notebook's server */
    char *output, *errors;  /* the paths of its stdout and stderr; empty if unknown */
    char *mail_user;        /* --mail-user; empty if there is none */
    struct holdings holdings;
};

struct jobs {
    VEC_MEMBERS(struct job);
};

void job_fill(struct job *job);
void job_copy(struct job *to, const struct job *from);
bool job_equal_but_holdings(const struct job *a, const struct job *b);
void job_free(struct job *job);
void job_hold(struct job *job, const char *node, int64_t slurm_index, double share);
void job_drop_holdings(struct job *job);
void jobs_free(struct jobs *jobs);

/* The body of a record. Decoding needs a zeroed job, and sets failed on damage. */
void job_encode(struct buf *out, const struct job *job);
void job_decode(struct wire *in, struct job *job);

/* Checks what the rest of the program relies on: ids, times and sizes within bounds. */
int job_validate(const struct job *job, struct error *err);

/* The bounds alone, for a job that no scheduler has named. */
int job_validate_sizes(const struct job *job, struct error *err);

/* The name of its node; "" if it has several, or none. */
const char *job_only_node(const struct job *job);

bool job_is_pending(const struct job *job);
bool job_is_suspended(const struct job *job);

/* Running or suspended: it has its resources. */
bool job_is_active(const struct job *job);

/* Neither pending nor active. */
bool job_is_over(const struct job *job);

/* Takes one of Slurm's states in any case, or squeue's abbreviation. NULL if it is neither. */
const char *job_state_named(const char *text);

/* Goes through those states; NULL after the last. */
const char *job_state_at(size_t position);

/* How many tasks the record stands for: 1, unless it is an array's waiting tasks. */
int64_t job_task_count(const struct job *job);

/* How many of the waiting tasks that it stands for have a lower number. */
int64_t job_tasks_before(const struct job *job, int64_t task);

/* Whether the record is this task of its array, or stands for it while it waits. */
bool job_has_task(const struct job *job, int64_t task);
