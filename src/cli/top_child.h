/* A command whose output `sweat top` shows. Nothing here waits for it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/vec.h"

/* Start it zeroed. */
struct top_child {
    pid_t pid;  /* 0 unless it is running */
    int fds[2]; /* its stdout and stderr while it is running; -1 once they have ended */
    struct buf output, messages;
    bool failed;
};

/* "sweat" is this same program. With a width, stdout is a terminal that wide, so that the command
 * lays out and colours its text as it would for the user. False if it could not be started: the
 * messages say why. */
bool top_child_start(struct top_child *child, const struct strings *words, int width);

/* Reads what is ready. True, once, when the command has ended. */
bool top_child_follow(struct top_child *child);

/* Kills it if it is running, and drops its output. */
void top_child_free(struct top_child *child);
