#pragma once

#include "sim/cluster.h"

/* Adds the limits that the held jobs wait for. */
void quotas_describe(const struct cluster *cluster, struct snapshot *snapshot);
