/* What the simulated scheduler says of its pending jobs, beside the queue. */
#pragma once

#include "sim/cluster.h"

/* Adds the bids and the factors, which the snapshot owns. */
void bids_describe(const struct cluster *cluster, struct snapshot *snapshot);
