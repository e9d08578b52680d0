/* Alerts as JSON, and in words. */
#include "alert/internal.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "model/state.h"

#define SUBJECTS_SENT 5000
#define NAMES_SHOWN 3
#define NAME_BYTES_SHOWN 60

static json_t *value_json(const struct expression *expression, double value)
{
    if (expression->kind == EXPRESSION_STATE)
        return value >= 0 && value < STATE_COUNT ? json_string(state_name((enum state)value))
                                                 : json_null();
    return json_measure(value);
}

json_t *message_subject(const struct sentry *sentry, const struct trail *trail)
{
    json_t *subject = json_object();

    json_put_text(subject, "node", trail->node);
    json_put_text(subject, "gpu", trail->gpu);
    json_put_text(subject, "uuid", trail->uuid);
    json_put_text(subject, "job", trail->job);
    json_put_text(subject, "run", trail->run);
    json_put_text(subject, "name", trail->name);
    json_put_text(subject, "user", trail->user);
    json_put_text(subject, "account", trail->account);
    json_object_set_new(subject, "value", value_json(&sentry->expression, trail->value));
    json_put_int(subject, "since", trail->since_ms / SECOND_MS);
    json_put_text(subject, "until", NULL);
    json_put_text(subject, "last_value", NULL);
    json_put_int_if(subject, "alert", trail->alert_id, trail->alert_id);
    return subject;
}

void message_evidence(struct buf *out, const struct sentry *sentry, const struct trail *trail)
{
    const struct expression *expression = &sentry->expression;
    const struct label length = clock_duration_label(trail->held_ms / SECOND_MS);
    const char *unit = expression_unit(expression);

    if (*trail->evidence) {
        buf_puts(out, trail->evidence);
    } else if (expression->kind == EXPRESSION_STATE) {
        buf_printf(out, "the state is %s, and has met the rule for %s",
                   state_name((enum state)trail->value), length.text);
    } else if (!isnan(trail->value)) {
        buf_printf(out, "%s is %s",
                   expression->metric ? metric_info(expression->metric)->name : "the store's disk",
                   units_label(trail->value, unit).text);
        if (*trail->gpu)
            buf_printf(out, " on %s:%s", trail->node, trail->gpu);
        buf_printf(out, "%s; %s has held for %s", expression->metric ? "" : " full",
                   sentry->rule.when, length.text);
    }
}

/* Distinct names, in order of appearance. */
struct roll {
    struct strings names;
    struct map set;
};

static void roll_add(struct roll *roll, const char *name)
{
    if (!*name || map_get(&roll->set, name))
        return;
    map_put(&roll->set, name, roll);
    strings_add(&roll->names, name);
}

static void roll_write(struct buf *out, struct roll *roll, const char *plural)
{
    const size_t count = roll->names.count;

    strings_sort(&roll->names);
    if (count > NAMES_SHOWN)
        buf_printf(out, "%zu %s (", count, plural);
    for (size_t i = 0; i < count && i < NAMES_SHOWN; i++)
        buf_printf(out, "%s%s", !i ? "" : i + 1 == count ? " and " : ", ", roll->names.items[i]);
    if (count > NAMES_SHOWN)
        buf_puts(out, ", ...)");
}

static void roll_free(struct roll *roll)
{
    strings_free(&roll->names);
    map_free(&roll->set, NULL);
}

static void write_jobs(struct buf *out, struct roll *jobs, const struct roll *users,
                       const char *name)
{
    buf_puts(out, jobs->names.count == 1             ? "job "
                  : jobs->names.count <= NAMES_SHOWN ? "jobs "
                                                     : "");
    roll_write(out, jobs, "jobs");
    if (jobs->names.count == 1 && *name)
        buf_printf(out, " (%.*s%s)", NAME_BYTES_SHOWN, name,
                   strlen(name) > NAME_BYTES_SHOWN ? "..." : "");
    if (users->names.count == 1)
        buf_printf(out, " of %s", users->names.items[0]);
}

/* "gpu01:0 and gpu01:1, job 12 (train) of alice". */
static void write_place(struct buf *out, const json_t *subjects)
{
    const size_t start = out->length;
    struct roll places = { 0 };
    struct roll jobs = { 0 };
    struct roll users = { 0 };
    const char *name = "";
    bool has_gpus = false;

    for (size_t i = 0; i < json_array_size(subjects); i++) {
        const json_t *subject = json_array_get(subjects, i);
        const char *gpu = json_text_at(subject, "gpu");
        char *place = xasprintf("%s%s%s", json_text_at(subject, "node"), *gpu ? ":" : "", gpu);

        has_gpus |= *gpu != '\0';
        roll_add(&places, place);
        roll_add(&jobs, json_text_at(subject, "job"));
        roll_add(&users, json_text_at(subject, "user"));
        name = *name ? name : json_text_at(subject, "name");
        free(place);
    }
    roll_write(out, &places, has_gpus ? "GPUs" : "nodes");
    if (jobs.names.count) {
        buf_puts(out, places.names.count ? ", " : "");
        write_jobs(out, &jobs, &users, name);
    }
    if (out->length == start)
        buf_puts(out, "the cluster");
    roll_free(&places);
    roll_free(&jobs);
    roll_free(&users);
}

/* A GPU's alert can outlast the job that it began with. */
static json_t *subjects_for(const struct alert *alert, const char *user)
{
    static const char *const private_keys[] = { "job", "run", "name", "user", "account" };
    json_t *subjects = json_array();
    const char *key;
    json_t *subject;

    json_object_foreach (alert->subjects, key, subject) {
        json_t *copy = json_copy(subject);
        const bool is_others = *user && !text_equal(json_text_at(subject, "user"), user);

        for (size_t i = 0; is_others && i < COUNT_OF(private_keys); i++)
            json_put_text(copy, private_keys[i], NULL);
        json_array_append_new(subjects, copy);
    }
    return subjects;
}

static json_t *describe(const struct sentry *sentry, const struct alert *alert,
                        const json_t *subjects, bool is_firing)
{
    json_t *item = json_object();
    struct buf text = { 0 };

    json_put_int(item, "id", alert->id);
    write_place(&text, subjects);
    json_put_text(item, "place", text.data);
    json_put_int(item, "since", alert->since_ms / SECOND_MS);
    json_put_int(item, "fired", alert->fired_ms / SECOND_MS);
    json_put_int_if(item, "resolved", !is_firing && alert->resolved_ms,
                    alert->resolved_ms / SECOND_MS);
    json_put_text(item, "reason",
                  is_firing            ? NULL
                  : alert->resolved_ms ? alert->reason
                                       : "it no longer concerns this channel");
    json_put_text(item, "evidence", alert->evidence);
    buf_truncate(&text, 0);
    buf_puts(&text, alert->advice);
    if (*sentry->rule.advice)
        buf_join(&text, "; ", sentry->rule.advice);
    json_put_text(item, "advice", buf_text(&text));
    json_put_int(item, "subject_count", alert->subject_count);
    json_put_measure(item, "gpu_seconds", alert->gpu_ms / SECOND_MS);
    json_put_measure(item, "gpu_seconds_firing", alert->firing_gpu_ms / SECOND_MS);
    buf_free(&text);
    return item;
}

static void put_rule(json_t *item, const struct sentry *sentry, const struct alert *alert,
                     bool is_firing)
{
    json_put_text(item, "rule", sentry->rule.name);
    json_put_text(item, "owner", sentry->rule.owner);
    json_put_text(item, "status", is_firing ? "firing" : "resolved");
    json_put_text(item, "severity", severity_name(alert->severity));
    json_put_text(item, "when", alert->when);
}

json_t *message_alert(const struct sentry *sentry, const struct alert *alert)
{
    json_t *subjects = subjects_for(alert, "");
    json_t *item = describe(sentry, alert, subjects, !alert->resolved_ms);

    put_rule(item, sentry, alert, !alert->resolved_ms);
    json_object_set_new(item, "subjects", subjects);
    json_object_set_new(item, "told", json_deep_copy(alert->told));
    return item;
}

json_t *message_about(const struct sentry *sentry, struct alert *const *alerts, size_t count,
                      bool is_firing, const char *user, int64_t now_ms)
{
    json_t *message = json_object();
    json_t *all = json_array();
    json_t *items = json_array();
    struct buf summary = { 0 };
    int64_t subject_count = 0;

    for (size_t i = 0; i < count; i++) {
        json_t *subjects = subjects_for(alerts[i], user);

        json_array_append_new(items, describe(sentry, alerts[i], subjects, is_firing));
        subject_count += alerts[i]->subject_count;
        json_array_extend(all, subjects);
        json_decref(subjects);
    }
    buf_printf(&summary, "%s%s: %s on ", sentry->rule.name, is_firing ? "" : " resolved",
               alerts[0]->when);
    write_place(&summary, all);
    while (json_array_size(all) > SUBJECTS_SENT)
        json_array_remove(all, json_array_size(all) - 1);
    put_rule(message, sentry, alerts[0], is_firing);
    json_put_text(message, "summary", summary.data);
    json_put_int(message, "time", now_ms / SECOND_MS);
    json_put_int(message, "subject_count", subject_count);
    json_object_set_new(message, "subjects", all);
    json_object_set_new(message, "alerts", items);
    buf_free(&summary);
    return message;
}
