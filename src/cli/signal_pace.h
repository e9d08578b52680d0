/* When a session's rows are due, and when it ends. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

struct signal_pace {
    int64_t period_us;
    int64_t length_us; /* -1 for no end */
    pid_t pid;         /* whose end is the session's, or 0 */

    int pid_fd, stop_flag;
    int64_t start_us, tick;
    bool warned;
};

/* By a clock that never steps. */
int64_t signal_pace_now_us(void);

/* Fill the first three members first. Fails if there is no such process. Close it either way. */
int signal_pace_open(struct signal_pace *pace, struct error *err);

/* Call it at the first row. From then on, SIGINT and SIGTERM end the session in good order. */
void signal_pace_start(struct signal_pace *pace);

/* Waits until the next row is due. False if there is none. */
bool signal_pace_wait(struct signal_pace *pace);
void signal_pace_close(struct signal_pace *pace);
