/* Events, of nodes or of one job's GPUs. A log's lines name other people's processes and files, so
 * a user gets only the driver's events on their own jobs' GPUs, and only admins get slurmd's. */
#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "hub/api.h"
#include "hub/auth.h"
#include "hub/lookup.h"
#include "report/events.h"
#include "store/events.h"

#define RECENT_MS (7 * DAY_MS)
#define RECENT_LOOKED_AT 200
#define RECENT_SHOWN 5

struct listing {
    const struct hub *hub;
    const struct caller *caller;
    const char *kinds; /* NULL for all */
    struct node_filter nodes;
    struct lookup job;
    struct page page;
    struct event_cursor last;
};

static bool may_see_kind(const struct caller *caller, const struct event *event)
{
    return event_kind_name(event->kind) &&
           (event->kind != EVENT_SLURMD || caller->role == ROLE_ADMIN);
}

/* The slice if the event names one, and else the card. A GPU that failed as the node started is
 * known from before. */
static const struct gpu *gpu_of(const struct stored_event *stored)
{
    const struct placement *best = NULL;
    int64_t best_ms = 0;

    vec_each (placement, &stored->node->placements) {
        const int64_t time_ms = stored->event.first_ms;
        const int64_t away_ms =
            max64(max64(placement->span.from_ms - time_ms, time_ms - placement->span.to_ms), 0);

        if (!event_is_about(&stored->event, &placement->gpu) ||
            (placement->gpu.slice && (!stored->event.instance || away_ms)))
            continue;
        if (!best || away_ms < best_ms || (away_ms == best_ms && placement->gpu.slice)) {
            best = placement;
            best_ms = away_ms;
        }
    }
    return best ? &best->gpu : NULL;
}

static bool is_about_device(const struct stored_event *stored, int64_t gpu_id)
{
    vec_each (placement, &stored->node->placements) {
        if (placement->gpu_id == gpu_id && event_is_about(&stored->event, &placement->gpu))
            return true;
    }
    return false;
}

/* The job's allocation that the event fell on, or NULL. */
static const struct allocation *allocation_hit(const struct listing *listing,
                                               const struct stored_event *stored)
{
    const struct span lasted = { stored->event.first_ms, stored->event.last_ms + 1 };

    vec_each (one, &listing->job.runs) {
        vec_each (allocation, &one->run.allocations) {
            struct span held =
                run_allocation_span(&one->run, allocation, listing->hub->schedule.polled_ms);

            /* Slurm rounds the end down, and a fault is often a job's last act. */
            held.to_ms += SECOND_MS;
            if (span_length_ms(span_intersect(held, lasted)) &&
                is_about_device(stored, allocation->gpu_id))
                return allocation;
        }
    }
    return NULL;
}

static bool visit(void *context, const struct stored_event *stored)
{
    struct listing *listing = context;
    const struct allocation *hit = allocation_hit(listing, stored);
    struct event event = stored->event;

    if (!may_see_kind(listing->caller, &event) || (listing->job.runs.count && !hit) ||
        (listing->kinds && !text_list_has(listing->kinds, event_kind_name(event.kind))) ||
        (listing->nodes.names.count && !map_get(&listing->nodes.set, stored->node->name)))
        return true;
    if (json_array_size(listing->page.items) == listing->page.limit) {
        json_object_set_new(
            listing->page.answer, "next",
            json_sprintf("%" PRId64 ".%" PRId64, listing->last.first_ms, listing->last.id));
        return false;
    }
    /* On a card that others use too, the process may be theirs. */
    if (hit && (hit->share < 1 || (hit->slice && !event.instance)) && event.kind == EVENT_XID &&
        !auth_sees_all(listing->hub, listing->caller)) {
        event.pid = 0;
        event.text[0] = '\0';
    }
    json_array_append_new(listing->page.items,
                          events_json(&event, stored->node->name, gpu_of(stored)));
    listing->last = (struct event_cursor){ event.first_ms, stored->id };
    return true;
}

static bool check_kinds(struct request *request, const char *kinds)
{
    struct strings names = { 0 };

    strings_split(&names, kinds ? kinds : "", ", ");
    vec_each (name, &names) {
        if (!event_kind_named(*name))
            request_refuse(request, 400, "bad_request",
                           "kind: '%.80s' is not xid, driver, slurmd or gpu_missing", *name);
        else if (event_kind_named(*name) == EVENT_SLURMD && request->caller.role != ROLE_ADMIN)
            request_refuse(request, 403, "forbidden", "slurmd's log is for admins");
    }
    strings_free(&names);
    return !request->status;
}

static bool read_cursor(struct request *request, struct listing *listing)
{
    const char *at = listing->page.cursor;

    if (!*at || (number_scan(&at, &listing->last.first_ms) && text_skip(&at, ".") &&
                 number_parse(at, 0, INT64_MAX, &listing->last.id)))
        return true;
    request_refuse(request, 400, "bad_request", "cursor: that is not one that this list gave");
    return false;
}

void api_events(struct hub *hub, struct request *request)
{
    const char *job = request_parameter(request, "job");
    struct listing listing = { hub, &request->caller, .kinds = request_parameter(request, "kind") };
    struct span span = { -1, CLOCK_MAX_MS };

    if (!job && !auth_sees_all(hub, &request->caller)) {
        request_refuse(request, 403, "forbidden",
                       "users may see the events of their own jobs (--job ID)");
    } else if (check_kinds(request, listing.kinds) && request_nodes(request, &listing.nodes) &&
               lookup_nodes(hub, request, &listing.nodes.names) &&
               (!job || lookup_job(hub, request, job, &listing.job)) &&
               request_time(request, "since", &span.from_ms) &&
               request_time(request, "until", &span.to_ms) &&
               request_in_order(request, span.from_ms, span.to_ms) &&
               request_page(request, &listing.page) && read_cursor(request, &listing)) {
        if (span.from_ms < 0)
            span.from_ms = job ? lookup_span(hub, &listing.job).from_ms
                               : min64(span.to_ms, request->now_ms) - DAY_MS;
        store_visit_events(hub->store, span, listing.last, visit, &listing);
    }
    lookup_free(&listing.job);
    node_filter_free(&listing.nodes);
}

json_t *api_recent_events(struct hub *hub, const struct request *request, const char *name)
{
    const struct store_node *node = store_node(hub->store, name);
    struct stored_events recent = { 0 };
    json_t *items = json_array();

    if (node && auth_sees_all(hub, &request->caller))
        store_find_recent_events(hub->store, node, request->now_ms - RECENT_MS, RECENT_LOOKED_AT,
                                 &recent);
    /* slurmd has much to say, and must not crowd out the GPUs. */
    vec_each (stored, &recent) {
        if (stored->event.kind != EVENT_SLURMD && may_see_kind(&request->caller, &stored->event) &&
            json_array_size(items) < RECENT_SHOWN)
            json_array_insert_new(items, 0, events_json(&stored->event, name, gpu_of(stored)));
    }
    vec_free(&recent);
    return items;
}
