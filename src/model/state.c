#include "model/state.h"

#include "base/text.h"

static const char *const names[STATE_COUNT] = {
    [STATE_UNKNOWN] = "unknown",     [STATE_DOWN] = "down",       [STATE_FREE] = "free",
    [STATE_SUSPENDED] = "suspended", [STATE_STARTUP] = "startup", [STATE_IDLE] = "idle",
    [STATE_WORKING] = "working",     [STATE_HUNG] = "hung",       [STATE_STARVED] = "starved",
    [STATE_LIGHT] = "light",
};

const char *state_name(enum state state)
{
    return names[state];
}

int state_named(const char *name)
{
    for (int state = 0; state < STATE_COUNT; state++) {
        if (text_equal(names[state], name))
            return state;
    }
    return -1;
}
