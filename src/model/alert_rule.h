/* An alert's rule as it is stored: what to look for, where, and whom to tell. */
#pragma once

#include "base/vec.h"
#include "model/channel.h"
#include "model/names.h"

/* What one alert is about. Stored. */
enum alert_unit {
    UNIT_GPU = 1,
    UNIT_NODE = 2,
    UNIT_JOB = 3,
    UNIT_CLUSTER = 4,
};

/* Stored. */
enum severity {
    SEVERITY_INFO = 1,
    SEVERITY_WARNING = 2,
    SEVERITY_CRITICAL = 3,
};

/* Throughout, strings are owned and never NULL, and channels are joined by newlines. */

struct attachment {
    char *target;     /* "cluster" or KIND:NAME */
    int64_t submit_s; /* for job:, when it was submitted, since ids come round again; else 0 */
    char *user;       /* who attached it, to their own jobs; empty for an admin */
    char *channels;   /* in place of the rule's; a user's has mail:owner unless it names others */
    int64_t created_s;
    int64_t ended_s; /* when its job was found to be over; else 0 */
};

struct silence {
    char *target; /* "cluster" for all of the rule's alerts */
    char *user;   /* it only keeps this user from being told; empty for an admin's */
    int64_t until_s;
    char *comment;
    char *author;
};

struct alert_rule {
    int64_t id; /* the store's; 0 until it is saved */
    char *name;
    char *owner; /* empty for an admin's, or a ready-made one */
    char *when;  /* the expression */
    int64_t unit;
    int64_t for_ms;
    double clear;         /* the threshold at which it resolves; NAN for the default */
    int64_t clear_for_ms; /* how long that must last; -1 for the default */
    int64_t severity;
    char *channels; /* empty for those of the settings */
    char *advice;   /* added to its messages */
    int64_t created_s;
    int64_t is_ready_made;
    struct {
        VEC_MEMBERS(struct attachment);
    } attachments;
    struct {
        VEC_MEMBERS(struct silence);
    } silences;
};

struct alert_rules {
    VEC_MEMBERS(struct alert_rule);
};

/* Makes every NULL string an empty one, in its attachments and silences too. */
void alert_rule_fill(struct alert_rule *rule);
void alert_rule_free(struct alert_rule *rule);
void alert_rules_free(struct alert_rules *rules);
void attachment_free(struct attachment *attachment);
void silence_free(struct silence *silence);

/* All but the id. Decoding needs a zeroed rule, and sets failed on damage. */
void alert_rule_encode(struct buf *out, const struct alert_rule *rule);
void alert_rule_decode(struct wire *in, struct alert_rule *rule);

/* NAME, or OWNER/NAME for a user's, which no other rule shares. */
struct name alert_rule_full_name(const char *owner, const char *name);

/* Whom an attachment tells. fallback stands in where an admin's rule has no channels. */
const char *alert_rule_channels(const struct alert_rule *rule, const struct attachment *attachment,
                                const char *fallback);

/* Returns whether any had run out. */
bool alert_rule_drop_silences(struct alert_rule *rule, int64_t now_s);

/* How long its condition must be over before an alert resolves. */
int64_t alert_rule_clear_for_ms(const struct alert_rule *rule);

/* The names' positions are the values, less one. */
#define ALERT_UNIT_NAMES "gpu, node, job, cluster"
#define SEVERITY_NAMES "info, warning, critical"
const char *alert_unit_name(int64_t unit);
const char *severity_name(int64_t severity);
