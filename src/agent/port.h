/* The agent's one port: it answers GET /metrics, on a thread of its own.
 *
 * It is not libmicrohttpd, which would have every agent load GnuTLS, port or no port, and which
 * limits only how long a connection is silent: a few that drip bytes would keep the scraper out. */
#pragma once

#include "agent/scrape.h"

struct port;

/* Logs where it listens. page is called on the port's thread. */
struct port *port_open(const char *address, scrape_page_fn *page, void *context, struct error *err);

/* Accepts NULL. */
void port_close(struct port *port);
