/* Posting JSON. */
#include "base/number.h"
#include "base/text.h"
#include "notify/internal.h"

static bool has_scheme(const char *url, const char *schemes)
{
    CURLU *parsed = curl_url();
    char *scheme = NULL;
    const bool has =
        curl_url_set(parsed, CURLUPART_URL, url, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK &&
        curl_url_get(parsed, CURLUPART_SCHEME, &scheme, 0) == CURLUE_OK &&
        text_list_has(schemes, scheme);

    curl_free(scheme);
    curl_url_cleanup(parsed);
    return has;
}

int web_check_url(const char *url, struct error *err)
{
    if (has_scheme(url, "http, https"))
        return 0;
    return error_set(err, "the URL's host or port is malformed");
}

int web_check_settings(const struct alert_settings *settings, struct error *err)
{
    if (*settings->proxy && !has_scheme(settings->proxy, "http, https, socks5, socks5h"))
        return error_set(err, "[alerts] proxy: write it as http://HOST:PORT, or with https, socks5 "
                              "or socks5h");
    if (transfer_check_ca_file(settings->ca_file, err) < 0)
        return error_wrap(err, "[alerts] ca_file");
    return 0;
}

static size_t on_body(char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    const size_t had = strlen(transfer->reply);

    memcpy(transfer->reply + had, data,
           min64((int64_t)(size * count), (int64_t)(sizeof(transfer->reply) - 1 - had)));
    return transfer_admit(transfer, size * count) ? size * count : 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl fixes the type. */
static size_t on_header(char *data, size_t size, size_t count, void *context)
{
    (void)data;
    return transfer_admit(context, size * count) ? size * count : 0;
}

/* A reply may repeat the URL in any encoding. So only a bare code is quoted, such as Slack's
 * channel_is_archived. */
static bool is_quotable(const char *reply, const char *url)
{
    const size_t length = strlen(reply);
    struct strings words = { 0 };
    bool is_safe = length <= 40 && strchr(reply, '_') &&
                   strspn(reply, "abcdefghijklmnopqrstuvwxyz_") == length && !strstr(url, reply);

    strings_split(&words, url, "/?&=:@#");
    vec_each (word, &words)
        is_safe &= strlen(*word) < 4 || !strstr(reply, *word);
    strings_free(&words);
    return is_safe;
}

static void note_refusal(struct attempt *attempt, const struct transfer *transfer, long status,
                         const char *url)
{
    const bool is_quoted = is_quotable(transfer->reply, url);
    curl_off_t wait_s = 0;

    curl_easy_getinfo(transfer->curl, CURLINFO_RETRY_AFTER, &wait_s);
    attempt->wait_ms = min64(max64(wait_s, 0), DAY_MS / SECOND_MS) * SECOND_MS;
    attempt->is_refused =
        status < 500 && status != 407 && status != 408 && status != 425 && status != 429;
    error_format(&attempt->err, "the answer was HTTP %ld%s%s", status,
                 status < 400 ? ", a redirect, which is not followed"
                 : is_quoted  ? ": "
                              : "",
                 is_quoted && status >= 400 ? transfer->reply : "");
}

static struct curl_slist *make_headers(const struct delivery *delivery)
{
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");

    if (delivery->key) {
        char *header = xasprintf("Idempotency-Key: \"%s\"", delivery->key);

        headers = curl_slist_append(headers, header);
        free(header);
    }
    return curl_slist_append(headers, "Expect:");
}

void web_post(struct attempt *attempt, const char *url, json_t *body)
{
    const struct alert_settings *settings = &attempt->settings->alerts;
    struct curl_slist *headers = make_headers(attempt->delivery);
    struct buf text = { 0 };
    struct transfer transfer;
    long status = 0;
    long proxy_status = 0;

    json_write(&text, body, JSON_COMPACT);
    transfer_open(&transfer, attempt, url, settings->ca_file);
    curl_easy_setopt(transfer.curl, CURLOPT_PROXY, settings->proxy);
    curl_easy_setopt(transfer.curl, CURLOPT_NOPROXY, settings->no_proxy);
    curl_easy_setopt(transfer.curl, CURLOPT_USERAGENT, "sweat/" SWEAT_VERSION);
    curl_easy_setopt(transfer.curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(transfer.curl, CURLOPT_POSTFIELDS, buf_text(&text));
    curl_easy_setopt(transfer.curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(transfer.curl, CURLOPT_WRITEDATA, &transfer);
    curl_easy_setopt(transfer.curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(transfer.curl, CURLOPT_HEADERDATA, &transfer);
    transfer_run(&transfer, attempt);
    /* The status counts, whatever became of the rest of the reply. */
    curl_easy_getinfo(transfer.curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(transfer.curl, CURLINFO_HTTP_CONNECTCODE, &proxy_status);
    attempt->is_sent = status / 100 == 2;
    if (attempt->is_sent)
        attempt->err = (struct error){ 0 };
    else if (status >= 300)
        note_refusal(attempt, &transfer, status, url);
    else if (proxy_status >= 300)
        error_format(&attempt->err, "the proxy's answer was HTTP %ld", proxy_status);
    transfer_close(&transfer);
    curl_slist_free_all(headers);
    buf_free(&text);
    json_decref(body);
}
