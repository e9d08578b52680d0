/* Keeps slow clients, and those without a credential, from taking the places of the rest. A
 * connection is a stranger until it has shown a credential. Times are by the steady clock. */
#pragma once

#include <sys/queue.h>

#include "base/map.h"
#include "hub/request.h"

/* Strangers may have this many places beyond the limit, so that they can be told of it. */
#define CONNECTIONS_SPARE 128

struct connection {
    TAILQ_ENTRY(connection) link;
    struct connection_list *list; /* NULL once it has been cut off */
    int fd;
    char *user;       /* whose limit it counts towards; NULL for a stranger or an agent */
    int64_t since_ms; /* when it became the client's turn; 0 while it is the hub's */
};

struct connection_list {
    TAILQ_HEAD(, connection) members; /* oldest first */
    int64_t count;
};

struct connections {
    int64_t limit;
    int64_t timeout_ms;
    struct connection_list strangers, known;
    struct map counts; /* by user */
    int64_t sweep_due_ms;
};

/* It must not be moved afterwards. */
void connections_init(struct connections *all, int64_t limit, int64_t timeout_ms);

/* All must have been removed. */
void connections_free(struct connections *all);

/* To make room, the oldest stranger is cut off. */
struct connection *connections_add(struct connections *all, int fd, int64_t now_ms);
void connections_remove(struct connections *all, struct connection *connection);

/* For a request with a good credential; user is NULL for an agent. If there is no place for its
 * connection, the request is refused. */
bool connections_admit(struct connections *all, struct connection *connection, const char *user,
                       struct request *request);

/* Cuts off those that have kept the hub waiting for too long. Call it by sweep_due_ms. */
void connections_sweep(struct connections *all, int64_t now_ms);
