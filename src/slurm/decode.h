/* From the items of Slurm's replies, 22.05 to 26.05, to the model. Each function appends to a list
 * that the caller frees, also after a failure. */
#pragma once

#include "base/json.h"
#include "base/map.h"
#include "model/snapshot.h"

/* An item of `squeue --json`. nodes maps names to struct node, for the size of a shard. */
int decode_queued_job(const json_t *item, const struct map *nodes, struct jobs *jobs,
                      struct error *err);

/* An item of `sacct --json`. Jobs that have not ended are left out. The uid is not given. */
int decode_past_job(const json_t *item, struct jobs *jobs, struct error *err);

/* An item of `scontrol show nodes --json`, or of 22.05's `sinfo --json`. */
void decode_node(const json_t *item, struct nodes *nodes);

/* An item of `scontrol show partitions --json`. */
void decode_partition(const json_t *item, struct partitions *partitions);

/* The output of `scontrol -o show partition`, for 22.05. */
void decode_partition_lines(const char *text, struct partitions *partitions);

/* The same output, for what JSON lacks: it sets the flags of partitions that are in the list. */
void decode_partition_flags(const char *text, struct partitions *partitions);

/* The output of `scontrol -o show reservation`, with times in Unix seconds. */
int decode_reservation_lines(const char *text, struct reservations *reservations,
                             struct error *err);

/* The output of `sacctmgr -nP show user withcoord format=user,coordinators`. */
void decode_coordinators(const char *text, struct coordinators *coordinators);
