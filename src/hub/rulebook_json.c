#include "hub/rulebook_json.h"

#include <math.h>

#include "base/text.h"
#include "hub/alerting.h"
#include "hub/auth.h"
#include "hub/bulletin.h"
#include "hub/rulebook.h"

#define SUBJECTS_SHOWN 5000

json_t *rulebook_json_channels(const char *channels)
{
    struct strings each = { 0 };
    json_t *list = json_array();

    strings_split(&each, channels, "\n");
    vec_each (channel, &each) {
        char *shown = channel_shown(*channel);

        json_array_append_new(list, json_text(shown));
        free(shown);
    }
    strings_free(&each);
    return list;
}

static void put_terms(json_t *item, const struct alert_rule *rule)
{
    struct expression expression;
    struct error ignored;
    size_t fault;
    const bool has_threshold = expression_parse(rule->when, &expression, &fault, &ignored) == 0 &&
                               expression_has_threshold(&expression);

    json_put_text(item, "name", rule->name);
    json_put_text(item, "owner", rule->owner);
    json_put_text(item, "full_name", alert_rule_full_name(rule->owner, rule->name).text);
    json_put_bool(item, "ready_made", rule->is_ready_made);
    json_put_text(item, "severity", severity_name(rule->severity));
    json_put_text(item, "when", rule->when);
    json_put_measure(item, "threshold", has_threshold ? expression.threshold : NAN);
    json_put_text(item, "unit", has_threshold ? expression_unit(&expression) : NULL);
    json_put_text(item, "per", alert_unit_name(rule->unit));
    json_put_int(item, "for", rule->for_ms / SECOND_MS);
    json_put_measure(item, "clear", rule->clear);
    json_put_int_if(item, "clear_for", rule->clear_for_ms >= 0, rule->clear_for_ms / SECOND_MS);
    json_put_measure(item, "resolves_at",
                     has_threshold ? expression_clear_value(&expression, rule->clear) : NAN);
    json_put_int(item, "resolves_after", alert_rule_clear_for_ms(rule) / SECOND_MS);
    json_object_set_new(item, "notify", rulebook_json_channels(rule->channels));
    json_put_text(item, "advice", rule->advice);
    json_put_int(item, "created", rule->created_s);
}

/* Returns whether a silence covers all that the attachment does. */
static bool is_hushed(const struct alert_rule *rule, const struct attachment *attachment,
                      const struct request *request)
{
    vec_each (silence, &rule->silences) {
        if (silence->until_s > request->now_ms / SECOND_MS &&
            (!*silence->user || text_equal(silence->user, attachment->user) ||
             (request->caller.role != ROLE_ADMIN &&
              text_equal(silence->user, request->caller.user))) &&
            (text_equal(silence->target, "cluster") ||
             text_equal(silence->target, attachment->target)))
            return true;
    }
    return false;
}

/* Returns whether any is not silenced. */
static bool put_attachments(const struct hub *hub, json_t *item, const struct request *request,
                            const struct alert_rule *rule)
{
    char *fallback = bulletin_default_channels(hub->settings);
    json_t *targets = json_put_array(item, "targets");
    json_t *attachments = json_put_array(item, "attachments");
    struct map listed = { 0 };
    bool is_awake = false;

    vec_each (attachment, &rule->attachments) {
        json_t *one;

        if (!rulebook_shows_target(hub, &request->caller, attachment->user, attachment->target))
            continue;
        one = json_append_object(attachments);
        json_put_text(one, "target", attachment->target);
        json_put_text(one, "user", attachment->user);
        json_object_set_new(
            one, "notify", rulebook_json_channels(alert_rule_channels(rule, attachment, fallback)));
        json_put_int_if(one, "submitted", attachment->submit_s, attachment->submit_s);
        json_put_int_if(one, "ended", attachment->ended_s, attachment->ended_s);
        json_put_int(one, "created", attachment->created_s);
        if (!map_get(&listed, attachment->target))
            json_array_append_new(targets, json_text(attachment->target));
        map_put(&listed, attachment->target, one);
        is_awake |= !is_hushed(rule, attachment, request);
    }
    map_free(&listed, NULL);
    free(fallback);
    return is_awake;
}

static void put_silences(const struct hub *hub, json_t *item, const struct request *request,
                         const struct alert_rule *rule)
{
    json_t *silences = json_put_array(item, "silences");

    vec_each (silence, &rule->silences) {
        json_t *one;

        if (silence->until_s <= request->now_ms / SECOND_MS ||
            !rulebook_shows_target(hub, &request->caller, silence->user, silence->target))
            continue;
        one = json_append_object(silences);
        json_put_text(one, "target", silence->target);
        json_put_text(one, "user", silence->user);
        json_put_int(one, "until", silence->until_s);
        json_put_text(one, "comment", silence->comment);
        json_put_text(one, "author", silence->author);
    }
}

/* Of the subjects that the caller may see. */
struct count {
    int64_t pending, firing;
    int64_t silenced; /* among those that fire */
};

/* Adds those of one status to shown, which may be NULL. */
static void count_subjects(const struct hub *hub, const struct caller *caller, const json_t *all,
                           bool is_firing, json_t *shown, struct count *count)
{
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *subject = json_array_get(all, i);

        if (text_equal(json_text_at(subject, "status"), "firing") != is_firing)
            continue;
        if (!rulebook_shows_subject(hub, caller, subject)) {
            continue;
        }
        count->pending += !is_firing;
        count->firing += is_firing;
        count->silenced += json_is_true(json_at(subject, "silenced"));
        if (shown && json_array_size(shown) < SUBJECTS_SHOWN)
            json_array_append(shown, subject);
    }
}

static const char *status_of(const json_t *item, bool is_awake, bool is_hidden,
                             const struct count *count)
{
    if (!json_array_size(json_at(item, "attachments")) && !count->firing && !count->pending)
        return "unattached";
    if (is_hidden)
        return "hidden";
    if ((!is_awake && json_array_size(json_at(item, "attachments"))) ||
        (count->firing && count->silenced == count->firing))
        return "silenced";
    return count->firing ? "firing" : count->pending ? "pending" : "ok";
}

json_t *rulebook_json(struct hub *hub, const struct request *request, const struct alert_rule *rule,
                      bool in_full)
{
    const struct caller *caller = &request->caller;
    json_t *subjects =
        rule->attachments.count
            ? alerting_subjects(hub, rule, caller->role == ROLE_ADMIN ? "" : caller->user)
            : json_array();
    /* Such a caller sees only jobs, so a rule about no job would always seem ok. */
    const bool is_hidden =
        !auth_sees_all(hub, caller) && rule->unit != UNIT_GPU && rule->unit != UNIT_JOB;
    json_t *item = json_object();
    struct count count = { 0 };
    json_t *shown;
    bool is_awake;

    put_terms(item, rule);
    is_awake = put_attachments(hub, item, request, rule);
    put_silences(hub, item, request, rule);
    shown = in_full ? json_put_array(item, "subjects") : NULL;
    count_subjects(hub, caller, subjects, true, shown, &count);
    count_subjects(hub, caller, subjects, false, shown, &count);
    json_put_text(item, "status", status_of(item, is_awake, is_hidden, &count));
    json_put_int(item, "pending", count.pending);
    json_put_int(item, "firing", count.firing);
    if (in_full)
        json_put_array(item, "notes");
    json_decref(subjects);
    return item;
}
