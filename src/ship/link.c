#include "ship/link.h"

#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "base/thread.h"

#define SECRET_MAX_BYTES 16384
#define REFUSAL_SHOWN_BYTES 240

struct link {
    CURL *curl;
    const struct link_settings *settings;
    struct strings headers;
    int stop_flag;
    char detail[CURL_ERROR_SIZE];
};

struct reply {
    struct link *link;
    struct post *post;
    struct buf refusal;
    struct error *err;
    bool is_rejected; /* by receive */
};

int link_check_url(const char *url, struct error *err)
{
    CURLU *parts = curl_url();
    char *scheme = NULL;
    char *user = NULL;
    int result = 0;

    if (curl_url_set(parts, CURLUPART_URL, url, 0) ||
        curl_url_get(parts, CURLUPART_SCHEME, &scheme, 0) || !text_list_has("http, https", scheme))
        result = error_set(err, "write it as http://HOST:PORT/PATH, or with https");
    else if (!curl_url_get(parts, CURLUPART_USER, &user, 0))
        result = error_set(err, "it holds a user's name, but everyone may read the settings; "
                                "set user and password_file instead");
    curl_free(user);
    curl_free(scheme);
    curl_url_cleanup(parts);
    return result;
}

/* The path is not quoted: it may be the secret itself, by mistake. */
static int read_secret(const char *setting, const char *path, struct buf *secret, struct error *err)
{
    if (file_read(AT_FDCWD, path, SECRET_MAX_BYTES, secret, err) < 0)
        return error_set(err, "%s cannot be read: %s", setting, strerror(errno));
    buf_truncate(secret, strcspn(buf_text(secret), "\r\n"));
    return secret->length ? 0 : error_set(err, "%s: its first line is empty", setting);
}

/* They are read for each post, so that they can be changed without a restart. */
static int read_credential(const struct link_settings *settings, struct buf *secret,
                           struct error *err)
{
    if (*settings->user)
        return read_secret("password_file", settings->password_file, secret, err);
    return *settings->token_file ? read_secret("token_file", settings->token_file, secret, err) : 0;
}

int link_check_settings(const struct link_settings *settings, struct error *err)
{
    struct buf secret = { 0 };
    int result;

    if (!*settings->user != !*settings->password_file)
        return error_set(err, "user and password_file go together");
    if (*settings->user && *settings->token_file)
        return error_set(err, "give either user and password_file, or token_file");
    if (*settings->ca_file && access(settings->ca_file, R_OK) < 0)
        return error_set(err, "ca_file: cannot read %s: %s", settings->ca_file, strerror(errno));
    result = read_credential(settings, &secret, err);
    buf_free(&secret);
    return result;
}

static int on_progress(void *link, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent)
{
    (void)to_get, (void)got, (void)to_send, (void)sent;
    return flag_wait(((struct link *)link)->stop_flag, 0);
}

/* Slurm's commands are not to inherit it. */
static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)context, (void)purpose;
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

static size_t on_body(char *data, size_t size, size_t count, void *context)
{
    struct reply *reply = context;
    struct post *post = reply->post;
    const size_t length = size * count;

    curl_easy_getinfo(reply->link->curl, CURLINFO_RESPONSE_CODE, &post->status);
    if (post->status / 100 != 2)
        buf_append(&reply->refusal, data,
                   min64((int64_t)length, REFUSAL_SHOWN_BYTES - (int64_t)reply->refusal.length));
    else if (post->receive)
        reply->is_rejected = post->receive(post->context, data, length, reply->err) < 0;
    return reply->is_rejected ? 0 : length;
}

struct link *link_open(const char *url, const struct link_settings *settings, int stop_flag)
{
    struct link *link = xcalloc(1, sizeof(*link));
    CURL *curl;

    curl_global_init(CURL_GLOBAL_DEFAULT);
    curl = curl_easy_init();
    if (!curl)
        abort(); /* out of memory */
    *link = (struct link){ curl, settings, .stop_flag = stop_flag };
    strings_add(&link->headers, "Expect:");
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "sweat/" SWEAT_VERSION);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)settings->timeout_ms);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, link);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, link->detail);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    if (*settings->user)
        curl_easy_setopt(curl, CURLOPT_USERNAME, settings->user);
    if (*settings->ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
        curl_easy_setopt(curl, CURLOPT_CAINFO, settings->ca_file);
    }
    return link;
}

void link_close(struct link *link)
{
    if (!link)
        return;
    curl_easy_cleanup(link->curl);
    curl_global_cleanup();
    strings_free(&link->headers);
    free(link);
}

void link_add_header(struct link *link, const char *name, const char *value)
{
    *vec_push(&link->headers) = xasprintf("%s: %s", name, value);
}

static struct curl_slist *prepare(struct link *link, const struct post *post, const char *secret)
{
    struct curl_slist *headers = NULL;

    vec_each (header, &link->headers)
        headers = curl_slist_append(headers, *header);
    for (const char *const *header = post->headers; *header; header++)
        headers = curl_slist_append(headers, *header);
    if (*link->settings->user) {
        curl_easy_setopt(link->curl, CURLOPT_PASSWORD, secret);
    } else if (*secret) {
        char *header = xasprintf("Authorization: Bearer %s", secret);

        headers = curl_slist_append(headers, header);
        free(header);
    }
    curl_easy_setopt(link->curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(link->curl, CURLOPT_POSTFIELDSIZE, (long)post->body->length);
    curl_easy_setopt(link->curl, CURLOPT_POSTFIELDS, buf_text(post->body));
    return headers;
}

static int explain_failure(struct link *link, CURLcode code, struct error *err)
{
    long cause = 0;

    curl_easy_getinfo(link->curl, CURLINFO_OS_ERRNO, &cause);
    switch (code) {
    case CURLE_COULDNT_CONNECT:
        return error_set(err, "cannot connect: %s", strerror(cause ? (int)cause : ECONNREFUSED));
    case CURLE_PEER_FAILED_VERIFICATION:
        return error_set(err, "cannot verify its certificate: %s", link->detail);
    case CURLE_OPERATION_TIMEDOUT:
        return error_set(err, "no answer within %s",
                         clock_duration_label(link->settings->timeout_ms / SECOND_MS).text);
    default:
        return error_set(err, "%s", curl_easy_strerror(code));
    }
}

/*
 * Older releases of vmauth answer 400 to credentials and paths that they do not know, and quote the
 * credentials. Those must not reach a log, nor pass for a fault of the samples.
 */
static long true_status(long status, const char *text, const char *secret)
{
    if (strstr(text, "\"Basic ") || strstr(text, "\"Bearer ") || strstr(text, "Authorization") ||
        (*secret && strstr(text, secret)))
        return 401;
    return status == 400 && strstr(text, "missing route") ? 404 : status;
}

static int explain_refusal(const struct reply *reply, const char *secret, struct error *err)
{
    const char *text = buf_text(&reply->refusal);
    const long status = reply->post->status;

    reply->post->status = true_status(status, text, secret);
    if (reply->post->status == 401 || status == 403)
        return error_set(err, "it refuses the hub's credentials (%ld)", status);
    /* A proxy's page says no more than its status. */
    if (!*text || *text == '<')
        return error_set(err, "it answers %ld", status);
    return error_set(err, "it answers %ld: %.*s", status, (int)strcspn(text, "\r\n"), text);
}

int link_post(struct link *link, struct post *post, struct error *err)
{
    struct reply reply = { link, post, .err = err };
    struct curl_slist *headers;
    struct buf secret = { 0 };
    long sent_bytes = 0;
    CURLcode code;
    int result = 0;

    post->status = 0;
    if (read_credential(link->settings, &secret, err) < 0) {
        buf_free(&secret);
        return -1;
    }
    headers = prepare(link, post, buf_text(&secret));
    curl_easy_setopt(link->curl, CURLOPT_WRITEDATA, &reply);
    code = curl_easy_perform(link->curl);
    curl_easy_getinfo(link->curl, CURLINFO_RESPONSE_CODE, &post->status);
    curl_easy_getinfo(link->curl, CURLINFO_REQUEST_SIZE, &sent_bytes);
    if (reply.is_rejected) {
        result = -1;
    } else if (code != CURLE_OK) {
        post->status = 0;
        post->may_have_landed = sent_bytes > 0;
        result = explain_failure(link, code, err);
    } else if (post->status / 100 != 2) {
        result = explain_refusal(&reply, buf_text(&secret), err);
    }
    curl_slist_free_all(headers);
    buf_free(&reply.refusal);
    buf_free(&secret);
    return result;
}
