/* The profiling counters of every GPU and MIG instance that nv-hostengine knows. The watch connects
 * when it is first read, and again by itself after the engine has gone or the GPUs have changed. */
#pragma once

#include "nvidia/dcgm_api.h"
#include "nvidia/profile.h"

#define DCGM_DEFAULT_ADDRESS "127.0.0.1"
#define DCGM_MAX_TARGETS 256

/* How often the engine reads the counters, and how long it keeps them. */
struct dcgm_terms {
    int64_t period_us;
    double keep_s;
    int keep_samples; /* 0 for no limit */
};

struct dcgm_target {
    char uuid[128];   /* the card's */
    int64_t instance; /* a MIG GPU instance's id, or -1 for the card itself */
    int status;       /* why it is not watched or cannot be read, or DCGM_OK */
    struct dcgm_entity entity;

    /* As profile_checked has them; NAN if blank or stale. The time is the engine's reading's, so
     * one that is the same as before marks a value that is no new reading. */
    double values[PROFILE_COUNT];
    int64_t times_us[PROFILE_COUNT];
};

struct dcgm_watch;

/* address is HOST, HOST:PORT, or a socket's path. Borrows api. NULL if memory runs out. */
struct dcgm_watch *dcgm_watch_create(const struct dcgm_api *api, const char *address,
                                     struct dcgm_terms terms);

/* Ends the engine's watch too. Accepts NULL. */
void dcgm_watch_destroy(struct dcgm_watch *watch);

/* Watches only the first counter_count counters, and only the cards that wants accepts by their
 * UUIDs. Call it before the first read. */
void dcgm_watch_narrow(struct dcgm_watch *watch, int counter_count,
                       bool (*wants)(const char *uuid, void *context), void *context);

/* They take effect at the next read. */
void dcgm_watch_set_terms(struct dcgm_watch *watch, struct dcgm_terms terms);

/* Gives the latest values, borrowed until the next call. Returns a dcgm_status, and no targets on
 * failure. It waits for the engine, and tries to connect at most once a second. While the engine
 * refuses, the waits double up to a minute. */
int dcgm_watch_read(struct dcgm_watch *watch, const struct dcgm_target **targets, size_t *count);
