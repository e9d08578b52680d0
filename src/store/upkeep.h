/* Compaction and retention, a little at a time so that pushes never wait long. */
#pragma once

#include "model/settings.h"
#include "store/store.h"

/* Does one small piece of what is due, and returns false if nothing was. polled_ms is when the
 * scheduler was last heard. With may_expire false, it only compacts: call it so while any run's
 * diagnosis is behind, or the data could go before it is judged. */
bool store_upkeep(struct store *store, const struct retention *retention, int64_t now_ms,
                  int64_t polled_ms, bool may_expire);
