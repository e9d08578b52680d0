/* Exchanges a MUNGE credential for a session. docs/security.md explains the steps. */
#include <unistd.h>

#include "base/text.h"
#include "base/user.h"
#include "client/credential.h"
#include "hub/api.h"
#include "hub/auth.h"

void api_login_terms(struct hub *hub, struct request *request)
{
    json_t *terms = json_object();

    json_put_bool(terms, "munge", hub->settings->access.munge);
    json_put_int(terms, "uid", geteuid());
    json_put_text(terms, "fingerprint", hub->fingerprint);
    request_reply(request, 200, terms);
}

/* A client states what it saw of the connection. If that is not what this hub offers, somebody in
 * between is passing the credential on. */
static bool is_our_channel(const struct hub *hub, const char *channel)
{
    return text_equal(channel, "verified") ||
           text_equal(channel, hub->fingerprint ? hub->fingerprint : "plain");
}

static enum role role_for(const struct hub *hub, const struct caller *caller, enum role wanted)
{
    if (wanted != ROLE_AGENT)
        return auth_role_of(hub, caller);
    return auth_is_operator(hub, caller) ||
                   text_list_has(hub->settings->access.agents, caller->user)
               ? ROLE_AGENT
               : ROLE_NONE;
}

/* The proof is sealed for the caller alone. One that others could open would be a credential of the
 * hub's user, handed to anyone who asks. */
static void welcome(struct hub *hub, struct request *request, const struct caller *caller,
                    const char *nonce)
{
    json_t *claim = json_object();
    struct error err;
    char *proof;

    json_put_text(claim, "answers", nonce);
    proof = credential_seal(hub->settings->access.munge_socket, claim, caller->uid, &err);
    json_decref(claim);
    if (!proof) {
        request_refuse(request, 503, "munge_failed", "on the hub's side, %s", err.message);
        return;
    }
    request_reply(request, 200, json_object());
    json_put_text(request->answer, "proof", proof);
    if (caller->role != ROLE_NONE) {
        char *token = auth_session(hub->auth, caller);

        json_put_text(request->answer, "token", token);
        json_put_int(request->answer, "expires_in", AUTH_SESSION_MS / SECOND_MS);
        free(token);
    }
    free(proof);
}

static void consider(struct hub *hub, struct request *request, const json_t *claim, int64_t uid)
{
    const char *wanted = json_text_at(claim, "sweat_login");
    struct caller caller = { .uid = uid };
    char *name = user_name(uid);

    text_copy(caller.user, sizeof(caller.user), name);
    free(name);
    if (!text_equal(wanted, "none"))
        caller.role = role_for(hub, &caller, role_named(wanted));
    if (!text_list_has("none,user,agent", wanted))
        request_refuse(request, 401, "unauthorized",
                       "the MUNGE credential is not a login to sweat");
    else if (!is_our_channel(hub, json_text_at(claim, "channel")))
        request_refuse(request, 401, "unauthorized",
                       "the login was made for another server: something is relaying it");
    else if (!caller.role && text_equal(wanted, "agent"))
        request_refuse(request, 403, "forbidden",
                       "%s may not run an agent; add the user to agents under [access] on the hub",
                       caller.user);
    else
        welcome(hub, request, &caller, json_text_at(claim, "nonce"));
}

void api_login(struct hub *hub, struct request *request)
{
    const struct access_settings *access = &hub->settings->access;
    struct error err = { "this hub takes only tokens" };
    json_t *claim = NULL;
    int64_t uid = -1;

    if (access->munge)
        claim = credential_open(access->munge_socket, buf_text(&request->body), &uid, &err);
    if (claim)
        consider(hub, request, claim, uid);
    else
        request_refuse(request, 401, "unauthorized", "the hub refuses the login: %s", err.message);
    json_decref(claim);
}
