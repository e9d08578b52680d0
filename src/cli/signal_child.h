/* libsweat, in a child process. A call into a sick GPU's driver can hang where no signal ends it,
 * and the command must be able to say so and exit. */
#pragma once

#include <sys/types.h>

#include "cli/signal_request.h"
#include "model/settings.h"

/* Each stands for one of the library's functions. */
enum signal_action {
    ACTION_COUNT_DOMAIN,
    ACTION_PUSH,
    ACTION_READ_BATCH,
    ACTION_SAMPLE, /* of the slot in the request's index */
    ACTION_READ,
    ACTION_WRITE,
    ACTION_RESET,
    ACTION_KEEP,
};

struct signal_child {
    pid_t pid;
    int fd;              /* -1 once it has hung or died, after which every call fails */
    int64_t deadline_ms; /* for one call */
    int64_t grace_ms;    /* more for each call, until the caller sets it to 0 */
    struct error err;    /* the last failure */
};

/* The first grace allows for the driver's start. A failure shows at the first call. */
struct signal_child signal_child_start(const struct settings *settings);

/* Adds the time that the library may wait for this signal's first value to the grace. */
void signal_child_expect(struct signal_child *child, const struct sweat_signal_info *info);

/* Returns what the function does. value goes in or comes out as the function has it; it and request
 * may be NULL where it has none. */
int signal_child_call(struct signal_child *child, enum signal_action action,
                      const struct signal_request *request, double *value);

/* Logs the last failure, after the subject unless that is NULL, and gives its exit status. */
int signal_child_report(const struct signal_child *child, int result, const char *subject);
void signal_child_stop(struct signal_child *child);
