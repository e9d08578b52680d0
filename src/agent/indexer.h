/* Gives each GPU of a frame the index that Slurm knows it by. Slurm's table is read in a thread of
 * its own, again whenever the GPUs change, and every ten minutes. */
#pragma once

#include "model/frame.h"
#include "model/settings.h"

struct indexer;

/* Borrows settings. Fails on a bad slurm_devices setting. The thread ends when stop_flag is
 * raised. */
struct indexer *indexer_start(const struct agent_settings *settings, int stop_flag,
                              struct error *err);

/* Also adds its own health to a frame that has GPUs. */
void indexer_apply(struct indexer *indexer, struct frame *frame);

/* Waits for the thread to end. Accepts NULL. */
void indexer_finish(struct indexer *indexer);
