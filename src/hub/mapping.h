/* Ties a run's allocations to devices. docs/attribution.md gives the reasoning. */
#pragma once

#include "store/runs.h"

/* By Slurm's index, through each node's inventory at the time. Returns whether anything changed. */
bool mapping_by_index(struct run *run, const struct store *store, int64_t polled_ms);

/* Where that fails, by the GPUs that the run's processes were seen on, unless there are more of
 * those than the run can have held: then it takes back what it tied before. Returns whether
 * anything changed. */
bool mapping_by_process(struct run *run, const struct store *store, const struct unheld_list *seen,
                        int64_t polled_ms);

/* The node's latest placement of a GPU that overlaps span, or NULL. */
const struct placement *mapping_placement(const struct store_node *node, int64_t gpu_id,
                                          struct span span);
