#include "agent/exporter.h"

#include <pthread.h>

#include "agent/page.h"
#include "agent/port.h"
#include "base/text.h"
#include "model/codec.h"

struct exporter {
    const struct agent_settings *settings;
    struct port *port;

    pthread_mutex_t lock; /* for these three; it is held only to copy them */
    struct buf newest;    /* empty once the port's thread has taken it */
    int64_t stale_ms;     /* by the steady clock */
    struct events xids;   /* the last of each card */

    /* The port's thread's. */
    struct page page;
    bool is_fresh;
};

static bool have_same_card(const struct event *a, const struct event *b)
{
    return *a->bus && *b->bus ? text_equal(a->bus, b->bus) : text_equal(a->uuid, b->uuid);
}

static void note_xid(struct events *xids, const struct event *event)
{
    if (event->kind != EVENT_XID || !event->code || event->code == XID_TORN_DOWN)
        return;
    vec_each (known, xids) {
        if (have_same_card(known, event)) {
            if (event->last_ms >= known->last_ms)
                *known = *event;
            return;
        }
    }
    if (xids->count < NODE_MAX_GPUS)
        *vec_push(xids) = *event;
}

void exporter_offer(struct exporter *exporter, const struct frame *frame, const struct buf *encoded)
{
    pthread_mutex_lock(&exporter->lock);
    buf_truncate(&exporter->newest, 0);
    buf_append(&exporter->newest, encoded->data, encoded->length);
    /* A slow source can make the next frame late by most of an interval. */
    exporter->stale_ms = clock_steady_ms() + 2 * exporter->settings->interval_ms + SECOND_MS;
    vec_each (event, &frame->events)
        note_xid(&exporter->xids, event);
    pthread_mutex_unlock(&exporter->lock);
}

/* Returns whether the newest frame can pass for the present. */
static bool take_news(struct exporter *exporter, struct buf *encoded)
{
    bool is_fresh;

    pthread_mutex_lock(&exporter->lock);
    *encoded = exporter->newest;
    exporter->newest = (struct buf){ 0 };
    exporter->page.xids.count = 0;
    vec_each (xid, &exporter->xids)
        *vec_push(&exporter->page.xids) = *xid;
    is_fresh = clock_steady_ms() < exporter->stale_ms;
    pthread_mutex_unlock(&exporter->lock);
    return is_fresh;
}

/* Values go through the codec, so they are the very ones that the hub gets. */
static const struct buf *make_page(void *context)
{
    struct exporter *exporter = context;
    struct page *page = &exporter->page;
    struct buf encoded;
    struct error err;
    const bool is_fresh = take_news(exporter, &encoded);

    if (encoded.length && codec_decode(encoded.data, encoded.length, &page->frame, &err) < 0)
        frame_clear(&page->frame);
    if (encoded.length || is_fresh != exporter->is_fresh || !page->out.text.length)
        page_write(page, is_fresh);
    exporter->is_fresh = is_fresh;
    buf_free(&encoded);
    return &page->out.text;
}

struct exporter *exporter_start(const struct agent_settings *settings, struct error *err)
{
    struct exporter *exporter = xcalloc(1, sizeof(*exporter));

    pthread_mutex_init(&exporter->lock, NULL);
    exporter->settings = settings;
    exporter->page.node = settings->node;
    exporter->page.names = settings->metrics_names;
    exporter->port = port_open(settings->metrics, make_page, exporter, err);
    if (exporter->port)
        return exporter;
    error_add_context(err, "--metrics");
    exporter_finish(exporter);
    return NULL;
}

void exporter_finish(struct exporter *exporter)
{
    if (!exporter)
        return;
    port_close(exporter->port);
    page_free(&exporter->page);
    vec_free(&exporter->xids);
    buf_free(&exporter->newest);
    pthread_mutex_destroy(&exporter->lock);
    free(exporter);
}
