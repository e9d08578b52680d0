/* Where `sweat run` finds itself, by Slurm's variables, and so which part it plays. */
#pragma once

#include "model/frame.h"

enum run_role {
    ROLE_ALONE,     /* outside Slurm, or on a job's only node */
    ROLE_LAUNCHER,  /* has steps of its own record the job's other nodes */
    ROLE_TASK,      /* one of srun's tasks */
    ROLE_COMPANION, /* a task of one of those steps */
};

struct run_place {
    enum run_role role;
    struct job job; /* as frames carry it */
    char node[NAME_SIZE];
    bool is_elsewhere; /* the command's GPUs are not on this machine, which is a login node */
    bool reports;      /* one recorder of all does */
    bool is_the_task;  /* srun started this very process, so nothing follows the command */
    int64_t local_task, local_task_count;
    char id[2 * NAME_SIZE]; /* the same for all recorders of one command */
    char label[64];         /* "4821" or "4821.0"; empty outside Slurm */
};

/* follow is the argument of --follow, or NULL. */
void run_place_find(struct run_place *place, const struct strings *command, const char *follow);
void run_place_free(struct run_place *place);

/* A variable's value: "" or 0 if it is not set, or is not a number. */
const char *run_variable(const char *name);
int64_t run_variable_number(const char *name);
