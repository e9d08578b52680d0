/* A letter in the outbox, and what has become of it. */
#pragma once

#include "model/letter.h"

#define DELIVERY_STATUSES "waiting, sent, failed"

/* These are stored. */
enum delivery_status {
    DELIVERY_WAITING,
    DELIVERY_SENT,
    DELIVERY_FAILED,
};

/* Everything is owned. */
struct delivery {
    int64_t id;
    int64_t lane; /* stands for its channel and recipient; a lane's deliveries keep their order */
    char *key;    /* random: by this a receiver knows a repeat */
    struct letter letter;
    json_t *echoes; /* of the firing letters that this one resolves */
    int64_t created_ms;
    int64_t attempts;
};

void delivery_free(struct delivery *delivery);

/* What must be remembered of a firing message until it is resolved, for the caller to own. Each of
 * its alerts has an echo: a copy with the message's rule, severity and when, and under "shared" the
 * node, gpu, job, user and account that all of its subjects have in common. */
json_t *delivery_echoes(const json_t *message);
