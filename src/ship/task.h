/* One exchange with a server at a time, run on a thread so that the hub never waits for it. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/log.h"

/* A failure that lasts. A zeroed one is none. */
struct fault {
    int64_t since_ms;
    struct trouble trouble;
};

/* Logs it when it starts, changes and ends. cause is NULL when all is well. */
void fault_note(struct fault *fault, const char *subject, const struct error *cause);

/* Start it zeroed, but for the flag. */
struct task {
    int flag; /* is raised when it is done */
    bool is_running;
    int result;
    struct error err;

    int (*run)(void *context, struct error *err);
    void *context;
    pthread_t thread;
    atomic_bool is_done;
    int64_t pause_ms;
};

void task_start(struct task *task, int (*run)(void *context, struct error *err), void *context);

/* True once for each start, when it is done. */
bool task_collect(struct task *task);

/* Waits for it, if it is running. */
void task_join(struct task *task);

/* When to try again after a failure, by the steady clock. The wait doubles until one succeeds. */
int64_t task_retry_ms(struct task *task);
