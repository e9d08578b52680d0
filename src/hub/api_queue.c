/* The queue's length and what was allocated, over time. */
#include <math.h>

#include "hub/api.h"
#include "hub/grid.h"
#include "hub/poller.h"
#include "hub/privacy.h"
#include "hub/trend.h"
#include "store/totals.h"

static const char *const names[TOTAL_COUNT] = {
    [TOTAL_RUNNING] = "running",
    [TOTAL_PENDING] = "pending",
    [TOTAL_CPUS_ALLOCATED] = "cpus_allocated",
    [TOTAL_CPU_COUNT] = "cpu_count",
    [TOTAL_GPUS_ALLOCATED] = "gpus_allocated",
    [TOTAL_GPU_COUNT] = "gpu_count",
};

/* The series of a total that is private is NULL. */
static void add_step(void *context, int64_t time_ms, const double *means)
{
    json_t **series = context;

    for (int total = 0; total < TOTAL_COUNT; total++) {
        if (series[total] && !isnan(means[total]))
            trend_add_point(series[total], time_ms, means[total]);
    }
}

void api_queue(struct hub *hub, struct request *request)
{
    const bool hides_jobs = privacy_hides(hub, &request->caller, "jobs");
    const bool hides_nodes = privacy_hides(hub, &request->caller, "nodes");
    struct trend_question question;
    json_t *series[TOTAL_COUNT];
    json_t *answer, *private;
    enum period period;
    int64_t step_ms;
    struct span span;

    if (!trend_read(request, &question))
        return;
    period = grid_finest_kept(&hub->settings->retention, question.span.from_ms, request->now_ms);
    step_ms = grid_step_ms(question.span, period_ms(period), question.points);
    span = span_length_ms(question.span) ? grid_span(question.span, step_ms) : question.span;
    request_reply(request, 200, answer = json_object());
    trend_put_head(answer, span, step_ms);
    for (int total = 0; total < TOTAL_COUNT; total++) {
        series[total] = trend_add_series(answer, names[total]);
        if (total < TOTAL_FIRST_OF_NODES ? hides_jobs : hides_nodes)
            series[total] = NULL;
    }
    store_visit_totals(hub->store, grid_coarsest_within(step_ms), span, step_ms, add_step, series);
    private = json_put_object(answer, "private");
    json_put_bool(private, "jobs", hides_jobs);
    json_put_bool(private, "nodes", hides_nodes);
    json_object_set_new(answer, "scheduler", poller_status(hub, request->now_ms));
}
