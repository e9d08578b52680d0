/* The present: for each GPU of each node, who holds it and what state it is in. */
#pragma once

#include "hub/hub.h"
#include "store/totals.h"

struct holder {
    const struct run *run;
    const struct allocation *allocation;
    enum state state;
};

struct holders {
    VEC_MEMBERS(struct holder);
};

/* Borrows from the hub, until hub_end. */
struct census {
    struct hub *hub;
    int64_t now_ms;
    struct strings names; /* every node that the scheduler or an agent has named, in order */
    struct map holders;   /* by node, of struct holders */
};

/* Appends those names, in no order. */
void census_list_nodes(const struct hub *hub, struct strings *names);

void census_take(struct census *census, struct hub *hub, int64_t now_ms);
void census_free(struct census *census);

struct seat {
    const struct placement *placement; /* NULL for a GPU that only Slurm knows of */
    int64_t slurm_index;
    int subject; /* its position in the node's frame, or -1 */
    struct holders holders;
    bool is_lost; /* by the driver */
    enum state state;
};

struct seats {
    VEC_MEMBERS(struct seat);
};

struct node_census {
    const char *name;
    const struct node *scheduled;      /* NULL if the scheduler does not know it */
    const struct store_node *reported; /* NULL if no agent has reported */
    const struct frame *frame; /* NULL unless it is fresh; valid until the store's next call */
    struct seats seats;
    struct seats split_cards; /* whose slices are among the seats; they have no state */
};

void census_node(const struct census *census, const char *name, struct node_census *node);
void census_node_free(struct node_census *node);

/* "reporting", "silent" or "none". */
const char *census_agent_status(const struct node_census *node);

/* Adds the node's CPUs and GPUs, if the scheduler knows it. */
void census_count_allocation(const struct node_census *node, struct totals *totals);

/* The jobs in the queue and all that is allocated. It reads no frame and no diagnosis. */
struct totals census_totals(struct hub *hub);
