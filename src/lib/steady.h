/* A clock that never steps. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t steady_now_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}
