/* A ledger can take minutes. So they are drawn up one at a time on another thread, each from the
 * hub as it was when its turn came. All of these are called outside hub_begin and hub_end. */
#pragma once

#include "hub/ledger.h"

struct ledger_order {
    struct request *request;
    enum ledger_grouping grouping;
    struct span span; /* from_ms is -1 for the default */

    /* Starts the answer, between hub_begin and hub_end. It may narrow the span. */
    json_t *(*begin)(struct hub *hub, struct ledger_order *order);

    /* Completes it, on the other thread. */
    void (*fill)(json_t *answer, struct ledger *ledger, const struct ledger_order *order,
                 const struct prices *prices);
};

struct ledger_queue *ledger_queue_create(void);

/* It must be empty. */
void ledger_queue_destroy(struct ledger_queue *queue);

/* Refuses the request if too many are waiting. Otherwise it is answered and resumed later. */
void ledger_queue_add(struct ledger_queue *queue, const struct ledger_order *order);

/* Answers a ledger that is done, and starts the next. Call it whenever the flag is up. */
void ledger_queue_work(struct hub *hub);
int ledger_queue_flag(const struct ledger_queue *queue);

/* Refuses all that have no answer yet. Returns whether there were any. */
bool ledger_queue_abandon(struct ledger_queue *queue);
