/* Where a message goes: webhook:URL, slack:URL, alertmanager:URL, mail:ADDRESS or mail:owner. */
#pragma once

#include "base/error.h"

#define CHANNEL_OWNER "mail:owner"

enum channel_kind {
    CHANNEL_WEBHOOK,
    CHANNEL_SLACK,
    CHANNEL_ALERTMANAGER,
    CHANNEL_MAIL,
};

/* *address is what follows the kind, within the text. The error quotes no secret. */
int channel_parse(const char *text, enum channel_kind *kind, const char **address,
                  struct error *err);

/* Without what may be secret: a URL keeps only its scheme, host and port. The caller frees it. */
char *channel_shown(const char *text);
