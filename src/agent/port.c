/* Anybody who can reach the port talks to root here. So only a request's first line is looked at,
 * a connection gets one answer, and its number, size, time and rate are all bounded. */
#include "agent/port.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/net.h"
#include "base/number.h"
#include "base/thread.h"

/* One more takes the place of the oldest. */
#define MAX_VISITS 16

/* Prometheus's own default for a scrape. */
#define VISIT_MAX_MS (10 * SECOND_MS)

/* Each round takes one connection and one block from each, so a flood costs the jobs little. */
#define ROUND_REST_MS 5

struct visit {
    int fd; /* -1 for a free place */
    int64_t deadline_ms;
    size_t received_bytes;
    struct buf request;
    struct buf answer; /* empty until the request is complete */
    size_t sent_bytes;
};

struct port {
    pthread_t thread;
    int stop_flag;
    int listen_fd;
    scrape_page_fn *page;
    void *context;
    struct visit visits[MAX_VISITS];
};

static void end_visit(struct visit *visit)
{
    if (visit->fd >= 0)
        close(visit->fd);
    buf_free(&visit->request);
    buf_free(&visit->answer);
    *visit = (struct visit){ .fd = -1 };
}

static void begin_visit(struct port *port)
{
    const int fd = accept4(port->listen_fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    struct visit *place = port->visits;

    if (fd < 0)
        return;
    for (size_t i = 1; i < MAX_VISITS; i++) {
        if (port->visits[i].deadline_ms < place->deadline_ms)
            place = &port->visits[i];
    }
    end_visit(place);
    place->fd = fd;
    place->deadline_ms = clock_steady_ms() + VISIT_MAX_MS;
}

/* It goes on after the answer: closing with bytes unread would reset the connection, and the client
 * might never see why it was refused. These two return false when the visit is over. */
static bool receive(struct port *port, struct visit *visit)
{
    char block[SCRAPE_REQUEST_MAX_BYTES];
    const ssize_t got = recv(visit->fd, block, sizeof(block), 0);

    if (got <= 0)
        return got < 0 && (errno == EAGAIN || errno == EINTR);
    visit->received_bytes += got;
    if (!visit->answer.length) {
        buf_append(&visit->request, block, got);
        scrape_answer(&visit->request, port->page, port->context, &visit->answer);
    }
    return visit->received_bytes < (size_t)16 * SCRAPE_REQUEST_MAX_BYTES;
}

static bool send_more(struct visit *visit)
{
    const ssize_t sent = send(visit->fd, visit->answer.data + visit->sent_bytes,
                              visit->answer.length - visit->sent_bytes, MSG_NOSIGNAL);

    if (sent < 0)
        return errno == EAGAIN || errno == EINTR;
    visit->sent_bytes += sent;
    return visit->sent_bytes < visit->answer.length || shutdown(visit->fd, SHUT_WR) == 0;
}

static bool is_sending(const struct visit *visit)
{
    return visit->sent_bytes < visit->answer.length;
}

static bool go_on(struct port *port, struct visit *visit)
{
    return (is_sending(visit) || receive(port, visit)) && (!is_sending(visit) || send_more(visit));
}

static void serve_round(struct port *port)
{
    struct pollfd fds[MAX_VISITS + 2] = { [MAX_VISITS] = { port->listen_fd, POLLIN, 0 },
                                          { port->stop_flag, POLLIN, 0 } };
    int64_t due_ms = clock_steady_ms() + HOUR_MS;

    for (size_t i = 0; i < MAX_VISITS; i++) {
        const struct visit *visit = &port->visits[i];

        fds[i] = (struct pollfd){ visit->fd, is_sending(visit) ? POLLOUT : POLLIN, 0 };
        if (visit->fd >= 0)
            due_ms = min64(due_ms, visit->deadline_ms);
    }
    poll(fds, COUNT_OF(fds), (int)max64(due_ms - clock_steady_ms(), 0));
    for (size_t i = 0; i < MAX_VISITS; i++) {
        struct visit *visit = &port->visits[i];

        if (clock_steady_ms() >= visit->deadline_ms || (fds[i].revents && !go_on(port, visit)))
            end_visit(visit);
    }
    if (fds[MAX_VISITS].revents)
        begin_visit(port);
}

static void *run(void *context)
{
    struct port *port = context;

    while (!flag_wait(port->stop_flag, ROUND_REST_MS))
        serve_round(port);
    return NULL;
}

struct port *port_open(const char *address, scrape_page_fn *page, void *context, struct error *err)
{
    struct listener listener;
    struct port *port;

    if (net_listen(address, &listener, err) < 0)
        return NULL;
    port = xcalloc(1, sizeof(*port));
    port->stop_flag = flag_create();
    port->listen_fd = listener.fd;
    port->page = page;
    port->context = context;
    for (size_t i = 0; i < MAX_VISITS; i++)
        port->visits[i].fd = -1;
    port->thread = thread_start(run, port);
    log_line("serving http://%s:%d/metrics", listener.host, listener.port);
    return port;
}

void port_close(struct port *port)
{
    if (!port)
        return;
    flag_raise(port->stop_flag);
    pthread_join(port->thread, NULL);
    for (size_t i = 0; i < MAX_VISITS; i++)
        end_visit(&port->visits[i]);
    close(port->listen_fd);
    close(port->stop_flag);
    free(port);
}
