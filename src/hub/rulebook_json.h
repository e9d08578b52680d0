/* A rule and its status, without what is kept from the caller. */
#pragma once

#include "hub/hub.h"
#include "hub/request.h"
#include "model/alert_rule.h"

/* In full it has its "subjects", and "notes". The caller owns it. */
json_t *rulebook_json(struct hub *hub, const struct request *request, const struct alert_rule *rule,
                      bool in_full);

/* Channels that are joined by newlines, as an array without their secrets. The caller owns it. */
json_t *rulebook_json_channels(const char *channels);
