#include "hub/ledger_queue.h"

#include <unistd.h>

#include "base/text.h"
#include "base/thread.h"

#define MOST_ORDERS 32
#define MOST_OF_ONE_USER 4

struct ledger_queue {
    struct {
        VEC_MEMBERS(struct ledger_order);
    } waiting;
    int flag; /* raised when the thread is done, or there is an order and no thread */

    /* While it runs, the rest is the thread's. */
    bool is_running;
    pthread_t thread;
    struct ledger_order order;
    struct ledger_source source;
    json_t *answer;
    int result;
    struct error err;
};

struct ledger_queue *ledger_queue_create(void)
{
    struct ledger_queue *queue = xcalloc(1, sizeof(*queue));

    queue->flag = flag_create();
    return queue;
}

void ledger_queue_destroy(struct ledger_queue *queue)
{
    vec_free(&queue->waiting);
    close(queue->flag);
    free(queue);
}

int ledger_queue_flag(const struct ledger_queue *queue)
{
    return queue->flag;
}

void ledger_queue_add(struct ledger_queue *queue, const struct ledger_order *order)
{
    const char *user = order->request->caller.user;
    size_t own = queue->is_running && text_equal(queue->order.request->caller.user, user);

    vec_each (other, &queue->waiting)
        own += text_equal(other->request->caller.user, user);
    if (own >= MOST_OF_ONE_USER || queue->waiting.count + queue->is_running >= MOST_ORDERS) {
        request_refuse(order->request, 503, "busy", "too many ledgers%s are under way; ask later",
                       own >= MOST_OF_ONE_USER ? " of yours" : "");
        return;
    }
    *vec_push(&queue->waiting) = *order;
    if (!queue->is_running)
        flag_raise(queue->flag);
}

static void *draw_up(void *context)
{
    struct ledger_queue *queue = context;
    const struct ledger_order *order = &queue->order;
    struct ledger ledger;

    ledger_draw_up(&ledger, &queue->source, &order->request->caller, order->grouping, order->span);
    queue->result = store_end(queue->source.hub.store, &queue->err);
    if (queue->result == 0)
        order->fill(queue->answer, &ledger, order, &queue->source.hub.settings->prices);
    ledger_free(&ledger);
    flag_raise(queue->flag);
    return NULL;
}

static void answer(struct ledger_queue *queue)
{
    struct request *request = queue->order.request;

    request_reply(request, 200, queue->answer);
    if (queue->result < 0)
        request_refuse(request, 503, "store_failed", "the hub's store failed: %s",
                       queue->err.message);
    request->resume(request);
    ledger_source_close(&queue->source);
}

static void start_next(struct ledger_queue *queue, struct hub *hub)
{
    queue->order = queue->waiting.items[0];
    memmove(queue->waiting.items, queue->waiting.items + 1,
            --queue->waiting.count * sizeof(queue->order));
    hub_begin(hub);
    queue->answer = queue->order.begin(hub, &queue->order);
    queue->result = hub_end(hub, &queue->err);
    if (queue->result == 0)
        queue->result = ledger_source_open(&queue->source, hub, &queue->err);
    queue->is_running = queue->result == 0;
    if (queue->is_running)
        queue->thread = thread_start(draw_up, queue);
    else
        answer(queue);
}

static void finish(struct ledger_queue *queue)
{
    pthread_join(queue->thread, NULL);
    queue->is_running = false;
    answer(queue);
}

void ledger_queue_work(struct hub *hub)
{
    struct ledger_queue *queue = hub->ledgers;

    flag_lower(queue->flag);
    if (queue->is_running)
        finish(queue);
    while (!queue->is_running && queue->waiting.count)
        start_next(queue, hub);
}

static void refuse_for_stopping(struct request *request)
{
    request_refuse(request, 503, "stopping", "the hub is stopping");
}

bool ledger_queue_abandon(struct ledger_queue *queue)
{
    const bool had_any = queue->is_running || queue->waiting.count;

    if (queue->is_running) {
        store_interrupt(queue->source.hub.store);
        finish(queue);
        if (queue->result < 0)
            refuse_for_stopping(queue->order.request);
    }
    vec_each (order, &queue->waiting) {
        refuse_for_stopping(order->request);
        order->request->resume(order->request);
    }
    queue->waiting.count = 0;
    return had_any;
}
