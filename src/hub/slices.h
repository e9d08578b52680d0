/* Reads a run's stored samples and feeds them to its diagnosis. */
#pragma once

#include "hub/hub.h"

/* Steps the entry's diagnosis through span, which is whole windows. The window in which
 * the run ends is only glimpsed. False, with nothing stepped, if readings have yet to be fetched.
 */
bool slices_feed(struct hub *hub, struct entry *entry, struct span span);

/* Likewise, and calls after_step once for each window that is stepped. */
bool slices_follow(struct hub *hub, struct entry *entry, struct span span,
                   void (*after_step)(void *context), void *context);

/* Shows each window of each GPU that the run still holds to visit, and not to the diagnosis. */
void slices_peek(struct hub *hub, const struct entry *entry, struct span span,
                 void (*visit)(void *context, const struct gpu_slice *gpu, struct span window),
                 void *context);
