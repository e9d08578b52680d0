/* Work that can take minutes, such as a ledger. A queue's errands are run one at a time on another
 * thread, each from the hub as it was when its turn came. All of these are called outside hub_begin
 * and hub_end. */
#pragma once

#include "hub/hub.h"
#include "hub/request.h"

struct errand;

struct errand_ops {
    bool needs_readings;

    /* When its turn comes, between hub_begin and hub_end. May be NULL. */
    void (*begin)(struct errand *errand, struct hub *hub);

    /* On the other thread. view has only the settings, the schedule, and a reader as its store. It
     * gives the request its answer, which is replaced if the store turns out to have failed. */
    void (*run)(struct errand *errand, struct hub *view);

    /* Always called, and last of all: it frees the errand. Unless is_done, what run made is not to
     * be trusted, and begin and run may not have been called. */
    void (*end)(struct errand *errand, struct hub *hub, bool is_done);
};

/* The first member of a struct that has the rest. */
struct errand {
    const struct errand_ops *ops;
    struct request *request; /* NULL for one of the hub's own */
};

/* plural names them in a refusal, and is borrowed. */
struct errands *errands_create(const char *plural);

/* It must be empty. */
void errands_destroy(struct errands *queue);

/* Takes it over. Its request is refused if too many are waiting, and otherwise answered and resumed
 * later. */
void errands_add(struct errands *queue, struct hub *hub, struct errand *errand);

/* Ends an errand that is done, and starts the next. Call it whenever the flag is up. */
void errands_work(struct errands *queue, struct hub *hub);
int errands_flag(const struct errands *queue);

/* Ends them all, and refuses the requests that have no answer. Returns whether there were any. */
bool errands_abandon(struct errands *queue, struct hub *hub);
