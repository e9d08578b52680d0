/* The runs that are in the scheduler's queue or still to be judged. The rest are only on disk. */
#pragma once

#include "base/map.h"
#include "diagnose/diagnose.h"
#include "store/runs.h"

struct entry {
    struct stored_run stored;
    bool in_snapshot;            /* while one is being applied */
    struct diagnosis *diagnosis; /* NULL until the tracker starts it, or starts it again */
    bool awaits_readings;        /* from VictoriaMetrics */
    struct strings nodes;        /* that the diagnosis reads from */
    int64_t seen_edition;        /* the roster's, when the tracker last had nothing to do for it */
};

struct roster {
    struct {
        VEC_MEMBERS(struct entry *);
    } entries;
    struct map by_run; /* by name_of_run */
    size_t cursor;     /* the tracker's */
    bool has_news;     /* something has arrived since the tracker began its last pass */
    int64_t edition;   /* rises with each snapshot, and with late frames */
};

void roster_load(struct roster *roster, struct store *store);
void roster_free(struct roster *roster);

/* NULL if the job's run is not in the roster. */
struct entry *roster_find(const struct roster *roster, const struct job *job);

/* Takes over what stored holds, and leaves it zeroed. If the run is there already, that entry is
 * returned and stored is left alone. */
struct entry *roster_adopt(struct roster *roster, struct stored_run *stored);

/* Has the run judged again from a time on. */
void roster_reopen(struct entry *entry, struct store *store, int64_t from_ms);

/* Forgets the runs that have left the queue and are judged. */
void roster_sweep(struct roster *roster);
