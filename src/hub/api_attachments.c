/* Where a rule is attached, and where it is silenced. Each is known by its target and its user. */
#include "alert/target.h"
#include "base/number.h"
#include "base/text.h"
#include "hub/api.h"
#include "hub/bulletin.h"
#include "hub/lookup.h"
#include "hub/poller.h"
#include "hub/rulebook.h"
#include "model/hostlist.h"
#include "store/alerts.h"

/* Of attachments, and of silences: a user's over all rules, and the admins' on each. */
#define MAX_OF_USER 50
#define MAX_OF_ADMINS 1000

#define MAX_SILENCE_MS (365 * DAY_MS)

/* An id no further than this past the queue's highest may have been given out since the poll. */
#define NEW_IDS 1000

/* A request to attach or to silence. */
struct order {
    struct hub *hub;
    struct request *request;
    const char *user; /* "" for an admin */
    struct alert_rule rule;
    json_t *body;
    struct form form;
    char *text; /* of the target */
    struct target target;
    struct buf doubt; /* that the target names anything */
};

static void order_free(struct order *order)
{
    alert_rule_free(&order->rule);
    json_decref(order->body);
    target_free(&order->target);
    free(order->text);
    buf_free(&order->doubt);
}

static bool may_be_new_job(const struct order *order)
{
    const struct hub *hub = order->hub;
    struct stored_runs runs = { 0 };
    int64_t highest = 0;
    bool is_new;

    vec_each (entry, &hub->roster.entries)
        highest = max64(highest, (*entry)->stored.run.job.job_id);
    store_find_runs(hub->store, order->target.job.id, &runs);
    is_new = !runs.count && !poller_is_stale(hub, order->request->now_ms) &&
             order->target.job.id > highest &&
             (!highest || order->target.job.id <= highest + NEW_IDS);
    stored_runs_free(&runs);
    return is_new;
}

static void check_job(struct order *order)
{
    struct request *request = order->request;
    struct lookup lookup;

    if (may_be_new_job(order)) {
        buf_printf(&order->doubt,
                   "the hub knows no job %s yet; if it was submitted just now, the next poll of "
                   "the queue will find it",
                   order->target.name);
        return;
    }
    if (lookup_job(order->hub, request, order->target.name, &lookup)) {
        const struct run *run = &lookup.runs.items[0].run;
        bool is_over = true;

        vec_each (stored, &lookup.runs)
            is_over &= job_is_over(&stored->run.job);
        order->target.submit_s = order->target.job.kind != JOB_REF_RUN && run_family(run)
                                     ? run->origin_s
                                     : run->job.submit_s;
        if (*order->user && !text_equal(run->job.user, order->user))
            request_refuse(request, 403, "forbidden", "job %s is not your own", order->target.name);
        else if (is_over)
            request_refuse(request, 409, "ended", "job %s has ended", order->target.name);
    }
    lookup_free(&lookup);
}

static void check_nodes(struct order *order)
{
    struct strings names = { 0 };
    struct error ignored;
    const char *first = NULL;
    size_t count = 0;

    hostlist_expand(order->target.name, &names, &ignored);
    vec_each (name, &names) {
        if (store_node(order->hub->store, *name) || map_get(&order->hub->schedule.nodes, *name))
            continue;
        first = first ? first : *name;
        count++;
    }
    if (first)
        buf_printf(&order->doubt, "the hub knows no node %s", first);
    if (count > 1)
        buf_printf(&order->doubt, ", nor %zu more of these", count - 1);
    strings_free(&names);
}

static bool knows_name(const struct hub *hub, const struct target *target)
{
    const struct snapshot *layout = &hub->schedule.layout;

    if (target->kind == TARGET_PARTITION) {
        vec_each (partition, &layout->partitions) {
            if (text_equal(partition->name, target->name))
                return true;
        }
        vec_each (node, &layout->nodes) {
            if (text_list_has(node->partitions, target->name))
                return true;
        }
    }
    vec_each (entry, &hub->roster.entries) {
        if (target_covers(target,
                          &(struct suspect){ .partitions = "", .job = &(*entry)->stored.run.job }))
            return true;
    }
    return false;
}

/* Only a job must exist: the rest may come later. */
static void check_name(struct order *order)
{
    const struct target *target = &order->target;

    if (target->kind == TARGET_JOB)
        check_job(order);
    else if (target->kind == TARGET_NODE)
        check_nodes(order);
    else if (*order->user || target->kind == TARGET_CLUSTER || knows_name(order->hub, target))
        return;
    else if (target->kind == TARGET_PARTITION)
        buf_printf(&order->doubt, "the hub knows no partition %s", target->name);
    else
        buf_printf(
            &order->doubt, "no job in the queue belongs to %s; check the spelling%s", order->text,
            target->kind == TARGET_ACCOUNT ? ", and attach to each sub-account in turn" : "");
}

static bool is_for_user(const struct order *order, bool is_silence)
{
    const struct target *target = &order->target;

    return target->kind == TARGET_JOB || (target->kind == TARGET_CLUSTER && is_silence) ||
           (target->kind == TARGET_USER && text_equal(target->name, order->user));
}

/* On failure it refuses the request. Free the order either way. */
static bool read_order(struct order *order, const char *keys, bool is_silence)
{
    struct request *request = order->request;
    struct form *form = &order->form;

    order->user = rulebook_actor(request);
    if (!order->user || !rulebook_find(order->hub, request, &order->rule))
        return false;
    order->body = rulebook_body(request);
    *form = (struct form){ order->body, .is_admin = !*order->user };
    if (form_check_keys(form, keys) < 0 || form_read_text(form, "target", &order->text) < 0) {
        rulebook_refuse_form(request, form);
        return false;
    }
    if (is_silence && !json_is_string(json_at(order->body, "target")))
        xreplace(&order->text, "cluster");
    form->field = "target";
    if (target_parse(order->text, &order->target, &form->err) < 0) {
        rulebook_refuse_form(request, form);
        return false;
    }
    if (*order->rule.owner && (*order->user || !is_silence) &&
        !text_equal(order->rule.owner, order->user)) {
        request_refuse(request, 403, "forbidden", "this rule is %s's own, and nobody else's to use",
                       order->rule.owner);
        return false;
    }
    if (*order->user && !is_for_user(order, is_silence))
        request_refuse(request, 403, "forbidden",
                       "only admins choose that target; yours are job:ID and user:%s", order->user);
    else if (target_check_unit(&order->target, order->rule.unit, &form->err) < 0)
        rulebook_refuse_form(request, form);
    else
        check_name(order);
    rulebook_blame(request, "target");
    return !request->status;
}

/* What has ended or run out still counts until it is dropped. */
static bool has_room(const struct order *order, bool is_silence)
{
    const size_t most = *order->user ? MAX_OF_USER : MAX_OF_ADMINS;
    struct alert_rules rules = { 0 };
    size_t count = 0;

    store_list_alert_rules(order->hub->store, &rules);
    vec_each (rule, &rules) {
        if (!*order->user && rule->id != order->rule.id)
            continue;
        vec_each (attachment, &rule->attachments)
            count += !is_silence && text_equal(attachment->user, order->user);
        vec_each (silence, &rule->silences)
            count += is_silence && text_equal(silence->user, order->user);
    }
    alert_rules_free(&rules);
    if (count >= most)
        request_refuse(order->request, 409, "too_many", "%s may have %zu %s%s",
                       *order->user ? "a user" : "a rule", most,
                       is_silence ? "silences" : "attachments",
                       *order->user ? "; one at user:NAME covers all of your jobs" : "");
    return count < most;
}

static struct attachment *find_attachment(struct alert_rule *rule, const char *user,
                                          const char *target)
{
    vec_each (attachment, &rule->attachments) {
        if (text_equal(attachment->user, user) && text_equal(attachment->target, target))
            return attachment;
    }
    return NULL;
}

static struct silence *find_silence(struct alert_rule *rule, const char *user, const char *target)
{
    vec_each (silence, &rule->silences) {
        if (text_equal(silence->user, user) && text_equal(silence->target, target))
            return silence;
    }
    return NULL;
}

static void save(struct order *order, bool is_new)
{
    alert_rule_fill(&order->rule);
    rulebook_save(order->hub, order->request, is_new ? 201 : 200, &order->rule);
    if (order->doubt.length)
        rulebook_note(order->request, "%s", order->doubt.data);
}

static void note_who_is_told(const struct order *order, const struct attachment *attachment)
{
    char *fallback = bulletin_default_channels(order->hub->settings);
    const char *channels = alert_rule_channels(&order->rule, attachment, fallback);

    if (!*channels)
        rulebook_note(order->request,
                      "nobody will be told: give the rule or this attachment a channel with "
                      "--notify, or set notify under [alerts]");
    else if (text_equal(channels, CHANNEL_OWNER) &&
             (order->rule.unit == UNIT_NODE || order->rule.unit == UNIT_CLUSTER))
        rulebook_note(order->request,
                      "nobody will be told: " CHANNEL_OWNER " needs a job, and this rule is per %s",
                      alert_unit_name(order->rule.unit));
    rulebook_log(order->request, &order->rule, "attached it to %s%s", attachment->target,
                 rulebook_telling(channels).text);
    free(fallback);
}

static void attach(struct order *order)
{
    struct attachment *attachment = find_attachment(&order->rule, order->user, order->text);
    const bool is_new = !attachment;

    if (is_new && !has_room(order, false))
        return;
    if (is_new) {
        attachment = vec_push(&order->rule.attachments);
        attachment->target = xstrdup(order->text);
        attachment->user = xstrdup(order->user);
    }
    attachment->submit_s = order->target.submit_s;
    attachment->created_s = order->request->now_ms / SECOND_MS;
    attachment->ended_s = 0;
    if (form_read_channels(&order->form, &attachment->channels) < 0) {
        rulebook_refuse_form(order->request, &order->form);
        return;
    }
    save(order, is_new);
    note_who_is_told(order, attachment);
}

void api_attach(struct hub *hub, struct request *request)
{
    struct order order = { hub, .request = request };

    if (read_order(&order, "target, notify", false))
        attach(&order);
    order_free(&order);
}

static void hush(struct order *order, int64_t length_ms)
{
    struct silence *silence = find_silence(&order->rule, order->user, order->text);
    const bool is_new = !silence;

    if (is_new && !has_room(order, true))
        return;
    if (is_new) {
        silence = vec_push(&order->rule.silences);
        silence->target = xstrdup(order->text);
        silence->user = xstrdup(order->user);
    }
    silence->until_s = round_up(order->request->now_ms + length_ms, SECOND_MS) / SECOND_MS;
    xreplace(&silence->author, rulebook_author(&order->request->caller).text);
    if (form_read_text(&order->form, "comment", &silence->comment) < 0) {
        rulebook_refuse_form(order->request, &order->form);
        return;
    }
    save(order, is_new);
    rulebook_log(order->request, &order->rule, "silenced it at %s for %s", silence->target,
                 clock_duration_label(length_ms / SECOND_MS).text);
}

void api_silence(struct hub *hub, struct request *request)
{
    struct order order = { hub, .request = request };
    int64_t length_ms = 0;

    if (read_order(&order, "target, for, comment", true)) {
        if (form_read_duration(&order.form, "for", MAX_SILENCE_MS, &length_ms) < 0)
            rulebook_refuse_form(request, &order.form);
        else if (length_ms <= 0)
            request_refuse(request, 400, "bad_request",
                           "for: a silence needs a length, such as 2h");
        rulebook_blame(request, "for");
        if (!request->status)
            hush(&order, length_ms);
    }
    order_free(&order);
}

/* Whose attachment or silence is to go. NULL if the request is refused. */
static const char *find_to_undo(struct hub *hub, struct request *request, struct alert_rule *rule)
{
    const char *actor = rulebook_actor(request);
    const char *user = request_parameter(request, "user");

    if (!actor || !rulebook_find(hub, request, rule))
        return NULL;
    if (!*actor || !user || text_equal(user, actor))
        return user ? user : actor;
    request_refuse(request, 403, "forbidden", "only admins undo what others have done");
    return NULL;
}

/* other is the user of one that is at the target, or NULL. */
static void refuse_undo(struct hub *hub, struct request *request, const char *what,
                        const char *target, const char *other)
{
    if (other && *other && request->caller.role == ROLE_ADMIN)
        request_refuse(request, 404, "not_found",
                       "the %s at %.200s is a user's; name them, as in --user %s", what, target,
                       other);
    else if (other && !*other && request->caller.role != ROLE_ADMIN &&
             rulebook_shows_target(hub, &request->caller, other, target))
        request_refuse(request, 403, "forbidden",
                       "the %s at %.200s is an admin's, and only an admin may undo it", what,
                       target);
    else
        request_refuse(request, 404, "not_found", "%.200s has no such %s at %.200s",
                       request->operand, what, target);
}

static void detach(struct hub *hub, struct request *request, struct alert_rule *rule,
                   const char *user, const char *target)
{
    struct attachment *found = find_attachment(rule, user, target);
    const char *other = NULL;

    if (!found) {
        vec_each (attachment, &rule->attachments)
            other = text_equal(attachment->target, target) ? attachment->user : other;
        refuse_undo(hub, request, "attachment", target, other);
        return;
    }
    attachment_free(found);
    memmove(found, found + 1, (vec_last(&rule->attachments) - found) * sizeof(*found));
    rule->attachments.count--;
    rulebook_save(hub, request, 200, rule);
    rulebook_log(request, rule, "detached it from %s%s%s", target, *user ? ", for " : "", user);
}

void api_detach(struct hub *hub, struct request *request)
{
    const char *target = request_parameter(request, "target");
    struct alert_rule rule = { 0 };
    const char *user = find_to_undo(hub, request, &rule);

    if (user && target)
        detach(hub, request, &rule, user, target);
    else if (user)
        request_refuse(request, 400, "bad_request", "the parameter target is missing");
    alert_rule_free(&rule);
}

static void lift(struct hub *hub, struct request *request, struct alert_rule *rule,
                 const char *user, const char *target)
{
    const int64_t now_s = request->now_ms / SECOND_MS;
    const char *other = NULL;
    struct silence *found;

    alert_rule_drop_silences(rule, now_s);
    found = find_silence(rule, user, target);
    if (!found) {
        vec_each (silence, &rule->silences)
            other = text_equal(silence->target, target) ? silence->user : other;
        refuse_undo(hub, request, "silence", target, other);
        return;
    }
    found->until_s = 0;
    alert_rule_drop_silences(rule, now_s);
    rulebook_save(hub, request, 200, rule);
    rulebook_log(request, rule, "lifted the silence at %s%s%s", target, *user ? ", for " : "",
                 user);
}

void api_lift_silence(struct hub *hub, struct request *request)
{
    const char *target = request_parameter(request, "target");
    struct alert_rule rule = { 0 };
    const char *user = find_to_undo(hub, request, &rule);

    if (user)
        lift(hub, request, &rule, user, target ? target : "cluster");
    alert_rule_free(&rule);
}
