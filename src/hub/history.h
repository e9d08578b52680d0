/* Keeps what the ledger and the findings need of the past, by each snapshot's and frame's own time.
 */
#pragma once

#include "diagnose/cluster.h"
#include "hub/hub.h"

/* Call it once the snapshot has been applied. previous_ms is the time of the poll before. */
void history_note_snapshot(struct hub *hub, const struct snapshot *snapshot, int64_t previous_ms);

/* Notes which of Slurm's GPUs a node's driver has lost. */
void history_note_frame(struct hub *hub, const struct frame *frame);

/* The last poll. Every job is visible in it. Free its queue afterwards. */
struct cluster history_cluster(const struct hub *hub);

/* Appends those that held at the last poll. */
void history_conditions(struct hub *hub, struct conditions *conditions);
