/* Runs a rule over stored history. It writes nothing, so it can read from another thread. */
#pragma once

#include "base/json.h"
#include "hub/hub.h"
#include "model/alert_rule.h"

/* hub is an errand's view, with readings. span is narrowed to what the 10 s data covers, and ends
 * with the hour in which the steady clock passes the deadline. The caller owns the answer, which
 * docs/openapi.yaml describes as Replay. NULL if the rule cannot be replayed. */
json_t *replay_run(struct hub *hub, const struct alert_rule *rule, struct span span,
                   int64_t deadline_ms, struct error *err);
