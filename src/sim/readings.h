/* What a node's agent would send. */
#pragma once

#include "sim/cluster.h"

/* Takes the machine through the cluster's next frame, and puts that in place of what frame held.
 * False if the agent is silent, and the frame is not to be sent. */
bool readings_take(const struct cluster *cluster, struct machine *machine, struct frame *frame);
