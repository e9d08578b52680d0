/* Drives every source, and makes one frame for each interval. */
#pragma once

#include "model/frame.h"
#include "model/settings.h"

struct sampler;

/* Call this first in main, and exit with its result unless that is negative: the sampler runs the
 * program again as its driver process. */
int sampler_run_if_child(int argc, char **argv);

struct sampler *sampler_open(const struct agent_settings *settings, struct error *err);

/* Accepts NULL. */
void sampler_close(struct sampler *sampler);

/* Waits for the interval to end, and puts its readings in place of what frame held. The caller
 * adds the node, stream and sequence. False if stop_flag was raised first. */
bool sampler_next(struct sampler *sampler, int stop_flag, struct frame *frame);
