/* The settings of all three programs, which share one file. man/sweat.conf.5.scd explains each. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "model/prices.h"
#include "model/series.h"

#define SETTINGS_DEFAULT_PATH "/etc/sweat/sweat.conf"
#define SETTINGS_DEFAULT_HUB "http://127.0.0.1:8370"

enum toggle {
    TOGGLE_OFF,
    TOGGLE_ON,
    TOGGLE_AUTO,
};

/* Stored. */
enum reclaim_mode {
    RECLAIM_OFF,
    RECLAIM_DRY_RUN,
    RECLAIM_WARN,
    RECLAIM_CANCEL,
};

/* Whose names the agent's /metrics has. */
enum metrics_names {
    METRICS_NAMES_SWEAT,
    METRICS_NAMES_DCGM,
    METRICS_NAMES_BOTH,
};

/* The thresholds of the states. */
struct rules {
    int64_t idle_util; /* a mean at or below this percentage is "near zero" */
    int64_t idle_after_ms;
    int64_t startup_max_ms;
    int64_t sustained_work_ms;
    int64_t interactive_idle_after_ms;
    int64_t hung_after_ms;
    int64_t hung_power;                               /* a percentage of the limit */
    int64_t starved_gaps;                             /* a percentage of the time */
    int64_t light_util, light_power, light_sm_active; /* percentages */

    int64_t sample_ms; /* no setting: the time between a log's samples, and else 0 */
};

struct retention {
    int64_t series_ms[PERIOD_COUNT];
    int64_t jobs_ms;
    int64_t events_ms;
};

/* How the hub gets in at a server that takes or gives series. */
struct link_settings {
    char *user, *password_file, *token_file, *ca_file;
    int64_t timeout_ms;
};

/* Strings are owned and never NULL; an empty one is not set. */
struct settings {
    struct client_settings {
        char *hub;
        bool is_hub_named; /* and not just the default */
        char *token;       /* from the environment only */
        char *token_file;
        char *fingerprint;
        char *ca_file;
        char *hub_user;
        bool plain_http;
    } client;
    struct agent_settings {
        char *node;
        char *token_file;
        char *spool;
        int64_t spool_limit_bytes;
        int64_t interval_ms;
        char *sysroot;
        int64_t driver_deadline_ms;
        char *slurm_devices;
        char *slurmd_log;
        bool dcgm;
        char *dcgm_address;
        char *metrics;
        enum metrics_names metrics_names;
        enum toggle push;
    } agent;
    struct hub_settings {
        char *data;
        char *listen;
        enum toggle tls;
        char *tls_cert;
        char *tls_key;
        char *cluster;
        int64_t max_connections;
        int64_t request_timeout_ms;
        int64_t request_rate; /* a second, for each caller */
    } hub;
    struct access_settings {
        char *admins;
        char *agents;
        bool users_see_all_jobs;
        bool munge;
        char *munge_socket;
    } access;
    struct web_settings {
        char *url;
        int64_t session_lifetime_ms;
        char *sso_proxies, *sso_secret_file, *sso_header, *sso_logout_url;
    } web;
    struct slurm_settings {
        enum toggle poll;
        int64_t interval_ms;
        int64_t timeout_ms;
    } slurm;
    struct mail_settings {
        char *server;
        char *tls;
        char *ca_file;
        char *user, *password_file;
        char *from;
        char *domain;
        char *lookup;
    } mail;
    struct alert_settings {
        char *notify;
        int64_t group_wait_ms;
        int64_t timeout_ms, retry_for_ms, resend_ms;
        char *proxy, *no_proxy;
        char *ca_file;
    } alerts;
    struct digest_settings {
        bool enabled;
        int64_t day;     /* 0 for Sunday */
        int64_t time_ms; /* into it */
        int64_t min_lost_ms;
        char *exempt_users;
    } digest;
    struct reclaim_settings {
        enum reclaim_mode mode;
        int64_t warn_after_ms, warn_again_after_ms, cancel_after_ms;
        int64_t max_per_hour;
        char *exempt_users, *exempt_accounts, *exempt_partitions, *exempt_qos;
        bool exempt_interactive, spare_busy_cpus;
        char *notify;
    } reclaim;
    struct store_settings {
        char *series;
        int64_t recent_ms;
    } store;
    struct archive_settings {
        char *url, *insert_url, *select_url, *tenant;
        struct link_settings link;
        int64_t settle_ms;
        char *missing;
    } victoriametrics;
    struct remote_write_settings {
        char *url, *tenant;
        struct link_settings link;
        int64_t backfill_ms;
    } remote_write;
    struct retention retention;
    struct prices prices;
    struct rules rules;
};

/* Takes the defaults, then the file, then SWEAT_HUB and SWEAT_TOKEN. With a NULL path, the file is
 * the one that SWEAT_CONFIG names, or the default if that exists. Free settings even on failure. */
int settings_load(struct settings *settings, const char *path, struct error *err);

/* Sets "section.key" as a line of the file would. The error tells what the value should be. */
int settings_set(struct settings *settings, const char *name, const char *value, struct error *err);
void settings_free(struct settings *settings);

const char *settings_reclaim_mode_name(enum reclaim_mode mode);
