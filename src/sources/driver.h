/* The sampler's hold on one of the processes of driver_child.h. */
#pragma once

#include <sys/types.h>

#include "sources/driver_child.h"
#include "sources/source.h"

/* The library may take this many deadlines to start: it sets up each GPU in turn. */
#define DRIVER_START_DEADLINES 3

/* Start it zeroed, but for the first two. */
struct driver {
    const char *name;
    const struct source_config *config;
    pid_t child;   /* 0 if there is none */
    pid_t lingers; /* a killed child that is stuck in the kernel */
    int socket;
    int64_t started_ms;
    int64_t retry_ms; /* how long after started_ms a troubled child is replaced */
    bool has_answered;
    struct message greeting; /* its first message, or a failure in its place */
    struct frame frame;      /* of the last message */
};

void driver_start(struct driver *driver);
void driver_stop(struct driver *driver);
void driver_free(struct driver *driver);

/* Takes the next message other than the first, waiting until the deadline on the steady clock at
 * most. A child that has died, or hangs while starting, shows in greeting. */
bool driver_receive(struct driver *driver, int64_t deadline_ms, struct message *message);

/* Whether something that should come with each frame, and last did at heard_ms, is overdue. */
bool driver_is_overdue(const struct driver *driver, int64_t heard_ms);
bool driver_hangs_at_start(const struct driver *driver);

/* Replaces a troubled child, with waits that double up to longest_ms. */
void driver_replace_if_due(struct driver *driver, int64_t longest_ms);

/* Whether the frame is one in which GPUs are read. */
bool driver_is_due(const struct driver *driver, const struct frame *frame);
