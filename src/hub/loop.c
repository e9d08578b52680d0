#include "hub/loop.h"

#include <poll.h>

#include "base/number.h"
#include "base/thread.h"
#include "hub/alerting.h"
#include "hub/bailiff.h"
#include "hub/courier.h"
#include "hub/errands.h"
#include "hub/ingest.h"
#include "hub/poller.h"
#include "hub/reclaiming.h"
#include "hub/register.h"
#include "hub/shipping.h"
#include "hub/tracker.h"
#include "hub/weekly_post.h"
#include "ship/shipper.h"
#include "store/upkeep.h"

/* Background work is done in turns no longer than this, with requests served in between. */
#define TURN_MS 25

/* Each chore waits this long once it has nothing to do. A node falls silent without any news, so
 * the tracker also looks round when there is none. */
#define TRACK_AFTER_NEWS_MS 250
#define TRACK_RUNS_IN_MS 3 /* a pass over that many more runs waits a millisecond longer */
#define TRACK_ANYWAY_MS (5 * SECOND_MS)
#define UPKEEP_IDLE_MS (2 * SECOND_MS)
#define AFTER_FAILURE_MS (5 * SECOND_MS)

/* Upkeep leaves this much time between its turns, so that it never takes most of a core. */
#define UPKEEP_REST_MS 50

/* By the steady clock. */
struct chores {
    int64_t tracked_ms;
    bool tracking; /* a pass over the roster is under way */
    int64_t upkeep_due_ms;
};

static int64_t tracking_due_ms(const struct hub *hub, const struct chores *chores)
{
    const int64_t rest_ms =
        min64(TRACK_AFTER_NEWS_MS + (int64_t)hub->roster.entries.count / TRACK_RUNS_IN_MS,
              TRACK_ANYWAY_MS / 2);

    if (chores->tracking)
        return 0;
    return chores->tracked_ms + (hub->roster.has_news && hub->loaded ? rest_ms : TRACK_ANYWAY_MS);
}

static void track(struct hub *hub, struct chores *chores)
{
    struct error err;

    hub_begin(hub);
    chores->tracking = tracker_work(hub, clock_now_ms(), clock_steady_ms() + TURN_MS);
    if (hub_end(hub, &err) < 0)
        chores->tracking = false;
    else if (!chores->tracking)
        weekly_post_if_due(hub, clock_now_ms());
    chores->tracked_ms = clock_steady_ms();
}

static void watch_rules(struct hub *hub)
{
    struct error err;

    hub_begin(hub);
    alerting_work(hub, clock_now_ms(), clock_steady_ms() + TURN_MS);
    hub_end(hub, &err);
}

static void keep_up(struct hub *hub, struct chores *chores)
{
    const int64_t deadline_ms = clock_steady_ms() + TURN_MS;
    struct error err;
    bool may_expire;
    bool more;

    hub_begin(hub);
    may_expire = !chores->tracking && !tracker_is_behind(hub);
    do {
        more = store_upkeep(hub->store, &hub->settings->retention, clock_now_ms(),
                            hub->schedule.polled_ms, may_expire);
        more |= register_catch_up(hub);
    } while (more && clock_steady_ms() < deadline_ms);
    chores->upkeep_due_ms = hub_end(hub, &err) < 0 ? AFTER_FAILURE_MS
                            : more                 ? UPKEEP_REST_MS
                                                   : UPKEEP_IDLE_MS;
    chores->upkeep_due_ms += clock_steady_ms();
}

void loop_run(struct hub *hub, struct server *server, int stop_flag)
{
    struct pollfd fds[] = { { stop_flag, POLLIN, 0 },
                            { poller_flag(hub->poller), POLLIN, 0 },
                            { errands_flag(hub->ledgers), POLLIN, 0 },
                            { errands_flag(hub->replays), POLLIN, 0 },
                            { errands_flag(hub->charts), POLLIN, 0 },
                            { shipping_fetched_flag(hub), POLLIN, 0 },
                            { shipper_flag(hub->shipper), POLLIN, 0 },
                            { courier_flag(hub->courier), POLLIN, 0 },
                            { bailiff_flag(hub->bailiff), POLLIN, 0 },
                            { server_fd(server), POLLIN, 0 } };
    struct chores chores = { .tracking = true };
    struct error err;

    while (!fds[0].revents) {
        size_t push_count;
        int64_t due_ms;
        int64_t wait_ms;

        if (fds[1].revents)
            poller_collect(hub);
        if (fds[2].revents)
            errands_work(hub->ledgers, hub);
        if (fds[3].revents)
            errands_work(hub->replays, hub);
        if (fds[4].revents)
            errands_work(hub->charts, hub);
        if (fds[5].revents)
            shipping_take_fetched(hub);
        if (hub->pushes.count && clock_steady_ms() >= hub->commit_due_ms)
            ingest_commit(hub);
        if (clock_steady_ms() >= tracking_due_ms(hub, &chores))
            track(hub, &chores);
        if (clock_steady_ms() >= alerting_due_ms(hub->alerting))
            watch_rules(hub);
        if (flag_wait(courier_flag(hub->courier), 0) || clock_steady_ms() >= courier_due_ms(hub))
            courier_work(hub);
        bailiff_collect(hub);
        if (clock_steady_ms() >= reclaiming_due_ms(hub->reclaiming))
            reclaiming_work(hub, clock_steady_ms() + TURN_MS);
        if (clock_steady_ms() >= chores.upkeep_due_ms)
            keep_up(hub, &chores);
        shipping_work(hub, TURN_MS);
        push_count = hub->pushes.count;
        server_run(server);
        due_ms = min64(tracking_due_ms(hub, &chores), chores.upkeep_due_ms);
        due_ms = min64(due_ms, alerting_due_ms(hub->alerting));
        due_ms = min64(due_ms, courier_due_ms(hub));
        due_ms = min64(due_ms, reclaiming_due_ms(hub->reclaiming));
        due_ms = min64(due_ms, shipper_due_ms(hub->shipper));
        if (hub->pushes.count)
            due_ms = min64(due_ms, hub->commit_due_ms);
        wait_ms = min64(max64(due_ms - clock_steady_ms(), 0), server_patience_ms(server));
        /* The server's is the last. */
        if (hub->pushes.count > push_count && ingest_nap_ms(hub))
            poll(fds, COUNT_OF(fds) - 1, (int)min64(wait_ms, ingest_nap_ms(hub)));
        else
            poll(fds, COUNT_OF(fds), (int)wait_ms);
    }
    /* Sending the answers may bring in further requests. */
    while (errands_abandon(hub->ledgers, hub) || errands_abandon(hub->replays, hub) ||
           errands_abandon(hub->charts, hub) || shipping_abandon(hub) || hub->pushes.count) {
        ingest_commit(hub);
        server_run(server);
    }
    hub_begin(hub);
    alerting_save(hub);
    hub_end(hub, &err);
}
