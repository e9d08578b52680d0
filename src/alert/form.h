/* Reads and checks what somebody has written of a rule, as JSON. */
#pragma once

#include "alert/expression.h"
#include "base/json.h"

#define FORM_MAX_NAME 60
#define FORM_MAX_TEXT 1000

struct form {
    const json_t *body;
    bool is_admin; /* only admins choose channels other than mail */

    /* What is wrong. */
    struct error err;
    const char *field; /* NULL if it is none in particular */
    int64_t offset;    /* in the expression; -1 unless the fault is there */
    bool is_forbidden;
};

/* Each of these returns -1 and says what is wrong. A key that is absent leaves its value alone, and
 * null restores the default. */

/* Call it first. keys are all that the body may have, joined by commas. */
int form_check_keys(struct form *form, const char *keys);

/* Seconds, or text such as "5m". */
int form_read_duration(struct form *form, const char *key, int64_t most_ms, int64_t *duration_ms);
int form_read_text(struct form *form, const char *key, char **text);

/* "notify". A URL without its secret, as it was shown, stands for the one in *channels. */
int form_read_channels(struct form *form, char **channels);

/* Changes a rule, or fills a zeroed one. On failure the rule is only fit to be freed. */
int form_read_rule(struct form *form, struct alert_rule *rule);
