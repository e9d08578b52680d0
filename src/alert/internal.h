/* Shared by the sentry's files. Strings are owned, and never NULL. */
#pragma once

#include "alert/sentry.h"
#include "model/fields.h"

/* Somebody to tell. */
struct listener {
    char *channel;
    char *user, *mail_user; /* as in struct letter */

    /* In an alert, and stored with it. */
    int64_t is_told; /* that it fires */
    int64_t due_ms;  /* since when the next message has waited; 0 if there is none */

    bool is_wanted, is_muted; /* in this round */
};

struct listeners {
    VEC_MEMBERS(struct listener);
};

/* A suspect that is pending or firing. */
struct trail {
    char *key, *group;
    char *node, *gpu, *uuid;
    char *job, *run, *name, *user, *account;
    int64_t since_ms, seen_ms;
    int64_t held_ms;  /* for how long it has been seen to hold */
    int64_t clear_ms; /* and to be clear since, without a break */
    int64_t alert_id; /* 0 while it is pending */
    double value;
    double gpu_ms; /* not yet added to its alert */
    char *evidence, *advice;

    bool is_saved;
    bool is_silenced, is_silenced_for_owner; /* known once it fires */
    bool is_shown, is_ripe;                  /* in this round */
    const char *ending;                      /* why it ends with this round; NULL if it does not */
    struct listeners listeners;
};

struct alert {
    int64_t id;
    char *group;
    char *when; /* these two stay as they were when it fired */
    int64_t severity;
    int64_t since_ms, fired_ms, resolved_ms;
    char *reason; /* for resolving */
    char *evidence, *advice;
    int64_t subject_count;
    double gpu_ms, firing_gpu_ms;
    json_t *subjects; /* an object by key, of the first so many */
    json_t *told;     /* an array of all who have been */
    struct listeners listeners;

    bool is_changed, is_firing, is_awaited; /* in this round */
};

/* An attachment or a silence. */
struct post {
    struct target target;
    const char *user;        /* the rule's */
    struct strings channels; /* of an attachment */
    int64_t until_ms;        /* of a silence */
};

struct posts {
    VEC_MEMBERS(struct post);
};

struct sentry {
    int64_t group_wait_ms;
    struct alert_rule rule;
    struct expression expression;
    struct posts attachments, silences;
    char *subject_matter; /* the expression and the unit that the trails are about */
    bool is_detached;     /* from something, since the last round */
    bool must_be_saved;
    struct {
        VEC_MEMBERS(struct trail *);
    } trails;
    struct map by_key;
    struct {
        VEC_MEMBERS(struct alert *);
    } alerts;
};

extern const struct field trail_fields[], alert_fields[], listener_fields[];

/* Finds the one that is alike, or adds a copy of its strings. */
struct listener *listeners_add(struct listeners *listeners, const struct listener *like);
void listeners_free(struct listeners *listeners);
void trail_destroy(struct trail *trail);
void alert_destroy(struct alert *alert);

/* Puts the round's trails into alerts, and resolves those that have none left. */
void alerts_gather(struct sentry *sentry, int64_t now_ms, struct tidings *tidings);

/* Writes the letters that have waited wait_ms, and forgets the alerts that are done with. */
void alerts_dispatch(struct sentry *sentry, int64_t now_ms, int64_t wait_ms,
                     struct tidings *tidings);

/* The caller owns these. */
json_t *message_subject(const struct sentry *sentry, const struct trail *trail);
json_t *message_alert(const struct sentry *sentry, const struct alert *alert);

/* One message about some alerts. With a user, nobody else's job is named in it. */
json_t *message_about(const struct sentry *sentry, struct alert *const *alerts, size_t count,
                      bool is_firing, const char *user, int64_t now_ms);

/* What the trail's reading shows, for a sighting without words of its own. */
void message_evidence(struct buf *out, const struct sentry *sentry, const struct trail *trail);
