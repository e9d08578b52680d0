/* Which jobs held which GPUs, as the series that joins the two. A zeroed one is empty. */
#pragma once

#include "ship/turn.h"
#include "ship/write.h"

struct lease {
    struct span windows; /* those wholly within it */
    char *labels[LABEL_COUNT];
};

struct leases {
    VEC_MEMBERS(struct lease);
    struct span span; /* that they were found for */
};

/* Appends their series for span, or for as much of its start as suits one request, unless
 * is_whole. Returns how far it got. */
int64_t leases_write(struct leases *leases, const struct turn *turn, struct span span,
                     bool is_whole, struct write *write);
void leases_free(struct leases *leases);
