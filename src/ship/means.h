/* A node's 10 s means, as series for remote write. */
#pragma once

#include "ship/write.h"
#include "store/samples.h"

enum means_edge {
    MEANS_GO_ON,  /* the window before the span has been sent */
    MEANS_AFRESH, /* every series has been ended */
    MEANS_CLOSE,  /* as MEANS_GO_ON, and every series is to end with the span */
};

/* Appends them for span, which is whole windows. A series that stops gets a marker, unless the
 * origin reads it back. */
void means_write(struct store *store, const struct store_node *node, struct span span,
                 enum means_edge edge, const struct origin *origin, struct write *write);

/* A time, from this one on, before which the node has no readings that would be missed. is_first
 * makes it worth a look at the store. */
int64_t means_next_ms(struct store *store, const struct store_node *node, int64_t from_ms,
                      bool is_first);
