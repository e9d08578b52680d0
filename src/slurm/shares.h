/* Asking sshare for the fair-share tree. */
#pragma once

#include "slurm/ask.h"

/* Fills the snapshot's shares, with as many as Slurm shows to whoever asks. */
int shares_ask(struct asker *asker, struct snapshot *snapshot, struct error *err);
