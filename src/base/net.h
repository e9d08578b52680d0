/* Network addresses. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

#include "base/error.h"

bool net_is_loopback(const struct sockaddr *address);

/* Whether a URL's host is "localhost" or a loopback address. Asks no name server. */
bool net_host_is_loopback(const char *host);

/* An IP address in its one usual spelling, so that two can be compared. */
struct net_text {
    char text[64];
};

/* Empty for NULL. An IPv4 address that came to an IPv6 socket is written as IPv4. */
struct net_text net_address_text(const struct sockaddr *address);

/* False unless text is an IP address. Asks no name server. */
bool net_parse_address(const char *text, struct net_text *address);

struct listener {
    int fd;
    int port; /* the one the kernel chose, if 0 was asked for */
    bool loopback;
    char host[256]; /* as it was written */
};

/* Listens on "HOST:PORT", "[IPV6]:PORT", or ":PORT" for every IPv4 address. */
int net_listen(const char *address, struct listener *listener, struct error *err);
