/* Events, of nodes or of one job's GPUs. A log's lines name other people's processes and files, so
 * a user gets only the driver's events on their own jobs' GPUs, and only admins get slurmd's. */
#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "hub/api.h"
#include "hub/auth.h"
#include "hub/incidents.h"
#include "hub/lookup.h"
#include "model/meaning.h"
#include "report/events.h"
#include "store/events.h"

#define RECENT_MS (7 * DAY_MS)
#define RECENT_LOOKED_AT 4096
#define RECENT_SHOWN 5
#define BATCH 8192

struct listing {
    const struct hub *hub;
    const struct caller *caller;
    const char *kinds, *causes; /* NULL for all */
    struct node_filter nodes;
    struct lookup job;
    struct page page;
    struct event_cursor after;
    struct stored_events found; /* one more than the page holds, if there are that many */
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

/* The job's allocation that the event fell on, or NULL. held is its span. */
static const struct allocation *allocation_hit(const struct listing *listing,
                                               const struct stored_event *stored, struct span *held)
{
    vec_each (one, &listing->job.runs) {
        const struct allocation *hit =
            incidents_allocation_hit(listing->hub, &one->run, stored, held);

        if (hit)
            return hit;
    }
    return NULL;
}

/* The process that a line names may be somebody else's if others use the card too, or if the event
 * reaches into the time of the job before or after. */
static bool may_see_line(const struct listing *listing, const struct stored_event *stored)
{
    const struct event *event = &stored->event;
    const struct allocation *hit;
    struct span held;

    if (auth_sees_all(listing->hub, listing->caller) || event->kind == EVENT_GPU_MISSING)
        return true;
    hit = allocation_hit(listing, stored, &held);
    return hit && hit->share >= 1 && (!hit->slice || event->instance) &&
           event->first_ms >= held.from_ms + INCIDENTS_ROUNDING_MS && event->last_ms < held.to_ms;
}

static json_t *item_of(const struct listing *listing, const struct stored_event *stored)
{
    json_t *item = events_json(&stored->event, stored->node->name, gpu_of(stored));

    if (!may_see_line(listing, stored)) {
        json_object_set_new(item, "pid", json_null());
        json_object_set_new(item, "text", json_null());
        if (!*json_text_at(item, "meaning"))
            json_put_text(item, "meaning", "the driver logged a warning");
    }
    return item;
}

static const char *cause_of(const struct event *event)
{
    const char *name = meaning_cause_name(meaning_of(event)->cause);

    return name ? name : "unknown";
}

static bool is_wanted(const struct listing *listing, const struct stored_event *stored)
{
    struct span held;

    return may_see_kind(listing->caller, &stored->event) &&
           (!listing->kinds ||
            text_list_has(listing->kinds, event_kind_name(stored->event.kind))) &&
           (!listing->causes || text_list_has(listing->causes, cause_of(&stored->event))) &&
           (!listing->job.runs.count || allocation_hit(listing, stored, &held));
}

static bool visit(void *context, const struct stored_event *stored)
{
    struct listing *listing = context;

    if (is_wanted(listing, stored))
        *vec_push(&listing->found) = *stored;
    return listing->found.count <= listing->page.limit;
}

static struct event_cursor cursor_at(const struct stored_event *stored)
{
    return (struct event_cursor){ stored->event.first_ms, stored->id };
}

static int compare_events(const void *left, const void *right)
{
    const struct event_cursor a = cursor_at(left);
    const struct event_cursor b = cursor_at(right);

    return a.first_ms != b.first_ms ? compare64(a.first_ms, b.first_ms) : compare64(a.id, b.id);
}

/* Merges one node's events into those found, of which the earliest are kept. */
static void find_on_node(struct listing *listing, const struct store_node *node, struct span span)
{
    struct stored_events *found = &listing->found;
    const size_t before = found->count;
    const size_t enough = before + listing->page.limit + 1;
    struct event_cursor after = listing->after;
    struct stored_events batch = { 0 };

    if (before > listing->page.limit)
        span.to_ms = min64(span.to_ms, vec_last(found)->event.first_ms + 1);
    do {
        batch.count = 0;
        store_find_events(listing->hub->store, node, span, after, BATCH, &batch);
        vec_each (stored, &batch) {
            if (found->count < enough && is_wanted(listing, stored))
                *vec_push(found) = *stored;
            after = cursor_at(stored);
        }
    } while (batch.count == BATCH && found->count < enough);
    if (found->count > before)
        vec_sort(found, compare_events);
    found->count = min64((int64_t)found->count, (int64_t)listing->page.limit + 1);
    vec_free(&batch);
}

/* Of the job's nodes, or else of those that were named. */
static void find_on_nodes(struct listing *listing, struct span span)
{
    const struct node_filter *filter = &listing->nodes;
    struct map seen = { 0 };
    struct strings names = { 0 };

    vec_each (one, &listing->job.runs) {
        vec_each (allocation, &one->run.allocations) {
            if (!filter->names.count || map_get(&filter->set, allocation->node))
                strings_add(&names, allocation->node);
        }
    }
    vec_each (name, listing->job.runs.count ? &names : &filter->names) {
        const struct store_node *node = store_node(listing->hub->store, *name);

        if (node && !map_get(&seen, *name)) {
            map_put(&seen, *name, listing);
            find_on_node(listing, node, span);
        }
    }
    map_free(&seen, NULL);
    strings_free(&names);
}

static void fill_page(struct listing *listing, struct span span)
{
    if (listing->job.runs.count) {
        struct span ran = lookup_span(listing->hub, &listing->job);

        ran.to_ms += INCIDENTS_ROUNDING_MS;
        span = span_intersect(span, ran);
    }
    if (listing->job.runs.count || listing->nodes.names.count)
        find_on_nodes(listing, span);
    else
        store_visit_events(listing->hub->store, span, listing->after, visit, listing);
    for (size_t i = 0; i < listing->found.count && i < listing->page.limit; i++)
        json_array_append_new(listing->page.items, item_of(listing, &listing->found.items[i]));
    if (listing->found.count > listing->page.limit) {
        const struct event_cursor last = cursor_at(&listing->found.items[listing->page.limit - 1]);

        json_object_set_new(listing->page.answer, "next",
                            json_sprintf("%" PRId64 ".%" PRId64, last.first_ms, last.id));
    }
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

static bool check_causes(struct request *request, const char *causes)
{
    struct strings names = { 0 };

    strings_split(&names, causes ? causes : "", ", ");
    vec_each (name, &names) {
        if (!text_list_has("program,hardware,system,unknown", *name))
            request_refuse(request, 400, "bad_request",
                           "cause: '%.80s' is not program, hardware, system or unknown", *name);
    }
    strings_free(&names);
    return !request->status;
}

static bool read_cursor(struct request *request, struct listing *listing)
{
    const char *at = listing->page.cursor;

    if (!*at || (number_scan(&at, &listing->after.first_ms) && text_skip(&at, ".") &&
                 number_parse(at, 0, INT64_MAX, &listing->after.id)))
        return true;
    request_refuse(request, 400, "bad_request", "cursor: that is not one that this list gave");
    return false;
}

void api_events(struct hub *hub, struct request *request)
{
    const char *job = request_parameter(request, "job");
    struct listing listing = { hub, &request->caller, .kinds = request_parameter(request, "kind"),
                               .causes = request_parameter(request, "cause") };
    struct span span = { -1, CLOCK_MAX_MS };

    if (!job && !auth_sees_all(hub, &request->caller)) {
        request_refuse(request, 403, "forbidden",
                       "users may see the events of their own jobs (--job ID)");
    } else if (check_kinds(request, listing.kinds) && check_causes(request, listing.causes) &&
               request_nodes(request, &listing.nodes) &&
               lookup_nodes(hub, request, &listing.nodes.names) &&
               (!job || lookup_job(hub, request, job, &listing.job)) &&
               request_time(request, "since", &span.from_ms) &&
               request_time(request, "until", &span.to_ms) &&
               request_in_order(request, span.from_ms, span.to_ms) &&
               request_page(request, &listing.page) && read_cursor(request, &listing)) {
        if (span.from_ms < 0 && !job)
            span.from_ms = min64(span.to_ms, request->now_ms) - DAY_MS;
        fill_page(&listing, span);
    }
    vec_free(&listing.found);
    lookup_free(&listing.job);
    node_filter_free(&listing.nodes);
}

/* Adds the latest of each sort, while there is room. slurmd has much to say, and is left out. */
static void pick_recent(const struct stored_events *recent, bool only_hardware,
                        struct stored_events *picked)
{
    vec_each (stored, recent) {
        const struct event *event = &stored->event;
        bool is_news = picked->count < RECENT_SHOWN && event_kind_name(event->kind) &&
                       event->kind != EVENT_SLURMD &&
                       (!only_hardware || event->kind == EVENT_GPU_MISSING ||
                        meaning_of(event)->cause == CAUSE_HARDWARE);

        vec_each (other, picked)
            is_news = is_news && !event_is_alike(&other->event, event);
        if (is_news)
            *vec_push(picked) = *stored;
    }
}

json_t *api_recent_events(struct hub *hub, const struct request *request, const char *name)
{
    const struct store_node *node = store_node(hub->store, name);
    struct stored_events recent = { 0 };
    struct stored_events picked = { 0 };
    json_t *items = json_array();

    if (node && auth_sees_all(hub, &request->caller))
        store_find_recent_events(hub->store, node, request->now_ms - RECENT_MS, RECENT_LOOKED_AT,
                                 &recent);
    pick_recent(&recent, true, &picked);
    pick_recent(&recent, false, &picked);
    vec_sort(&picked, compare_events);
    vec_each (stored, &picked)
        json_array_append_new(items, events_json(&stored->event, name, gpu_of(stored)));
    vec_free(&picked);
    vec_free(&recent);
    return items;
}
