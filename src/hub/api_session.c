/* Logging a browser in and out. docs/security.md gives the rules. */
#include "hub/api.h"
#include "hub/auth.h"
#include "hub/logins.h"

static void put_caller(json_t *answer, const struct caller *caller)
{
    json_put_text(answer, "role", role_name(caller->role));
    json_put_text(answer, "user", caller->user);
}

void api_add_link(struct hub *hub, struct request *request)
{
    char *secret = logins_add(hub, LOGIN_LINK, &request->caller, request->now_ms);

    request_reply(request, 201, json_object());
    put_caller(request->answer, &request->caller);
    json_put_text(request->answer, "login", secret);
    json_put_int(request->answer, "expires_in", LOGINS_LINK_MS / SECOND_MS);
    json_put_text(request->answer, "url", *hub->settings->web.url ? hub->url : NULL);
    json_put_text(request->answer, "certificate",
                  *hub->settings->hub.tls_cert ? NULL : hub->certificate_hash);
    free(secret);
}

static void end_session(struct hub *hub, const struct request *request)
{
    char *secret = logins_cookie(hub, request);

    if (secret)
        logins_remove(hub, LOGIN_SESSION, secret);
    free(secret);
}

static void open_session(struct hub *hub, struct request *request, const struct caller *maker)
{
    char *secret = logins_add(hub, LOGIN_SESSION, maker, request->now_ms);

    put_caller(request->answer, maker);
    logins_set_cookie(hub, request, secret);
    free(secret);
}

static void follow_link(struct hub *hub, struct request *request, const char *link)
{
    struct caller maker;
    struct error ignored;

    if (!logins_find(hub, LOGIN_LINK, link, clock_now_ms(), &maker)) {
        request_refuse(request, 401, "unauthorized",
                       "this link has been used, has expired, or was not copied whole");
        return;
    }
    logins_remove(hub, LOGIN_LINK, link);
    end_session(hub, request);
    request_reply(request, 200, json_object());
    /* A cookie would outlast the site's own logout. */
    if (!sso_user(&hub->sso, request, &ignored))
        open_session(hub, request, &maker);
}

void api_add_session(struct hub *hub, struct request *request)
{
    json_t *body = json_loadb(buf_text(&request->body), request->body.length, 0, NULL);

    if (auth_check_origin(request))
        follow_link(hub, request, json_text_at(body, "login"));
    json_decref(body);
}

void api_remove_session(struct hub *hub, struct request *request)
{
    if (!auth_check_origin(request))
        return;
    end_session(hub, request);
    request_reply(request, 200, json_object());
    logins_set_cookie(hub, request, "");
}
