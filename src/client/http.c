#include "client/http.h"

#include <curl/curl.h>

#include "base/clock.h"
#include "base/net.h"
#include "base/text.h"
#include "base/thread.h"

#define CONNECT_TIMEOUT_MS 5000L
#define RESPONSE_MAX_BYTES ((size_t)512 << 20)

struct http {
    CURL *curl;
    char *url; /* with no slash at its end */
    bool tls, loopback;
    bool trust_changed;
    int stop_flag;
    char detail[CURL_ERROR_SIZE];
};

static bool has_part(CURLU *parsed, CURLUPart which)
{
    char *part = NULL;
    const bool found = curl_url_get(parsed, which, &part, 0) == CURLUE_OK;

    curl_free(part);
    return found;
}

static int parse_url(struct http *http, const char *url, struct error *err)
{
    CURLU *parsed = curl_url();
    char *scheme = NULL;
    char *host = NULL;
    int result = 0;

    if (curl_url_set(parsed, CURLUPART_URL, url, 0) != CURLUE_OK ||
        curl_url_get(parsed, CURLUPART_SCHEME, &scheme, 0) != CURLUE_OK ||
        curl_url_get(parsed, CURLUPART_HOST, &host, 0) != CURLUE_OK ||
        !text_list_has("http,https", scheme) || has_part(parsed, CURLUPART_QUERY) ||
        has_part(parsed, CURLUPART_USER)) {
        result = error_set(err, "'%s' is not a hub's URL, such as https://hub:8370", url);
    } else {
        size_t length = strlen(url);

        while (url[length - 1] == '/')
            length--;
        http->url = xstrndup(url, length);
        http->tls = text_equal(scheme, "https");
        http->loopback = net_host_is_loopback(host);
    }
    curl_free(scheme);
    curl_free(host);
    curl_url_cleanup(parsed);
    return result;
}

static size_t on_data(char *data, size_t size, size_t count, void *context)
{
    struct buf *body = context;

    if (body->length + size * count > RESPONSE_MAX_BYTES)
        return 0;
    buf_append(body, data, size * count);
    return size * count;
}

static int on_progress(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent)
{
    (void)to_get, (void)got, (void)to_send, (void)sent;
    return flag_wait(((struct http *)context)->stop_flag, 0);
}

struct http *http_open(const char *url, int64_t timeout_ms, int stop_flag, struct error *err)
{
    struct http *http = xcalloc(1, sizeof(*http));

    curl_global_init(CURL_GLOBAL_DEFAULT);
    http->stop_flag = stop_flag;
    http->curl = curl_easy_init();
    if (!http->curl)
        error_format(err, "cannot start libcurl");
    if (!http->curl || parse_url(http, url, err) < 0) {
        http_close(http);
        return NULL;
    }
    /* A cluster's proxy is for the outside world, and would see the tokens. */
    curl_easy_setopt(http->curl, CURLOPT_PROXY, "");
    curl_easy_setopt(http->curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(http->curl, CURLOPT_USERAGENT, "sweat/" SWEAT_VERSION);
    curl_easy_setopt(http->curl, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS);
    curl_easy_setopt(http->curl, CURLOPT_TIMEOUT_MS, (long)timeout_ms);
    curl_easy_setopt(http->curl, CURLOPT_ERRORBUFFER, http->detail);
    curl_easy_setopt(http->curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(http->curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(http->curl, CURLOPT_XFERINFODATA, http);
    curl_easy_setopt(http->curl, CURLOPT_NOPROGRESS, stop_flag < 0 ? 1L : 0L);
    return http;
}

void http_close(struct http *http)
{
    if (!http)
        return;
    curl_easy_cleanup(http->curl);
    curl_global_cleanup();
    free(http->url);
    free(http);
}

const char *http_url(const struct http *http)
{
    return http->url;
}

bool http_is_tls(const struct http *http)
{
    return http->tls;
}

bool http_is_loopback(const struct http *http)
{
    return http->loopback;
}

static void set_trust(struct http *http, bool authorities, const char *fingerprint)
{
    curl_easy_setopt(http->curl, CURLOPT_SSL_VERIFYPEER, authorities ? 1L : 0L);
    curl_easy_setopt(http->curl, CURLOPT_SSL_VERIFYHOST, authorities ? 2L : 0L);
    curl_easy_setopt(http->curl, CURLOPT_PINNEDPUBLICKEY, fingerprint);
    http->trust_changed = true;
}

void http_trust_authorities(struct http *http, const char *ca_file)
{
    set_trust(http, true, NULL);
    if (*ca_file)
        curl_easy_setopt(http->curl, CURLOPT_CAINFO, ca_file);
}

void http_trust_key(struct http *http, const char *fingerprint)
{
    set_trust(http, false, fingerprint);
}

void http_trust_anyone(struct http *http)
{
    set_trust(http, false, NULL);
}

static struct curl_slist *add_header(struct curl_slist *list, const char *start, const char *rest)
{
    char *header = xasprintf("%s%s", start, rest);

    list = curl_slist_append(list, header);
    free(header);
    return list;
}

static struct curl_slist *make_headers(const struct http_request *request)
{
    struct curl_slist *list = add_header(NULL, "Expect:", "");

    if (request->token)
        list = add_header(list, "Authorization: Bearer ", request->token);
    if (request->content_type)
        list = add_header(list, "Content-Type: ", request->content_type);
    for (size_t i = 0; request->headers && i < request->headers->count; i++)
        list = add_header(list, request->headers->items[i], "");
    return list;
}

static int explain(const struct http *http, CURLcode code, struct error *err)
{
    const char *detail = *http->detail ? http->detail : curl_easy_strerror(code);

    if (code == CURLE_SSL_PINNEDPUBKEYNOTMATCH)
        return error_set(err,
                         "the server at %s does not have the hub's key: its fingerprint differs",
                         http->url);
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        return error_set(err,
                         "cannot verify the hub at %s (%s); set fingerprint under [client] to the "
                         "one that the hub prints when it starts",
                         http->url, detail);
    if (!http->tls && (code == CURLE_GOT_NOTHING || code == CURLE_RECV_ERROR ||
                       code == CURLE_UNSUPPORTED_PROTOCOL))
        return error_set(err, "cannot reach the hub at %s: %s (if it uses TLS, write https://)",
                         http->url, detail);
    return error_set(err, "cannot reach the hub at %s: %s", http->url, detail);
}

int http_send(struct http *http, const struct http_request *request, struct http_response *response,
              struct error *err)
{
    const int64_t began_ms = clock_steady_ms();
    struct curl_slist *headers = make_headers(request);
    char *url = xasprintf("%s%s", http->url, request->path);
    struct buf body = { 0 };
    CURLcode code;

    curl_easy_setopt(http->curl, CURLOPT_URL, url);
    curl_easy_setopt(http->curl, CURLOPT_HTTPGET, 1L);
    if (request->body) {
        curl_easy_setopt(http->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body_length);
        curl_easy_setopt(http->curl, CURLOPT_POSTFIELDS, request->body);
    }
    curl_easy_setopt(http->curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(http->curl, CURLOPT_WRITEDATA, &body);
    /* A connection made under the old terms was not checked under the new ones. */
    curl_easy_setopt(http->curl, CURLOPT_FRESH_CONNECT, http->trust_changed ? 1L : 0L);
    curl_easy_setopt(http->curl, CURLOPT_MAXCONNECTS, 1L);
    http->detail[0] = '\0';
    code = curl_easy_perform(http->curl);
    *response = (struct http_response){ .elapsed_ms = clock_steady_ms() - began_ms };
    if (code == CURLE_OK) {
        http->trust_changed = false;
        curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &response->status);
        response->body = json_loadb(buf_text(&body), body.length, 0, NULL);
    }
    curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, NULL);
    curl_slist_free_all(headers);
    buf_free(&body);
    free(url);
    return code == CURLE_OK ? 0 : explain(http, code, err);
}

void http_escape(struct buf *out, const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);

    buf_puts(out, escaped ? escaped : "");
    curl_free(escaped);
}
