/* What pending jobs ask for, and what their priorities are made of. */
#pragma once

#include "base/json.h"
#include "slurm/ask.h"

/* Appends the bid in an item of `squeue --json`, from which job was decoded. */
void bids_decode(const json_t *item, const struct job *job, struct bids *bids);

/* Fills the snapshot's factors, from sprio. */
int bids_ask_factors(struct asker *asker, struct snapshot *snapshot, struct error *err);
