/* How far each node's readings have been forwarded. */
#pragma once

#include "base/vec.h"
#include "store/store.h"

/* Stored. */
enum destination {
    DESTINATION_REMOTE_WRITE = 0,
    DESTINATION_VICTORIAMETRICS = 1,
};

struct cursor {
    int64_t done_ms;    /* 0 if it has not begun */
    int64_t sending_ms; /* if it is later, a request that goes this far may be under way */
    bool is_closed;     /* not stored: the node is silent, and its series have been ended */
};

/* By the nodes' ids. */
struct cursors {
    VEC_MEMBERS(struct cursor);
};

/* Adds it if need be. Valid until the next call. */
struct cursor *cursors_at(struct cursors *cursors, int64_t node_id);

void store_load_cursors(struct store *store, enum destination destination, struct cursors *cursors);
void store_save_cursor(struct store *store, enum destination destination, int64_t node_id,
                       const struct cursor *cursor);
