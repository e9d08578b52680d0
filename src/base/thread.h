/* Threads, and flags that one raises and others wait for, alone or among other descriptors. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Aborts if the system has no room for a thread, as when memory runs out. */
pthread_t thread_start(void *(*run)(void *context), void *context);

/* Returns a descriptor that is readable while the flag is raised. The caller closes it. */
int flag_create(void);

/* A flag that SIGINT or SIGTERM raises. Call it before any thread starts. It also has SIGPIPE and
 * SIGXFSZ ignored, so that a closed socket or a full quota is an ordinary error. */
int flag_create_for_signals(void);

/* Likewise, and by SIGHUP unless that is ignored, as under nohup. */
int flag_create_for_signals_or_hangup(void);
void flag_raise(int flag);
void flag_lower(int flag);

/* Whether the flag is up, after waiting at most that long for it. */
bool flag_wait(int flag, int64_t timeout_ms);
