/* The HTTP server, driven from the hub's own loop. */
#pragma once

#include "hub/hub.h"
#include "hub/tls.h"

struct server;

/* Takes over the listening socket. Borrows tls, which is NULL for plain HTTP. */
struct server *server_start(struct hub *hub, int listen_fd, const struct tls *tls,
                            struct error *err);

/* Every request must have its answer by now. Accepts NULL. */
void server_stop(struct server *server);

/* Call server_run when this is readable, and at the latest after server_patience_ms. */
int server_fd(const struct server *server);
int64_t server_patience_ms(const struct server *server);
void server_run(struct server *server);
