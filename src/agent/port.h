/* The agent's one port: it answers GET /metrics, on a thread of its own.
 *
 * It is not libmicrohttpd, which would have every agent load GnuTLS, port or no port, and which
 * limits only how long a connection is silent: a few that drip bytes would keep the scraper out. */
#pragma once

#include "base/buf.h"

struct port;

/* Is called on the port's thread. The page is borrowed until the next call. */
typedef const struct buf *port_page_fn(void *context);

/* Logs where it listens. */
struct port *port_open(const char *address, port_page_fn *page, void *context, struct error *err);

/* Accepts NULL. */
void port_close(struct port *port);
