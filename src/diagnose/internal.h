/* A diagnosis from within, for diagnose.c and checkpoint.c. */
#pragma once

#include "diagnose/diagnose.h"
#include "diagnose/watch.h"

/* One GPU's, beside its usage. */
struct ward {
    struct watch watch;
    struct intervals undrained;
};

struct diagnosis {
    const struct rules *rules;
    int64_t active_ms;      /* the run's time, without suspensions */
    int64_t started;        /* one of its GPUs has done sustained work */
    struct summary settled; /* its states are those of the time that has left the tracks */
    struct {
        VEC_MEMBERS(struct ward);
    } wards;
};
