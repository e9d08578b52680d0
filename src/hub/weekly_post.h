/* Sends the weekly mail when it is due. The letters and the note that their week is done are
 * committed together, so that a restart neither repeats nor loses them. */
#pragma once

#include "hub/hub.h"

/* Starts the errand if it is time. Call it outside hub_begin and hub_end, whenever the tracker has
 * caught up. */
void weekly_post_if_due(struct hub *hub, int64_t now_ms);

/* When the next one is due after now_ms, by the settings alone. */
int64_t weekly_post_next_ms(const struct digest_settings *settings, int64_t now_ms);
