/* Going through many runs quickly, by their briefs. */
#pragma once

#include "hub/hub.h"
#include "report/brief.h"

/* Of a run as it stands now. It borrows the run's texts. */
void register_brief(const struct hub *hub, const struct stored_run *stored, int64_t now_ms,
                    struct brief *brief);

/* Calls visit for each run that ended at since_s or later, in that order. */
void register_visit_ended(const struct hub *hub, int64_t since_s, int64_t now_ms,
                          void (*visit)(void *context, const struct brief *brief), void *context);

/* Stores a few of the briefs that are missing, and tells whether any were. A run without one is
 * only slower to visit. */
bool register_catch_up(struct hub *hub);
