/* Searching, sifting and sorting nodes. It goes by their JSON, so by nothing that the caller may
 * not see. */
#pragma once

#include "hub/request.h"

/* As in the parameter "only". */
enum node_group {
    NODES_IN_TROUBLE,
    NODES_DOWN,
    NODES_SILENT,
    NODES_WITH_FREE_GPUS,
    NODES_WITH_GPUS,
    NODES_ANY,
};

struct node_row {
    const char *name;
    size_t position; /* by name */
    double number;   /* the least comes first, and NAN last either way */
    char text[64];
};

/* Start it zeroed. */
struct node_list {
    bool is_asked_for;   /* else a page needs no look at the other nodes */
    bool needs_troubles; /* else brief nodes will do */
    bool wants_counts;
    struct strings words;
    int only, sort;
    bool reverse;
    int64_t counts[NODES_ANY + 1];
    struct {
        VEC_MEMBERS(struct node_row);
    } rows;
};

/* On a bad parameter it refuses the request and returns false. Free the list either way. */
bool node_list_read(struct node_list *list, struct request *request, bool wants_counts);
void node_list_free(struct node_list *list);

/* Offer them in the order of their names, which are borrowed. */
void node_list_offer(struct node_list *list, const char *name, const json_t *node);

/* Sorts the rows, and tells the answer how many there are. */
void node_list_finish(struct node_list *list, json_t *answer);
