#include "sources/guard.h"

#include <unistd.h>

#include "base/number.h"
#include "base/thread.h"

#define CLOSE_WAIT_MS 500

/* Waking a thread costs more than what it would look for. A rest ends after either of these. */
#define REST_FRAMES 5
#define REST_MS (50 * SECOND_MS)

/* While busy is set, everything but the flags is the thread's. */
struct guard {
    const struct source_ops *ops;
    const struct source_config *config;
    pthread_t thread;
    int go_flag, done_flag;
    pthread_mutex_t lock; /* held by the thread while it works; it orders memory */
    bool is_closing;
    struct frame frame;
    enum health_status health;
    struct error err;

    /* The caller's own. */
    bool busy;
    bool is_current; /* what the thread is busy with is the frame just ended */
    int64_t asked_ms;
    bool was_present; /* then it may come back at any moment, as a link does */
    int rest_frames;  /* for which its last answer still stands */
    struct events late_events;
};

void *guard_open_source(const struct source_ops *ops, const struct source_config *config)
{
    void *state = ops->open(config);
    struct frame frame = { .length_ms = config->beat.interval_ms };
    struct error ignored = { "" };

    if (ops->needs_baseline)
        ops->sample(state, &frame, &ignored);
    frame_free(&frame);
    return state;
}

static void *run(void *context)
{
    struct guard *guard = context;
    void *state = guard_open_source(guard->ops, guard->config);

    for (bool is_closing = false; !is_closing;) {
        flag_raise(guard->done_flag);
        while (!flag_wait(guard->go_flag, HOUR_MS))
            continue;
        flag_lower(guard->go_flag);
        pthread_mutex_lock(&guard->lock);
        is_closing = guard->is_closing;
        if (!is_closing)
            guard->health = guard->ops->sample(state, &guard->frame, &guard->err);
        pthread_mutex_unlock(&guard->lock);
    }
    guard->ops->close(state);
    return NULL;
}

struct guard *guard_open(const struct source_ops *ops, const struct source_config *config)
{
    struct guard *guard = xcalloc(1, sizeof(*guard));

    guard->ops = ops;
    guard->config = config;
    guard->go_flag = flag_create();
    guard->done_flag = flag_create();
    pthread_mutex_init(&guard->lock, NULL);
    guard->busy = true;
    guard->asked_ms = clock_steady_ms();
    guard->thread = thread_start(run, guard);
    return guard;
}

static bool await_done(struct guard *guard, int64_t timeout_ms)
{
    if (guard->busy && flag_wait(guard->done_flag, timeout_ms)) {
        flag_lower(guard->done_flag);
        guard->busy = false;
    }
    return !guard->busy;
}

void guard_ask(struct guard *guard, const struct frame *frame)
{
    if (guard->rest_frames)
        return;
    guard->is_current = await_done(guard, 0);
    if (!guard->is_current)
        return;
    pthread_mutex_lock(&guard->lock);
    vec_each (event, &guard->frame.events)
        *vec_push(&guard->late_events) = *event;
    frame_clear(&guard->frame);
    guard->frame.start_ms = frame->start_ms;
    guard->frame.length_ms = frame->length_ms;
    guard->err.message[0] = '\0';
    pthread_mutex_unlock(&guard->lock);
    guard->busy = true;
    guard->asked_ms = clock_steady_ms();
    flag_raise(guard->go_flag);
}

enum health_status guard_collect(struct guard *guard, struct frame *frame, int64_t deadline_ms,
                                 struct error *err)
{
    if (guard->rest_frames) {
        guard->rest_frames--;
        *err = guard->err;
        return HEALTH_ABSENT;
    }
    vec_each (event, &guard->late_events)
        events_add(&frame->events, event);
    guard->late_events.count = 0;
    if (!guard->is_current || !await_done(guard, deadline_ms - clock_steady_ms())) {
        error_format(err, "no answer from the kernel for %.1f s",
                     (double)(clock_steady_ms() - guard->asked_ms) / SECOND_MS);
        return HEALTH_FAILED;
    }
    pthread_mutex_lock(&guard->lock);
    frame_merge(frame, &guard->frame);
    frame_clear(&guard->frame);
    *err = guard->err;
    pthread_mutex_unlock(&guard->lock);
    guard->was_present |= guard->health != HEALTH_ABSENT;
    if (!guard->was_present && guard->ops->rests_if_absent)
        guard->rest_frames = (int)min64(REST_FRAMES, REST_MS / guard->config->beat.interval_ms);
    return guard->health;
}

bool guard_close(struct guard *guard)
{
    vec_free(&guard->late_events);
    if (!await_done(guard, CLOSE_WAIT_MS))
        return false;
    pthread_mutex_lock(&guard->lock);
    guard->is_closing = true;
    pthread_mutex_unlock(&guard->lock);
    flag_raise(guard->go_flag);
    pthread_join(guard->thread, NULL);
    pthread_mutex_destroy(&guard->lock);
    close(guard->go_flag);
    close(guard->done_flag);
    frame_free(&guard->frame);
    free(guard);
    return true;
}
