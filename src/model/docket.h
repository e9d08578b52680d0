/* What is remembered of a job that is idle or hung, on its way to being reclaimed. */
#pragma once

#include "base/vec.h"
#include "model/fields.h"

/* Stored. */
enum docket_stage {
    DOCKET_WATCHED = 0,
    DOCKET_WARNED = 1,
    DOCKET_WARNED_AGAIN = 2,
    DOCKET_CANCELLING = 3, /* scancel may have run, and Slurm has not shown what came of it */
    DOCKET_CANCELLED = 4,  /* its owner has yet to be told */
    DOCKET_SHELVED = 5,    /* a dry run got to its end, or Slurm did not cancel it */
};

/* Strings are owned. A zeroed one is not open. */
struct docket {
    int64_t run_id; /* the store's */
    int64_t job_id;
    char *run;
    int64_t mode;      /* the one that its warnings were given in */
    int64_t state;     /* idle or hung */
    int64_t since_ms;  /* it has been so without a break */
    int64_t breaks_ms; /* as in struct sighting, when it was last seen */
    int64_t stage;

    /* Of the step that led to this stage. */
    int64_t stepped_ms;
    int64_t record_id, delivery_id;
    int64_t told_ms; /* when the warning was known to be delivered, or scancel ended; or 0 */
    int64_t has_failed;

    int64_t promised_ms; /* the owner was told that it would not be cancelled before this */
    int64_t hold;        /* what keeps it from its next step */
    int64_t recorded;    /* a bit for each hold that the audit record has already */
    int64_t ready_ms;    /* since when its next step has been waiting to be taken; or 0 */
    char *evidence, *advice;

    /* A hold for which it is only warned, though it is idle; and when that was last seen. */
    int64_t reprieve, reprieved_ms;

    int64_t owner; /* as in struct sighting, when it was last known */
};

struct dockets {
    VEC_MEMBERS(struct docket);
};

extern const struct field docket_fields[];

void docket_free(struct docket *docket);
void dockets_free(struct dockets *dockets);
