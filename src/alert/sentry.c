/* Follows each suspect from pending to firing to its end. Only time that was seen counts, towards
 * firing and towards resolving alike. */
#include "alert/internal.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"

/* What was pending starts again after so long without data. */
#define FORGET_AFTER_MS (5 * MINUTE_MS)

struct sentry *sentry_create(int64_t group_wait_ms)
{
    struct sentry *sentry = xcalloc(1, sizeof(*sentry));

    sentry->group_wait_ms = group_wait_ms;
    sentry->subject_matter = xstrdup("");
    alert_rule_fill(&sentry->rule);
    return sentry;
}

static void posts_free(struct posts *posts)
{
    vec_each (post, posts) {
        target_free(&post->target);
        strings_free(&post->channels);
    }
    vec_free(posts);
}

void trail_destroy(struct trail *trail)
{
    fields_free(trail_fields, trail);
    listeners_free(&trail->listeners);
    free(trail);
}

void sentry_destroy(struct sentry *sentry)
{
    if (!sentry)
        return;
    vec_each (trail, &sentry->trails)
        trail_destroy(*trail);
    vec_each (alert, &sentry->alerts)
        alert_destroy(*alert);
    vec_free(&sentry->trails);
    vec_free(&sentry->alerts);
    map_free(&sentry->by_key, NULL);
    posts_free(&sentry->attachments);
    posts_free(&sentry->silences);
    alert_rule_free(&sentry->rule);
    free(sentry->subject_matter);
    free(sentry);
}

static void copy_rule(struct alert_rule *to, const struct alert_rule *from)
{
    struct buf bytes = { 0 };
    struct wire in;

    alert_rule_encode(&bytes, from);
    in = wire_over(bytes.data, bytes.length);
    alert_rule_free(to);
    *to = (struct alert_rule){ .id = from->id };
    alert_rule_decode(&in, to);
    buf_free(&bytes);
}

static int take_posts(struct sentry *sentry, const char *fallback, struct error *err)
{
    vec_each (attachment, &sentry->rule.attachments) {
        struct post *post = vec_push(&sentry->attachments);

        if (target_parse(attachment->target, &post->target, err) < 0)
            return -1;
        post->target.submit_s = attachment->submit_s;
        post->user = attachment->user;
        strings_split(&post->channels, alert_rule_channels(&sentry->rule, attachment, fallback),
                      "\n");
    }
    vec_each (silence, &sentry->rule.silences) {
        struct post *post = vec_push(&sentry->silences);

        if (target_parse(silence->target, &post->target, err) < 0)
            return -1;
        post->user = silence->user;
        post->until_ms = silence->until_s * SECOND_MS;
    }
    return 0;
}

/* They end with the next round, and meanwhile their suspects may start afresh. */
static void end_all(struct sentry *sentry, const char *reason)
{
    vec_each (trail, &sentry->trails)
        (*trail)->ending = reason;
    map_free(&sentry->by_key, NULL);
}

/* One that was dropped after its job is not missed. Those that stay keep their order. */
static bool lacks_attachment(const struct alert_rule *rule, const struct alert_rule *before)
{
    size_t at = 0;

    vec_each (old, &before->attachments) {
        if (at < rule->attachments.count &&
            text_equal(rule->attachments.items[at].target, old->target) &&
            text_equal(rule->attachments.items[at].user, old->user))
            at++;
        else if (!old->ended_s)
            return true;
    }
    return false;
}

int sentry_instruct(struct sentry *sentry, const struct alert_rule *rule, const char *channels,
                    struct error *err)
{
    char *matter = xasprintf("%" PRId64 " %s", rule->unit, rule->when);
    size_t fault;

    if (!text_equal(matter, sentry->subject_matter))
        end_all(sentry, "the rule was changed");
    free(sentry->subject_matter);
    sentry->subject_matter = matter;
    sentry->is_detached |= lacks_attachment(rule, &sentry->rule);
    posts_free(&sentry->attachments);
    posts_free(&sentry->silences);
    copy_rule(&sentry->rule, rule);
    if (expression_parse(rule->when, &sentry->expression, &fault, err) == 0 &&
        take_posts(sentry, channels, err) == 0)
        return 0;
    posts_free(&sentry->attachments);
    return -1;
}

const struct alert_rule *sentry_rule(const struct sentry *sentry)
{
    return &sentry->rule;
}

const struct expression *sentry_expression(const struct sentry *sentry)
{
    return &sentry->expression;
}

static bool is_covered(const struct post *attachment, const struct suspect *suspect)
{
    return (!*attachment->user ||
            (suspect->job && text_equal(suspect->job->user, attachment->user))) &&
           target_covers(&attachment->target, suspect);
}

bool sentry_covers(const struct sentry *sentry, const struct suspect *suspect)
{
    vec_each (attachment, &sentry->attachments) {
        if (is_covered(attachment, suspect))
            return true;
    }
    return false;
}

bool sentry_knows(const struct sentry *sentry, const char *key)
{
    return sentry->by_key.count && map_get(&sentry->by_key, key);
}

bool sentry_has_work(const struct sentry *sentry)
{
    return sentry->attachments.count || sentry->trails.count || sentry->alerts.count;
}

static bool is_silenced(const struct sentry *sentry, const struct suspect *suspect,
                        const char *user, int64_t now_ms)
{
    vec_each (silence, &sentry->silences) {
        if (silence->until_ms > now_ms && (!*silence->user || text_equal(silence->user, user)) &&
            target_covers(&silence->target, suspect))
            return true;
    }
    return false;
}

static void find_listeners(const struct sentry *sentry, struct trail *trail,
                           const struct suspect *suspect, int64_t now_ms)
{
    const struct job *job = suspect->job;

    trail->is_silenced = is_silenced(sentry, suspect, "", now_ms);
    trail->is_silenced_for_owner = job && is_silenced(sentry, suspect, job->user, now_ms);
    listeners_free(&trail->listeners);
    vec_each (attachment, &sentry->attachments) {
        if (!is_covered(attachment, suspect))
            continue;
        vec_each (channel, &attachment->channels) {
            const bool is_owner = text_equal(*channel, CHANNEL_OWNER);
            const struct listener like = { *channel,
                                           job && (is_owner || *attachment->user) ? job->user : "",
                                           .mail_user = job && is_owner ? job->mail_user : "" };

            if (job || !is_owner)
                listeners_add(&trail->listeners, &like)->is_muted =
                    is_silenced(sentry, suspect, like.user, now_ms);
        }
    }
}

static void update(char **text, const char *value)
{
    if (!*text || !text_equal(*text, value))
        xreplace(text, value);
}

static void take_labels(struct trail *trail, const struct suspect *suspect)
{
    const struct job *job = suspect->job;

    update(&trail->group, suspect->group);
    update(&trail->node, suspect->node);
    update(&trail->gpu, suspect->gpu);
    update(&trail->uuid, suspect->uuid);
    update(&trail->job, job ? name_of_job(job).text : "");
    update(&trail->run, job ? name_of_run(job).text : "");
    update(&trail->name, job ? job->name : "");
    update(&trail->user, job ? job->user : "");
    update(&trail->account, job ? job->account : "");
}

static struct trail *start(struct sentry *sentry, const struct suspect *suspect)
{
    struct trail *trail = xcalloc(1, sizeof(*trail));

    trail->key = xstrdup(suspect->key);
    fields_fill(trail_fields, trail);
    *vec_push(&sentry->trails) = trail;
    map_put(&sentry->by_key, trail->key, trail);
    return trail;
}

static void take_holding(struct trail *trail, const struct suspect *suspect,
                         const struct sighting *sighting, int64_t length_ms)
{
    trail->held_ms += length_ms;
    trail->clear_ms = 0;
    trail->gpu_ms += suspect->gpu_count * (double)length_ms;
    if (sighting->tell == TELL_BETWEEN)
        return;
    trail->value = sighting->value;
    update(&trail->evidence, sighting->evidence ? sighting->evidence : "");
    update(&trail->advice, sighting->advice ? sighting->advice : "");
    take_labels(trail, suspect);
}

static void take_news(const struct sentry *sentry, struct trail *trail,
                      const struct suspect *suspect, const struct sighting *sighting)
{
    const int64_t gap_ms = sighting->seen_ms - trail->seen_ms;
    const bool is_afresh = gap_ms > FORGET_AFTER_MS + sighting->step_ms;
    const int64_t length_ms = min64(gap_ms, is_afresh ? WINDOW_MS : sighting->step_ms);

    trail->seen_ms = sighting->seen_ms;
    if (is_afresh)
        trail->clear_ms = 0;
    if (is_afresh && !trail->alert_id) {
        trail->since_ms = sighting->seen_ms - length_ms;
        trail->held_ms = 0;
        trail->gpu_ms = 0;
    }
    if (sighting->tell >= (trail->alert_id ? TELL_BETWEEN : TELL_LINGERS)) {
        take_holding(trail, suspect, sighting, length_ms);
        trail->is_ripe = trail->held_ms >= sentry->rule.for_ms;
        return;
    }
    trail->clear_ms += length_ms;
    if (trail->alert_id && trail->clear_ms < alert_rule_clear_for_ms(&sentry->rule))
        return;
    trail->value = sighting->value;
    trail->ending = "the condition is over";
}

void sentry_observe(struct sentry *sentry, const struct suspect *suspect,
                    const struct sighting *sighting, int64_t now_ms)
{
    struct trail *trail = sentry->by_key.count ? map_get(&sentry->by_key, suspect->key) : NULL;

    if ((!trail && sighting->tell != TELL_HOLDS) || !sentry_covers(sentry, suspect))
        return;
    trail = trail ? trail : start(sentry, suspect);
    trail->is_shown = true;
    if (sighting->tell != TELL_NOTHING && sighting->seen_ms > trail->seen_ms)
        take_news(sentry, trail, suspect, sighting);
    else if (!trail->alert_id && now_ms - trail->seen_ms > FORGET_AFTER_MS + sighting->step_ms)
        trail->ending = "there is no data";
    if (trail->alert_id || trail->is_ripe)
        find_listeners(sentry, trail, suspect, now_ms);
}

static const char *why_gone(const struct sentry *sentry, const struct trail *trail)
{
    if (sentry->is_detached || !sentry->attachments.count)
        return "the rule was detached";
    if (sentry->expression.kind == EXPRESSION_XID)
        return "it has not happened again, or its job is gone";
    return *trail->run ? "the job has ended, or given up the GPU" : "it is no longer to be found";
}

static void sweep(struct sentry *sentry)
{
    size_t kept = 0;

    vec_each (item, &sentry->trails) {
        struct trail *trail = *item;

        trail->is_shown = trail->is_ripe = false;
        if (!trail->ending) {
            sentry->trails.items[kept++] = trail;
            continue;
        }
        sentry->must_be_saved |= trail->is_saved;
        if (map_get(&sentry->by_key, trail->key) == trail)
            map_remove(&sentry->by_key, trail->key);
        trail_destroy(trail);
    }
    sentry->trails.count = kept;
}

static void end_round(struct sentry *sentry, int64_t now_ms, int64_t wait_ms,
                      struct tidings *tidings)
{
    vec_each (trail, &sentry->trails) {
        if (!(*trail)->is_shown && !(*trail)->ending)
            (*trail)->ending = why_gone(sentry, *trail);
    }
    alerts_gather(sentry, now_ms, tidings);
    alerts_dispatch(sentry, now_ms, wait_ms, tidings);
    sweep(sentry);
    sentry->is_detached = false;
}

void sentry_conclude(struct sentry *sentry, int64_t now_ms, struct tidings *tidings)
{
    end_round(sentry, now_ms, sentry->group_wait_ms, tidings);
}

void sentry_retire(struct sentry *sentry, const char *reason, int64_t now_ms,
                   struct tidings *tidings)
{
    end_all(sentry, reason);
    vec_each (alert, &sentry->alerts) {
        vec_each (listener, &(*alert)->listeners)
            listener->due_ms = 0;
    }
    end_round(sentry, now_ms, 0, tidings);
}

json_t *sentry_subjects(const struct sentry *sentry, const char *user)
{
    json_t *subjects = json_array();

    vec_each (trail, &sentry->trails) {
        json_t *subject = (*trail)->ending ? NULL : message_subject(sentry, *trail);

        if (!subject)
            continue;
        json_put_text(subject, "status", (*trail)->alert_id ? "firing" : "pending");
        json_put_bool(subject, "silenced",
                      *user && text_equal(user, (*trail)->user) ? (*trail)->is_silenced_for_owner
                                                                : (*trail)->is_silenced);
        json_put_int(subject, "seen", (*trail)->seen_ms / SECOND_MS);
        json_array_append_new(subjects, subject);
    }
    return subjects;
}

void sentry_open_alerts(const struct sentry *sentry, json_t *alerts)
{
    vec_each (alert, &sentry->alerts) {
        if (!(*alert)->resolved_ms)
            json_array_append_new(alerts, message_alert(sentry, *alert));
    }
}

void tidings_clear(struct tidings *tidings)
{
    letters_free(&tidings->letters);
    json_decref(tidings->alerts);
    tidings->alerts = NULL;
}
