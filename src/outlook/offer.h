/* The nodes that a viewer's jobs could be given: through which partitions, and for how long. */
#pragma once

#include "outlook/gate.h"
#include "outlook/kinds.h"
#include "outlook/vacancy.h"

/* Time limits here are in seconds, and sort: no limit is the greatest, and no partition is least.
 */
#define OFFER_UNLIMITED INT64_MAX
#define OFFER_NONE (-1)

/* In the order of OFFER_JOBS. */
enum offer_jobs {
    JOBS_ALL,
    JOBS_WHOLE,
    JOBS_SHARED
};

#define OFFER_JOBS "all,whole,shared"

/* A node in at least one of the chosen partitions. */
struct lot {
    struct vacancy vacancy;
    int64_t limit_s;        /* the longest of its partitions' */
    int64_t open_limit_s;   /* of those that are up */
    int64_t shared_limit_s; /* of those that are up, and hand out parts of nodes */
    int64_t reserved_s;     /* when its first reservation starts or started; 0 for none */
};

struct offer {
    const struct scene *scene;
    enum offer_jobs jobs;
    struct demand demand;
    struct gate gate;
    struct map partitions; /* the chosen ones, by name */
    struct {
        VEC_MEMBERS(struct lot);
    } lots;
    struct map by_node; /* into the lots */
};

/* names, unless NULL, are the only partitions to choose, joined by commas. Otherwise those are
 * left out that sinfo would hide, or that take no ordinary job of the viewer's. Borrows the scene.
 */
void offer_gather(struct offer *offer, const struct scene *scene, const char *names,
                  enum offer_jobs jobs);
void offer_free(struct offer *offer);

int64_t offer_limit_of(const struct partition *partition);

/* Why it starts no job, in Slurm's words. NULL if it does. */
const char *offer_closure_of(const struct partition *partition);

/* Whether the node takes only some other user's jobs for now, as after --exclusive=user. */
bool offer_is_anothers(const struct offer *offer, const struct node *node);

/* For a job with this time limit, or with 0 for the shortest. */
struct terms offer_terms(const struct offer *offer, const struct lot *lot, int64_t limit_s);

/* Whether it is not over, and Slurm would show it to the viewer. */
bool offer_shows_reservation(const struct scene *scene, const struct reservation *reservation);
