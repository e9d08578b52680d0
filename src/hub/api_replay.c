/* Tries a rule on the past, as an errand. */
#include "alert/target.h"
#include "base/text.h"
#include "hub/api.h"
#include "hub/errands.h"
#include "hub/replay.h"
#include "hub/rulebook.h"

#define DEFAULT_SPAN_MS (7 * DAY_MS)

/* From when it is asked for, and so with its wait. */
#define LONGEST_MS (10 * MINUTE_MS)

struct trial {
    struct errand errand;
    struct alert_rule rule;
    struct span span;
    int64_t deadline_ms; /* by the steady clock */
};

static void run(struct errand *errand, struct hub *view)
{
    const struct trial *trial = (struct trial *)errand;
    struct error err;
    json_t *answer;

    if (clock_steady_ms() >= trial->deadline_ms) {
        request_refuse(errand->request, 503, "busy", "other replays took too long; ask later");
        return;
    }
    answer = replay_run(view, &trial->rule, trial->span, trial->deadline_ms, &err);
    if (answer)
        request_reply(errand->request, 200, answer);
    else
        request_refuse(errand->request, 400, "bad_request", "%s", err.message);
}

static void end(struct errand *errand, struct hub *hub, bool is_done)
{
    (void)hub, (void)is_done;
    alert_rule_free(&((struct trial *)errand)->rule);
    free(errand);
}

/* user is NULL to keep none. */
static void keep_attachments(struct alert_rule *rule, const char *user)
{
    size_t kept = 0;

    vec_each (attachment, &rule->attachments) {
        if (user && text_equal(attachment->user, user))
            rule->attachments.items[kept++] = *attachment;
        else
            attachment_free(attachment);
    }
    rule->attachments.count = kept;
}

static void attach(struct request *request, struct alert_rule *rule, const char *text,
                   const char *user)
{
    struct target target;
    struct error err;

    if (target_parse(text, &target, &err) < 0 || target_check_unit(&target, rule->unit, &err) < 0)
        request_refuse(request, 400, "bad_request", "%s", err.message);
    rulebook_blame(request, "target");
    target_free(&target);
    *vec_push(&rule->attachments) = (struct attachment){ xstrdup(text), .user = xstrdup(user) };
    alert_rule_fill(rule);
}

/* An attachment that names a user finds only that user's jobs, and tells nobody else. */
static void aim(struct request *request, struct alert_rule *rule)
{
    const char *target = request_parameter(request, "target");
    const char *actor = rulebook_actor(request);

    if (!actor)
        return;
    if (*actor && rule->unit != UNIT_GPU && rule->unit != UNIT_JOB) {
        request_refuse(request, 403, "forbidden",
                       "%s is not about jobs, so only an admin may replay it", rule->name);
        return;
    }
    if (target || *actor)
        keep_attachments(rule, target ? NULL : actor);
    if (!rule->attachments.count)
        attach(request, rule, target ? target : "cluster", *actor ? actor : rule->owner);
    vec_each (silence, &rule->silences)
        silence_free(silence);
    vec_free(&rule->silences);
}

static void find_rule(struct hub *hub, struct request *request, struct alert_rule *rule)
{
    struct error err;

    hub_begin(hub);
    rulebook_find(hub, request, rule);
    if (hub_end(hub, &err) < 0)
        request_refuse(request, 503, "store_failed", "the hub's store failed: %s", err.message);
}

static bool read_span(struct request *request, struct span *span)
{
    span->to_ms = request->now_ms;
    if (!request_time(request, "until", &span->to_ms))
        return false;
    span->from_ms = span->to_ms > DEFAULT_SPAN_MS ? span->to_ms - DEFAULT_SPAN_MS : 0;
    return request_time(request, "since", &span->from_ms) &&
           request_in_order(request, span->from_ms, span->to_ms);
}

void api_replay(struct hub *hub, struct request *request)
{
    static const struct errand_ops ops = { .needs_readings = true, .run = run, .end = end };
    struct trial *trial = xcalloc(1, sizeof(*trial));

    *trial = (struct trial){ { &ops, request }, .deadline_ms = clock_steady_ms() + LONGEST_MS };
    if (read_span(request, &trial->span))
        find_rule(hub, request, &trial->rule);
    if (!request->status)
        aim(request, &trial->rule);
    if (request->status)
        end(&trial->errand, hub, false);
    else
        errands_add(hub->replays, hub, &trial->errand);
}
