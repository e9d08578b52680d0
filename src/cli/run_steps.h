/* Steps that overlap a job's others, and have a companion on each node that this process cannot
 * record itself. */
#pragma once

#include "cli/run_place.h"

/* Start it zeroed. */
struct run_steps {
    VEC_MEMBERS(struct run_step);
};

struct run_steps_plan {
    const struct job *job;
    const char *covered; /* the node to leave out, or "" */
    const char *id, *base;
    const char *config; /* or NULL */
    int stop_flag;
};

/* Removes the variables that would shape these steps. Call it before any thread starts. */
void run_steps_clean_environment(void);

int run_steps_start(struct run_steps *steps, const struct run_steps_plan *plan, struct error *err);

/* Tells the companions that the command has ended. */
void run_steps_end(struct run_steps *steps);

/* Waits a moment for them, and ends them. The first complaint is put in err, if that is empty. */
void run_steps_close(struct run_steps *steps, struct error *err);
