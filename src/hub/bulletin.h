/* What the hub adds to a message before it is posted: the diagnosis, and where to look. */
#pragma once

#include "base/json.h"
#include "hub/hub.h"
#include "model/alert_rule.h"

/* Gives each of the message's "alerts" a "diagnosis", a "url" and a "command", adds what its job's
 * report says to its "evidence" and "advice", and repeats the first one's at the top. */
void bulletin_complete(const struct hub *hub, json_t *message, int64_t now_ms);

/* The message that tests a rule's channels. The caller owns it. */
json_t *bulletin_test(const struct hub *hub, const struct alert_rule *rule, const char *author,
                      int64_t now_ms);

/* Those of the settings, joined by newlines. The caller frees it. */
char *bulletin_default_channels(const struct settings *settings);
