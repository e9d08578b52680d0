/* Alerts' rules, the state of their evaluation, and the alerts that there have been. */
#pragma once

#include "base/json.h"
#include "model/alert_rule.h"
#include "model/series.h"
#include "store/store.h"

/* Gives a new rule its id. False if another has its name. */
bool store_save_alert_rule(struct store *store, struct alert_rule *rule);

/* Its alerts stay in the history. */
void store_remove_alert_rule(struct store *store, int64_t id);

/* By its full name. Needs a zeroed rule. False if there is none. */
bool store_find_alert_rule(struct store *store, const char *name, struct alert_rule *rule);

/* Appends them all, by full name. */
void store_list_alert_rules(struct store *store, struct alert_rules *rules);

void store_save_sentry(struct store *store, int64_t rule_id, const struct buf *body);
void store_load_sentry(struct store *store, int64_t rule_id, struct buf *body);

/* Adds or replaces it. It is taken to be about the job of its first subject. */
void store_save_alert(struct store *store, const json_t *alert);

struct alert_filter {
    const char *rule, *user; /* NULL for any */
    const char *only_user;   /* likewise: the one that the reader may know of */
    struct span span;        /* within which it was firing at some time */
    bool without_firing, without_resolved;
    int64_t below_id;
};

/* Newest first, for as long as visit returns true. It may keep a reference. */
void store_visit_alerts(struct store *store, const struct alert_filter *filter,
                        bool (*visit)(void *context, json_t *alert), void *context);
