/* Reads a run's stored samples and feeds them to its diagnosis. */
#pragma once

#include "hub/roster.h"

/* Steps the entry's diagnosis through span, which is whole windows. The window in which
 * the run ends is only glimpsed. */
void slices_feed(struct entry *entry, struct store *store, struct span span, int64_t polled_ms);
