#include "hub/shipping.h"

#include "base/thread.h"
#include "hub/poller.h"
#include "hub/routes.h"
#include "hub/tracker.h"
#include "ship/shipper.h"

#define MOST_PARKED 256

/* What one fetch has brought may show that more is needed, but not for long. */
#define MOST_FETCHES 6

/* Series would change their labels if they were sent before Slurm has told the cluster's name. */
#define AWAIT_NAME_MS MINUTE_MS

static void visit_open_runs(const void *hub, void (*visit)(void *context, const struct run *run),
                            void *context)
{
    vec_each (entry, &((const struct hub *)hub)->roster.entries) {
        if (!(*entry)->stored.run.job.end_s)
            visit(context, &(*entry)->stored.run);
    }
}

void shipping_work(struct hub *hub, int64_t turn_ms)
{
    struct turn turn = { hub->store, .visit_open_runs = visit_open_runs, .hub = hub };
    struct error err;

    if (!shipper_wants_turn(hub->shipper))
        return;
    hub_begin(hub);
    turn.cluster = hub_cluster_name(hub);
    turn.now_ms = clock_now_ms();
    turn.deadline_ms = clock_steady_ms() + turn_ms;
    turn.silent_before_ms = hub_silent_before_ms(turn.now_ms);
    /* It is the tracker that ties allocations to devices. */
    turn.holders_ms = tracker_is_behind(hub) ? 0 : hub->schedule.polled_ms;
    if (!*turn.cluster && poller_is_in_charge(hub) &&
        clock_steady_ms() < hub->started_ms + AWAIT_NAME_MS)
        shipper_rest(hub->shipper);
    else
        shipper_work(hub->shipper, &turn);
    shipper_follow_up(hub->shipper, hub_end(hub, &err) == 0);
}

void shipping_park_if_lacking(struct hub *hub, struct request *request)
{
    if (!store_lacks_readings(hub->store) || store_failed(hub->store))
        return;
    if (++request->fetch_count > MOST_FETCHES) {
        request_refuse(request, 503, "series_unavailable",
                       "this needs more series from VictoriaMetrics than the hub can hold at once; "
                       "ask for less");
    } else if (hub->parked.count >= MOST_PARKED) {
        request_refuse(request, 503, "busy",
                       "too many requests wait for VictoriaMetrics; ask later");
    } else {
        request_reply(request, 0, NULL);
        *vec_push(&hub->parked) =
            (struct parked){ request, recall_ticket(shipper_recall(hub->shipper)) };
    }
}

int shipping_fetched_flag(const struct hub *hub)
{
    return shipper_recall(hub->shipper) ? recall_finished_flag(shipper_recall(hub->shipper)) : -1;
}

/* A fetch serves many, and may have failed only for another's series. */
static void retry(struct hub *hub, struct request *request, const struct error *failure)
{
    routes_handle(hub, request);
    if (!request->status && failure) {
        hub->parked.count--;
        request_refuse(request, 503, "series_unavailable", "%s", failure->message);
    }
    if (request->status)
        request->resume(request);
}

void shipping_take_fetched(struct hub *hub)
{
    struct recall *recall = shipper_recall(hub->shipper);
    struct parked_requests waiting = hub->parked;
    struct error err;

    flag_lower(recall_finished_flag(recall));
    hub->parked = (struct parked_requests){ 0 };
    vec_each (parked, &waiting) {
        const int outcome = recall_outcome(recall, parked->ticket, &err);

        if (outcome)
            retry(hub, parked->request, outcome < 0 ? &err : NULL);
        else
            *vec_push(&hub->parked) = *parked;
    }
    vec_free(&waiting);
    hub->roster.has_news |= recall_outcome(recall, recall_ticket(recall), &err) >= 0;
}

bool shipping_abandon(struct hub *hub)
{
    const bool had_any = hub->parked.count;

    vec_each (parked, &hub->parked) {
        request_refuse(parked->request, 503, "stopping", "the hub is stopping");
        parked->request->resume(parked->request);
    }
    vec_free(&hub->parked);
    return had_any;
}
