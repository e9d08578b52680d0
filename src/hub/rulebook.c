#include "hub/rulebook.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/nearest.h"
#include "base/text.h"
#include "hub/alerting.h"
#include "hub/auth.h"
#include "hub/privacy.h"
#include "hub/rulebook_json.h"
#include "notify/notify.h"
#include "store/alerts.h"

bool rulebook_shows_rule(const struct hub *hub, const struct caller *caller, const char *owner)
{
    return !*owner || auth_sees_all(hub, caller) || text_equal(owner, caller->user);
}

static void refuse_name(struct hub *hub, struct request *request)
{
    struct alert_rules rules = { 0 };
    struct strings known = { 0 };
    struct buf hint = { 0 };

    store_list_alert_rules(hub->store, &rules);
    vec_each (rule, &rules) {
        if (!rulebook_shows_rule(hub, &request->caller, rule->owner))
            continue;
        if (!hint.length && text_equal(rule->name, request->operand))
            buf_printf(&hint, "; a user's is named with its owner, as in %s",
                       alert_rule_full_name(rule->owner, rule->name).text);
        else if (!*rule->owner || text_equal(rule->owner, request->caller.user))
            strings_add(&known, rule->name);
    }
    if (!hint.length && strlen(request->operand) <= FORM_MAX_NAME)
        nearest_suggest(&hint, request->operand, &known);
    request_refuse(request, 404, "not_found", "there is no rule %.200s%s", request->operand,
                   buf_text(&hint));
    buf_free(&hint);
    strings_free(&known);
    alert_rules_free(&rules);
}

bool rulebook_find(struct hub *hub, struct request *request, struct alert_rule *rule)
{
    const struct caller *caller = &request->caller;

    if (*caller->user && strlen(request->operand) <= FORM_MAX_NAME &&
        store_find_alert_rule(hub->store, alert_rule_full_name(caller->user, request->operand).text,
                              rule))
        return true;
    if (store_find_alert_rule(hub->store, request->operand, rule) &&
        rulebook_shows_rule(hub, caller, rule->owner))
        return true;
    refuse_name(hub, request);
    return false;
}

static bool has_job(const struct hub *hub, const struct caller *caller, const struct job_ref *ref)
{
    vec_each (entry, &hub->roster.entries) {
        const struct job *job = &(*entry)->stored.run.job;

        if (job_ref_matches(ref, job) && auth_is_theirs(hub, caller, job))
            return true;
    }
    return false;
}

/* Of what admins have done, users see what may bear on their own jobs. */
bool rulebook_shows_target(const struct hub *hub, const struct caller *caller, const char *user,
                           const char *target)
{
    struct error ignored;
    struct job_ref ref;

    if (auth_sees_all(hub, caller))
        return true;
    if (*user)
        return text_equal(user, caller->user);
    if (text_skip(&target, "partition:"))
        return !privacy_hides(hub, caller, "partitions");
    if (text_skip(&target, "node:"))
        return !privacy_hides(hub, caller, "nodes");
    if (text_skip(&target, "user:"))
        return text_equal(target, caller->user);
    if (text_skip(&target, "account:"))
        return auth_is_theirs(hub, caller,
                              &(struct job){ .user = "", .uid = -1, .account = (char *)target });
    if (text_skip(&target, "job:"))
        return job_ref_parse(target, &ref, &ignored) == 0 && has_job(hub, caller, &ref);
    return true;
}

bool rulebook_shows_subject(const struct hub *hub, const struct caller *caller,
                            const json_t *subject)
{
    const struct job job = { .user = (char *)json_text_at(subject, "user"),
                             .uid = -1,
                             .account = (char *)json_text_at(subject, "account") };

    return auth_sees_all(hub, caller) || (*job.user && auth_is_theirs(hub, caller, &job));
}

const char *rulebook_actor(struct request *request)
{
    if (request->caller.role == ROLE_ADMIN)
        return "";
    if (*request->caller.user)
        return request->caller.user;
    request_refuse(request, 403, "forbidden", "this token is nobody's, so it has no jobs to watch");
    return NULL;
}

json_t *rulebook_body(const struct request *request)
{
    return json_loadb(buf_text(&request->body), request->body.length, JSON_REJECT_DUPLICATES, NULL);
}

void rulebook_blame(struct request *request, const char *field)
{
    if (request->status >= 400)
        json_put_text(json_at(request->answer, "error"), "field", field);
}

void rulebook_refuse_form(struct request *request, const struct form *form)
{
    request_refuse(request, form->is_forbidden ? 403 : 400,
                   form->is_forbidden ? "forbidden" : "bad_request", "%s", form->err.message);
    if (form->field)
        rulebook_blame(request, form->field);
    if (form->offset >= 0)
        json_put_int(json_at(request->answer, "error"), "offset", form->offset);
}

struct name rulebook_author(const struct caller *caller)
{
    struct name author;

    snprintf(author.text, sizeof(author.text), "%s%s", *caller->user ? "" : "the token ",
             *caller->user ? caller->user : caller->token);
    return author;
}

void rulebook_log(const struct request *request, const struct alert_rule *rule, const char *format,
                  ...)
{
    char deed[1500];
    va_list args;

    va_start(args, format);
    vsnprintf(deed, sizeof(deed), format, args);
    va_end(args);
    log_line("rule %s: %s %s", alert_rule_full_name(rule->owner, rule->name).text,
             rulebook_author(&request->caller).text, deed);
}

/* They are as the caller is shown them. */
static bool note_unusable(const struct hub *hub, struct request *request, const json_t *channels)
{
    struct error err;

    for (size_t i = 0; i < json_array_size(channels); i++) {
        const char *channel = json_string_value(json_array_get(channels, i));

        if (notify_check_channel(hub->settings, channel, &err) < 0) {
            rulebook_note(request, "nothing will reach %s: %s", channel, err.message);
            return true;
        }
    }
    return false;
}

void rulebook_save(struct hub *hub, struct request *request, int status, struct alert_rule *rule)
{
    const json_t *attachments;
    bool is_noted;

    store_save_alert_rule(hub->store, rule);
    alerting_note_change(hub);
    request_reply(request, status, rulebook_json(hub, request, rule, true));
    attachments = json_at(request->answer, "attachments");
    is_noted = note_unusable(hub, request, json_at(request->answer, "notify"));
    for (size_t i = 0; !is_noted && i < json_array_size(attachments); i++)
        is_noted = note_unusable(hub, request, json_at(json_array_get(attachments, i), "notify"));
}

void rulebook_note(struct request *request, const char *format, ...)
{
    char note[1024];
    va_list args;

    va_start(args, format);
    vsnprintf(note, sizeof(note), format, args);
    va_end(args);
    json_array_append_new(json_at(request->answer, "notes"), json_text(note));
}

struct telling rulebook_telling(const char *channels)
{
    json_t *list = rulebook_json_channels(channels);
    struct buf text = { 0 };
    struct telling telling;

    for (size_t i = 0; i < json_array_size(list); i++)
        buf_printf(&text, "%s %s", i ? "" : ", telling",
                   json_string_value(json_array_get(list, i)));
    text_copy(telling.text, sizeof(telling.text), buf_text(&text));
    buf_free(&text);
    json_decref(list);
    return telling;
}
