/* The alerts that there have been, and a test of a rule's channels. */
#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "hub/api.h"
#include "hub/auth.h"
#include "hub/bulletin.h"
#include "hub/rulebook.h"
#include "store/alerts.h"
#include "store/deliveries.h"

/* Tests that send mail, in a burst and in an hour. */
#define USER_TESTS 5
#define ADMINS_TESTS 60

/* A page may come short of its limit, so that no request holds the hub up for long. */
#define MOST_SEARCHED 20000
#define MOST_SUBJECTS 50000

struct search {
    const struct hub *hub;
    const struct request *request;
    struct page page;
    struct node_filter nodes;
    const char *job;
    int severity; /* a position in the names, or -1 */
    int64_t last_id;
    size_t searched, subject_count;
};

/* An array's id stands for its tasks. */
static bool is_of_job(const json_t *subject, const char *job)
{
    const char *rest = json_text_at(subject, "job");

    return text_equal(json_text_at(subject, "run"), job) ||
           (text_skip(&rest, job) && strchr("_+", *rest));
}

static bool fits(const struct search *search, const json_t *alert)
{
    const struct caller *caller = &search->request->caller;
    const json_t *subjects = json_at(alert, "subjects");
    bool has_subject = false;

    if (!rulebook_shows_rule(search->hub, caller, json_text_at(alert, "owner")) ||
        (search->severity >= 0 &&
         text_list_position(SEVERITY_NAMES, json_text_at(alert, "severity")) != search->severity))
        return false;
    for (size_t i = 0; i < json_array_size(subjects); i++) {
        const json_t *subject = json_array_get(subjects, i);

        if (!rulebook_shows_subject(search->hub, caller, subject))
            return false;
        has_subject |= (!search->job || is_of_job(subject, search->job)) &&
                       (!search->nodes.names.count ||
                        map_get(&search->nodes.set, json_text_at(subject, "node")));
    }
    return has_subject;
}

static void hide_others_told(json_t *alert, const char *user)
{
    json_t *told = json_at(alert, "told");

    for (size_t i = json_array_size(told); i--;) {
        if (!text_equal(json_text_at(json_array_get(told, i), "user"), user))
            json_array_remove(told, i);
    }
}

static bool take_alert(void *context, json_t *alert)
{
    struct search *search = context;
    const bool is_fit = fits(search, alert);

    if (search->searched++ == MOST_SEARCHED || search->subject_count > MOST_SUBJECTS ||
        (is_fit && json_array_size(search->page.items) == search->page.limit)) {
        json_object_set_new(search->page.answer, "next", json_sprintf("%" PRId64, search->last_id));
        return false;
    }
    search->last_id = json_int_at(alert, "id");
    search->subject_count += json_array_size(json_at(alert, "subjects"));
    if (is_fit && !auth_sees_all(search->hub, &search->request->caller))
        hide_others_told(alert, search->request->caller.user);
    if (is_fit)
        json_array_append(search->page.items, alert);
    return true;
}

static bool read_search(struct request *request, struct search *search, struct alert_filter *filter)
{
    int status = -1;
    struct job_ref ref;

    search->job = request_parameter(request, "job");
    if (!request_time(request, "since", &filter->span.from_ms) ||
        !request_time(request, "until", &filter->span.to_ms) ||
        !request_in_order(request, filter->span.from_ms, filter->span.to_ms) ||
        !request_choice(request, "status", "firing, resolved", &status) ||
        !request_choice(request, "severity", SEVERITY_NAMES, &search->severity) ||
        (search->job && !request_job_ref(request, search->job, &ref)) ||
        !request_nodes(request, &search->nodes) || !request_page(request, &search->page))
        return false;
    filter->without_firing = status == 1;
    filter->without_resolved = status == 0;
    if (!*search->page.cursor || number_parse(search->page.cursor, 1, INT64_MAX, &filter->below_id))
        return true;
    request_refuse(request, 400, "bad_request", "cursor: expected the \"next\" of a page");
    return false;
}

void api_alerts(struct hub *hub, struct request *request)
{
    const struct caller *caller = &request->caller;
    const struct coordinator *coordinator = map_get(&hub->schedule.coordinators, caller->user);
    struct search search = { hub, request, .severity = -1 };
    struct alert_filter filter = { .rule = request_parameter(request, "rule"),
                                   .user = request_parameter(request, "user"),
                                   .span = { 0, CLOCK_MAX_MS },
                                   .below_id = INT64_MAX };

    if (!auth_sees_all(hub, caller) && !coordinator)
        filter.only_user = caller->user;
    if (read_search(request, &search, &filter))
        store_visit_alerts(hub->store, &filter, take_alert, &search);
    node_filter_free(&search.nodes);
}

static void add_channels(struct strings *channels, const char *joined)
{
    struct strings more = { 0 };

    strings_split(&more, joined, "\n");
    vec_each (channel, &more) {
        bool is_new = true;

        vec_each (known, channels)
            is_new &= !text_equal(*known, *channel);
        if (is_new)
            strings_add(channels, *channel);
    }
    strings_free(&more);
}

/* Those of the user's attachments, or of one that they would make. */
static void list_channels(const struct hub *hub, const struct alert_rule *rule, const char *user,
                          struct strings *channels)
{
    const struct attachment next = { .user = (char *)user, .channels = "" };
    char *fallback = bulletin_default_channels(hub->settings);

    vec_each (attachment, &rule->attachments) {
        if (text_equal(attachment->user, user))
            add_channels(channels, alert_rule_channels(rule, attachment, fallback));
    }
    if (!channels->count)
        add_channels(channels, alert_rule_channels(rule, &next, fallback));
    free(fallback);
}

/* The store has the time by which all of their tests will be forgotten. */
static bool may_send_mail(struct hub *hub, struct request *request, const char *user)
{
    const int64_t most = *user ? USER_TESTS : ADMINS_TESTS;
    char *key = xasprintf("alert_tests %s", user);
    const int64_t paid_ms = min64(store_get_number(hub->store, key), request->now_ms + HOUR_MS);
    const int64_t due_ms = max64(paid_ms, request->now_ms) + HOUR_MS / most;
    const int64_t wait_ms = due_ms - request->now_ms - HOUR_MS;

    if (wait_ms > 0)
        request_refuse(request, 429, "too_many",
                       "%" PRId64 " tests an hour may send mail; try again in %s", most,
                       clock_duration_label(wait_ms / SECOND_MS + 1).text);
    else
        store_set_number(hub->store, key, due_ms);
    free(key);
    return wait_ms <= 0;
}

static void post_tests(struct hub *hub, struct request *request, const struct alert_rule *rule,
                       const struct strings *channels, const char *actor)
{
    json_t *message =
        bulletin_test(hub, rule, rulebook_author(&request->caller).text, request->now_ms);
    json_t *items;

    request_reply(request, 202, json_object());
    items = json_put_array(request->answer, "items");
    json_put_array(request->answer, "notes");
    vec_each (channel, channels) {
        const bool is_owner = text_equal(*channel, CHANNEL_OWNER);
        const struct letter letter = { *channel, is_owner || *actor ? request->caller.user : "", "",
                                       message };
        char *shown;
        json_t *item;

        if (is_owner && !*letter.user) {
            rulebook_note(request, CHANNEL_OWNER " is not tested: it stands for the caller here, "
                                                 "and this token is nobody's");
            continue;
        }
        shown = channel_shown(*channel);
        item = json_append_object(items);
        json_put_int(item, "id", store_post_letter(hub->store, &letter, request->now_ms));
        json_put_text(item, "channel", shown);
        free(shown);
    }
    rulebook_log(request, rule, "tested it");
    json_decref(message);
}

void api_test_rule(struct hub *hub, struct request *request)
{
    const char *actor = rulebook_actor(request);
    struct alert_rule rule = { 0 };
    struct strings channels = { 0 };
    bool has_mail = false;

    if (actor && rulebook_find(hub, request, &rule)) {
        list_channels(hub, &rule, actor, &channels);
        vec_each (channel, &channels)
            has_mail |= strncmp(*channel, "mail:", strlen("mail:")) == 0;
        if (!channels.count)
            request_refuse(request, 409, "no_channel",
                           "%s would tell nobody: give it a channel with --notify, or set notify "
                           "under [alerts]",
                           rule.name);
        else if ((!has_mail && !*actor) || may_send_mail(hub, request, actor))
            post_tests(hub, request, &rule, &channels, actor);
    }
    strings_free(&channels);
    alert_rule_free(&rule);
}
