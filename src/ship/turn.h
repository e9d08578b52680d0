/* What the hub gives the shipper for one turn of work, within a unit of work on the store. */
#pragma once

#include "store/runs.h"

struct turn {
    struct store *store;
    const char *cluster;
    int64_t now_ms;
    int64_t deadline_ms;      /* by the steady clock */
    int64_t silent_before_ms; /* a node with nothing newer is silent */

    /* It is known up to here which jobs held which GPUs. */
    int64_t holders_ms;

    /* Calls visit for each run that has not ended. */
    void (*visit_open_runs)(const void *hub, void (*visit)(void *context, const struct run *run),
                            void *context);
    const void *hub;
};
