#include "hub/connections.h"

#include <inttypes.h>
#include <sys/socket.h>

/* A browser takes six. */
#define MOST_OF_ONE_USER 512

#define SWEEPS_IN_TIMEOUT 8

void connections_init(struct connections *all, int64_t limit, int64_t timeout_ms)
{
    *all = (struct connections){ .limit = limit, .timeout_ms = timeout_ms };
    TAILQ_INIT(&all->strangers.members);
    TAILQ_INIT(&all->known.members);
}

void connections_free(struct connections *all)
{
    map_free(&all->counts, free);
}

static void move(struct connection *connection, struct connection_list *to)
{
    if (connection->list) {
        TAILQ_REMOVE(&connection->list->members, connection, link);
        connection->list->count--;
    }
    connection->list = to;
    if (to) {
        TAILQ_INSERT_TAIL(&to->members, connection, link);
        to->count++;
    }
}

/* The library then finds it closed, and has it removed. */
static void cut_off(struct connection *connection)
{
    shutdown(connection->fd, SHUT_RDWR);
    move(connection, NULL);
}

struct connection *connections_add(struct connections *all, int fd, int64_t now_ms)
{
    struct connection *connection = xcalloc(1, sizeof(*connection));

    if (all->known.count + all->strangers.count >= all->limit + CONNECTIONS_SPARE)
        cut_off(TAILQ_FIRST(&all->strangers.members));
    connection->fd = fd;
    connection->since_ms = now_ms;
    move(connection, &all->strangers);
    return connection;
}

static int64_t *count_of(struct connections *all, const char *user)
{
    int64_t *count = map_get(&all->counts, user);

    if (!count) {
        count = xcalloc(1, sizeof(*count));
        map_put(&all->counts, user, count);
    }
    return count;
}

void connections_remove(struct connections *all, struct connection *connection)
{
    if (connection->user)
        --*count_of(all, connection->user);
    move(connection, NULL);
    free(connection->user);
    free(connection);
}

bool connections_admit(struct connections *all, struct connection *connection, const char *user,
                       struct request *request)
{
    if (connection->list != &all->strangers)
        return true;
    if (all->known.count >= all->limit) {
        request_refuse(request, 503, "too_many_connections",
                       "the hub has all the %" PRId64 " connections that max_connections under "
                       "[hub], and its limit on open files, allow",
                       all->limit);
        return false;
    }
    if (user && *count_of(all, user) >= MOST_OF_ONE_USER) {
        request_refuse(request, 503, "too_many_connections",
                       "you have %d connections to the hub, which is the limit", MOST_OF_ONE_USER);
        return false;
    }
    if (user) {
        connection->user = xstrdup(user);
        ++*count_of(all, user);
    }
    move(connection, &all->known);
    return true;
}

static void sweep(struct connection_list *list, int64_t before_ms)
{
    for (struct connection *each = TAILQ_FIRST(&list->members), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        if (each->since_ms && each->since_ms < before_ms)
            cut_off(each);
    }
}

void connections_sweep(struct connections *all, int64_t now_ms)
{
    if (now_ms < all->sweep_due_ms)
        return;
    sweep(&all->strangers, now_ms - all->timeout_ms);
    sweep(&all->known, now_ms - all->timeout_ms);
    all->sweep_due_ms = now_ms + all->timeout_ms / SWEEPS_IN_TIMEOUT;
}
