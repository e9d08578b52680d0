/* Asking Slurm for the lists of a briefing, other than the bids, which come with the queue. */
#pragma once

#include "model/briefing.h"
#include "slurm/ask.h"

/* Asks for those that parts names, into a zeroed briefing. Each gets its list or its problem. */
void brief_ask(struct asker *asker, int64_t parts, struct briefing *briefing);
