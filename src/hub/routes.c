#include "hub/routes.h"

#include "base/text.h"
#include "hub/api.h"
#include "hub/auth.h"
#include "hub/ingest.h"
#include "hub/shipping.h"
#include "hub/site.h"
#include "hub/tc3.h"
#include "hub/tencent.h"

#define SMALL_BODY_BYTES 16384
#define TENCENT_BODY_BYTES ((size_t)10 << 20)

#define ONLY(role) (1U << (role))
#define ANYONE (~0U)
#define READERS (ONLY(ROLE_USER) | ONLY(ROLE_ADMIN))
#define PUSHERS (ONLY(ROLE_AGENT) | ONLY(ROLE_SCHEDULER))
#define PAGED "limit, cursor"

static const struct route {
    const char *method;
    const char *path; /* one that ends in a slash takes an operand, but for the root */
    unsigned roles;
    const char *parameters;
    api_handler *handle;
} routes[] = {
    { "GET", "/", ANYONE, "", api_asset },
    { "POST", "/", ANYONE, "", api_tencent }, /* which checks signatures itself */
    { "GET", "/app.css", ANYONE, "", api_asset },
    { "GET", "/app.js", ANYONE, "", api_asset },
    { "GET", "/icon.svg", ANYONE, "", api_asset },
    { "GET", "/healthz", ANYONE, "", api_health },
    { "GET", "/metrics", READERS, "holders", api_prometheus },
    { "GET", "/api/v1/login", ANYONE, "", api_login_terms },
    { "POST", "/api/v1/login", ANYONE, "", api_login },
    { "POST", "/api/v1/login/links", READERS, "", api_add_link },
    { "POST", "/api/v1/session", ANYONE, "", api_add_session },
    { "DELETE", "/api/v1/session", ANYONE, "", api_remove_session },
    { "POST", "/api/v1/frames", PUSHERS, "", api_push },
    { "GET", "/api/v1/status", READERS, "", api_status },
    { "GET", "/api/v1/overview", READERS, "", api_overview },
    { "GET", "/api/v1/metrics", READERS, PAGED, api_metrics },
    { "GET", "/api/v1/partitions", READERS, PAGED, api_partitions },
    { "GET", "/api/v1/cluster", READERS, "part, jobs, unit, partition", api_cluster },
    { "GET", "/api/v1/jobs", READERS,
      "user, account, partition, state, verdict, node, since, until, expand, sort, reverse, "
      "search, timeline, " PAGED,
      api_jobs },
    { "GET", "/api/v1/jobs/", READERS, "", api_job },
    { "GET", "/api/v1/timelines/", READERS, "since, until, points, " PAGED, api_timeline },
    { "GET", "/api/v1/why/", READERS, "", api_why },
    { "GET", "/api/v1/nodes", READERS,
      "partition, node, search, only, sort, reverse, troubles, brief, " PAGED, api_nodes },
    { "GET", "/api/v1/nodes/", READERS, "", api_node },
    { "GET", "/api/v1/query", READERS,
      "metric, node, gpu, job, since, until, period, points, stat, by, per_device, detail, " PAGED,
      api_query },
    { "GET", "/api/v1/events", READERS, "node, job, kind, cause, since, until, " PAGED,
      api_events },
    { "GET", "/api/v1/alerts/deliveries", READERS, "status, rule, " PAGED, api_deliveries },
    { "GET", "/api/v1/alerts/deliveries/", READERS, "", api_delivery },
    { "GET", "/api/v1/findings", READERS, "kind, node, since, until, " PAGED, api_findings },
    { "GET", "/api/v1/reclaims", READERS, "since, until, " PAGED, api_reclaims },
    { "GET", "/api/v1/ledger", READERS, "by, since, until", api_ledger },
    { "GET", "/api/v1/states", READERS, "since, until, points", api_states },
    { "GET", "/api/v1/queue", READERS, "since, until, points", api_queue },
    { "GET", "/api/v1/map", READERS, "", api_map },
    { "GET", "/api/v1/alerts/replays/", READERS, "since, until, target", api_replay },
    { "GET", "/api/v1/alerts/digests", READERS, "until", api_digests },
    { "GET", "/api/v1/alerts/digests/", READERS, "until", api_digests },
    { "GET", "/api/v1/shares", READERS, "all, since, until", api_shares },
    { "GET", "/api/v1/shares/", READERS, "since, until", api_shares },
    { "GET", "/api/v1/alerts", READERS,
      "rule, status, severity, user, job, node, since, until, " PAGED, api_alerts },
    { "GET", "/api/v1/alerts/rules", READERS, PAGED, api_rules },
    { "POST", "/api/v1/alerts/rules", READERS, "", api_add_rule },
    { "GET", "/api/v1/alerts/rules/", READERS, "", api_rule },
    { "PATCH", "/api/v1/alerts/rules/", READERS, "", api_edit_rule },
    { "DELETE", "/api/v1/alerts/rules/", READERS, "", api_remove_rule },
    { "POST", "/api/v1/alerts/attachments/", READERS, "", api_attach },
    { "DELETE", "/api/v1/alerts/attachments/", READERS, "target, user", api_detach },
    { "POST", "/api/v1/alerts/silences/", READERS, "", api_silence },
    { "DELETE", "/api/v1/alerts/silences/", READERS, "target, user", api_lift_silence },
    { "POST", "/api/v1/alerts/tests/", READERS, "", api_test_rule },
    { "GET", "/api/v1/tokens", ONLY(ROLE_ADMIN), PAGED, api_tokens },
    { "POST", "/api/v1/tokens", ONLY(ROLE_ADMIN), "", api_add_token },
    { "DELETE", "/api/v1/tokens/", ONLY(ROLE_ADMIN), "", api_remove_token },
};

/* Returns whether any route has the path. */
static bool find_route(struct request *request)
{
    const char *method = text_equal(request->method, "HEAD") ? "GET" : request->method;
    bool path_exists = false;

    /* Tencent's clients can also GET the root, which is otherwise the dashboard. */
    if (text_equal(method, "GET") && text_equal(request->path, "/") && tencent_is_asked(request))
        method = "POST";
    for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++) {
        const char *rest = request->path;

        if (!text_skip(&rest, route->path) ||
            (rest[-1] == '/' && route->path[1]) != (*rest != '\0'))
            continue;
        path_exists = true;
        if (text_equal(route->method, method)) {
            request->route = route;
            request->operand = rest;
        }
    }
    return path_exists;
}

/* Some proxies pass their prefix on, and some take it off. */
static bool find_route_under_prefix(const struct hub *hub, struct request *request)
{
    const char *rest = site_strip_prefix(hub->url, request->path);

    if (find_route(request))
        return true;
    if (rest)
        request->path = rest;
    return rest && find_route(request);
}

static bool asks_for_page(const struct request *request)
{
    const char *accepted = request_header(request, "Accept");

    return accepted && text_list_has(accepted, "text/html");
}

/* With one of these, a login could outlast its time. */
static bool makes_credential(const struct route *route)
{
    return route->handle == api_add_link || route->handle == api_add_token;
}

/* A mistyped filter that was passed over would give a wrong answer. */
static void check_parameters(struct request *request)
{
    const char *known = request->route->parameters;

    vec_each (parameter, &request->parameters) {
        if (!text_list_has(known, parameter->name))
            request_refuse(request, 400, "bad_request", "unknown parameter '%.80s'; %s takes %s",
                           parameter->name, request->route->path, *known ? known : "none");
        else if (request_parameter(request, parameter->name) != parameter->value)
            request_refuse(request, 400, "bad_request",
                           "%s is given twice; join several values with commas", parameter->name);
    }
}

static void end_work(struct hub *hub, struct request *request)
{
    struct error err;

    if (hub_end(hub, &err) < 0)
        request_refuse(request, 503, "store_failed", "the hub's store failed: %s", err.message);
}

size_t routes_admit(struct hub *hub, struct request *request)
{
    const bool path_exists = find_route_under_prefix(hub, request);
    const struct route *route = request->route;

    if (route && route->handle == api_tencent) {
        hub_begin(hub);
        tc3_admit(hub, request);
        end_work(hub, request);
        return TENCENT_BODY_BYTES;
    }
    if (!path_exists && asks_for_page(request)) {
        request_refuse(request, 404, "not_found",
                       "there is no page %.200s; a proxy's prefix must be part of url under [web]",
                       request->path);
    } else if (!route || route->roles != ANYONE) {
        hub_begin(hub);
        auth_identify(hub, request);
        end_work(hub, request);
        request->is_identified = !request->status;
    }
    if (request->status)
        return 0;
    if (!route)
        request_refuse(request, path_exists ? 405 : 404, path_exists ? "bad_method" : "not_found",
                       "there is no %.20s %.200s", request->method, request->path);
    else if (!(route->roles & ONLY(request->caller.role)))
        request_refuse(request, 403, "forbidden", "the %s role may not %s %s",
                       role_name(request->caller.role), route->method, route->path);
    else if (request->caller.proof != PROOF_BEARER && makes_credential(route))
        request_refuse(request, 403, "forbidden", "a browser's login cannot make links or tokens");
    else if (route->handle != api_asset) /* Portals add parameters of their own to links. */
        check_parameters(request);
    return route && route->handle == api_push ? ingest_body_limit(request->caller.role)
                                              : SMALL_BODY_BYTES;
}

void routes_handle(struct hub *hub, struct request *request)
{
    /* These may join a queue, and must not be answered before their turn. */
    if (request->route->handle == api_push || request->route->handle == api_ledger ||
        request->route->handle == api_replay || request->route->handle == api_digests ||
        request->route->handle == api_shares || request->route->handle == api_states) {
        request->route->handle(hub, request);
        return;
    }
    hub_begin(hub);
    /* The token may have been removed while the body was on its way. */
    if (!text_equal(request->route->method, "GET") && request->route->roles != ANYONE)
        auth_identify(hub, request);
    if (!request->status)
        request->route->handle(hub, request);
    if (text_equal(request->route->method, "GET") || request->route->handle == api_tencent)
        shipping_park_if_lacking(hub, request);
    end_work(hub, request);
}

void routes_finish(struct request *request)
{
    if (request->route && request->route->handle == api_tencent)
        tencent_wrap(request);
}
