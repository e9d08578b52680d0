/* Slurm's PrivateData, as it holds for the hub's lists of nodes, partitions and the queue. */
#pragma once

#include "hub/hub.h"
#include "hub/request.h"

/* Whether Slurm's settings are not known, and never will be: it is not where the hub's data is
 * from. */
bool privacy_is_moot(const struct hub *hub);

/* Whether a kind, such as "nodes", is kept from the caller. All are until Slurm has told which. */
bool privacy_hides(const struct hub *hub, const struct caller *caller, const char *kind);

/* Refuses the request and returns false if it is. */
bool privacy_admits(const struct hub *hub, struct request *request, const char *kind);
