/* What is free: node types against the longest run time that they accept. */
#pragma once

#include "outlook/scene.h"

#define CLUSTER_PART_NAMES "cpu,largemem,gpu,all"
#define CLUSTER_VIEW_PARTS                                                                         \
    (SNAPSHOT_QUEUE | SNAPSHOT_NODES | SNAPSHOT_PARTITIONS | SNAPSHOT_PARAMETERS |                 \
     SNAPSHOT_RESERVATIONS)

/* Its parameters are part, jobs, unit and partition. */
extern const struct view cluster_view;
