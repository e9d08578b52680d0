/* Drives the sources, and makes one frame for each interval. */
#pragma once

#include "model/frame.h"
#include "model/settings.h"
#include "sources/marks.h"

struct sampler;

/* Call this first in main, and exit with its result unless that is negative: the sampler runs the
 * program again as its driver processes. */
int sampler_run_if_child(int argc, char **argv);

/* What is borrowed must outlast the sampler. */
struct sampler_plan {
    const struct agent_settings *settings;
    const char *sources;  /* a list of their names; NULL for all */
    const char *detailed; /* those that add a part for each device; NULL for none */
    int64_t interval_ms;
    int64_t gpu_interval_ms; /* a multiple of that; 0 for the same */

    /* Frames end at multiples of the interval in Unix time, and the first one is short. Otherwise
     * they are counted from the opening. */
    bool is_aligned;
    const struct marks *marks; /* how far logs have been reported; NULL to start at their ends */
};

struct sampler *sampler_open(const struct sampler_plan *plan, struct error *err);

/* Accepts NULL. */
void sampler_close(struct sampler *sampler);

/* Waits for the interval to end, and puts its readings in place of what frame held. The caller
 * adds the node, stream and sequence. False if stop_flag was raised first. */
bool sampler_next(struct sampler *sampler, int stop_flag, struct frame *frame);

/* Whether the last frame came before a driver had answered at all. */
bool sampler_is_starting(const struct sampler *sampler);

/* This machine's name as Slurm most likely has it. */
void sampler_name_host(char name[NAME_SIZE]);
