#include "agent/sender.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "base/number.h"
#include "base/thread.h"
#include "client/push.h"

/* Retries are spread out, so that a returning hub is not met by every agent at once. */
#define RETRY_FIRST_MS SECOND_MS
#define RETRY_LONGEST_MS (10 * SECOND_MS)

struct sender {
    pthread_t thread;
    struct push push;
    struct spool *spool;
    int stop_flag;
    int wake_flag;
    struct trouble delivery, clock;
    int64_t boot_ms;  /* when the machine started, by the wall clock as it was at first */
    int64_t steps_ms; /* of the last frame; only the sampling thread uses it */
};

/* Unlike the steady clock, this one goes on while the machine is suspended. */
static int64_t boot_time_ms(void)
{
    struct timespec up;

    clock_gettime(CLOCK_BOOTTIME, &up);
    return clock_now_ms() - up.tv_sec * SECOND_MS - up.tv_nsec / 1000000;
}

/* How far the wall clock has been stepped since the start, in whole windows as a shift is. */
static int64_t steps_ms(const struct sender *sender)
{
    return llround((double)(boot_time_ms() - sender->boot_ms) / WINDOW_MS) * WINDOW_MS;
}

static void report_clock(struct sender *sender)
{
    const int64_t shift_s = sender->push.shift_ms / SECOND_MS;
    struct error problem;

    error_format(&problem, "about %s %s the hub's; readings are shifted to match",
                 clock_duration_label(llabs(shift_s)).text, shift_s > 0 ? "behind" : "ahead of");
    log_trouble(&sender->clock, "clock", shift_s ? problem.message : NULL);
    if (sender->push.too_old)
        log_line("the hub dropped %" PRId64 " frames older than it keeps", sender->push.too_old);
    if (sender->push.too_new)
        log_line("the hub dropped %" PRId64 " frames from the future", sender->push.too_new);
}

static int push_batch(struct sender *sender, const struct spool_batch *batch, struct error *err)
{
    sender->push.step_ms = steps_ms(sender) - batch->steps_ms;
    return push_frames(&sender->push, &batch->frames, err);
}

/* Returns 1 if a batch was delivered, 0 if there was none, and -1 on failure. */
static int deliver(struct sender *sender, struct spool_batch *batch)
{
    struct error err;

    if (spool_peek(sender->spool, batch, &err) < 0 ||
        (batch->frames.length && push_batch(sender, batch, &err) < 0)) {
        if (!flag_wait(sender->stop_flag, 0))
            log_trouble(&sender->delivery, "delivery", err.message);
        return -1;
    }
    if (!batch->frames.length)
        return 0;
    spool_acknowledge(sender->spool, batch);
    log_trouble(&sender->delivery, "delivery", NULL);
    report_clock(sender);
    return 1;
}

static void *run(void *context)
{
    struct sender *sender = context;
    struct spool_batch batch = { 0 };
    int64_t retry_ms = RETRY_FIRST_MS;
    int64_t pause_ms = 0;

    while (!flag_wait(sender->stop_flag, pause_ms)) {
        const int64_t began_ms = clock_steady_ms();
        int outcome;

        flag_lower(sender->wake_flag);
        outcome = deliver(sender, &batch);
        if (outcome < 0) {
            spool_write_held(sender->spool);
            pause_ms = retry_ms / 2 + (int64_t)(number_random() % (retry_ms / 2)) -
                       (clock_steady_ms() - began_ms);
            retry_ms = min64(retry_ms * 2, RETRY_LONGEST_MS);
            continue;
        }
        pause_ms = 0;
        retry_ms = RETRY_FIRST_MS;
        if (outcome == 0 && !flag_wait(sender->stop_flag, 0))
            flag_wait(sender->wake_flag, HOUR_MS);
    }
    buf_free(&batch.frames);
    return NULL;
}

struct sender *sender_start(struct client *client, struct spool *spool, int stop_flag)
{
    struct sender *sender = xcalloc(1, sizeof(*sender));

    sender->push.client = client;
    sender->push.agent_id = (int64_t)(number_random() >> 16 | 1);
    sender->push.started_ms = clock_steady_ms();
    sender->boot_ms = boot_time_ms();
    sender->spool = spool;
    sender->stop_flag = stop_flag;
    sender->wake_flag = flag_create();
    sender->thread = thread_start(run, sender);
    return sender;
}

int sender_add(struct sender *sender, const struct buf *frame, int64_t end_ms, bool must_write,
               struct error *err)
{
    const int64_t step_ms = steps_ms(sender) - sender->steps_ms;
    const int64_t age_ms = clock_now_ms() - end_ms;
    int result = 0;

    /* A frame that a step fell into was stamped either before it or after it. */
    if (llabs(age_ms) < llabs(age_ms - step_ms))
        sender->steps_ms += step_ms;
    if (must_write || !spool_hold(sender->spool, frame, sender->steps_ms))
        result = spool_append(sender->spool, frame, sender->steps_ms, err);
    flag_raise(sender->wake_flag);
    return result;
}

void sender_finish(struct sender *sender)
{
    flag_raise(sender->wake_flag);
    pthread_join(sender->thread, NULL);
    spool_write_held(sender->spool);
    close(sender->wake_flag);
    free(sender);
}
