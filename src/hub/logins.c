#include "hub/logins.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "hub/auth.h"
#include "hub/secret.h"

/* Of links, and of sessions, for one token or uid. */
#define MOST_LOGINS 20

/* A browser does not keep cookies apart by port, so each store has a name of its own for them. */
#define COOKIE_NUMBER "cookie_number"
#define COOKIE_START "sweat_%" PRIx64 "="

static int64_t lifetime_ms(const struct hub *hub, enum login_kind kind)
{
    return kind == LOGIN_LINK ? LOGINS_LINK_MS : hub->settings->web.session_lifetime_ms;
}

char *logins_add(struct hub *hub, enum login_kind kind, const struct caller *maker, int64_t now_ms)
{
    struct login login = { .kind = kind, .uid = maker->uid, .created_ms = now_ms };
    char *secret = secret_create("");

    text_copy(login.token, sizeof(login.token), maker->token);
    text_copy(login.user, sizeof(login.user), maker->user);
    if (!store_get_number(hub->store, COOKIE_NUMBER))
        store_set_number(hub->store, COOKIE_NUMBER, (int64_t)(number_random() >> 16) | 1);
    store_expire_logins(hub->store, kind, now_ms - lifetime_ms(hub, kind));
    store_add_login(hub->store, &login, secret_hash(secret).text, MOST_LOGINS);
    return secret;
}

bool logins_find(struct hub *hub, enum login_kind kind, const char *secret, int64_t now_ms,
                 struct caller *caller)
{
    struct login login;
    struct token token;

    if (!store_find_login(hub->store, kind, secret_hash(secret).text, &login) ||
        now_ms - login.created_ms >= lifetime_ms(hub, kind) ||
        !(*login.token ? store_find_token_named(hub->store, login.token, &token)
                       : hub->settings->access.munge))
        return false;
    *caller = (struct caller){ .uid = login.uid, .proof = PROOF_COOKIE };
    text_copy(caller->token, sizeof(caller->token), login.token);
    text_copy(caller->user, sizeof(caller->user), login.user);
    caller->role = *login.token ? token.role : auth_role_of(hub, caller);
    return true;
}

void logins_remove(struct hub *hub, enum login_kind kind, const char *secret)
{
    store_remove_login(hub->store, kind, secret_hash(secret).text);
}

char *logins_cookie(struct hub *hub, const struct request *request)
{
    const char *at = request_header(request, "Cookie");
    char *start = at ? xasprintf(COOKIE_START, store_get_number(hub->store, COOKIE_NUMBER)) : NULL;
    char *secret = NULL;

    for (; at && *at && !secret; at += strcspn(at, ";")) {
        at += strspn(at, "; ");
        if (text_skip(&at, start))
            secret = xstrndup(at, strcspn(at, "; "));
    }
    free(start);
    return secret;
}

/* A proxy may add TLS or take it off, but a browser names its page's origin in every change. */
static bool browser_uses_tls(const struct hub *hub, const struct request *request)
{
    const char *origin = request_header(request, "Origin");

    if (!origin || !text_skip(&origin, "http"))
        return hub->fingerprint != NULL;
    return *origin == 's';
}

/* With no Path, a browser keeps it for the folder that it asked in: api/v1, under any prefix. */
void logins_set_cookie(struct hub *hub, struct request *request, const char *secret)
{
    char *cookie = xasprintf(COOKIE_START "%s; Max-Age=%" PRId64 "; HttpOnly; SameSite=Strict%s",
                             store_get_number(hub->store, COOKIE_NUMBER), secret,
                             *secret ? lifetime_ms(hub, LOGIN_SESSION) / SECOND_MS : 0,
                             browser_uses_tls(hub, request) ? "; Secure" : "");

    request_add_header(request, "Set-Cookie", cookie);
    free(cookie);
}
