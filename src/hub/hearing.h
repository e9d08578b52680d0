/* One look at a job that may be reclaimed: what is seen of it, the ruling, and the audit record.
 * These run between hub_begin and hub_end. */
#pragma once

#include "hub/hub.h"
#include "reclaim/ruling.h"

/* Rules on a job, records why it is spared, and saves or removes its docket. Fills a zeroed docket,
 * which the caller frees. queue is what Slurm said just now, which must confirm the run; or NULL.
 * hold is a further reason to leave it alone. */
enum step hearing_hold(struct hub *hub, const struct entry *entry, const struct jobs *queue,
                       enum hold hold, int64_t now_ms, struct docket *docket);

/* Whether a docket can be kept for it. A heterogeneous job's is its leader's. */
bool hearing_concerns(const struct entry *entry);

/* Adds the docket's next step to the audit record, and returns the id. reason may be NULL. */
int64_t hearing_record(struct hub *hub, const struct docket *docket, const struct job *job,
                       const char *outcome, const char *reason, int64_t now_ms);

/* Adds that a job was not cancelled. */
void hearing_record_spared(struct hub *hub, const struct docket *docket, const struct job *job,
                           enum hold hold, int64_t now_ms);

/* The docket's run, from the roster or else from the store, into spare, which the caller frees.
 * NULL if it is gone. */
const struct run *hearing_find_run(struct hub *hub, const struct docket *docket,
                                   struct stored_runs *spare);
