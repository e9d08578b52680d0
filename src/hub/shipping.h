/* The hub's side of the shipper: its turns, and the requests that wait for series to come back. */
#pragma once

#include "hub/hub.h"
#include "hub/request.h"

/* Gives the shipper a turn, if one is due. */
void shipping_work(struct hub *hub, int64_t turn_ms);

/* Call it after a handler that only reads. If that lacked series, the request loses its answer, and
 * is handled again once they have been fetched. */
void shipping_park_if_lacking(struct hub *hub, struct request *request);

/* Up when a fetch has finished; -1 if there can be none. */
int shipping_fetched_flag(const struct hub *hub);
void shipping_take_fetched(struct hub *hub);

/* Refuses the requests that wait. Returns whether there were any. */
bool shipping_abandon(struct hub *hub);
