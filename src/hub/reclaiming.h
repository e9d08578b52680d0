/* Goes round the running jobs, a little at a time, for those that are idle or hung. A step and the
 * letters that tell of it are committed together. All that matters is in the store. */
#pragma once

#include "hub/hub.h"

/* Logs the mode, unless it is off. */
struct reclaiming *reclaiming_create(const struct reclaim_settings *settings);
void reclaiming_destroy(struct reclaiming *reclaiming);

/* By the steady clock. */
int64_t reclaiming_due_ms(const struct reclaiming *reclaiming);

/* One unit of work, which ends with the round or when the steady clock reaches the deadline. */
void reclaiming_work(struct hub *hub, int64_t deadline_ms);

/* The settings that users may know, and the hub's rights. The caller owns it. */
json_t *reclaiming_status(const struct hub *hub);
