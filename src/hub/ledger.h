/* Where the cluster's GPU-time went. docs/ledger.md gives the rules. */
#pragma once

#include "diagnose/strip.h"
#include "hub/hub.h"
#include "hub/request.h"

enum ledger_grouping {
    LEDGER_BY_USER,
    LEDGER_BY_ACCOUNT,
    LEDGER_BY_PARTITION,
    LEDGER_BY_NODE,
    LEDGER_BY_GPU_TYPE,
    LEDGER_BY_MEMBER, /* rows are named by ledger_member_key; others is not judged */
};

#define LEDGER_KEY_SEPARATOR '\n'

/* The three, joined by the separator. The caller frees it. */
char *ledger_member_key(const char *account, const char *user, const char *partition);

/* Times are GPU-time. */
struct amounts {
    double state_ms[STATE_COUNT];
    double lost_ms;
    double state_lost_ms[STATE_COUNT];
    double wanted_lost_ms; /* while other jobs were waiting */
    double energy_j, metered_ms;
    double cost, lost_cost; /* NAN if any of the time has no price */
};

void amounts_add(struct amounts *to, const struct amounts *from);

struct ledger_row {
    char *name;
    struct amounts amounts;
};

/* A run, or all of an array or a heterogeneous job. */
struct ledger_job {
    struct job job; /* of one of its runs */
    int64_t family; /* 0 for a single run */
    struct amounts amounts;
};

struct ledger {
    struct {
        VEC_MEMBERS(struct ledger_row *);
    } rows;
    struct amounts others; /* of the jobs that the caller may not see */
    struct amounts unheld; /* that no job held, as far as it is in no row */
    struct {
        VEC_MEMBERS(struct ledger_job *);
    } jobs;             /* at least those that lost anything, if the caller may see them */
    int64_t unheard_ms; /* of the span */
    double outside_ms;  /* that jobs held on nodes whose GPUs the scheduler did not list */
};

/* What a ledger needs beside the store, for another thread to read. Start it zeroed. */
struct ledger_source {
    struct map open_intervals; /* of the live diagnoses, by name_of_run */

    /* Unless NULL, it is shown what each run that the caller may see had of the span. */
    void (*visit_run)(void *context, const struct run *run, const struct amounts *amounts);
    void *context;

    struct strip *strip; /* unless NULL, all of the cluster's time is added to it */
};

void ledger_source_take(struct ledger_source *source, const struct hub *hub);
void ledger_source_free(struct ledger_source *source);

/* hub may be an errand's view. span must lie within the store's history. Nothing is in any order.
 */
void ledger_draw_up(struct ledger *ledger, struct hub *hub, const struct ledger_source *source,
                    const struct caller *caller, enum ledger_grouping grouping, struct span span);

/* The rows and the jobs, the greatest loss first. */
void ledger_sort(struct ledger *ledger);
void ledger_free(struct ledger *ledger);
