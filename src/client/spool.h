/* Frames that the hub has not acknowledged yet, on disk, oldest first. One thread may append while
 * another sends.
 *
 * What was sent is only noted in memory, so a restart may send frames again: the hub drops them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

struct spool;

/* Keeps about limit_bytes at most. No other process can open the same folder meanwhile. */
struct spool *spool_open(const char *dir, int64_t limit_bytes, struct error *err);

/* Accepts NULL. */
void spool_close(struct spool *spool);

/* Adds one encoded frame. To make room, the oldest frames go. If it fails, the frame waits in
 * memory instead. steps_ms comes back with the frame's batch, and is 0 for what an earlier agent
 * left. */
int spool_append(struct spool *spool, const struct buf *frame, int64_t steps_ms, struct error *err);

/* Adds a frame without writing it, if the spool is empty; otherwise does nothing and returns false.
 * A frame that is acknowledged at its first try then never touches the disk. */
bool spool_hold(struct spool *spool, const struct buf *frame, int64_t steps_ms);

/* Writes that frame, if it is still there. spool_append does so too. */
void spool_write_held(struct spool *spool);

struct spool_batch {
    struct buf frames; /* whole and sound; the caller frees it */
    uint64_t segment;  /* where they end */
    size_t end;
    int64_t steps_ms;
};

/* Puts the oldest frames in the batch, or none if the spool is empty. */
int spool_peek(struct spool *spool, struct spool_batch *batch, struct error *err);

/* Forgets a batch that the hub has committed. */
void spool_acknowledge(struct spool *spool, const struct spool_batch *batch);

/* Since it was opened. */
struct spool_losses {
    int64_t dropped_frames; /* for want of room */
    int64_t damaged_bytes;
};

struct spool_losses spool_losses(struct spool *spool);
