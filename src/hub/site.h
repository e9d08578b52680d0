/* Where browsers find the hub. */
#pragma once

#include "base/net.h"
#include "model/settings.h"

int site_check_settings(const struct web_settings *settings, struct error *err);

/* The setting, or else where the hub listens, without a slash at its end. The caller frees it. */
char *site_url(const struct web_settings *settings, const struct listener *listener, bool use_tls);

/* Of such a URL: its host with any port, which the caller frees, and its prefix or "". */
char *site_host(const char *url);
const char *site_prefix(const char *url);

/* What is left of a request's path without the prefix that such a URL has. NULL if it lacks it. */
const char *site_strip_prefix(const char *url, const char *path);
