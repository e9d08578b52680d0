/* Limits how often each caller may ask. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/map.h"

/* Zeroed but for the rate, it is ready. */
struct throttle {
    int64_t rate; /* a second */
    struct map callers;
    int64_t swept_ms;
};

/* Counts a request, unless it is one too many. now_ms is by the steady clock. */
bool throttle_admits(struct throttle *throttle, const char *caller, int64_t now_ms);
void throttle_free(struct throttle *throttle);
