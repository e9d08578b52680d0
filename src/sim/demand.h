/* The simulated users: what they submit, and when. */
#pragma once

#include "sim/cluster.h"

enum scenario {
    SCENARIO_MIXED, /* days that go through every episode, with mostly healthy jobs */
    SCENARIO_JOBS,  /* short jobs, as many of one pattern as of another */
    SCENARIO_QUEUE, /* plain jobs, in episodes of a random order */
    SCENARIO_NODES, /* plain jobs, and lasting faults on some nodes */
};

/* -1 for a name that is no scenario's. */
int scenario_named(const char *name);

struct demand;

/* Borrows the cluster. What the scenario is about is in full swing at present_s. Unless queued is
 * 0, that many jobs are always waiting. */
struct demand *demand_create(struct cluster *cluster, enum scenario scenario, int64_t present_s,
                             int64_t queued);

/* Accepts NULL. */
void demand_destroy(struct demand *demand);

/* Submits what is due before the next frame. */
void demand_step(struct demand *demand);
