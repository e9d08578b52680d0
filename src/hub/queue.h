/* Matches the jobs of a snapshot with the runs that are known, and saves what has changed. */
#pragma once

#include "hub/roster.h"

/* jobs is the whole queue: a run that it lacks has left. */
void queue_apply(struct roster *roster, struct store *store, const struct jobs *jobs,
                 int64_t last_poll_s);

void queue_apply_history(struct roster *roster, struct store *store, const struct jobs *jobs);
