/* What comes over HTTP: requests to the hub and the agent, and VictoriaMetrics' answers. */
#include <netinet/in.h>

#include "agent/scrape.h"
#include "base/number.h"
#include "fuzz.h"
#include "hub/auth.h"
#include "hub/signing.h"
#include "hub/tc3.h"
#include "hub/tencent_form.h"
#include "ship/archive.h"

/* The id in the seeds. Its secret is new each time, so no input is signed with it. */
#define SECRET_ID "AKIDfuzz"

/* auth.c calls these only as a hub starts. The real ones would bring in all the rest of it. */
void hub_begin(struct hub *hub)
{
    (void)hub;
    abort();
}

int hub_end(struct hub *hub, struct error *err)
{
    (void)hub, (void)err;
    abort();
}

static void add_signing_key(struct hub *hub)
{
    struct token token = { "signer", ROLE_ADMIN, .secret_id = SECRET_ID };
    struct hex secret;
    struct error err;

    assert(signing_create(hub, &(struct token){ 0 }, &secret, &err) == 0);
    assert(signing_find(hub, SECRET_ID, &(struct token){ 0 }, &secret, &err) == 0);
    assert(store_add_token(hub->store, &token, secret_hash(secret.text).text));
}

/* Its store is in the working folder, and its one unit of work never ends. */
static struct hub *open_hub(void)
{
    static struct settings settings = { .hub.data = ".", .access.admins = "" };
    static struct hub hub = { &settings, .url = "https://hub.example/sweat" };
    struct error err;

    if (hub.store)
        return &hub;
    hub.store = store_open(".", &err);
    assert(hub.store);
    hub.auth = auth_create();
    hub.sso = (struct sso){ "Remote-User", .secret_hash = { "that of no secret" } };
    strings_add(&hub.sso.proxies, "127.0.0.1");
    store_begin(hub.store);
    add_signing_key(&hub);
    return &hub;
}

/* Lines of NAME=VALUE are parameters, and those of NAME: VALUE headers. A body follows an empty
 * line. libmicrohttpd does this for the hub. */
static void take_apart(char *text, struct request *request)
{
    for (char *line; (line = strsep(&text, "\n")) && *line;) {
        char *value = line + strcspn(line, ":=");
        struct pairs *pairs = *value == ':' ? &request->headers : &request->parameters;

        if (*value)
            *value++ = '\0';
        *vec_push(pairs) = (struct pair){ line, value + strspn(value, " ") };
    }
    if (text)
        buf_puts(&request->body, text);
    request->method = request->body.length ? "POST" : "GET";
}

/* Each of these starts with a request that has no answer. */
static void identify_by_token(struct request *request)
{
    auth_identify(open_hub(), request);
    assert(request->status == 401);
}

static void identify_by_signature(struct request *request)
{
    assert(!tc3_identify(open_hub(), request) && request->status / 100 == 4);
}

static void read_parameters(struct request *request)
{
    const char *job = request_parameter(request, "job");
    struct node_filter nodes = { 0 };
    struct page page;
    int64_t since_ms = 0;
    int64_t points = 2;
    bool flag = false;
    size_t offset;

    request_time(request, "since", &since_ms);
    request_points(request, &points);
    request_flag(request, "all", &flag);
    request_nodes(request, &nodes);
    if (job)
        request_job_ref(request, job, &(struct job_ref){ 0 });
    if (request_page(request, &page) && request_offset(request, &page, &offset))
        assert(page.limit > 0);
    assert(since_ms >= 0 && since_ms <= CLOCK_MAX_MS && points >= 2);
    node_filter_free(&nodes);
}

static void read_form(struct request *request)
{
    json_t *form = tencent_form_read(request);
    int64_t period;

    if (form &&
        tencent_form_keys(request, form, "it",
                          "Namespace, MetricName, Period, StartTime, Instances") &&
        tencent_form_namespace(request, form) &&
        tencent_form_metric(request, form, &(struct traintask_metric){ 0 }) &&
        tencent_form_int(request, form, "Period", &period) &&
        tencent_form_time(request, form, "StartTime", &(struct zoned_time){ 0 }) &&
        tencent_form_array(request, form, "Instances"))
        assert(!request->status);
    else
        assert(request->status == 400);
    json_decref(form);
}

void fuzz_request(const char *data, size_t size)
{
    static void (*const readers[])(struct request * request) = { identify_by_token,
                                                                 identify_by_signature,
                                                                 read_parameters, read_form };
    const struct sockaddr_in peer = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
    struct request request = { .query = "", .peer = (const void *)&peer, .now_ms = FUZZ_NOW_MS };
    char *text = xstrndup(data, size);

    take_apart(text, &request);
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        readers[i](&request);
        request_reply(&request, 0, NULL);
    }
    vec_free(&request.parameters);
    vec_free(&request.headers);
    buf_free(&request.body);
    free(text);
}

static const struct buf *give_page(void *context)
{
    static const struct buf page = { "up 1\n", 5, 6 };

    *(bool *)context = true;
    return &page;
}

void fuzz_scrape(const char *data, size_t size)
{
    struct buf answer = { 0 };
    bool is_served = false;

    scrape_answer(&(struct buf){ (char *)data, size, size + 1 }, give_page, &is_served, &answer);
    assert(is_served == (strncmp(buf_text(&answer), "HTTP/1.1 200 ", 13) == 0));
    assert(!is_served || text_skip(&data, "GET /metrics") || text_skip(&data, "HEAD /metrics"));
    buf_free(&answer);
}

void fuzz_export(const char *data, size_t size)
{
    static const enum period periods[] = { PERIOD_10S, PERIOD_1H };

    (void)size;
    world_set(data);
    for (size_t i = 0; i < COUNT_OF(periods); i++) {
        const struct receipt receipt = {
            .key = { periods[i], round_down(FUZZ_NOW_MS, chunk_length_ms(periods[i])), 1,
                     METRIC_GPU_UTIL }
        };
        struct haul haul = { 0 };
        struct chunk chunk;
        struct error err;

        if (archive_read(&(struct archive){ 0 }, &receipt, 1, &haul, &err) == 0)
            haul_has(&haul, &receipt, &chunk);
        haul_free(&haul);
    }
    world_set(NULL);
}
