#include "hub/site.h"

#include <curl/curl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

static bool is_web_url(const char *url)
{
    const char *rest = url;
    CURLU *parsed = curl_url();
    const bool is_good = (text_skip(&rest, "https://") || text_skip(&rest, "http://")) &&
                         *rest != '/' && curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK;

    curl_url_cleanup(parsed);
    return is_good;
}

int site_check_settings(const struct web_settings *settings, struct error *err)
{
    const char *logout = settings->sso_logout_url;

    if (*settings->url && (!is_web_url(settings->url) || strpbrk(settings->url, "?#% ")))
        return error_set(err, "[web] url: write it as https://HOST, with a :PORT and a /PREFIX if "
                              "need be, and no ?, # or %%");
    if (*logout && *logout != '/' && !is_web_url(logout))
        return error_set(err, "[web] sso_logout_url: write it as https://HOST/PATH or /PATH");
    return 0;
}

char *site_url(const struct web_settings *settings, const struct listener *listener, bool use_tls)
{
    size_t length = strlen(settings->url);
    char host[sizeof(listener->host)] = "";

    while (length && settings->url[length - 1] == '/')
        length--;
    if (length)
        return xstrndup(settings->url, length);
    if (!*listener->host || text_list_has("0.0.0.0, [::]", listener->host))
        gethostname(host, sizeof(host) - 1);
    return xasprintf("%s://%s:%d", use_tls ? "https" : "http", *host ? host : listener->host,
                     listener->port);
}

static const char *after_scheme(const char *url)
{
    return strchr(url, ':') + strlen("://");
}

char *site_host(const char *url)
{
    return xstrndup(after_scheme(url), site_prefix(url) - after_scheme(url));
}

const char *site_prefix(const char *url)
{
    return strchrnul(after_scheme(url), '/');
}

const char *site_strip_prefix(const char *url, const char *path)
{
    const char *prefix = site_prefix(url);

    if (!*prefix || !text_skip(&path, prefix) || (*path && *path != '/'))
        return NULL;
    return *path ? path : "/";
}
