/* Runs a rule over stored history. It writes nothing, so it can read from another thread. */
#pragma once

#include "base/json.h"
#include "hub/hub.h"
#include "model/alert_rule.h"

/* hub has the settings, the schedule, an empty roster, and a reader with readings as its store.
 * span is narrowed to what the 10 s data covers. The caller owns the answer, which
 * docs/openapi.yaml describes as Replay. NULL if the rule cannot be replayed. */
json_t *replay_run(struct hub *hub, const struct alert_rule *rule, struct span span,
                   struct error *err);
