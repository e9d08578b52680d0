/* A request for a ledger, as an errand. */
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

/* Copies it into the hub's queue of ledgers, as errands_add does. */
void ledger_order_place(struct hub *hub, const struct ledger_order *order);
