/* A few bytes on each run that has ended, so that a list need not decode them all. A run loses its
 * brief whenever it changes, so a brief is never out of date. */
#pragma once

#include "store/runs.h"

/* Has write append the briefs of a few judged runs that lack one. Tells whether there were any. */
bool store_write_briefs(struct store *store,
                        void (*write)(void *context, const struct stored_run *stored,
                                      struct buf *body),
                        void *context);

/* Calls visit for each run that ended at since_s or later, in that order. The body is borrowed, and
 * empty if the run has no brief. */
void store_visit_briefs(struct store *store, int64_t since_s,
                        void (*visit)(void *context, int64_t run_id, struct wire body),
                        void *context);
