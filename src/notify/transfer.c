/* libcurl, bounded in time and size, and quick to stop. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread.h"
#include "notify/internal.h"

#define CONNECT_TIMEOUT_MS (10 * SECOND_MS)
#define REPLY_MAX_BYTES 65536

/* libcurl waits for the answer to an SMTP QUIT without coming back, and beyond its own time-out. */
static int on_progress(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent)
{
    const struct transfer *transfer = context;

    (void)to_get, (void)got, (void)to_send, (void)sent;
    return flag_wait(transfer->stop_flag, 0) || clock_steady_ms() > transfer->deadline_ms;
}

/* Or the programs that the hub runs meanwhile would hold the connection open. */
static int on_socket(void *context, curl_socket_t fd, curlsocktype purpose)
{
    (void)context, (void)purpose;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return CURL_SOCKOPT_OK;
}

void transfer_open(struct transfer *transfer, const struct attempt *attempt, const char *url,
                   const char *ca_file)
{
    CURL *curl = curl_easy_init();

    if (!curl)
        abort(); /* out of memory */
    *transfer = (struct transfer){ .curl = curl,
                                   .stop_flag = attempt->stop_flag,
                                   .deadline_ms =
                                       clock_steady_ms() + attempt->settings->alerts.timeout_ms };
    curl_easy_setopt(curl, CURLOPT_URL, url);
#if LIBCURL_VERSION_NUM >= 0x075500
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https,smtp,smtps");
#else
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS,
                     (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS | CURLPROTO_SMTP | CURLPROTO_SMTPS));
#endif
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)attempt->settings->alerts.timeout_ms);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->detail);
    curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, on_socket);
    curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, 1L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    if (*ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
}

void transfer_close(struct transfer *transfer)
{
    curl_easy_cleanup(transfer->curl);
}

bool transfer_admit(struct transfer *transfer, size_t length)
{
    transfer->reply_bytes += length;
    return transfer->reply_bytes <= REPLY_MAX_BYTES;
}

int transfer_check_ca_file(const char *path, struct error *err)
{
    if (*path && access(path, R_OK) < 0)
        return error_set(err, "cannot read %s: %s", path, strerror(errno));
    return 0;
}

/* libcurl's own detail may quote the URL or the server, except where it is about a certificate. */
static void explain(const struct transfer *transfer, CURLcode code, struct error *err)
{
    long cause = 0;

    curl_easy_getinfo(transfer->curl, CURLINFO_OS_ERRNO, &cause);
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        error_format(err, "cannot verify the server: %s", transfer->detail);
    else if (code == CURLE_COULDNT_CONNECT && cause)
        error_format(err, "cannot connect: %s", strerror((int)cause));
    else if (code == CURLE_OPERATION_TIMEDOUT || code == CURLE_ABORTED_BY_CALLBACK)
        error_format(err, "there was no answer in time");
    else if (code == CURLE_USE_SSL_FAILED)
        error_format(err, "the server does not offer STARTTLS");
    else
        error_format(err, "%s", curl_easy_strerror(code));
}

CURLcode transfer_run(struct transfer *transfer, struct attempt *attempt)
{
    CURLM *multi = curl_multi_init();
    struct curl_waitfd stop = { attempt->stop_flag, CURL_WAIT_POLLIN, 0 };
    CURLcode code = CURLE_ABORTED_BY_CALLBACK;
    const CURLMsg *news;
    int count = 1;

    curl_multi_add_handle(multi, transfer->curl);
    while (!flag_wait(stop.fd, 0) && curl_multi_perform(multi, &count) == CURLM_OK && count)
        curl_multi_poll(multi, &stop, 1, (int)SECOND_MS, NULL);
    news = curl_multi_info_read(multi, &count);
    if (news)
        code = news->data.result;
    if (code != CURLE_OK)
        explain(transfer, code, &attempt->err);
#if LIBCURL_VERSION_NUM >= 0x075700
    /* Or it would wait for a name server that does not answer. */
    curl_easy_setopt(transfer->curl, CURLOPT_QUICK_EXIT, news ? 0L : 1L);
#endif
    curl_multi_remove_handle(multi, transfer->curl);
    curl_multi_cleanup(multi);
    return code;
}
