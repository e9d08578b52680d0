/* One GPU's latest intervals, whose states may still change. Each rule paints over them once it has
 * seen enough, and a graver state is never painted over by a milder one. */
#pragma once

#include "model/interval.h"

/* power is NAN if it is unknown. */
void track_append(struct intervals *track, struct span span, enum state state, double power);

/* unused is the lost share of starved or light time. Start-up stays as it is. */
void track_paint(struct intervals *track, struct span span, enum state state, double unused);

/* Gives the start-up within span another state, or with STATE_STARTUP marks it as dormant. Returns
 * whether there was any. */
bool track_recast_startup(struct intervals *track, struct span span, enum state state);
void track_recast_dormant(struct intervals *track, enum state state);

int64_t track_state_ms(const struct intervals *track, enum state state);

/* Moves what lies before a time to the end of settled, but for start-up if that is to be kept. */
void track_settle(struct intervals *track, int64_t before_ms, bool keep_startup,
                  struct intervals *settled);
