/* The states of a GPU. It is in exactly one at every moment. */
#pragma once

#include <stdbool.h>

/* These numbers are stored. Append only. */
enum state {
    STATE_UNKNOWN = 0,
    STATE_DOWN = 1,
    STATE_FREE = 2,
    STATE_SUSPENDED = 3,
    STATE_STARTUP = 4,
    STATE_IDLE = 5,
    STATE_WORKING = 6,
    STATE_HUNG = 7,
    STATE_STARVED = 8,
    STATE_LIGHT = 9,
    STATE_COUNT
};

/* Whether all of its time is lost. Starved and light time is lost in part. */
static inline bool state_is_lost(enum state state)
{
    return state == STATE_STARTUP || state == STATE_IDLE || state == STATE_HUNG;
}

/* Whether the GPU gets anything done in it. */
static inline bool state_is_work(enum state state)
{
    return state == STATE_WORKING || state == STATE_LIGHT || state == STATE_STARVED;
}

const char *state_name(enum state state);

/* -1 for a name that is no state's. */
int state_named(const char *name);
