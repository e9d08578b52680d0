/* Evaluates the alerts' rules against the present, one after another and a little at a time. A
 * change of state and the letters that tell of it are committed together, so that a restart neither
 * repeats nor forgets one. */
#pragma once

#include "base/json.h"
#include "hub/hub.h"
#include "model/alert_rule.h"

struct alerting *alerting_create(void);
void alerting_destroy(struct alerting *alerting);

/* Forgets what mirrors the store. Accepts NULL. */
void alerting_unload(struct alerting *alerting);

/* By the steady clock. */
int64_t alerting_due_ms(const struct alerting *alerting);

/* The rest are called between hub_begin and hub_end. */

/* Works until the steady clock reaches the deadline, or the round is over. */
void alerting_work(struct hub *hub, int64_t now_ms, int64_t deadline_ms);

/* Call it after saving a rule. */
void alerting_note_change(struct hub *hub);

/* Resolves a rule's alerts, and removes it from the store. */
void alerting_remove_rule(struct hub *hub, int64_t rule_id, int64_t now_ms);

/* What is pending or firing under a rule, as sentry_subjects has it. The caller owns it. */
json_t *alerting_subjects(struct hub *hub, const struct alert_rule *rule, const char *user);

/* Saves how long suspects have been pending. Call it before the hub stops. */
void alerting_save(struct hub *hub);
