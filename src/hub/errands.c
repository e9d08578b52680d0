#include "hub/errands.h"

#include <unistd.h>

#include "base/text.h"
#include "base/thread.h"

#define MOST_ERRANDS 32
#define MOST_OF_ONE_USER 4

struct errands {
    const char *plural;
    struct {
        VEC_MEMBERS(struct errand *);
    } waiting;
    int flag; /* raised when the thread is done, or there is an errand and no thread */

    /* While one runs, the rest is its thread's. */
    struct errand *running;
    pthread_t thread;
    struct hub view;
    int result;
    struct error err;
};

struct errands *errands_create(const char *plural)
{
    struct errands *queue = xcalloc(1, sizeof(*queue));

    queue->plural = plural;
    queue->flag = flag_create();
    return queue;
}

void errands_destroy(struct errands *queue)
{
    vec_free(&queue->waiting);
    close(queue->flag);
    free(queue);
}

int errands_flag(const struct errands *queue)
{
    return queue->flag;
}

static bool is_asked_by(const struct errand *errand, const char *user)
{
    return errand && errand->request && text_equal(errand->request->caller.user, user);
}

static bool admit(const struct errands *queue, struct request *request)
{
    size_t own = is_asked_by(queue->running, request->caller.user);

    vec_each (other, &queue->waiting)
        own += is_asked_by(*other, request->caller.user);
    if (own < MOST_OF_ONE_USER && queue->waiting.count + !!queue->running < MOST_ERRANDS)
        return true;
    request_refuse(request, 503, "busy", "too many %s%s are under way; ask later", queue->plural,
                   own >= MOST_OF_ONE_USER ? " of yours" : "");
    return false;
}

void errands_add(struct errands *queue, struct hub *hub, struct errand *errand)
{
    if (errand->request && !admit(queue, errand->request)) {
        errand->ops->end(errand, hub, false);
        return;
    }
    *vec_push(&queue->waiting) = errand;
    if (!queue->running)
        flag_raise(queue->flag);
}

static void *run(void *context)
{
    struct errands *queue = context;

    queue->running->ops->run(queue->running, &queue->view);
    queue->result = store_end(queue->view.store, &queue->err);
    flag_raise(queue->flag);
    return NULL;
}

static void end(struct errand *errand, struct hub *hub, bool is_done)
{
    struct request *request = errand->request;

    errand->ops->end(errand, hub, is_done);
    if (request)
        request->resume(request);
}

static void end_for_stopping(struct errand *errand, struct hub *hub)
{
    if (errand->request)
        request_refuse(errand->request, 503, "stopping", "the hub is stopping");
    end(errand, hub, false);
}

static void conclude(struct errands *queue, struct hub *hub, bool is_stopping)
{
    struct errand *errand = queue->running;
    const bool lacks_series = queue->view.store && store_lacks_readings(queue->view.store);

    queue->running = NULL;
    schedule_free(&queue->view.schedule);
    store_close(queue->view.store);
    queue->view = (struct hub){ 0 };
    if (queue->result < 0 && is_stopping) {
        end_for_stopping(errand, hub);
        return;
    }
    if (queue->result < 0 && errand->request && lacks_series)
        request_refuse(errand->request, 503, "series_unavailable", "%s", queue->err.message);
    else if (queue->result < 0 && errand->request)
        request_refuse(errand->request, 503, "store_failed", "the hub's store failed: %s",
                       queue->err.message);
    else if (queue->result < 0)
        log_trouble(&hub->store_trouble, "store", queue->err.message);
    end(errand, hub, queue->result == 0);
}

static int open_view(struct errands *queue, struct hub *hub)
{
    struct hub *view = &queue->view;

    view->settings = hub->settings;
    view->store = store_open_reader(hub->store, &queue->err);
    if (!view->store)
        return -1;
    if (queue->running->ops->needs_readings)
        store_lend_readings(view->store, hub->store);
    schedule_load(&view->schedule, view->store);
    return 0;
}

static void start_next(struct errands *queue, struct hub *hub)
{
    struct errand *errand = queue->running = queue->waiting.items[0];

    memmove(queue->waiting.items, queue->waiting.items + 1,
            --queue->waiting.count * sizeof(struct errand *));
    hub_begin(hub);
    if (errand->ops->begin)
        errand->ops->begin(errand, hub);
    queue->result = hub_end(hub, &queue->err);
    if (queue->result == 0)
        queue->result = open_view(queue, hub);
    if (queue->result == 0)
        queue->thread = thread_start(run, queue);
    else
        conclude(queue, hub, false);
}

void errands_work(struct errands *queue, struct hub *hub)
{
    flag_lower(queue->flag);
    if (queue->running) {
        pthread_join(queue->thread, NULL);
        conclude(queue, hub, false);
    }
    while (!queue->running && queue->waiting.count)
        start_next(queue, hub);
}

bool errands_abandon(struct errands *queue, struct hub *hub)
{
    const bool had_any = queue->running || queue->waiting.count;

    if (queue->running) {
        store_interrupt(queue->view.store);
        pthread_join(queue->thread, NULL);
        conclude(queue, hub, true);
    }
    vec_each (errand, &queue->waiting)
        end_for_stopping(*errand, hub);
    queue->waiting.count = 0;
    return had_any;
}
