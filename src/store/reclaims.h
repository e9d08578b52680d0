/* The dockets of jobs that are being reclaimed, and the audit record. */
#pragma once

#include "base/json.h"
#include "model/docket.h"
#include "model/job.h"
#include "model/series.h"
#include "store/store.h"

void store_save_docket(struct store *store, const struct docket *docket);
void store_remove_docket(struct store *store, int64_t run_id);

/* Fills a zeroed docket, and leaves it so if the run has none. */
void store_find_docket(struct store *store, int64_t run_id, struct docket *docket);

/* Appends them all, in the order of their runs. */
void store_list_dockets(struct store *store, struct dockets *dockets);

/* An entry of the audit record, without what happened. Returns its id. It goes when its run does.
 */
int64_t store_add_reclaim(struct store *store, int64_t run_id, const struct job *job,
                          const json_t *item);

/* reason may be NULL. */
void store_settle_reclaim(struct store *store, int64_t id, const char *outcome, const char *reason);

/* How many jobs were cancelled after a time, or may have been; or would have been, in a dry run. */
int64_t store_count_cancellations(struct store *store, int64_t after_ms, bool is_dry);

/* Newest first, within a span and below an id, until visit returns false. owner has only a uid, a
 * user and an account. Both it and the item are borrowed. */
void store_visit_reclaims(struct store *store, struct span span, int64_t below_id,
                          bool (*visit)(void *context, const struct job *owner, json_t *item),
                          void *context);
