#include "base/net.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"

bool net_is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == 127;
    return address->sa_family == AF_INET6 &&
           IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

static int resolve(const char *host, const char *port, int flags, struct addrinfo **found)
{
    const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = flags };
    char bare[256];

    text_copy(bare, sizeof(bare), host + (*host == '['));
    bare[strcspn(bare, "]")] = '\0';
    return getaddrinfo(bare, port, &hints, found);
}

bool net_host_is_loopback(const char *host)
{
    struct addrinfo *found;
    bool loopback;

    if (text_equal(host, "localhost"))
        return true;
    if (resolve(host, NULL, AI_NUMERICHOST, &found) != 0)
        return false;
    loopback = net_is_loopback(found->ai_addr);
    freeaddrinfo(found);
    return loopback;
}

struct net_text net_address_text(const struct sockaddr *address)
{
    struct net_text out = { "" };

    if (address && address->sa_family == AF_INET) {
        inet_ntop(AF_INET, &((const struct sockaddr_in *)address)->sin_addr, out.text,
                  sizeof(out.text));
    } else if (address && address->sa_family == AF_INET6) {
        const struct in6_addr *six = &((const struct sockaddr_in6 *)address)->sin6_addr;
        const bool is_four = IN6_IS_ADDR_V4MAPPED(six);

        inet_ntop(is_four ? AF_INET : AF_INET6, six->s6_addr + (is_four ? 12 : 0), out.text,
                  sizeof(out.text));
    }
    return out;
}

bool net_parse_address(const char *text, struct net_text *address)
{
    struct sockaddr_in6 six = { .sin6_family = AF_INET6 };
    struct sockaddr_in four = { .sin_family = AF_INET };

    if (inet_pton(AF_INET, text, &four.sin_addr) == 1)
        *address = net_address_text((const struct sockaddr *)&four);
    else if (inet_pton(AF_INET6, text, &six.sin6_addr) == 1)
        *address = net_address_text((const struct sockaddr *)&six);
    else
        return false;
    return true;
}

static int bind_and_listen(const struct addrinfo *where, struct listener *listener)
{
    const int on = 1;
    /* The port is at the same place in both families' addresses. */
    struct sockaddr_in6 bound = { 0 };
    socklen_t size = sizeof(bound);

    listener->fd = socket(where->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener->fd < 0 ||
        setsockopt(listener->fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0 ||
        bind(listener->fd, where->ai_addr, where->ai_addrlen) < 0 ||
        listen(listener->fd, 4096) < 0 ||
        getsockname(listener->fd, (struct sockaddr *)&bound, &size) < 0)
        return -1;
    listener->port = ntohs(bound.sin6_port);
    listener->loopback = net_is_loopback(where->ai_addr);
    return 0;
}

int net_listen(const char *address, struct listener *listener, struct error *err)
{
    const char *colon = strrchr(address, ':');
    struct addrinfo *found;
    int64_t port;
    int status;

    if (!colon || !number_parse(colon + 1, 0, 65535, &port))
        return error_set(err, "cannot listen on '%s': write it as HOST:PORT", address);
    snprintf(listener->host, sizeof(listener->host), "%.*s", (int)(colon - address), address);
    if (!*listener->host)
        text_copy(listener->host, sizeof(listener->host), "0.0.0.0");
    status = resolve(listener->host, colon + 1, AI_NUMERICSERV, &found);
    if (status != 0)
        return error_set(err, "cannot listen on %s: %s", address, gai_strerror(status));
    status = bind_and_listen(found, listener);
    if (status < 0) {
        error_format(err, "cannot listen on %s: %s", address, strerror(errno));
        if (listener->fd >= 0)
            close(listener->fd);
        listener->fd = -1;
    }
    freeaddrinfo(found);
    return status;
}
