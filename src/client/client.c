/* A login through MUNGE also settles which key the hub has. docs/security.md explains the steps. */
#include "client/client.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "base/user.h"
#include "client/credential.h"

#define LOGIN_PATH "/api/v1/login"
#define TOKEN_FILE_MAX_BYTES 4096
#define FINGERPRINT_PREFIX "sha256//"
#define FINGERPRINT_DIGITS 44
#define PAGE_ITEMS 5000

struct client {
    const struct settings *settings;
    struct http *http;
    enum role role;
    char *token_file;
    char *token; /* given, or from the last login */
    bool token_given;
    bool key_by_munge; /* TLS, and the settings say nothing of how to check the hub */
    bool ready;
    long last_status;
    struct error not_vouched; /* why MUNGE did not settle the hub's key */
};

static int set_token(struct client *client, const char *text, const char *origin, struct error *err)
{
    size_t length = 0;

    text_skip(&text, "\xef\xbb\xbf");
    text += strspn(text, " \t\r\n");
    while (text[length] > ' ' && text[length] < 0x7f)
        length++;
    if (!length || text[length + strspn(text + length, " \t\r\n")])
        return error_set(err, "%s does not hold a token: expected one word", origin);
    free(client->token);
    client->token = xstrndup(text, length);
    return 0;
}

static int read_token_file(struct client *client, struct error *err)
{
    struct buf text = { 0 };
    int result = file_read(AT_FDCWD, client->token_file, TOKEN_FILE_MAX_BYTES, &text, err);

    if (result == 0)
        result = set_token(client, buf_text(&text), client->token_file, err);
    buf_free(&text);
    return result;
}

/* libcurl would take anything else for the name of a file. */
static bool is_fingerprint(const char *text)
{
    return text_skip(&text, FINGERPRINT_PREFIX) && strlen(text) == FINGERPRINT_DIGITS &&
           !strchr(text, ';');
}

static int choose_trust(struct client *client, struct error *err)
{
    const struct client_settings *settings = &client->settings->client;

    if (*settings->fingerprint && !is_fingerprint(settings->fingerprint))
        return error_set(
            err, "'%s' is not a fingerprint: expected " FINGERPRINT_PREFIX " and %d characters",
            settings->fingerprint, FINGERPRINT_DIGITS);
    if (!http_is_tls(client->http)) {
        if (http_is_loopback(client->http) || settings->plain_http)
            return 0;
        return error_set(err,
                         "%s would send credentials over the network in the clear; use https://, "
                         "or set plain_http = yes under [client]",
                         http_url(client->http));
    }
    if (*settings->fingerprint)
        http_trust_key(client->http, settings->fingerprint);
    else if (*settings->ca_file)
        http_trust_authorities(client->http, settings->ca_file);
    else
        client->key_by_munge = true;
    return 0;
}

struct client *client_open(const struct client_config *config, struct error *err)
{
    struct client *client = xcalloc(1, sizeof(*client));
    int result;

    client->settings = config->settings;
    client->role = config->role;
    client->token_file = xstrdup(*config->token ? "" : config->token_file);
    client->token_given = *config->token || *config->token_file;
    client->http =
        http_open(config->settings->client.hub, config->timeout_ms, config->stop_flag, err);
    result = client->http ? choose_trust(client, err) : -1;
    if (result == 0 && *config->token)
        result = set_token(client, config->token, "SWEAT_TOKEN", err);
    else if (result == 0 && *config->token_file)
        result = read_token_file(client, err);
    else if (result == 0 && !config->settings->access.munge)
        result = error_set(err, "no credential: MUNGE is turned off, and no token is given");
    if (result < 0) {
        client_close(client);
        return NULL;
    }
    return client;
}

void client_close(struct client *client)
{
    if (!client)
        return;
    http_close(client->http);
    free(client->token_file);
    free(client->token);
    free(client);
}

static int exchange(struct client *client, const struct http_request *request,
                    struct http_response *response, struct error *err)
{
    const char *message;

    client->last_status = 0;
    if (http_send(client->http, request, response, err) < 0)
        return -1;
    client->last_status = response->status;
    if (response->status / 100 == 2 && json_is_object(response->body))
        return 0;
    message = json_text_at(response->body, "error.message");
    if (*message)
        return error_set(err, "%s", message);
    return error_set(err, "%s answered with status %ld, but not as a hub would",
                     http_url(client->http), response->status);
}

static int check_hub_user(const struct client *client, int64_t uid, struct error *err)
{
    char *name;

    if (uid == 0 || uid == geteuid() ||
        (uid > 0 && uid == user_id(client->settings->client.hub_user)))
        return 0;
    name = user_name(uid);
    error_format(err,
                 "the hub at %s runs as %s, who is not trusted to run it; if that is right, set "
                 "hub_user = %s under [client]",
                 http_url(client->http), name, name);
    free(name);
    return -1;
}

/* Only the hub's user can open our credential and seal its nonce into the answer. */
static int check_proof(const struct client *client, const json_t *answer, const char *nonce,
                       int64_t hub_uid, struct error *err)
{
    int64_t author_uid = -1;
    json_t *proof = credential_open(client->settings->access.munge_socket,
                                    json_text_at(answer, "proof"), &author_uid, err);
    const bool good = author_uid == hub_uid && text_equal(json_text_at(proof, "answers"), nonce);

    if (!proof)
        return error_wrap(err, "the server cannot prove that it is the hub");
    json_decref(proof);
    return good ? 0 : error_set(err, "the server cannot prove that it is the hub");
}

static int present_credential(struct client *client, int64_t hub_uid, const char *channel,
                              struct error *err)
{
    struct http_request request = { "POST", LOGIN_PATH, .content_type = "text/plain" };
    struct http_response response = { 0 };
    json_t *claim = json_object();
    char nonce[40];
    char *credential;
    int result = -1;

    snprintf(nonce, sizeof(nonce), "%016" PRIx64 "%016" PRIx64, number_random(), number_random());
    json_put_text(claim, "sweat_login", client->token_given ? "none" : role_name(client->role));
    json_put_text(claim, "nonce", nonce);
    json_put_text(claim, "channel", channel);
    credential = credential_seal(client->settings->access.munge_socket, claim, hub_uid, err);
    if (credential) {
        request.body = credential;
        request.body_length = strlen(credential);
        result = exchange(client, &request, &response, err);
    } else if (!client->token_given) {
        error_add_context(err, "no credential: set SWEAT_TOKEN or --token-file, or run munged");
    }
    if (result == 0)
        result = check_proof(client, response.body, nonce, hub_uid, err);
    if (result == 0 && !client->token_given)
        result = set_token(client, json_text_at(response.body, "token"), "the hub's answer", err);
    json_decref(response.body);
    json_decref(claim);
    free(credential);
    return result;
}

static int log_in(struct client *client, struct error *err)
{
    const struct http_request request = { "GET", LOGIN_PATH, .token = NULL };
    const char *channel = http_is_tls(client->http) ? "verified" : "plain";
    struct http_response terms = { 0 };
    int result;

    if (client->key_by_munge)
        http_trust_anyone(client->http);
    result = exchange(client, &request, &terms, err);
    if (result == 0 && !json_is_true(json_at(terms.body, "munge")))
        result = error_set(err, "no credential: this hub takes only tokens; set SWEAT_TOKEN");
    if (result == 0)
        result = check_hub_user(client, json_int_at(terms.body, "uid"), err);
    if (result == 0 && client->key_by_munge) {
        channel = json_text_at(terms.body, "fingerprint");
        if (is_fingerprint(channel))
            http_trust_key(client->http, channel);
        else
            result = error_set(err, "the hub does not end TLS itself; set ca_file under [client]");
    }
    if (result == 0)
        result = present_credential(client, json_int_at(terms.body, "uid"), channel, err);
    json_decref(terms.body);
    return result;
}

static int get_ready(struct client *client, struct error *err)
{
    if (!client->token_given)
        return log_in(client, err);
    client->not_vouched.message[0] = '\0';
    if (client->key_by_munge &&
        (!client->settings->access.munge || log_in(client, &client->not_vouched) < 0))
        http_trust_authorities(client->http, "");
    return 0;
}

int client_send(struct client *client, struct http_request request, struct http_response *response,
                struct error *err)
{
    const bool was_ready = client->ready;

    *response = (struct http_response){ 0 };
    for (int attempt = 0;; attempt++) {
        struct error ignored;

        if (!client->ready && get_ready(client, err) < 0)
            return -1;
        request.token = client->token;
        client->ready = true;
        if (exchange(client, &request, response, err) == 0)
            return 0;
        if (response->status && response->status != 401)
            return -1;
        if (strstr(err->message, "cannot verify") && *client->not_vouched.message)
            error_add_context(err, "MUNGE does not vouch for the hub (%s)",
                              client->not_vouched.message);
        /* The hub may have restarted with a new key, or the token may have been replaced. */
        client->ready = false;
        if (*client->token_file)
            read_token_file(client, &ignored);
        if (!response->status || !was_ready || attempt)
            return -1;
        json_decref(response->body);
        *response = (struct http_response){ 0 };
    }
}

long client_last_status(const struct client *client)
{
    return client->last_status;
}

json_t *client_call(struct client *client, const char *method, const char *path, const json_t *body,
                    struct error *err)
{
    struct http_request request = { method, path, .body = NULL };
    struct http_response response;
    struct buf text = { 0 };

    if (body) {
        json_write(&text, body, JSON_COMPACT);
        request.content_type = "application/json";
        request.body = text.data;
        request.body_length = text.length;
    }
    if (client_send(client, request, &response, err) < 0) {
        json_decref(response.body);
        response.body = NULL;
    }
    buf_free(&text);
    return response.body;
}

json_t *client_list(struct client *client, const char *path, size_t limit, struct error *err)
{
    json_t *all = NULL;
    size_t count = 0;

    do {
        struct buf url = { 0 };
        json_t *page;

        buf_printf(&url, "%s%climit=%zu", path, strchr(path, '?') ? '&' : '?',
                   limit && limit - count < PAGE_ITEMS ? limit - count : PAGE_ITEMS);
        if (all) {
            buf_puts(&url, "&cursor=");
            http_escape(&url, json_text_at(all, "next"));
        }
        page = client_call(client, "GET", url.data, NULL, err);
        buf_free(&url);
        if (!page) {
            json_decref(all);
            return NULL;
        }
        if (all) {
            json_array_extend(json_at(all, "items"), json_at(page, "items"));
            json_put_text(all, "next", json_text_at(page, "next"));
            json_decref(page);
        } else {
            all = page;
        }
        count = json_array_size(json_at(all, "items"));
    } while (*json_text_at(all, "next") && (!limit || count < limit));
    return all;
}
