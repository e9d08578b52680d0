/* The intervals that runs' diagnoses have yielded, in batches. A batch has the time of the
 * checkpoint that was saved with it, and holds for just as long as that checkpoint does. */
#pragma once

#include "model/interval.h"
#include "store/store.h"

/* The time of the batch that ends a run: later than any checkpoint. */
#define INTERVALS_LAST_MS CLOCK_MAX_MS

void store_add_intervals(struct store *store, int64_t run_id, int64_t time_ms,
                         const struct intervals *intervals);
void store_drop_intervals_after(struct store *store, int64_t run_id, int64_t time_ms);

/* Appends the run's intervals that overlap span, among others. */
void store_find_intervals(struct store *store, int64_t run_id, struct span span,
                          struct intervals *intervals);
