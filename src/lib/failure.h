/* A failure's kind and description. The library cannot use base/error.h: base may abort. */
#pragma once

#include "lib/sweat.h"

struct failure {
    int code; /* a sweat_error, or 0 */
    char message[512];
};

void failure_describe(struct failure *failure, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Yields the code. It is a macro so that static analysis can see as much. */
#define failure_set(failure, kind, ...)                                                            \
    (failure_describe(failure, __VA_ARGS__), (failure)->code = (kind))
