/* How each pattern's load differs from steady work. They depend on nothing but their arguments. */
#pragma once

#include "sim/script.h"

/* The values of a script's variant. */
enum {
    HANG_ALL_SPIN,
    HANG_ONE_RESTS
};
enum {
    PAUSE_ALL_REST,
    PAUSE_OTHERS_SPIN
};
enum {
    BEHIND_IN_UTIL,
    BEHIND_IN_POWER,
    BEHIND_IN_CLOCK
};
enum {
    THROTTLE_HEAT,
    THROTTLE_BRAKE
};

typedef void shape(const struct script *script, int64_t rank, int64_t age_s, struct load *load);

shape shape_checkpoints, shape_evaluation, shape_profiler, shape_xid, shape_suspended;
shape shape_notebook, shape_sawtooth, shape_no_process, shape_stopped, shape_unused;
shape shape_hang, shape_straggler, shape_turns, shape_cooling, shape_throttled, shape_lost;
