#include "hub/auth.h"

#include <gnutls/crypto.h>
#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "base/user.h"
#include "hub/logins.h"
#include "hub/secret.h"

#define TOKEN_PREFIX "sweat_"
#define SESSION_PREFIX "session."

struct auth {
    uint64_t key[4];
    char own_user[NAME_SIZE];
};

static struct hex signature_of(const struct auth *auth, const char *text, size_t length)
{
    return secret_hex(secret_mac(auth->key, sizeof(auth->key), text, length).bytes, MAC_BYTES);
}

struct auth *auth_create(void)
{
    struct auth *auth = xcalloc(1, sizeof(*auth));
    char *user = user_name(geteuid());

    text_copy(auth->own_user, sizeof(auth->own_user), user);
    free(user);
    for (size_t i = 0; i < COUNT_OF(auth->key); i++)
        auth->key[i] = number_random();
    return auth;
}

/* session.ROLE.UID.EXPIRY.NAME.SIGNATURE, with the name in hex. The hub keeps no list of them. */
char *auth_session(const struct auth *auth, const struct caller *caller)
{
    struct buf token = { 0 };

    buf_printf(&token, SESSION_PREFIX "%d.%" PRId64 ".%" PRId64 ".%s.", caller->role, caller->uid,
               clock_steady_ms() + AUTH_SESSION_MS,
               secret_hex(caller->user, strlen(caller->user)).text);
    buf_puts(&token, signature_of(auth, token.data, token.length).text);
    return buf_take(&token);
}

static bool read_session(const struct auth *auth, const char *token, struct caller *caller)
{
    const char *signature = strrchr(token, '.') + 1;
    const struct hex expected = signature_of(auth, token, signature - token);
    const char *at = token + strlen(SESSION_PREFIX);
    size_t name_size = sizeof(caller->user) - 1;
    int64_t role;
    int64_t expiry_ms;

    if (strlen(signature) != strlen(expected.text) ||
        gnutls_memcmp(signature, expected.text, strlen(signature)) != 0 ||
        !number_scan(&at, &role) || !text_skip(&at, ".") || !number_scan(&at, &caller->uid) ||
        !text_skip(&at, ".") || !number_scan(&at, &expiry_ms) || !text_skip(&at, ".") ||
        expiry_ms < clock_steady_ms())
        return false;
    gnutls_hex2bin(at, signature - 1 - at, caller->user, &name_size);
    caller->role = (enum role)role;
    return true;
}

bool auth_is_operator(const struct hub *hub, const struct caller *caller)
{
    if (caller->uid >= 0)
        return caller->uid == 0 || caller->uid == geteuid();
    return text_equal(caller->user, "root") || text_equal(caller->user, hub->auth->own_user);
}

enum role auth_role_of(const struct hub *hub, const struct caller *caller)
{
    return auth_is_operator(hub, caller) ||
                   text_list_has(hub->settings->access.admins, caller->user)
               ? ROLE_ADMIN
               : ROLE_USER;
}

struct caller auth_caller_of(const struct token *token)
{
    struct caller caller = { .role = token->role, .uid = -1 };

    text_copy(caller.user, sizeof(caller.user), token->user);
    text_copy(caller.token, sizeof(caller.token), token->name);
    return caller;
}

static void identify_bearer(struct hub *hub, struct request *request, const char *secret)
{
    struct token token;

    secret += strspn(secret, " ");
    if (strncmp(secret, SESSION_PREFIX, strlen(SESSION_PREFIX)) == 0) {
        if (!read_session(hub->auth, secret, &request->caller))
            request_refuse(request, 401, "unauthorized",
                           "the session's token has expired; log in again");
    } else if (!store_find_token(hub->store, secret_hash(secret).text, &token)) {
        request_refuse(request, 401, "unauthorized",
                       "the hub does not know this token: it is wrong, or has been removed");
    } else if (*token.secret_id) {
        request_refuse(request, 401, "unauthorized",
                       "this is a signing key, which is only for Tencent Cloud Monitor's API");
    } else {
        request->caller = auth_caller_of(&token);
    }
}

/* The hub allows no other origin anything, so a browser lets none of them add the header. */
bool auth_check_origin(struct request *request)
{
    const char *site = request_header(request, "Sec-Fetch-Site");

    if (site && !text_list_has("same-origin, none", site))
        request_refuse(request, 403, "cross_site", "another site's page may not use a login");
    else if (!text_list_has("GET, HEAD", request->method) &&
             !request_header(request, "Sweat-Dashboard"))
        request_refuse(request, 403, "cross_site",
                       "a browser changes nothing without the header 'Sweat-Dashboard: 1'");
    return !request->status;
}

/* The proxy goes first: it knows who is at the browser now. */
static void identify_browser(struct hub *hub, struct request *request)
{
    struct error doubt = { "" };
    const char *user = sso_user(&hub->sso, request, &doubt);
    char *cookie = user ? NULL : logins_cookie(hub, request);
    struct caller *caller = &request->caller;

    if (user) {
        *caller = (struct caller){ .uid = -1, .proof = PROOF_PROXY };
        text_copy(caller->user, sizeof(caller->user), user);
        caller->role = auth_role_of(hub, caller);
        auth_check_origin(request);
    } else if (cookie && logins_find(hub, LOGIN_SESSION, cookie, clock_now_ms(), caller)) {
        auth_check_origin(request);
    } else if (*doubt.message) {
        request_refuse(request, 401, "sso_refused", "single sign-on failed: %s", doubt.message);
    } else if (cookie) {
        request_refuse(request, 401, "login_ended", "your login has ended");
    } else {
        request_refuse(request, 401, "unauthorized",
                       "no credential: send a token as 'Authorization: Bearer TOKEN'");
    }
    free(cookie);
}

void auth_identify(struct hub *hub, struct request *request)
{
    const char *header = request_header(request, "Authorization");

    if (header && strncasecmp(header, "Bearer ", strlen("Bearer ")) == 0)
        identify_bearer(hub, request, header + strlen("Bearer "));
    else
        identify_browser(hub, request);
}

char *auth_add_token(struct hub *hub, const struct token *token)
{
    char *secret = secret_create(TOKEN_PREFIX);

    if (store_add_token(hub->store, token, secret_hash(secret).text))
        return secret;
    free(secret);
    return NULL;
}

/* The file is written last: were the hub to die in between, the next start would do it over. */
static int write_first_token(struct hub *hub, enum role role, const char *path, struct error *err)
{
    struct token token = { .role = role, .created_s = clock_now_ms() / SECOND_MS };
    char *secret;
    int result;

    text_copy(token.name, sizeof(token.name), role_name(role));
    hub_begin(hub);
    store_remove_token(hub->store, token.name);
    secret = auth_add_token(hub, &token);
    result = hub_end(hub, err);
    if (result == 0) {
        char *line = xasprintf("%s\n", secret ? secret : "");

        result = file_write_private(path, line, strlen(line), err);
        free(line);
    }
    if (result == 0)
        log_line("wrote the %s token to %s", token.name, path);
    free(secret);
    return result;
}

int auth_write_first_tokens(struct hub *hub, struct error *err)
{
    static const enum role roles[] = { ROLE_ADMIN, ROLE_AGENT };
    bool is_new_store;
    int result;

    hub_begin(hub);
    is_new_store = !store_get_number(hub->store, "has_first_tokens");
    result = hub_end(hub, err);
    for (size_t i = 0; result == 0 && i < COUNT_OF(roles); i++) {
        char *path = xasprintf("%s/%s.token", hub->settings->hub.data, role_name(roles[i]));

        if (is_new_store || access(path, F_OK) < 0)
            result = write_first_token(hub, roles[i], path, err);
        free(path);
    }
    if (result < 0)
        return -1;
    hub_begin(hub);
    store_set_number(hub->store, "has_first_tokens", 1);
    return hub_end(hub, err);
}

bool auth_sees_all(const struct hub *hub, const struct caller *caller)
{
    return caller->role == ROLE_ADMIN || hub->settings->access.users_see_all_jobs;
}

bool auth_is_own(const struct caller *caller, const struct job *job)
{
    if (caller->uid >= 0 && job->uid >= 0)
        return caller->uid == job->uid;
    return *caller->user && text_equal(caller->user, job->user);
}

bool auth_is_theirs(const struct hub *hub, const struct caller *caller, const struct job *job)
{
    const struct coordinator *coordinator = map_get(&hub->schedule.coordinators, caller->user);

    return (coordinator && text_list_has(coordinator->accounts, job->account)) ||
           auth_is_own(caller, job);
}

bool auth_may_see(const struct hub *hub, const struct caller *caller, const struct job *job)
{
    return auth_sees_all(hub, caller) || auth_is_theirs(hub, caller, job);
}
