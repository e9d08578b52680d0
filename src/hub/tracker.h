/* Keeps every run's diagnosis up to date.
 *
 * A diagnosis reads from the store, and only up to the last moment at which the scheduler confirmed
 * the run, so a job is never judged by what came after it. Following a job, catching up after a
 * restart and correcting for late frames are therefore one and the same thing. */
#pragma once

#include "hub/hub.h"
#include "report/digest.h"

/* Works until the steady clock reaches the deadline. Returns true if there is more to do. */
bool tracker_work(struct hub *hub, int64_t now_ms, int64_t deadline_ms);

/* Gives an entry that has none a diagnosis, from its last checkpoint up to a time. Returns that
 * checkpoint's time, or 0. It writes nothing. */
int64_t tracker_resume(struct hub *hub, struct entry *entry, int64_t until_ms);

/* Whether any run waits for its diagnosis to start, to start again, or for readings to go on with.
 */
bool tracker_is_behind(const struct hub *hub);

/* Reopens the runs that were judged without some frames. late maps nodes to the struct span that
 * those frames cover. */
void tracker_take_late(struct hub *hub, const struct strings *nodes, const struct map *late);

/* A run as it stands now. */
struct standing {
    struct run_view view; /* points into the stored run, and to this summary */
    struct summary summary;
};

/* Free standing->summary afterwards, and do not move standing meanwhile. */
void tracker_standing(const struct hub *hub, const struct stored_run *stored, int64_t now_ms,
                      struct standing *standing);
