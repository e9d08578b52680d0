#include "hub/throttle.h"

#include <math.h>

#include "base/alloc.h"
#include "base/clock.h"

/* A caller may run this far ahead of the rate. */
#define BURST_MS (30 * SECOND_MS)

/* Addresses are free to choose, so all are forgotten now and then. That forgives one burst. */
#define FORGET_MS (10 * MINUTE_MS)
#define MOST_CALLERS 100000

bool throttle_admits(struct throttle *throttle, const char *caller, int64_t now_ms)
{
    double *paid_ms; /* when its requests so far would have been made, at the rate */

    if (now_ms - throttle->swept_ms > FORGET_MS || throttle->callers.count > MOST_CALLERS) {
        throttle_free(throttle);
        throttle->swept_ms = now_ms;
    }
    paid_ms = map_get(&throttle->callers, caller);
    if (!paid_ms) {
        paid_ms = xcalloc(1, sizeof(*paid_ms));
        map_put(&throttle->callers, caller, paid_ms);
    }
    if (*paid_ms >= (double)(now_ms + BURST_MS))
        return false;
    *paid_ms = fmax(*paid_ms, (double)now_ms) + (double)SECOND_MS / (double)throttle->rate;
    return true;
}

void throttle_free(struct throttle *throttle)
{
    map_free(&throttle->callers, free);
}
