/* Forwards every 10 s mean by remote write, oldest first, from a cursor for each node.
 *
 * How far a request goes is stored before it is sent. After a crash the same request is made again,
 * since Prometheus refuses a whole request if a part of it repeats older samples. */
#pragma once

#include "ship/link.h"
#include "ship/task.h"
#include "ship/turn.h"
#include "store/cursors.h"

struct forwarding {
    struct fault fault;
    int64_t behind_ms; /* from the oldest reading that waits to its node's newest */
    int64_t sent, refused;
    struct error refusal; /* the last one */
};

/* Takes over the link. store is its identity, or empty for a server that is not read back. */
struct forwarder *forwarder_create(enum destination destination, struct link *link,
                                   struct label store, int done_flag);

/* Accepts NULL. The link's flag must be up. */
void forwarder_destroy(struct forwarder *forwarder);

/* Cursors that have not begun start no earlier than start_ms, and none goes back before floor_ms.
 */
void forwarder_work(struct forwarder *forwarder, const struct turn *turn, int64_t start_ms,
                    int64_t floor_ms);

/* Call it after each turn, once its unit of work has ended. */
void forwarder_follow_up(struct forwarder *forwarder, bool is_committed);

/* By the steady clock. */
int64_t forwarder_due_ms(const struct forwarder *forwarder);

/* The oldest time in a request that is not answered yet; CLOCK_MAX_MS if there is none. */
int64_t forwarder_pending_ms(const struct forwarder *forwarder);

const struct forwarding *forwarder_state(const struct forwarder *forwarder);
