#include "hub/alerting.h"

#include "base/number.h"
#include "base/text.h"
#include "hub/bulletin.h"
#include "hub/rulebook.h"
#include "hub/survey.h"
#include "store/alerts.h"
#include "store/deliveries.h"

/* After a round comes a rest of so many times its work, within bounds. So a small cluster's alerts
 * are prompt, and a large one's are still judged in every window. */
#define REST_PER_WORK 50
#define REST_LEAST_MS 500
#define ROUND_EVERY_MS (8 * SECOND_MS)

#define SAVE_EVERY_MS MINUTE_MS

/* A hub that has not had a round for this long has not been listening either. */
#define AWAY_MS (20 * SECOND_MS)

struct alerting {
    bool is_loaded, is_outdated;
    struct {
        VEC_MEMBERS(struct sentry *);
    } sentries;

    /* The round. */
    bool is_in_round, has_plots;
    size_t next; /* sentry */
    struct plots plots;

    /* By the steady clock. */
    int64_t due_ms, began_ms, worked_ms, saved_ms;
    int64_t turn_ms, listening_ms;
};

struct alerting *alerting_create(void)
{
    return xcalloc(1, sizeof(struct alerting));
}

static void drop_plots(struct alerting *alerting)
{
    survey_free_plots(&alerting->plots);
    alerting->has_plots = false;
}

void alerting_unload(struct alerting *alerting)
{
    if (!alerting)
        return;
    vec_each (sentry, &alerting->sentries)
        sentry_destroy(*sentry);
    vec_free(&alerting->sentries);
    drop_plots(alerting);
    alerting->is_loaded = alerting->is_in_round = false;
    alerting->due_ms = clock_steady_ms() + ROUND_EVERY_MS;
}

void alerting_destroy(struct alerting *alerting)
{
    alerting_unload(alerting);
    free(alerting);
}

int64_t alerting_due_ms(const struct alerting *alerting)
{
    return alerting->is_in_round || (alerting->is_outdated && alerting->is_loaded)
               ? 0
               : alerting->due_ms;
}

/* Its position, or the count if there is none. */
static size_t find(const struct alerting *alerting, int64_t rule_id)
{
    size_t at = 0;

    while (at < alerting->sentries.count &&
           sentry_rule(alerting->sentries.items[at])->id != rule_id)
        at++;
    return at;
}

static struct sentry *restore(struct hub *hub, const struct alert_rule *rule)
{
    struct sentry *sentry = sentry_create(hub->settings->alerts.group_wait_ms);
    struct buf saved = { 0 };

    store_load_sentry(hub->store, rule->id, &saved);
    if (!sentry_restore(sentry, &saved)) {
        log_line("the stored state of the alert %s is damaged; it starts afresh", rule->name);
        sentry_destroy(sentry);
        sentry = sentry_create(hub->settings->alerts.group_wait_ms);
    }
    buf_free(&saved);
    return sentry;
}

static void load(struct hub *hub)
{
    struct alerting *alerting = hub->alerting;
    char *channels = bulletin_default_channels(hub->settings);
    struct alert_rules rules = { 0 };
    struct error err;

    store_list_alert_rules(hub->store, &rules);
    vec_each (rule, &rules) {
        const size_t at = find(alerting, rule->id);

        if (at == alerting->sentries.count)
            *vec_push(&alerting->sentries) = restore(hub, rule);
        if (sentry_instruct(alerting->sentries.items[at], rule, channels, &err) < 0)
            log_line("the alert %s cannot be evaluated: %s", rule->name, err.message);
    }
    alerting->is_loaded = true;
    alerting->is_outdated = false;
    alert_rules_free(&rules);
    free(channels);
}

static void save_alerts(struct hub *hub, const json_t *alerts)
{
    for (size_t i = 0; i < json_array_size(alerts); i++)
        store_save_alert(hub->store, json_array_get(alerts, i));
}

static void save(struct hub *hub, struct sentry *sentry)
{
    struct buf body = { 0 };

    sentry_save(&body, sentry);
    store_save_sentry(hub->store, sentry_rule(sentry)->id, &body);
    buf_free(&body);
}

/* reason is NULL unless the sentry retires. */
static void conclude(struct hub *hub, struct sentry *sentry, const char *reason, int64_t now_ms)
{
    struct tidings tidings = { .last_id = store_get_number(hub->store, "last_alert") };

    if (reason)
        sentry_retire(sentry, reason, now_ms, &tidings);
    else
        sentry_conclude(sentry, now_ms, &tidings);
    save_alerts(hub, tidings.alerts);
    if (tidings.alerts)
        store_set_number(hub->store, "last_alert", tidings.last_id);
    vec_each (letter, &tidings.letters) {
        bulletin_complete(hub, letter->message, now_ms);
        store_post_letter(hub->store, letter, now_ms);
    }
    if (sentry_must_be_saved(sentry))
        save(hub, sentry);
    tidings_clear(&tidings);
}

/* Returns whether the sentry's part of the round is done. */
static bool take_turn(struct hub *hub, struct sentry *sentry, int64_t now_ms, int64_t deadline_ms)
{
    struct alerting *alerting = hub->alerting;
    struct survey *survey =
        survey_present(hub, sentry, now_ms, now_ms - (alerting->turn_ms - alerting->listening_ms));
    bool has_more;

    if (!alerting->has_plots)
        survey_list_plots(&alerting->plots, hub, sentry);
    alerting->has_plots = true;
    do
        has_more = survey_next(survey, &alerting->plots);
    while (has_more && clock_steady_ms() < deadline_ms);
    survey_report(survey, 0);
    survey_destroy(survey);
    if (has_more)
        return false;
    drop_plots(alerting);
    conclude(hub, sentry, NULL, now_ms);
    return true;
}

void alerting_save(struct hub *hub)
{
    json_t *open = json_array();

    vec_each (sentry, &hub->alerting->sentries) {
        save(hub, *sentry);
        sentry_open_alerts(*sentry, open);
    }
    save_alerts(hub, open);
    json_decref(open);
    hub->alerting->saved_ms = clock_steady_ms();
}

static void end_round(struct hub *hub, int64_t now_ms)
{
    struct alerting *alerting = hub->alerting;
    const int64_t steady_ms = clock_steady_ms();
    bool has_work = false;

    vec_each (sentry, &alerting->sentries)
        has_work |= sentry_has_work(*sentry);
    alerting->is_in_round = false;
    alerting->due_ms = has_work ? min64(steady_ms + alerting->worked_ms * REST_PER_WORK,
                                        alerting->began_ms + ROUND_EVERY_MS)
                                : steady_ms + ROUND_EVERY_MS;
    alerting->due_ms = max64(alerting->due_ms, steady_ms + REST_LEAST_MS);
    if (steady_ms - alerting->saved_ms < SAVE_EVERY_MS)
        return;
    alerting_save(hub);
    rulebook_tidy(hub, now_ms);
}

void alerting_work(struct hub *hub, int64_t now_ms, int64_t deadline_ms)
{
    struct alerting *alerting = hub->alerting;
    const int64_t steady_ms = clock_steady_ms();

    if (!alerting->turn_ms || steady_ms - alerting->turn_ms > AWAY_MS || !alerting->is_loaded)
        alerting->listening_ms = steady_ms;
    alerting->turn_ms = steady_ms;
    if (!alerting->is_in_round) {
        if (!alerting->is_loaded || alerting->is_outdated)
            load(hub);
        alerting->is_in_round = true;
        alerting->next = 0;
        alerting->began_ms = steady_ms;
        alerting->worked_ms = 0;
    }
    while (alerting->next < alerting->sentries.count && !store_failed(hub->store)) {
        struct sentry *sentry = alerting->sentries.items[alerting->next];

        if (!sentry_has_work(sentry) || take_turn(hub, sentry, now_ms, deadline_ms))
            alerting->next++;
        if (clock_steady_ms() >= deadline_ms)
            break;
    }
    alerting->worked_ms += clock_steady_ms() - steady_ms;
    if (alerting->next == alerting->sentries.count)
        end_round(hub, now_ms);
}

void alerting_note_change(struct hub *hub)
{
    hub->alerting->is_outdated = true;
}

/* Its position, or the count if there is none. */
static size_t find_loaded(struct hub *hub, int64_t rule_id)
{
    if (!hub->alerting->is_loaded)
        load(hub);
    return find(hub->alerting, rule_id);
}

void alerting_remove_rule(struct hub *hub, int64_t rule_id, int64_t now_ms)
{
    struct alerting *alerting = hub->alerting;
    const size_t at = find_loaded(hub, rule_id);

    if (at < alerting->sentries.count) {
        conclude(hub, alerting->sentries.items[at], "the rule was removed", now_ms);
        sentry_destroy(alerting->sentries.items[at]);
        memmove(&alerting->sentries.items[at], &alerting->sentries.items[at + 1],
                (--alerting->sentries.count - at) * sizeof(struct sentry *));
        if (at == alerting->next)
            drop_plots(alerting);
        alerting->next -= at < alerting->next;
    }
    store_remove_alert_rule(hub->store, rule_id);
}

json_t *alerting_subjects(struct hub *hub, const struct alert_rule *rule, const char *user)
{
    const size_t at = find_loaded(hub, rule->id);
    const struct sentry *sentry =
        at < hub->alerting->sentries.count ? hub->alerting->sentries.items[at] : NULL;

    return sentry && sentry_rule(sentry)->unit == rule->unit &&
                   text_equal(sentry_rule(sentry)->when, rule->when)
               ? sentry_subjects(sentry, user)
               : json_array();
}
