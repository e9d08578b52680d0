/* Listing, adding, changing and removing the alerts' rules. */
#include <math.h>

#include "base/text.h"
#include "hub/alerting.h"
#include "hub/api.h"
#include "hub/auth.h"
#include "hub/rulebook.h"
#include "hub/rulebook_json.h"
#include "store/alerts.h"

#define MAX_ADMINS_RULES 500
#define MAX_USER_RULES 5

void api_rules(struct hub *hub, struct request *request)
{
    struct alert_rules rules = { 0 };
    struct name last = { "" };
    struct page page;

    if (!request_page(request, &page))
        return;
    store_list_alert_rules(hub->store, &rules);
    vec_each (rule, &rules) {
        const struct name name = alert_rule_full_name(rule->owner, rule->name);

        if (strcmp(name.text, page.cursor) <= 0 ||
            !rulebook_shows_rule(hub, &request->caller, rule->owner))
            continue;
        if (json_array_size(page.items) == page.limit) {
            json_put_text(page.answer, "next", last.text);
            break;
        }
        json_array_append_new(page.items, rulebook_json(hub, request, rule, false));
        last = name;
    }
    json_put_array(page.answer, "notes");
    if (!auth_sees_all(hub, &request->caller))
        rulebook_note(request, "each status counts only the jobs that you may see");
    alert_rules_free(&rules);
}

static void note_deaf_attachments(struct request *request)
{
    const json_t *attachments = json_at(request->answer, "attachments");

    for (size_t i = 0; i < json_array_size(attachments); i++) {
        const json_t *attachment = json_array_get(attachments, i);

        if (!json_array_size(json_at(attachment, "notify")))
            rulebook_note(request, "nobody is told of its alerts at %s",
                          json_text_at(attachment, "target"));
    }
}

void api_rule(struct hub *hub, struct request *request)
{
    struct alert_rule rule = { 0 };

    if (rulebook_find(hub, request, &rule)) {
        request_reply(request, 200, rulebook_json(hub, request, &rule, true));
        note_deaf_attachments(request);
        if (!auth_sees_all(hub, &request->caller) && rule.attachments.count && !*rule.owner)
            rulebook_note(request, "its status counts only the jobs that you may see");
    }
    alert_rule_free(&rule);
}

/* Refuses the request unless the new rule's owner may have another, of that name. */
static bool has_room(struct hub *hub, struct request *request, const struct alert_rule *new)
{
    const size_t most = *new->owner ? MAX_USER_RULES : MAX_ADMINS_RULES;
    struct alert_rules rules = { 0 };
    size_t count = 0;

    store_list_alert_rules(hub->store, &rules);
    vec_each (rule, &rules) {
        const bool is_own = text_equal(rule->owner, new->owner);

        count += is_own;
        if ((is_own || !*rule->owner) && text_equal(rule->name, new->name))
            request_refuse(request, 409, "exists", "there is a rule named %s already", new->name);
    }
    rulebook_blame(request, "name");
    if (!request->status && count >= most)
        request_refuse(request, 409, "too_many", "%s may have %zu rules; remove one first",
                       *new->owner ? "a user" : "the admins", most);
    alert_rules_free(&rules);
    return !request->status;
}

static void log_terms(const struct request *request, const struct alert_rule *rule,
                      const char *deed)
{
    struct buf terms = { 0 };

    buf_printf(&terms, "%s for %s per %s, %s", rule->when,
               clock_duration_label(rule->for_ms / SECOND_MS).text, alert_unit_name(rule->unit),
               severity_name(rule->severity));
    if (!isnan(rule->clear))
        buf_printf(&terms, ", clear at %g", rule->clear);
    if (rule->clear_for_ms >= 0)
        buf_printf(&terms, ", clear for %s",
                   clock_duration_label(rule->clear_for_ms / SECOND_MS).text);
    rulebook_log(request, rule, "%s: %s%s", deed, terms.data,
                 rulebook_telling(rule->channels).text);
    buf_free(&terms);
}

/* On failure it refuses the request. */
static bool read_rule(struct request *request, struct alert_rule *rule)
{
    json_t *body = rulebook_body(request);
    struct form form = { body, .is_admin = request->caller.role == ROLE_ADMIN };

    if (form_read_rule(&form, rule) < 0)
        rulebook_refuse_form(request, &form);
    json_decref(body);
    return !request->status;
}

void api_add_rule(struct hub *hub, struct request *request)
{
    const char *actor = rulebook_actor(request);
    struct alert_rule rule = { .created_s = request->now_ms / SECOND_MS };

    if (!actor)
        return;
    rule.owner = xstrdup(actor);
    if (read_rule(request, &rule) && has_room(hub, request, &rule)) {
        rulebook_save(hub, request, 201, &rule);
        log_terms(request, &rule, "added it");
    }
    alert_rule_free(&rule);
}

static bool find_to_change(struct hub *hub, struct request *request, struct alert_rule *rule)
{
    const char *actor = rulebook_actor(request);

    if (actor && rulebook_find(hub, request, rule) && *actor && !text_equal(actor, rule->owner))
        request_refuse(request, 403, "forbidden", "%s is not your rule, so only an admin may %s it",
                       rule->name, text_equal(request->method, "DELETE") ? "remove" : "change");
    return !request->status;
}

void api_edit_rule(struct hub *hub, struct request *request)
{
    struct alert_rule rule = { 0 };

    if (find_to_change(hub, request, &rule) && read_rule(request, &rule)) {
        rulebook_save(hub, request, 200, &rule);
        note_deaf_attachments(request);
        log_terms(request, &rule, "changed it");
    }
    alert_rule_free(&rule);
}

void api_remove_rule(struct hub *hub, struct request *request)
{
    struct alert_rule rule = { 0 };

    if (find_to_change(hub, request, &rule)) {
        alerting_remove_rule(hub, rule.id, request->now_ms);
        request_reply(request, 200, json_object());
        json_put_text(request->answer, "removed", alert_rule_full_name(rule.owner, rule.name).text);
        rulebook_log(request, &rule, "removed it");
    }
    alert_rule_free(&rule);
}
