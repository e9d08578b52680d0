/* What happened on each node. A storm is one row, which grows. */
#pragma once

#include "store/samples.h"

struct stored_event {
    int64_t id;
    const struct store_node *node;
    struct event event;
};

struct stored_events {
    VEC_MEMBERS(struct stored_event);
};

/* Adds them, but for those that were read from a log at a place that has been reported before. */
void store_add_events(struct store *store, const struct store_node *node,
                      const struct events *events);

/* Appends up to limit of the node's events that lasted to since_ms or later, the latest first. */
void store_find_recent_events(struct store *store, const struct store_node *node, int64_t since_ms,
                              int64_t limit, struct stored_events *events);

/* A place in the order of store_visit_events. A zeroed one is before all. */
struct event_cursor {
    int64_t first_ms, id;
};

/* Appends up to limit of the node's events after the cursor that overlap span, in that order. It
 * looks at no other node's, nor at those that ended before the span. */
void store_find_events(struct store *store, const struct store_node *node, struct span span,
                       struct event_cursor after, int64_t limit, struct stored_events *events);

/* Calls visit for each event after the cursor that overlaps span, in the order in which they began,
 * until it returns false. */
void store_visit_events(struct store *store, struct span span, struct event_cursor after,
                        bool (*visit)(void *context, const struct stored_event *stored),
                        void *context);
