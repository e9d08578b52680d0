/* What a reader of the cluster's table must be told besides. */
#pragma once

#include "outlook/offer.h"

/* Adds "reservations" and "notes". shown has the nodes and the partitions that the table covers. */
struct shown {
    struct map nodes, partitions; /* by name, of struct node and struct partition */
};

void cluster_notes_put(const struct offer *offer, const struct shown *shown, json_t *answer);
