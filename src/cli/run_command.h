/* The command of `sweat run`, as a child that does not notice its parent: it has the same
 * descriptors, process group, signal mask and dispositions, and gets each signal once. */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct run_witness {
    pid_t pid; /* these are -1 if it could not be started */
    int fd;
};

struct run_command {
    pid_t pid;  /* 0 if it could not be started, which has been reported */
    int status; /* as from wait, once it has ended */
    struct run_witness insider, outsider; /* of this process group */
};

/* Call this first in main, and exit with its result unless that is negative. */
int run_command_run_if_witness(int argc, char **argv);

/* From here on this process has every signal blocked, and lets go of stdin and stdout. */
struct run_command run_command_start(char *const argv[]);

/* Passes signals on until the command has ended. */
void run_command_wait(struct run_command *command);

/* Returns the exit status, or dies of the signal that the command died of. */
int run_command_pass_on(int status);
