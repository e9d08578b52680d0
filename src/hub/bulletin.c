#include "hub/bulletin.h"

#include "alert/expression.h"
#include "base/text.h"
#include "client/http.h"
#include "hub/tracker.h"
#include "report/report.h"

/* Nobody reads further, and a report takes time. */
#define MOST_DIAGNOSED 20

static const json_t *first_subject(const json_t *message, const json_t *alert, size_t *at)
{
    const json_t *subjects = json_at(message, "subjects");

    while (*at < json_array_size(subjects) &&
           json_int_at(json_array_get(subjects, *at), "alert") != json_int_at(alert, "id"))
        ++*at;
    return json_array_get(subjects, *at);
}

static void put_links(const struct hub *hub, json_t *alert, const char *rule, const json_t *subject)
{
    const char *job = json_text_at(subject, "job");
    const char *node = json_text_at(subject, "node");
    struct buf url = { 0 };

    buf_printf(&url, "%s/#/%s/", hub->url, *job ? "jobs" : *node ? "nodes" : "alerts");
    http_escape(&url, *job ? json_text_at(subject, "run") : *node ? node : rule);
    json_put_text(alert, "url", url.data);
    json_object_set_new(alert, "command",
                        json_sprintf("sweat %s %s",
                                     *job    ? "job"
                                     : *node ? "node"
                                             : "alert show",
                                     *job    ? job
                                     : *node ? node
                                             : rule));
    buf_free(&url);
}

static void put_joined(json_t *alert, const char *key, const char *first, const char *second)
{
    json_object_set_new(alert, key,
                        json_sprintf("%s%s%s", first, *first && *second ? "; " : "", second));
}

/* The report has the verdict's words itself, and lists those of other states. NULL for none. */
static const json_t *find_explanation(const json_t *report, const char *state)
{
    const json_t *explanations = json_at(report, "explanations");

    for (size_t i = 0; i < json_array_size(explanations); i++) {
        if (text_equal(json_text_at(json_array_get(explanations, i), "state"), state))
            return json_array_get(explanations, i);
    }
    return text_equal(json_text_at(report, "verdict"), state) ? report : NULL;
}

static void explain(json_t *alert, const json_t *report, const char *state)
{
    const json_t *words = find_explanation(report, state);

    if (!words)
        return;
    put_joined(alert, "evidence", json_text_at(alert, "evidence"), json_text_at(words, "evidence"));
    put_joined(alert, "advice", json_text_at(words, "advice"), json_text_at(alert, "advice"));
}

/* A job's state says why its GPUs do too little, but not why one is hot or lost. */
static bool is_explained_by_state(const char *when)
{
    struct expression expression;
    struct error ignored;
    size_t fault;

    if (expression_parse(when, &expression, &fault, &ignored) < 0)
        return false;
    return expression.kind == EXPRESSION_STATE ||
           (expression.kind == EXPRESSION_METRIC && expression_is_about_work(&expression));
}

static void diagnose(const struct hub *hub, json_t *alert, const json_t *subject, bool explains,
                     int64_t now_ms)
{
    const struct entry *entry = map_get(&hub->roster.by_run, json_text_at(subject, "run"));
    struct buf text = { 0 };
    struct standing standing;
    const char *state;
    json_t *report;

    if (!entry || !entry->stored.run.allocations.count)
        return;
    tracker_standing(hub, &entry->stored, now_ms, &standing);
    report = report_json(&standing.view, 1, false, &hub->settings->rules);
    state = json_text_at(report, "state_now");
    buf_printf(&text, "Job %s ", json_text_at(report, "id"));
    if (*state)
        buf_printf(&text, "is %s now, and its verdict so far is %s. ", state,
                   json_text_at(report, "verdict"));
    else
        buf_printf(&text, "has ended, with the verdict %s. ", json_text_at(report, "verdict"));
    buf_puts(&text, json_text_at(report, "headline"));
    json_put_text(alert, "diagnosis", text.data);
    /* One GPU's state may not be the job's. */
    if (explains)
        explain(alert, report,
                *json_text_at(subject, "value") ? json_text_at(subject, "value") : state);
    buf_free(&text);
    json_decref(report);
    summary_free(&standing.summary);
}

/* For a rule without advice, about something that has no diagnosis. */
static void advise_by_default(json_t *alert)
{
    if (!*json_text_at(alert, "advice"))
        json_object_set_new(alert, "advice",
                            json_sprintf("see with `%s` what else changed; if this is normal, "
                                         "change the rule or silence it",
                                         json_text_at(alert, "command")));
}

void bulletin_complete(const struct hub *hub, json_t *message, int64_t now_ms)
{
    static const char *const repeated[] = { "diagnosis", "evidence", "advice", "url", "command" };
    const bool is_firing = text_equal(json_text_at(message, "status"), "firing");
    const bool explains = is_firing && is_explained_by_state(json_text_at(message, "when"));
    const json_t *alerts = json_at(message, "alerts");
    size_t at = 0;

    for (size_t i = 0; i < json_array_size(alerts); i++) {
        json_t *alert = json_array_get(alerts, i);
        const json_t *subject = first_subject(message, alert, &at);

        put_links(
            hub, alert,
            alert_rule_full_name(json_text_at(message, "owner"), json_text_at(message, "rule"))
                .text,
            subject);
        json_object_set_new(alert, "diagnosis",
                            json_sprintf("%s %s on %s.", json_text_at(message, "when"),
                                         is_firing ? "holds" : "held",
                                         json_text_at(alert, "place")));
        if (i < MOST_DIAGNOSED)
            diagnose(hub, alert, subject, explains, now_ms);
        advise_by_default(alert);
    }
    for (size_t i = 0; i < COUNT_OF(repeated); i++)
        json_object_set(message, repeated[i],
                        json_object_get(json_array_get(alerts, 0), repeated[i]));
}

json_t *bulletin_test(const struct hub *hub, const struct alert_rule *rule, const char *author,
                      int64_t now_ms)
{
    json_t *message = json_object();
    char *evidence = xasprintf("%s asked for this test", author);

    json_put_text(message, "rule", rule->name);
    json_put_text(message, "owner", rule->owner);
    json_put_text(message, "status", "test");
    json_put_text(message, "severity", severity_name(rule->severity));
    json_put_text(message, "when", rule->when);
    json_object_set_new(message, "summary", json_sprintf("%s: a test of this channel", rule->name));
    json_put_int(message, "time", now_ms / SECOND_MS);
    json_put_int(message, "subject_count", 0);
    json_put_array(message, "subjects");
    json_object_set_new(message, "diagnosis",
                        json_sprintf("This is only a test. An alert will come here when %s has "
                                     "held for %s where the rule is attached.",
                                     rule->when,
                                     clock_duration_label(rule->for_ms / SECOND_MS).text));
    json_put_text(message, "evidence", evidence);
    json_put_text(message, "advice", "there is nothing to do");
    put_links(hub, message, alert_rule_full_name(rule->owner, rule->name).text, NULL);
    free(evidence);
    return message;
}

char *bulletin_default_channels(const struct settings *settings)
{
    struct strings channels = { 0 };
    struct buf joined = { 0 };

    strings_split(&channels, settings->alerts.notify, ", ");
    vec_each (channel, &channels)
        buf_join(&joined, "\n", *channel);
    strings_free(&channels);
    return buf_take(&joined);
}
