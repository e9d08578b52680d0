/* Evaluates one rule: a fold over looks at its suspects, which yields alerts and their messages.
 * There is no I/O and no clock, so the hub and a replay of the past share it. docs/alerts.md gives
 * the rules. */
#pragma once

#include "alert/expression.h"
#include "alert/target.h"
#include "model/letter.h"

/* What a look at a suspect tells. */
enum tell {
    TELL_ABSENT,  /* it is not there at this time, and must not be shown to the sentry */
    TELL_NOTHING, /* there is no data */
    TELL_CLEAR,
    TELL_BETWEEN, /* the two thresholds */
    TELL_LINGERS, /* it holds, but is old news that starts no alert */
    TELL_HOLDS,
};

/* Borrowed. */
struct sighting {
    enum tell tell;
    int64_t seen_ms;               /* where its data ends; the same data counts only once */
    int64_t step_ms;               /* how far back that data speaks at most */
    double value;                  /* a reading, an Xid's code or a state; NAN for none */
    const char *evidence, *advice; /* NULL unless it has words of its own */
};

/* What has to be stored and sent. Start it zeroed but for last_id. */
struct tidings {
    int64_t last_id; /* of an alert, among all rules */
    struct letters letters;
    json_t *alerts; /* those that changed, each as a whole; NULL for none */
};

/* Leaves last_id alone. */
void tidings_clear(struct tidings *tidings);

struct sentry;

/* A message waits group_wait_ms for others to join it. */
struct sentry *sentry_create(int64_t group_wait_ms);

/* Accepts NULL. */
void sentry_destroy(struct sentry *sentry);

/* Gives it its rule, at first and whenever that changes; never within a round. It copies the rule.
 * channels stand in for a rule's that has none. On failure it finds nothing until the next call. */
int sentry_instruct(struct sentry *sentry, const struct alert_rule *rule, const char *channels,
                    struct error *err);
const struct alert_rule *sentry_rule(const struct sentry *sentry);
const struct expression *sentry_expression(const struct sentry *sentry);

/* Whether any attachment covers it. */
bool sentry_covers(const struct sentry *sentry, const struct suspect *suspect);

/* Whether this suspect is pending or firing. If not, only TELL_HOLDS makes a difference. */
bool sentry_knows(const struct sentry *sentry, const char *key);

/* Whether a round could change anything. */
bool sentry_has_work(const struct sentry *sentry);

/* A round shows it every suspect that there is, and ends with sentry_conclude. One that it was not
 * shown is gone, and its alert resolves. */
void sentry_observe(struct sentry *sentry, const struct suspect *suspect,
                    const struct sighting *sighting, int64_t now_ms);
void sentry_conclude(struct sentry *sentry, int64_t now_ms, struct tidings *tidings);

/* Resolves everything at once. */
void sentry_retire(struct sentry *sentry, const char *reason, int64_t now_ms,
                   struct tidings *tidings);

/* The suspects that are pending or firing: subjects with a "status", and whether they are
 * "silenced" for a user, or for admins with "". The caller owns the array. */
json_t *sentry_subjects(const struct sentry *sentry, const char *user);

/* Appends the alerts that have not resolved, as they stand, to an array. */
void sentry_open_alerts(const struct sentry *sentry, json_t *alerts);

/* Whether going back to what was last saved would repeat or lose something. Without that, it would
 * only lose time that suspects have been pending. */
bool sentry_must_be_saved(const struct sentry *sentry);

/* Call it between rounds. Restoring needs a new sentry, and fails on damage. */
void sentry_save(struct buf *out, struct sentry *sentry);
bool sentry_restore(struct sentry *sentry, const struct buf *saved);
