/* What happens to the rules with nobody asking. */
#include "hub/rulebook.h"

#include <inttypes.h>
#include <stdio.h>

#include "alert/ready_made.h"
#include "alert/target.h"
#include "base/number.h"
#include "base/text.h"
#include "hub/alerting.h"
#include "hub/poller.h"
#include "store/alerts.h"

/* A job may be requeued, and its owner may want to see what was attached to it. */
#define KEPT_AFTER_JOB_S 3600

void rulebook_seed(struct hub *hub, int64_t now_ms)
{
    int64_t count = store_get_number(hub->store, "ready_made_rules");
    struct alert_rule rule;

    while (ready_made_rule(count, &rule)) {
        rule.created_s = now_ms / SECOND_MS;
        store_save_alert_rule(hub->store, &rule);
        store_set_number(hub->store, "ready_made_rules", ++count);
        alert_rule_free(&rule);
    }
}

/* A job that is requeued is no longer over. */
static void take_runs(struct attachment *attachment, const struct target *target,
                      const struct stored_runs *runs, int64_t now_s)
{
    bool is_live = false;
    int64_t ended_s = 0;

    vec_each (stored, runs) {
        const struct run *run = &stored->run;

        if (!target_covers(target, &(struct suspect){ .job = &run->job }) ||
            (*attachment->user && !text_equal(attachment->user, run->job.user)))
            continue;
        if (!target->submit_s)
            attachment->submit_s = run_family(run) ? run->origin_s : run->job.submit_s;
        is_live |= !job_is_over(&run->job);
        ended_s = max64(ended_s, run->job.end_s);
    }
    if (is_live)
        attachment->ended_s = 0;
    else if (attachment->submit_s && !attachment->ended_s)
        attachment->ended_s = ended_s ? ended_s : now_s;
}

/* Returns whether the attachment is to stay. live has the ids of the jobs that are not over, which
 * spares most look-ups. */
static bool follow_job(const struct hub *hub, const struct map *live, struct attachment *attachment,
                       int64_t now_s)
{
    struct stored_runs runs = { 0 };
    struct target target;
    struct error ignored;
    const bool is_of_job =
        target_parse(attachment->target, &target, &ignored) == 0 && target.kind == TARGET_JOB;
    const struct job *job = is_of_job ? map_get(live, target.name) : NULL;

    target.submit_s = attachment->submit_s;
    if (is_of_job && !(job && attachment->submit_s && !attachment->ended_s &&
                       target_covers(&target, &(struct suspect){ .job = job }))) {
        store_find_runs(hub->store, target.job.id, &runs);
        take_runs(attachment, &target, &runs, now_s);
    }
    stored_runs_free(&runs);
    target_free(&target);
    if (is_of_job && !attachment->submit_s)
        return now_s - attachment->created_s < KEPT_AFTER_JOB_S;
    return !attachment->ended_s || now_s - attachment->ended_s < KEPT_AFTER_JOB_S;
}

static void list_live_jobs(const struct hub *hub, struct map *live)
{
    vec_each (entry, &hub->roster.entries) {
        struct run *run = &(*entry)->stored.run;
        char family[24];

        if (job_is_over(&run->job))
            continue;
        snprintf(family, sizeof(family), "%" PRId64, run_family(run));
        map_put(live, family, &run->job);
        map_put(live, name_of_job(&run->job).text, &run->job);
    }
}

static bool tidy_attachments(const struct hub *hub, const struct map *live, struct alert_rule *rule,
                             int64_t now_s)
{
    bool is_changed = false;
    size_t kept = 0;

    vec_each (attachment, &rule->attachments) {
        const struct attachment before = *attachment;

        if (follow_job(hub, live, attachment, now_s)) {
            is_changed |=
                attachment->submit_s != before.submit_s || attachment->ended_s != before.ended_s;
            rule->attachments.items[kept++] = *attachment;
            continue;
        }
        attachment_free(attachment);
        is_changed = true;
    }
    rule->attachments.count = kept;
    return is_changed;
}

void rulebook_tidy(struct hub *hub, int64_t now_ms)
{
    struct alert_rules rules = { 0 };
    struct map live = { 0 };

    list_live_jobs(hub, &live);
    store_list_alert_rules(hub->store, &rules);
    vec_each (rule, &rules) {
        bool is_changed = alert_rule_drop_silences(rule, now_ms / SECOND_MS);

        if (!poller_is_stale(hub, now_ms))
            is_changed |= tidy_attachments(hub, &live, rule, now_ms / SECOND_MS);
        if (!is_changed)
            continue;
        store_save_alert_rule(hub->store, rule);
        alerting_note_change(hub);
    }
    map_free(&live, NULL);
    alert_rules_free(&rules);
}
