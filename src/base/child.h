/* Other programs, run with a deadline. Safe in a process with threads. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/buf.h"

/* Starts program (searched on PATH if it has no slash) in a process group of its own, with default
 * signals and no input. out_fd and err_fd become its stdout and stderr. Returns its id or -1. */
pid_t child_start(const char *program, const char *const argv[], int out_fd, int err_fd,
                  struct error *err);

/* The same, with in_fd as its stdin. */
pid_t child_start_with_input(const char *program, const char *const argv[], int in_fd, int out_fd,
                             int err_fd, struct error *err);

/* Kills the child's group and waits briefly. False if the child lingers, as one does that is stuck
 * inside the kernel: it must then be reaped later. */
bool child_kill(pid_t pid);

/* True once the child is gone. Never blocks. */
bool child_reap(pid_t pid);

struct command {
    const char *const *argv;
    int64_t timeout_ms;
    int stop_flag; /* gives up when this is raised; -1 for none */

    /* Takes stdout piece by piece; a failure ends the command. With none, stdout joins messages. */
    int (*consume)(void *context, const char *data, size_t length, struct error *err);
    void *context;

    const char *without; /* a variable of ours that it does not get; may be NULL */

    /* Results. */
    struct buf messages; /* stderr, up to 64 MiB; the caller frees it */
    bool not_found;
    pid_t stuck; /* a child that outlived SIGKILL, or 0 */
};

/* Succeeds if the command ran and exited with 0. Otherwise the error quotes its last message. */
int child_run(struct command *command, struct error *err);
