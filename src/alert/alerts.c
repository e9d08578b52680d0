/* An alert stands for the firing suspects of one group, such as a job's GPUs or an array's tasks.
 * Each of its listeners is told once that it fires, and once that it is over. What one listener is
 * due at about the same time goes into one message. */
#include "alert/internal.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "model/channel.h"

#define SUBJECTS_KEPT 1000

struct listener *listeners_add(struct listeners *listeners, const struct listener *like)
{
    vec_each (listener, listeners) {
        if (text_equal(listener->channel, like->channel) &&
            text_equal(listener->user, like->user) &&
            text_equal(listener->mail_user, like->mail_user))
            return listener;
    }
    *vec_push(listeners) = (struct listener){ xstrdup(like->channel), xstrdup(like->user),
                                              .mail_user = xstrdup(like->mail_user) };
    return vec_last(listeners);
}

void listeners_free(struct listeners *listeners)
{
    vec_each (listener, listeners)
        fields_free(listener_fields, listener);
    vec_free(listeners);
}

void alert_destroy(struct alert *alert)
{
    fields_free(alert_fields, alert);
    json_decref(alert->subjects);
    json_decref(alert->told);
    listeners_free(&alert->listeners);
    free(alert);
}

/* The alerts that have not resolved. */
struct open_alerts {
    struct map by_id, by_group;
};

static struct label id_key(int64_t id)
{
    struct label key;

    snprintf(key.text, sizeof(key.text), "%" PRId64, id);
    return key;
}

static struct alert *open_alert(struct sentry *sentry, const struct trail *trail, int64_t id,
                                int64_t now_ms)
{
    struct alert *alert = xcalloc(1, sizeof(*alert));
    struct buf evidence = { 0 };

    message_evidence(&evidence, sentry, trail);
    *alert = (struct alert){ id,
                             xstrdup(trail->group),
                             xstrdup(sentry->rule.when),
                             sentry->rule.severity,
                             trail->since_ms,
                             now_ms,
                             .evidence = buf_take(&evidence),
                             .advice = xstrdup(trail->advice),
                             .subjects = json_object(),
                             .told = json_array() };
    fields_fill(alert_fields, alert);
    *vec_push(&sentry->alerts) = alert;
    return alert;
}

static void join(const struct sentry *sentry, struct alert *alert, struct trail *trail)
{
    const bool is_known = json_object_get(alert->subjects, trail->key);

    trail->alert_id = alert->id;
    alert->subject_count += !is_known;
    alert->since_ms = min64(alert->since_ms, trail->since_ms);
    alert->gpu_ms += trail->gpu_ms;
    trail->gpu_ms = 0;
    alert->is_changed = true;
    if (is_known || json_object_size(alert->subjects) < SUBJECTS_KEPT)
        json_object_set_new(alert->subjects, trail->key, message_subject(sentry, trail));
}

static void leave(const struct sentry *sentry, struct alert *alert, const struct trail *trail,
                  int64_t now_ms)
{
    json_t *subject = json_object_get(alert->subjects, trail->key);

    if (subject) {
        json_t *last = message_subject(sentry, trail);

        json_put_int(subject, "until", now_ms / SECOND_MS);
        if (text_equal(alert->when, sentry->rule.when))
            json_object_set(subject, "last_value", json_object_get(last, "value"));
        json_decref(last);
    }
    xreplace(&alert->reason, trail->ending);
    alert->is_changed = true;
}

/* A listener is muted only if all of the suspects that they would hear of are silenced. */
static void want(struct alert *alert, const struct trail *trail)
{
    if (!alert->is_firing) {
        vec_each (listener, &alert->listeners)
            listener->is_wanted = false;
    }
    alert->is_firing = true;
    vec_each (like, &trail->listeners) {
        struct listener *listener = listeners_add(&alert->listeners, like);

        listener->is_muted = like->is_muted && (listener->is_muted || !listener->is_wanted);
        listener->is_wanted = true;
    }
}

static void gather(struct sentry *sentry, struct open_alerts *open, struct trail *trail,
                   int64_t now_ms, struct tidings *tidings)
{
    struct alert *alert = trail->alert_id ? map_get(&open->by_id, id_key(trail->alert_id).text)
                                          : map_get(&open->by_group, trail->group);

    if (!trail->alert_id && (trail->ending || !trail->is_ripe)) {
        if (alert && !trail->ending)
            alert->is_awaited = true;
        return;
    }
    if (!alert) {
        alert = open_alert(sentry, trail, ++tidings->last_id, now_ms);
        map_put(&open->by_group, alert->group, alert);
    }
    if (trail->alert_id != alert->id)
        join(sentry, alert, trail);
    alert->gpu_ms += trail->gpu_ms;
    alert->firing_gpu_ms += trail->gpu_ms;
    trail->gpu_ms = 0;
    if (trail->ending)
        leave(sentry, alert, trail, now_ms);
    else
        want(alert, trail);
}

void alerts_gather(struct sentry *sentry, int64_t now_ms, struct tidings *tidings)
{
    struct open_alerts open = { 0 };

    vec_each (item, &sentry->alerts) {
        struct alert *alert = *item;

        alert->is_firing = alert->is_awaited = false;
        if (alert->resolved_ms)
            continue;
        map_put(&open.by_id, id_key(alert->id).text, alert);
        if (text_equal(alert->when, sentry->rule.when))
            map_put(&open.by_group, alert->group, alert);
    }
    vec_each (trail, &sentry->trails)
        gather(sentry, &open, *trail, now_ms, tidings);
    /* An array's next task that is pending keeps it open, or each task would make a message. */
    vec_each (alert, &sentry->alerts) {
        if (!(*alert)->resolved_ms && !(*alert)->is_firing && !(*alert)->is_awaited) {
            (*alert)->resolved_ms = now_ms;
            (*alert)->is_changed = true;
        }
    }
    map_free(&open.by_id, NULL);
    map_free(&open.by_group, NULL);
}

/* One who was due to hear that it fires still does if it is over meanwhile. */
static bool is_due(const struct alert *alert, const struct listener *listener)
{
    if (listener->is_told)
        return alert->resolved_ms || (alert->is_firing && !listener->is_wanted);
    return alert->is_firing ? listener->is_wanted && !listener->is_muted : listener->due_ms;
}

/* What goes into one message. */
struct batch {
    int64_t due_ms;
    struct {
        VEC_MEMBERS(struct alert *);
    } alerts;
    struct {
        VEC_MEMBERS(struct listener *);
    } listeners; /* one of each alert's, and all alike */
};

struct batches {
    VEC_MEMBERS(struct batch *);
    struct map by_key;
};

static void add_to_batch(struct batches *batches, struct alert *alert, struct listener *listener)
{
    char *key =
        xasprintf("%" PRId64 "\n%" PRId64 "\n%s\n%s\n%s\n%s", listener->is_told, alert->severity,
                  alert->when, listener->channel, listener->user, listener->mail_user);
    struct batch *batch = map_get(&batches->by_key, key);

    if (!batch) {
        batch = xcalloc(1, sizeof(*batch));
        batch->due_ms = listener->due_ms;
        *vec_push(batches) = batch;
        map_put(&batches->by_key, key, batch);
    }
    batch->due_ms = min64(batch->due_ms, listener->due_ms);
    *vec_push(&batch->alerts) = alert;
    *vec_push(&batch->listeners) = listener;
    free(key);
}

static void note_told(struct alert *alert, const struct listener *listener)
{
    json_t *told = json_append_object(alert->told);
    char *channel = channel_shown(listener->channel);

    json_put_text(told, "channel", channel);
    json_put_text(told, "user", listener->user);
    free(channel);
    alert->is_changed = true;
}

static void send_batch(struct sentry *sentry, const struct batch *batch, int64_t now_ms,
                       struct tidings *tidings)
{
    const struct listener *first = batch->listeners.items[0];
    const bool is_firing = !first->is_told;

    *vec_push(&tidings->letters) =
        (struct letter){ xstrdup(first->channel), xstrdup(first->user), xstrdup(first->mail_user),
                         message_about(sentry, batch->alerts.items, batch->alerts.count, is_firing,
                                       first->user, now_ms) };
    for (size_t i = 0; i < batch->alerts.count; i++) {
        batch->listeners.items[i]->is_told = is_firing;
        batch->listeners.items[i]->due_ms = 0;
        if (is_firing)
            note_told(batch->alerts.items[i], batch->listeners.items[i]);
    }
    sentry->must_be_saved = true;
}

/* Returns whether anybody has yet to hear of it. */
static bool forget_listeners(struct alert *alert)
{
    size_t kept = 0;

    vec_each (listener, &alert->listeners) {
        if (listener->is_told || listener->due_ms)
            alert->listeners.items[kept++] = *listener;
        else
            fields_free(listener_fields, listener);
    }
    alert->listeners.count = kept;
    return kept;
}

static void report_and_forget(struct sentry *sentry, struct tidings *tidings)
{
    size_t kept = 0;

    vec_each (item, &sentry->alerts) {
        struct alert *alert = *item;

        if (alert->is_changed) {
            tidings->alerts = tidings->alerts ? tidings->alerts : json_array();
            json_array_append_new(tidings->alerts, message_alert(sentry, alert));
            sentry->must_be_saved = true;
        }
        alert->is_changed = false;
        if (forget_listeners(alert) || !alert->resolved_ms)
            sentry->alerts.items[kept++] = alert;
        else
            alert_destroy(alert);
    }
    sentry->alerts.count = kept;
}

static void collect(struct sentry *sentry, int64_t now_ms, bool is_told, struct batches *batches)
{
    vec_each (alert, &sentry->alerts) {
        vec_each (listener, &(*alert)->listeners) {
            if (listener->is_told != is_told)
                continue;
            if (!is_due(*alert, listener)) {
                listener->due_ms = 0;
                continue;
            }
            sentry->must_be_saved |= !listener->due_ms;
            listener->due_ms = listener->due_ms ? min64(listener->due_ms, now_ms) : now_ms;
            add_to_batch(batches, *alert, listener);
        }
    }
}

void alerts_dispatch(struct sentry *sentry, int64_t now_ms, int64_t wait_ms,
                     struct tidings *tidings)
{
    struct batches batches = { 0 };

    /* What is over goes first, so that it cannot be taken for the end of what follows it. */
    collect(sentry, now_ms, true, &batches);
    collect(sentry, now_ms, false, &batches);
    vec_each (batch, &batches) {
        if (now_ms - (*batch)->due_ms >= wait_ms)
            send_batch(sentry, *batch, now_ms, tidings);
        vec_free(&(*batch)->alerts);
        vec_free(&(*batch)->listeners);
        free(*batch);
    }
    vec_free(&batches);
    map_free(&batches.by_key, NULL);
    report_and_forget(sentry, tidings);
}
