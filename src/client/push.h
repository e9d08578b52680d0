/* Delivering frames to a hub. */
#pragma once

#include "client/client.h"

struct push {
    struct client *client;

    /* What the hub must add to this machine's times. Samples are matched to jobs by time, so with a
     * wrong clock they would go to the wrong job. */
    int64_t shift_ms;

    /* How far this machine's clock has been stepped since the frames at hand were stamped. */
    int64_t step_ms;

    /* An agent's, so that the hub can notice two under one name; 0 for other senders. */
    int64_t agent_id;
    int64_t started_ms; /* by the steady clock */

    /* How many of the last push's frames the hub took but could not keep. */
    int64_t too_old, too_new;
};

/* Succeeds once the hub has committed the frames. */
int push_frames(struct push *push, const struct buf *frames, struct error *err);
