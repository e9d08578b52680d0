/* Reclaiming: its settings, the jobs on their way, and the audit record. */
#include <inttypes.h>

#include "base/number.h"
#include "hub/api.h"
#include "hub/auth.h"
#include "hub/poller.h"
#include "hub/reclaiming.h"
#include "reclaim/notice.h"
#include "reclaim/ruling.h"
#include "store/reclaims.h"

#define DEFAULT_SPAN_MS (7 * DAY_MS)

struct listing {
    struct hub *hub;
    const struct request *request;
    struct page page;
};

/* Whoever may see all jobs need not know who was warned. */
static bool may_see(const struct listing *listing, const struct job *job)
{
    const struct caller *caller = &listing->request->caller;

    return caller->role == ROLE_ADMIN || auth_is_theirs(listing->hub, caller, job);
}

static bool visit(void *context, const struct job *owner, json_t *item)
{
    struct listing *listing = context;
    json_t *items = listing->page.items;

    if (!may_see(listing, owner))
        return true;
    if (json_array_size(items) < listing->page.limit)
        return json_array_append(items, item) == 0;
    json_object_set_new(
        listing->page.answer, "next",
        json_sprintf("%" PRId64,
                     json_int_at(json_array_get(items, listing->page.limit - 1), "id")));
    return false;
}

static json_t *describe(const struct listing *listing, const struct docket *docket,
                        const struct job *job)
{
    static const char *const stages[] = { "watched",    "warned",    "warned_again",
                                          "cancelling", "cancelled", "left" };
    const struct reclaim_settings *settings = &listing->hub->settings->reclaim;
    const int64_t now_ms = listing->request->now_ms;
    const bool is_held = docket->hold && docket->hold != HOLD_IN_THE_MAIL;
    const int64_t next_ms = is_held ? 0 : ruling_next_ms(settings, docket, now_ms);
    const int64_t cancel_ms = is_held ? 0 : ruling_cancel_ms(settings, docket, now_ms);
    json_t *item = notice_describe(docket, job);

    json_put_text(item, "stage",
                  (size_t)docket->stage < COUNT_OF(stages) ? stages[docket->stage] : NULL);
    json_put_text(item, "next_action", next_ms ? notice_action_after(docket->stage) : NULL);
    json_put_int_if(item, "next_time", next_ms, next_ms / SECOND_MS);
    json_put_int_if(item, "cancel_time", cancel_ms, cancel_ms / SECOND_MS);
    json_put_text(item, "reason", hold_reason(docket->hold ? docket->hold : docket->reprieve));
    return item;
}

static void list_jobs(const struct listing *listing, json_t *jobs)
{
    struct dockets dockets = { 0 };

    store_list_dockets(listing->hub->store, &dockets);
    vec_each (docket, &dockets) {
        const struct entry *entry = map_get(&listing->hub->roster.by_run, docket->run);

        if (entry && may_see(listing, &entry->stored.run.job))
            json_array_append_new(jobs, describe(listing, docket, &entry->stored.run.job));
    }
    dockets_free(&dockets);
}

void api_reclaims(struct hub *hub, struct request *request)
{
    struct listing listing = { .hub = hub, .request = request };
    struct span span = { request->now_ms - DEFAULT_SPAN_MS, CLOCK_MAX_MS };
    int64_t below_id = INT64_MAX;
    json_t *jobs;

    if (!request_time(request, "since", &span.from_ms) ||
        !request_time(request, "until", &span.to_ms) ||
        !request_in_order(request, span.from_ms, span.to_ms) ||
        !request_page(request, &listing.page))
        return;
    if (*listing.page.cursor && !number_parse(listing.page.cursor, 1, INT64_MAX, &below_id)) {
        request_refuse(request, 400, "bad_request", "cursor: that is not one that this list gave");
        return;
    }
    json_object_set_new(listing.page.answer, "reclaim", reclaiming_status(hub));
    json_object_set_new(listing.page.answer, "scheduler", poller_status(hub, request->now_ms));
    jobs = json_put_array(listing.page.answer, "jobs");
    if (!*listing.page.cursor)
        list_jobs(&listing, jobs);
    store_visit_reclaims(hub->store, span, below_id, visit, &listing);
}
