/* Alertmanager's API v2. It knows an alert by its labels, so these come from the echo of the firing
 * message, whatever has joined the alert since. It forgets all alerts when it restarts, and ends
 * each at its endsAt, so those that fire are sent again and again. */
#include <time.h>

#include "base/number.h"
#include "base/text.h"
#include "notify/internal.h"

#define PATH "/api/v2/alerts"

/* A firing alert outlasts so many lost reminders, and a restart of the hub. */
#define REMINDERS_MISSED 4
#define LEAST_LEASE_MS (15 * MINUTE_MS)

/* For what no later message resolves, such as a test. It outlasts the usual group_wait. */
#define NOTICE_MS (5 * MINUTE_MS)

char *alertmanager_url(const char *address)
{
    const char *rest = address + strcspn(address, "?#");
    size_t length = rest - address;

    while (length && address[length - 1] == '/')
        length--;
    if (length > strlen(PATH) && !strncmp(address + length - strlen(PATH), PATH, strlen(PATH)))
        length -= strlen(PATH);
    return xasprintf("%.*s" PATH "%s", (int)length, address, rest);
}

static void put_time(json_t *alert, const char *key, int64_t seconds)
{
    const time_t time = seconds;
    struct label text = { 0 };
    struct tm parts;

    strftime(text.text, sizeof(text.text), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&time, &parts));
    json_put_text(alert, key, text.text);
}

static void put_known(json_t *object, const char *key, const char *text)
{
    struct buf safe = { 0 };

    text_escape(&safe, text);
    if (safe.length)
        json_put_text(object, key, safe.data);
    buf_free(&safe);
}

/* Returns its labels. The labels are made from identity, and the annotations from news. */
static json_t *add_alert(json_t *body, const json_t *identity, const json_t *news,
                         const char *summary, int64_t from_s, int64_t to_s)
{
    static const char *const notes[] = { "evidence", "advice", "command", "reason" };
    const char *rule = json_text_at(identity, "rule");
    json_t *alert = json_append_object(body);
    json_t *labels = json_put_object(alert, "labels");
    json_t *annotations = json_put_object(alert, "annotations");

    put_known(labels, "alertname", *rule ? rule : "sweat");
    put_known(labels, "severity", json_text_at(identity, "severity"));
    put_known(labels, "source", "sweat");
    put_known(annotations, "summary", summary);
    put_known(annotations, "description", json_text_at(news, "diagnosis"));
    for (size_t i = 0; i < COUNT_OF(notes); i++)
        put_known(annotations, notes[i], json_text_at(news, notes[i]));
    put_known(alert, "generatorURL", json_text_at(news, "url"));
    put_time(alert, "startsAt", min64(from_s, to_s));
    put_time(alert, "endsAt", to_s);
    return labels;
}

static void add_echo(json_t *body, const json_t *echo, const json_t *news, int64_t to_s)
{
    char *summary = xasprintf("%s on %s", json_text_at(echo, "when"), json_text_at(news, "place"));
    json_t *labels = add_alert(body, echo, news, summary, json_int_at(echo, "fired"), to_s);

    json_object_update(labels, json_at(echo, "shared"));
    json_object_set_new(labels, "alert_id",
                        json_sprintf("%lld", (long long)json_int_at(echo, "id")));
    free(summary);
}

static void add_firing(json_t *body, const json_t *echoes, int64_t to_s)
{
    for (size_t i = 0; i < json_array_size(echoes); i++)
        add_echo(body, json_array_get(echoes, i), json_array_get(echoes, i), to_s);
}

/* The echoes are in the order of the alerts. */
static void add_resolved(json_t *body, const struct delivery *delivery)
{
    const json_t *alert;
    size_t at = 0;
    size_t i;

    json_array_foreach (json_at(delivery->letter.message, "alerts"), i, alert) {
        const json_t *echo = json_array_get(delivery->echoes, at);
        const int64_t resolved_s = json_int_at(alert, "resolved");

        if (json_int_at(echo, "id") != json_int_at(alert, "id"))
            continue;
        add_echo(body, echo, alert, resolved_s ? resolved_s : delivery->created_ms / SECOND_MS);
        at++;
    }
}

json_t *alertmanager_body(const struct delivery *delivery, int64_t now_ms, int64_t resend_ms)
{
    const int64_t lease_s =
        (now_ms + max64(REMINDERS_MISSED * resend_ms, LEAST_LEASE_MS)) / SECOND_MS;
    const json_t *message = delivery->letter.message;
    const char *status = json_text_at(message, "status");
    json_t *body = json_array();

    if (!message) {
        add_firing(body, delivery->echoes, lease_s);
    } else if (text_equal(status, "firing")) {
        json_t *echoes = delivery_echoes(message);

        add_firing(body, echoes, lease_s);
        json_decref(echoes);
    } else if (text_equal(status, "resolved")) {
        add_resolved(body, delivery);
    } else {
        json_t *labels = add_alert(body, message, message, json_text_at(message, "summary"),
                                   min64(delivery->created_ms, now_ms) / SECOND_MS,
                                   (now_ms + NOTICE_MS) / SECOND_MS);

        put_known(labels, "kind", status);
        put_known(labels, "delivery", delivery->key);
    }
    return body;
}
