/* The hub's state. One thread serves, stores and diagnoses; the poller and errands have their own.
 * docs/architecture.md gives the picture. */
#pragma once

#include "base/json.h"
#include "base/log.h"
#include "diagnose/finding.h"
#include "hub/roster.h"
#include "hub/schedule.h"
#include "hub/sso.h"
#include "model/briefing.h"
#include "model/settings.h"
#include "store/store.h"

/* What is noted of a node's pushes since the hub started. */
struct sender {
    int64_t shift_ms;       /* of its clock */
    int64_t late_before_ms; /* diagnoses may have got this far without waiting for it */
    int64_t agent_id;       /* of the agent that pushed last */
    struct span life;       /* from its start to that push, by the steady clock */
    int64_t twins_ms;       /* likewise; when two agents were last seen under this name, or 0 */
};

/* A request that waits for a fetch from VictoriaMetrics. */
struct parked {
    struct request *request;
    int64_t ticket;
};

struct parked_requests {
    VEC_MEMBERS(struct parked);
};

/* What became of pushed frames. */
struct intake {
    int64_t stored, repeated, too_old, too_new;
};

struct hub {
    const struct settings *settings;
    struct store *store;
    struct auth *auth;
    struct sso sso;
    struct poller *poller;        /* NULL if polling is turned off */
    const char *fingerprint;      /* NULL without TLS */
    const char *certificate_hash; /* likewise */
    char *url;                    /* as links in messages have it, without a slash at its end */
    struct errands *ledgers, *replays, *charts;
    struct chronicle *chronicle; /* for the charts */
    int64_t started_ms;          /* by the steady clock */
    int64_t weekly_rests_ms;     /* likewise; no weekly mail is begun before this */
    int64_t started_unix_ms;
    struct memberships *memberships;
    struct courier *courier;
    struct alerting *alerting;
    struct reclaiming *reclaiming;
    struct bailiff *bailiff;
    struct shipper *shipper;
    struct parked_requests parked;
    struct briefing briefing; /* only its parameters are stored: it is soon asked for again */

    /* These mirror the store, and are read from it again after a rollback. */
    bool loaded;
    struct roster roster;
    struct schedule schedule;
    struct findings offenders;
    int64_t offenders_ms; /* when they were found; 0 if the scheduler has spoken since */
    json_t *ended;        /* how many jobs ended within a day, by state; NULL until asked for */
    int64_t ended_ms;     /* as offenders_ms, for these */

    /* Pushes that wait for the next commit. */
    struct {
        VEC_MEMBERS(struct request *);
    } pushes;
    struct {
        VEC_MEMBERS(struct frame);
    } push_frames; /* each push's frame as it was checked, or an empty one; they are used again */
    int64_t commit_due_ms;
    struct map senders; /* by node, of struct sender */
    struct trouble store_trouble;

    /* Since the hub started. */
    struct intake intake;
    int64_t refused_pushes;
};

/* All work on the store, the roster and the schedule goes between these two. */
void hub_begin(struct hub *hub);
int hub_end(struct hub *hub, struct error *err);

/* Adds it if need be. */
struct sender *hub_sender(struct hub *hub, const char *node);

/* For the label "cluster"; "" until it is known. Borrowed until hub_end. */
const char *hub_cluster_name(const struct hub *hub);

/* Frees what mirrors the store. */
void hub_unload(struct hub *hub);

/* A node that has reported nothing newer than this is silent, and no diagnosis waits for it. */
static inline int64_t hub_silent_before_ms(int64_t now_ms)
{
    return now_ms - 30 * SECOND_MS;
}
