#include "hub/weekly_post.h"

#include <time.h>

#include "base/number.h"
#include "hub/errands.h"
#include "hub/tracker.h"
#include "hub/weekly.h"
#include "store/deliveries.h"

/* The end of the last week that was sent. */
#define SENT_KEY "digest_ms"

/* A week that could not be sent within this long of its time is old news. */
#define LATEST_MS (2 * DAY_MS)

/* Less than a week, for the day may be moved, and the clocks put forward. */
#define LEAST_APART_MS (5 * DAY_MS + 12 * HOUR_MS)

/* A hub that has just started waits this long for the agents' backlogs. */
#define BACKLOG_MS (10 * MINUTE_MS)

#define RETRY_MS MINUTE_MS

struct posting {
    struct errand errand;
    struct weekly weekly;
    struct letters letters;
};

/* So many days on from the day of time_ms, in the hub's zone, when its clocks show into_ms. */
static int64_t on_day(int64_t time_ms, int days, int64_t into_ms)
{
    const time_t time = time_ms / SECOND_MS;
    struct tm local;

    localtime_r(&time, &local);
    local = (struct tm){ .tm_year = local.tm_year,
                         .tm_mon = local.tm_mon,
                         .tm_mday = local.tm_mday + days,
                         .tm_hour = (int)(into_ms / HOUR_MS),
                         .tm_min = (int)(into_ms % HOUR_MS / MINUTE_MS),
                         .tm_isdst = -1 };
    return mktime(&local) * SECOND_MS;
}

static int64_t last_due_ms(const struct digest_settings *settings, int64_t now_ms)
{
    const time_t now = now_ms / SECOND_MS;
    struct tm local;
    int days;

    localtime_r(&now, &local);
    days = -(int)((local.tm_wday - settings->day + 7) % 7);
    return on_day(now_ms, on_day(now_ms, days, settings->time_ms) > now_ms ? days - 7 : days,
                  settings->time_ms);
}

int64_t weekly_post_next_ms(const struct digest_settings *settings, int64_t now_ms)
{
    return on_day(last_due_ms(settings, now_ms), 7, settings->time_ms);
}

static void begin(struct errand *errand, struct hub *hub)
{
    weekly_begin(&((struct posting *)errand)->weekly, hub, clock_now_ms());
}

static void run(struct errand *errand, struct hub *view)
{
    struct posting *posting = (struct posting *)errand;

    weekly_write(&posting->weekly, view, &posting->letters);
}

static void post(struct hub *hub, const struct posting *posting)
{
    struct error err;
    size_t count = 0;

    hub_begin(hub);
    vec_each (letter, &posting->letters) {
        if (weekly_why_withheld(&hub->settings->digest, letter))
            continue;
        store_post_letter(hub->store, letter, clock_now_ms());
        count++;
    }
    store_set_number(hub->store, SENT_KEY, posting->weekly.asked.to_ms);
    if (hub_end(hub, &err) == 0)
        log_line("the weekly mail goes to %zu user%s", count, count == 1 ? "" : "s");
}

static void end(struct errand *errand, struct hub *hub, bool is_done)
{
    struct posting *posting = (struct posting *)errand;

    if (is_done)
        post(hub, posting);
    hub->weekly_rests_ms = clock_steady_ms() + RETRY_MS;
    letters_free(&posting->letters);
    weekly_free(&posting->weekly);
    free(posting);
}

/* Whether all that will be known of the time before end_ms is in, and judged. */
static bool is_settled(const struct hub *hub, int64_t end_ms)
{
    bool is_awaited = false;

    vec_each (node, store_nodes(hub->store))
        is_awaited |= (*node)->newest_ms < end_ms && (*node)->newest_ms > end_ms - 7 * DAY_MS;
    return hub->schedule.polled_ms >= end_ms && !tracker_is_behind(hub) &&
           (!is_awaited || clock_steady_ms() - hub->started_ms >= BACKLOG_MS);
}

static bool is_to_be_sent(struct hub *hub, int64_t end_ms)
{
    struct error err;
    bool is_wanted;

    hub_begin(hub);
    is_wanted = end_ms - store_get_number(hub->store, SENT_KEY) >= LEAST_APART_MS &&
                is_settled(hub, end_ms);
    return hub_end(hub, &err) == 0 && is_wanted;
}

void weekly_post_if_due(struct hub *hub, int64_t now_ms)
{
    static const struct errand_ops ops = { .begin = begin, .run = run, .end = end };
    struct posting *posting;
    struct span week;
    int64_t due_ms;

    if (!hub->settings->digest.enabled || clock_steady_ms() < hub->weekly_rests_ms)
        return;
    due_ms = last_due_ms(&hub->settings->digest, now_ms);
    week = (struct span){ on_day(due_ms, -7, 0), on_day(due_ms, 0, 0) };
    if (now_ms - due_ms > LATEST_MS || !is_to_be_sent(hub, week.to_ms))
        return;
    posting = xcalloc(1, sizeof(*posting));
    *posting = (struct posting){ { .ops = &ops }, .weekly.asked = week };
    hub->weekly_rests_ms = INT64_MAX;
    errands_add(hub->ledgers, hub, &posting->errand);
}
