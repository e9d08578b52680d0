#include "hub/courier.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "base/thread.h"
#include "model/channel.h"
#include "notify/notify.h"
#include "store/deliveries.h"

/* Attempts at once. All mail goes to one server, and mail:owner may also wait for its look-ups, so
 * these have shares of their own. */
enum pool {
    POOL_WEB,
    POOL_MAIL,
    POOL_OWNER,
    POOL_COUNT
};
static const size_t pool_sizes[POOL_COUNT] = { 64, 4, 4 };

#define FIRST_WAIT_MS (2 * SECOND_MS)
#define LONGEST_WAIT_MS (10 * MINUTE_MS)
#define LONGEST_ASKED_MS HOUR_MS
#define AFTER_FAILURE_MS (5 * SECOND_MS)

/* Each round is a commit, so results that come close together share one. A long outbox makes a
 * round longer, and the rest with it. */
#define REST_LEAST_MS 20
#define REST_PER_WORK 9

struct errand {
    struct delivery delivery;
    struct attempt attempt;
    pthread_t thread;
    int done_flag;
    atomic_bool is_done;
    bool is_noted; /* in the unit of work that is under way */
};

struct courier {
    int done_flag, stop_flag;
    struct {
        VEC_MEMBERS(struct errand *);
    } errands;
    bool has_begun;
    int64_t letters_seen;
    int64_t due_ms, rested_ms, remind_ms; /* by the steady clock */
    json_t *unreminded;                   /* by shown channel, why the latest reminder failed */
};

struct courier *courier_create(void)
{
    struct courier *courier = xcalloc(1, sizeof(*courier));

    notify_setup();
    courier->done_flag = flag_create();
    courier->stop_flag = flag_create();
    courier->unreminded = json_object();
    return courier;
}

int courier_flag(const struct courier *courier)
{
    return courier->done_flag;
}

int64_t courier_due_ms(const struct hub *hub)
{
    const struct courier *courier = hub->courier;

    return store_letters_posted(hub->store) != courier->letters_seen
               ? courier->rested_ms
               : max64(courier->rested_ms, min64(courier->due_ms, courier->remind_ms));
}

static void *run_errand(void *context)
{
    struct errand *errand = context;

    notify_send(&errand->attempt);
    errand->is_done = true;
    flag_raise(errand->done_flag);
    return NULL;
}

/* Takes over what the delivery owns. */
static void start_errand(struct hub *hub, const struct delivery *delivery)
{
    struct errand *errand = xcalloc(1, sizeof(*errand));

    errand->delivery = *delivery;
    errand->attempt = (struct attempt){ .settings = hub->settings,
                                        .delivery = &errand->delivery,
                                        .now_ms = clock_now_ms(),
                                        .stop_flag = hub->courier->stop_flag };
    errand->done_flag = hub->courier->done_flag;
    errand->thread = thread_start(run_errand, errand);
    *vec_push(&hub->courier->errands) = errand;
}

static void free_errand(struct errand *errand)
{
    delivery_free(&errand->delivery);
    buf_free(&errand->attempt.recipients);
    free(errand);
}

/* It doubles, and is spread by a quarter either way. */
static int64_t next_wait_ms(int64_t attempts, int64_t asked_ms)
{
    const int64_t wait_ms = min64(FIRST_WAIT_MS << min64(attempts, 20), LONGEST_WAIT_MS);
    const int64_t jitter_ms = (int64_t)(number_random() % (uint64_t)(wait_ms / 2));

    return max64(wait_ms * 3 / 4, min64(asked_ms, LONGEST_ASKED_MS)) + jitter_ms;
}

static void note_delivery(struct hub *hub, const struct errand *errand, const char *shown)
{
    const struct delivery *delivery = &errand->delivery;
    const struct attempt *attempt = &errand->attempt;
    const int64_t now_ms = clock_now_ms();
    const int64_t retry_ms = hub->settings->alerts.retry_for_ms;
    struct error err = attempt->err;
    struct delivery_result result = { attempt->is_sent      ? DELIVERY_SENT
                                      : attempt->is_refused ? DELIVERY_FAILED
                                                            : DELIVERY_WAITING,
                                      now_ms + next_wait_ms(delivery->attempts, attempt->wait_ms),
                                      buf_text(&attempt->recipients), err.message };

    if (result.status == DELIVERY_WAITING && now_ms - delivery->created_ms >= retry_ms) {
        result.status = DELIVERY_FAILED;
        error_add_context(&err, "given up after %s",
                          clock_duration_label(retry_ms / SECOND_MS).text);
    }
    store_note_attempt(hub->store, delivery, &result, now_ms);
    if (result.status == DELIVERY_FAILED || (!attempt->is_sent && !delivery->attempts))
        log_line("delivery %" PRId64 " to %s %s: %s", delivery->id, shown,
                 result.status == DELIVERY_FAILED ? "failed" : "will be tried again", err.message);
}

static void note_errand(struct hub *hub, const struct errand *errand)
{
    json_t *unreminded = hub->courier->unreminded;
    char *shown = channel_shown(errand->delivery.letter.channel);

    if (errand->attempt.is_sent) {
        json_object_del(unreminded, shown);
    } else if (!errand->delivery.id) {
        if (!json_object_get(unreminded, shown))
            log_line("cannot resend the firing alerts to %s: %s", shown,
                     errand->attempt.err.message);
        json_put_text(unreminded, shown, errand->attempt.err.message);
    }
    if (errand->delivery.id)
        note_delivery(hub, errand, shown);
    free(shown);
}

/* An errand is kept until its result is committed: a failing store must not cause repeats. */
static void drop_noted(struct courier *courier)
{
    size_t kept = 0;

    vec_each (errand, &courier->errands) {
        if ((*errand)->is_noted) {
            pthread_join((*errand)->thread, NULL);
            free_errand(*errand);
        } else {
            courier->errands.items[kept++] = *errand;
        }
    }
    courier->errands.count = kept;
}

static enum pool pool_of(const char *channel)
{
    return text_equal(channel, CHANNEL_OWNER) ? POOL_OWNER
           : text_skip(&channel, "mail:")     ? POOL_MAIL
                                              : POOL_WEB;
}

/* What is to be sent next. */
struct round {
    const struct courier *courier;
    size_t taken[POOL_COUNT];
    struct deliveries chosen;
};

static bool claim(struct round *round, int64_t lane, const char *channel)
{
    const enum pool pool = pool_of(channel);

    if (round->taken[pool] >= pool_sizes[pool])
        return false;
    vec_each (errand, &round->courier->errands) {
        if (!(*errand)->is_noted && (*errand)->delivery.lane == lane)
            return false;
    }
    round->taken[pool]++;
    return true;
}

static void consider(void *context, int64_t id, int64_t lane, const char *channel)
{
    struct round *round = context;

    if (claim(round, lane, channel))
        vec_push(&round->chosen)->id = id;
}

static void choose_reminders(struct hub *hub, struct round *round)
{
    struct courier *courier = hub->courier;
    struct deliveries reminders = { 0 };
    json_t *unreminded = json_object();

    store_list_reminders(hub->store, &reminders);
    vec_each (reminder, &reminders) {
        char *shown = channel_shown(reminder->letter.channel);

        /* A trouble is forgotten once there is nothing to resend. */
        json_object_set(unreminded, shown, json_object_get(courier->unreminded, shown));
        free(shown);
        if (claim(round, reminder->lane, reminder->letter.channel))
            *vec_push(&round->chosen) = *reminder;
        else
            delivery_free(reminder);
    }
    vec_free(&reminders);
    json_decref(courier->unreminded);
    courier->unreminded = unreminded;
    courier->remind_ms = clock_steady_ms() + hub->settings->alerts.resend_ms;
}

/* Returns how long it is until more is due. */
static int64_t choose(struct hub *hub, struct round *round)
{
    const int64_t now_ms = clock_now_ms();
    const int64_t dropped = store_trim_outbox(hub->store, now_ms);
    int64_t next_ms;

    if (dropped)
        log_line("the outbox is full: %" PRId64 " of its oldest deliveries failed", dropped);
    vec_each (errand, &hub->courier->errands) {
        if (!(*errand)->is_noted)
            round->taken[pool_of((*errand)->delivery.letter.channel)]++;
    }
    next_ms = store_visit_due_deliveries(
        hub->store, now_ms, now_ms + LONGEST_ASKED_MS + LONGEST_WAIT_MS, consider, round);
    vec_each (delivery, &round->chosen) {
        if (!store_load_delivery(hub->store, delivery->id, delivery))
            delivery_free(delivery);
    }
    if (clock_steady_ms() >= hub->courier->remind_ms)
        choose_reminders(hub, round);
    return dropped ? 0 : min64(next_ms - now_ms, MINUTE_MS);
}

void courier_work(struct hub *hub)
{
    struct courier *courier = hub->courier;
    const int64_t began_ms = clock_steady_ms();
    struct round round = { .courier = courier };
    struct error err;
    int64_t wait_ms;
    int64_t rest_ms;
    bool is_stored;

    flag_lower(courier->done_flag);
    courier->due_ms = 0;
    if (began_ms < courier->rested_ms)
        return;
    courier->letters_seen = store_letters_posted(hub->store);
    hub_begin(hub);
    /* The restart may have been for mended settings. */
    if (!courier->has_begun)
        store_hasten_deliveries(hub->store);
    vec_each (errand, &courier->errands) {
        (*errand)->is_noted = (*errand)->is_done;
        if ((*errand)->is_noted)
            note_errand(hub, *errand);
    }
    wait_ms = choose(hub, &round);
    is_stored = hub_end(hub, &err) == 0;
    if (is_stored)
        drop_noted(courier);
    vec_each (delivery, &round.chosen) {
        if (is_stored && delivery->letter.channel)
            start_errand(hub, delivery);
        else
            delivery_free(delivery);
    }
    vec_free(&round.chosen);
    courier->has_begun |= is_stored;
    rest_ms = max64((clock_steady_ms() - began_ms) * REST_PER_WORK, REST_LEAST_MS);
    courier->rested_ms =
        clock_steady_ms() + (is_stored ? min64(rest_ms, SECOND_MS) : AFTER_FAILURE_MS);
    courier->due_ms = is_stored ? clock_steady_ms() + wait_ms : 0;
}

json_t *courier_status(struct hub *hub, int64_t now_ms)
{
    json_t *status = json_object();
    const char *channel;
    json_t *cause;

    store_sum_up_deliveries(hub->store, now_ms, status);
    json_object_foreach (hub->courier->unreminded, channel, cause) {
        json_put_int(status, "retrying", json_int_at(status, "retrying") + 1);
        json_put_text(status, "channel", channel);
        json_object_set(status, "error", cause);
    }
    return status;
}

void courier_destroy(struct hub *hub)
{
    struct courier *courier = hub->courier;
    struct error err;

    flag_raise(courier->stop_flag);
    vec_each (errand, &courier->errands) {
        pthread_join((*errand)->thread, NULL);
        if ((*errand)->attempt.is_sent) {
            hub_begin(hub);
            note_errand(hub, *errand);
            hub_end(hub, &err);
        }
        free_errand(*errand);
    }
    vec_free(&courier->errands);
    json_decref(courier->unreminded);
    close(courier->done_flag);
    close(courier->stop_flag);
    free(courier);
    notify_cleanup();
}
