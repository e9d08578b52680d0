#include "model/channel.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/text.h"

#define MAX_LENGTH 2000

static bool is_one_word(const char *text)
{
    for (; *text; text++) {
        if (*text <= ' ' || *text > '~')
            return false;
    }
    return true;
}

int channel_parse(const char *text, enum channel_kind *kind, const char **address,
                  struct error *err)
{
    const size_t length = strcspn(text, ":");
    const char *rest = text + length + !!text[length];
    char name[16];
    int position;

    snprintf(name, sizeof(name), "%.*s", (int)length, text);
    position = text_list_position("webhook, slack, alertmanager, mail", name);
    if (position < 0)
        return error_set(err, "a channel is webhook:URL, slack:URL, alertmanager:URL, "
                              "mail:ADDRESS or mail:owner");
    *kind = position;
    *address = rest;
    if (!is_one_word(rest) || strlen(rest) > MAX_LENGTH)
        return error_set(err, "%s: takes up to %d characters of ASCII, without spaces", name,
                         MAX_LENGTH);
    if (*kind == CHANNEL_MAIL)
        return text_equal(text, CHANNEL_OWNER) ||
                       (strchr(rest, '@') && !strpbrk(rest, "<>,;\"()\\"))
                   ? 0
                   : error_set(err, "mail: takes one address, or the word owner");
    if ((text_skip(&rest, "http://") || text_skip(&rest, "https://")) && strcspn(rest, "/?#"))
        return 0;
    return error_set(err, "%s: takes a URL that starts with https:// or http://", name);
}

char *channel_shown(const char *text)
{
    const char *slashes = strstr(text, "://");
    const char *host = slashes ? slashes + 3 : NULL;
    const char *end;
    const char *at;

    if (!host)
        return xstrdup(text);
    end = host + strcspn(host, "/?#");
    at = memrchr(host, '@', end - host);
    host = at ? at + 1 : host;
    return xasprintf("%.*s%.*s%s", (int)(slashes + 3 - text), text, (int)(end - host), host,
                     *end && !text_equal(end, "/") ? "/..." : "");
}
