/* Delivering frames to a hub. */
#pragma once

#include "client/client.h"

struct push {
    struct client *client;

    /* What the hub must add to this machine's times. Samples are matched to jobs by time, so with a
     * wrong clock they would go to the wrong job. */
    int64_t shift_ms;

    /* How many of the last push's frames the hub took but could not keep. */
    int64_t too_old, too_new;
};

/* Succeeds once the hub has committed the frames. */
int push_frames(struct push *push, const struct buf *frames, struct error *err);
