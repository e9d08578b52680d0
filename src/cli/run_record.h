/* The recorder of `sweat run`: a process of its own, so that nothing that befalls it can touch the
 * command. */
#pragma once

#include <sys/types.h>

#include "cli/run_place.h"
#include "model/options.h"

/* What the recorder is told: once when the command has started, and once when it has ended. */
struct run_news {
    pid_t pid;      /* 0 if there is no command, or it could not be started */
    int64_t end_ms; /* 0 while it runs */
    int status;     /* as from wait; -1 if unknown */
};

/* Call it in the new process. It sends a byte on fd once the command may start, and others to show
 * that it is still at work after the command. */
void run_record(struct run_place *place, const struct options *options, int fd);
