/* The thread that empties the spool into the hub, so that a slow hub never delays sampling. */
#pragma once

#include "client/client.h"
#include "client/spool.h"

struct sender;

/* Borrows both. The thread ends when stop_flag is raised. */
struct sender *sender_start(struct client *client, struct spool *spool, int stop_flag);

/* Spools an encoded frame that has just ended, as spool_append does, and has it sent. Without
 * must_write, it may be held in memory until its first try fails. */
int sender_add(struct sender *sender, const struct buf *frame, int64_t end_ms, bool must_write,
               struct error *err);

/* Waits for the thread to end. */
void sender_finish(struct sender *sender);
