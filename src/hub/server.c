#include "hub/server.h"

#include <inttypes.h>
#include <microhttpd.h>
#include <sys/resource.h>

#include "base/net.h"
#include "base/number.h"
#include "hub/connections.h"
#include "hub/routes.h"
#include "hub/throttle.h"

#define MAX_FILES 65536
#define SPARE_FILES 128
#define CONNECTION_MEMORY_BYTES ((size_t)12 << 10)
#define CONNECTION_TIMEOUT_S 60

/* A site's sign-on adds kilobytes of cookies and claims, and the library holds cookies twice. */
#define PROXIED_MEMORY_BYTES ((size_t)32 << 10)

/* The body of a refused request is read and dropped up to this size. A client that is cut off while
 * sending never sees why. */
#define DRAIN_MAX_BYTES ((size_t)128 << 20)

/* All the bodies that are on their way may take this much, but a small one is never refused: agents
 * with a backlog must not crowd out those without. */
#define BODIES_MAX_BYTES ((size_t)128 << 20)
#define SMALL_BODY_BYTES ((size_t)16 << 10)

struct server {
    struct hub *hub;
    struct MHD_Daemon *daemon;
    struct connections connections;
    struct throttle throttle;
    size_t bodies_bytes;
};

struct exchange {
    struct request request; /* first, so that it can be cast back */
    struct MHD_Connection *connection;
    size_t limit_bytes;
    size_t received_bytes;
    size_t held_bytes; /* of the server's bodies_bytes */
};

static enum MHD_Result add_pair(void *pairs, enum MHD_ValueKind kind, const char *name,
                                const char *value)
{
    (void)kind;
    if (*name)
        *vec_push((struct pairs *)pairs) = (struct pair){ name, value ? value : "" };
    return MHD_YES;
}

static void resume(struct request *request)
{
    MHD_resume_connection(((struct exchange *)request)->connection);
}

static struct connection *connection_of(const struct exchange *exchange)
{
    return MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
        ->socket_context;
}

static struct MHD_Response *json_response(const json_t *answer)
{
    struct MHD_Response *response;
    struct buf text = { 0 };

    json_write(&text, answer, JSON_COMPACT);
    buf_putc(&text, '\n');
    response = MHD_create_response_from_buffer(text.length, text.data, MHD_RESPMEM_MUST_FREE);
    if (!response) {
        buf_free(&text);
        return NULL;
    }
    MHD_add_response_header(response, "Content-Type", "application/json");
    MHD_add_response_header(response, "Cache-Control", "no-store");
    return response;
}

static enum MHD_Result send_answer(struct exchange *exchange)
{
    struct request *request = &exchange->request;
    const struct strings *headers = &request->answer_headers;
    struct MHD_Response *response;
    enum MHD_Result result;

    connection_of(exchange)->since_ms = clock_steady_ms();
    routes_finish(request);
    response = request->answer ? json_response(request->answer)
                               : MHD_create_response_from_buffer(request->file.length,
                                                                 (void *)request->file.data,
                                                                 MHD_RESPMEM_PERSISTENT);
    if (!response)
        return MHD_NO;
    for (size_t i = 0; i < headers->count; i += 2)
        MHD_add_response_header(response, headers->items[i], headers->items[i + 1]);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    if (request->status == 401)
        MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
    result = MHD_queue_response(exchange->connection, request->status, response);
    MHD_destroy_response(response);
    return result;
}

static void check_size(struct exchange *exchange, size_t size)
{
    if (!exchange->request.status && size > exchange->limit_bytes)
        request_refuse(&exchange->request, 413, "too_large",
                       "the body is too large: the limit here is %zu bytes", exchange->limit_bytes);
}

/* A push is not counted, since it waits for the commit. A refusal here replaces any other. */
static void check_caller(struct server *server, struct exchange *exchange)
{
    struct request *request = &exchange->request;
    const struct caller *caller = &request->caller;
    const bool is_known = !request->status && request->is_identified;
    const bool pushes = is_known && (caller->role == ROLE_AGENT || caller->role == ROLE_SCHEDULER);
    char *name = pushes     ? NULL
                 : is_known ? xasprintf("%s %s", *caller->user ? "user" : "token",
                                        *caller->user ? caller->user : caller->token)
                            : xstrdup(request->peer ? net_address_text(request->peer).text : "");

    if (name && !throttle_admits(&server->throttle, name, clock_steady_ms())) {
        request_refuse(request, 429, "too_many_requests",
                       "too many requests from %s: the limit is %" PRId64 " a second", name,
                       server->throttle.rate);
        request_add_header(request, "Retry-After", "1");
    } else if (is_known &&
               !connections_admit(&server->connections, connection_of(exchange), name, request)) {
        request_add_header(request, "Connection", "close");
    }
    free(name);
}

static void drop_body(struct server *server, struct exchange *exchange)
{
    server->bodies_bytes -= exchange->held_bytes;
    exchange->held_bytes = 0;
    buf_free(&exchange->request.body);
}

static void take_body(struct server *server, struct exchange *exchange, const char *data,
                      size_t size)
{
    struct request *request = &exchange->request;

    exchange->received_bytes += size;
    check_size(exchange, exchange->received_bytes);
    if (!request->status && exchange->received_bytes > SMALL_BODY_BYTES &&
        server->bodies_bytes > BODIES_MAX_BYTES)
        request_refuse(request, 503, "busy", "too many large requests are under way; try again");
    if (request->status) {
        drop_body(server, exchange);
        return;
    }
    buf_append(&request->body, data, size);
    exchange->held_bytes += size;
    server->bodies_bytes += size;
}

static enum MHD_Result begin(struct server *server, struct exchange *exchange)
{
    struct request *request = &exchange->request;
    const union MHD_ConnectionInfo *peer =
        MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
    const char *length_text;
    int64_t length = 0;

    request->now_ms = clock_now_ms();
    request->peer = peer ? peer->client_addr : NULL;
    request->resume = resume;
    MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, add_pair,
                              &request->parameters);
    MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, add_pair, &request->headers);
    exchange->limit_bytes = routes_admit(server->hub, request);
    check_caller(server, exchange);
    length_text = request_header(request, "Content-Length");
    if (length_text && !number_parse(length_text, 0, INT64_MAX, &length))
        length = INT64_MAX;
    check_size(exchange, length);
    if (request->status && ((size_t)length > DRAIN_MAX_BYTES || request_header(request, "Expect")))
        return send_answer(exchange);
    return MHD_YES;
}

/* Only here does the library show the query as it was sent, which a signature covers. */
static void *on_uri(void *context, const char *uri, struct MHD_Connection *connection)
{
    struct exchange *exchange = xcalloc(1, sizeof(*exchange));
    const char *mark = uri ? strchr(uri, '?') : NULL;

    (void)context;
    exchange->connection = connection;
    exchange->request.query = xstrdup(mark ? mark + 1 : "");
    return exchange;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *data, size_t *size, void **state)
{
    struct server *server = context;
    struct exchange *exchange = *state;

    (void)version;
    if (!exchange->request.method) {
        exchange->request.method = method;
        exchange->request.path = path;
        return begin(server, exchange);
    }
    if (*size) {
        take_body(server, exchange, data, *size);
        *size = 0;
        return exchange->received_bytes > DRAIN_MAX_BYTES ? MHD_NO : MHD_YES;
    }
    if (!exchange->request.status)
        routes_handle(server->hub, &exchange->request);
    if (exchange->request.status)
        return send_answer(exchange);
    connection_of(exchange)->since_ms = 0;
    MHD_suspend_connection(connection);
    return MHD_YES;
}

static void on_end(void *context, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode why)
{
    struct exchange *exchange = *state;

    (void)connection, (void)why;
    if (!exchange)
        return;
    drop_body(context, exchange);
    vec_free(&exchange->request.parameters);
    vec_free(&exchange->request.headers);
    free(exchange->request.query);
    buf_free(&exchange->request.text);
    json_decref(exchange->request.answer);
    strings_free(&exchange->request.answer_headers);
    free(exchange);
    *state = NULL;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode what)
{
    struct server *server = context;

    if (what == MHD_CONNECTION_NOTIFY_CLOSED)
        connections_remove(&server->connections, *state);
    else
        *state = connections_add(
            &server->connections,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
            clock_steady_ms());
}

/* Every agent keeps a connection open, and the usual limit of 1,024 files is soon reached. */
static intptr_t raise_connection_limit(void)
{
    struct rlimit files = { 1024, 1024 };

    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max < MAX_FILES ? files.rlim_max : MAX_FILES;
    setrlimit(RLIMIT_NOFILE, &files);
    return max64((int64_t)files.rlim_cur - SPARE_FILES, 16);
}

struct server *server_start(struct hub *hub, int listen_fd, const struct tls *tls,
                            struct error *err)
{
    struct server *server = xcalloc(1, sizeof(*server));
    const struct hub_settings *settings = &hub->settings->hub;
    const int64_t most_open = raise_connection_limit();
    /* Those that have been cut off are open for a moment longer. */
    const int64_t limit =
        min64(settings->max_connections, max64(most_open - 2 * (int64_t)CONNECTIONS_SPARE, 16));
    const bool is_proxied = *hub->settings->web.url || *hub->settings->web.sso_proxies;
    struct MHD_OptionItem options[] = {
        { MHD_OPTION_LISTEN_SOCKET, listen_fd, NULL },
        { MHD_OPTION_CONNECTION_LIMIT, most_open, NULL },
        { MHD_OPTION_CONNECTION_MEMORY_LIMIT,
          is_proxied ? PROXIED_MEMORY_BYTES : CONNECTION_MEMORY_BYTES, NULL },
        { MHD_OPTION_CONNECTION_TIMEOUT, CONNECTION_TIMEOUT_S, NULL },
        { tls ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, tls ? tls->key.data : NULL },
        { MHD_OPTION_HTTPS_MEM_CERT, 0, tls ? tls->certificate.data : NULL },
        { MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1" },
        { MHD_OPTION_END, 0, NULL },
    };

    server->hub = hub;
    server->throttle.rate = settings->request_rate;
    connections_init(&server->connections, limit, settings->request_timeout_ms);
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (tls ? MHD_USE_TLS : 0), 0, NULL, NULL,
        on_request, server, MHD_OPTION_ARRAY, options, MHD_OPTION_URI_LOG_CALLBACK, on_uri, NULL,
        MHD_OPTION_NOTIFY_COMPLETED, on_end, server, MHD_OPTION_NOTIFY_CONNECTION, on_connection,
        server, MHD_OPTION_END);
    if (server->daemon)
        return server;
    error_format(err, "cannot start the HTTP server");
    free(server);
    return NULL;
}

void server_stop(struct server *server)
{
    if (!server)
        return;
    MHD_stop_daemon(server->daemon);
    connections_free(&server->connections);
    throttle_free(&server->throttle);
    free(server);
}

int server_fd(const struct server *server)
{
    return MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

int64_t server_patience_ms(const struct server *server)
{
    const int64_t sweep_ms = max64(server->connections.sweep_due_ms - clock_steady_ms(), 0);
    MHD_UNSIGNED_LONG_LONG timeout_ms;

    return MHD_get_timeout(server->daemon, &timeout_ms) == MHD_YES &&
                   timeout_ms < (uint64_t)sweep_ms
               ? (int64_t)timeout_ms
               : sweep_ms;
}

void server_run(struct server *server)
{
    MHD_run(server->daemon);
    connections_sweep(&server->connections, clock_steady_ms());
}
