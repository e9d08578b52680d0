/* The report on one job. */
#include "hub/api.h"
#include "hub/incidents.h"
#include "hub/lookup.h"
#include "hub/poller.h"
#include "hub/tracker.h"
#include "report/report.h"

#define OTHER_RUNS_SHOWN 20

static void add_other_runs(struct hub *hub, const struct lookup *lookup, int64_t now_ms,
                           json_t *report)
{
    json_t *items = json_put_array(report, "other_runs");

    for (size_t i = lookup->others.count; i-- > 0 && json_array_size(items) < OTHER_RUNS_SHOWN;) {
        struct digest digest = { 0 };
        struct standing standing;

        tracker_standing(hub, &lookup->others.items[i], now_ms, &standing);
        digest_add(&digest, &standing.view);
        json_array_append_new(items, digest_json(&digest));
        digest_free(&digest);
        summary_free(&standing.summary);
    }
}

static json_t *make_report(struct hub *hub, const struct lookup *lookup, int64_t now_ms)
{
    const size_t count = lookup->runs.count;
    struct standing *standings = xcalloc(count, sizeof(*standings));
    struct run_view *views = xcalloc(count, sizeof(*views));
    struct incidents *incidents = xcalloc(count, sizeof(*incidents));
    json_t *report;

    for (size_t i = 0; i < count; i++) {
        tracker_standing(hub, &lookup->runs.items[i], now_ms, &standings[i]);
        views[i] = standings[i].view;
        incidents_load(hub, views[i].run, &incidents[i]);
        views[i].incidents = &incidents[i];
    }
    report = report_json(views, count, lookup->folded, &hub->settings->rules);
    for (size_t i = 0; i < count; i++) {
        summary_free(&standings[i].summary);
        vec_free(&incidents[i]);
    }
    free(incidents);
    free(standings);
    free(views);
    return report;
}

void api_job(struct hub *hub, struct request *request)
{
    struct lookup lookup;

    if (lookup_job(hub, request, request->operand, &lookup)) {
        json_t *report = make_report(hub, &lookup, request->now_ms);

        add_other_runs(hub, &lookup, request->now_ms, report);
        json_object_set_new(report, "scheduler", poller_status(hub, request->now_ms));
        request_reply(request, 200, report);
    }
    lookup_free(&lookup);
}
