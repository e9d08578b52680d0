/* The one place that asks Slurm, however many people are looking. The queue, the accounting and
 * the briefing each have a thread, so that nothing else holds up the queue. */
#pragma once

#include "base/json.h"
#include "hub/hub.h"

struct poller;

/* Borrows settings. The threads end when stop_flag is raised. */
struct poller *poller_start(const struct slurm_settings *settings, int stop_flag);

/* Waits for the threads to end. Accepts NULL. */
void poller_finish(struct poller *poller);

/* Raised while a result waits for poller_collect. */
int poller_flag(const struct poller *poller);

/* Applies and commits what has come. A failed poll changes nothing. */
void poller_collect(struct hub *hub);

/* Whether this hub gets its snapshots from Slurm, and so can take none from elsewhere. */
bool poller_is_in_charge(const struct hub *hub);

/* Whether the hub has scheduler data that it got, or may have got, from Slurm itself. */
bool poller_may_be_source(const struct hub *hub);

/* Whether the scheduler's data is too old to pass for the present. */
bool poller_is_stale(const struct hub *hub, int64_t now_ms);

/* How old the scheduler's data is, and why. The caller owns it. */
json_t *poller_status(const struct hub *hub, int64_t now_ms);

/* For how long a poll is not stale. */
int64_t poller_fresh_ms(const struct hub *hub);
