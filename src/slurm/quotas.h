/* The limits that the controller enforces, and its own counts against them. */
#pragma once

#include "slurm/ask.h"

/* Fills the snapshot's quotas. */
int quotas_ask(struct asker *asker, struct snapshot *snapshot, struct error *err);
