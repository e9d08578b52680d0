/* Sending the cluster's frames and snapshots to a hub or a file, in batches. */
#pragma once

#include "client/push.h"
#include "sim/cluster.h"

struct feed;

/* Borrows the settings. It does not connect yet. */
struct feed *feed_open(const struct settings *settings, const char *scheduler_token_file,
                       int stop_flag, struct error *err);

struct feed *feed_open_file(const char *path, struct error *err);

/* Accepts NULL. What was not flushed is dropped. */
void feed_close(struct feed *feed);

/* These flush by themselves once a batch is full. */
int feed_add_frame(struct feed *feed, const struct frame *frame, struct error *err);
int feed_add_snapshot(struct feed *feed, struct cluster *cluster, struct error *err);

/* Succeeds once the hub has committed all that was added. */
int feed_flush(struct feed *feed, struct error *err);

/* From now on, wait for a hub that is away, until the stop flag is raised. */
void feed_persist(struct feed *feed);
