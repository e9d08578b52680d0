/* GetMonitorData. An instance without data is no error, since the others of its request may have
 * some. It gets empty arrays, and a sentence in Msg. */
#include <inttypes.h>

#include "base/number.h"
#include "hub/grid.h"
#include "hub/tencent.h"
#include "hub/tencent_figures.h"
#include "hub/tencent_form.h"
#include "hub/tencent_instance.h"

#define INSTANCES_MAX 50
#define POINTS_MAX 7200

/* The bits of SpecifyStatistics, in order. */
static const char *const statistic_keys[] = { "AvgValues", "MaxValues", "MinValues" };

struct inquiry {
    struct traintask_metric metric;
    enum period period;
    int64_t statistics;
    struct zoned_time start, end; /* of the first and the last window */
    bool has_start;

    /* These grow with each instance. */
    int64_t first_ms; /* the earliest window in which one ran */
    int64_t cost;
    struct buf notes;
};

static bool read_period(struct request *request, const json_t *parameters, struct inquiry *inquiry)
{
    int64_t seconds = 300;

    if (!tencent_form_int(request, parameters, "Period", &seconds))
        return false;
    for (inquiry->period = 0; inquiry->period < PERIOD_COUNT; inquiry->period++) {
        if (period_ms(inquiry->period) / SECOND_MS == seconds)
            return true;
    }
    request_refuse(request, 400, TENCENT_BAD_VALUE,
                   "Period: %" PRId64 " is not 10, 60, 300, 3600 or 86400", seconds);
    return false;
}

static bool read_statistics(struct request *request, const json_t *parameters,
                            struct inquiry *inquiry)
{
    if (tencent_form_int(request, parameters, "SpecifyStatistics", &inquiry->statistics) &&
        (inquiry->statistics < 0 || inquiry->statistics > 7))
        request_refuse(request, 400, TENCENT_BAD_VALUE,
                       "SpecifyStatistics must be a sum of 1 (avg), 2 (max) and 4 (min)");
    return !request->status;
}

/* A time that is left out takes the other's offset. */
static bool read_times(struct request *request, const json_t *parameters, struct inquiry *inquiry)
{
    const int64_t step_ms = period_ms(inquiry->period);
    struct zoned_time *start = &inquiry->start;
    struct zoned_time *end = &inquiry->end;

    inquiry->has_start = tencent_form_has(parameters, "StartTime");
    if (!tencent_form_time(request, parameters, "StartTime", start))
        return false;
    *end = (struct zoned_time){ request->now_ms, start->offset_s };
    if (!tencent_form_time(request, parameters, "EndTime", end))
        return false;
    if (!inquiry->has_start)
        *start =
            (struct zoned_time){ max64(end->ms - (POINTS_MAX - 1) * step_ms, 0), end->offset_s };
    if (start->ms > end->ms)
        request_refuse(request, 400, TENCENT_BAD_VALUE, "StartTime is later than %s",
                       tencent_form_has(parameters, "EndTime") ? "EndTime" : "now");
    inquiry->first_ms = end->ms = round_down(end->ms, step_ms);
    start->ms = round_down(start->ms, step_ms);
    if ((end->ms - start->ms) / step_ms > POINTS_MAX)
        request_refuse(request, 400, TENCENT_TOO_MUCH,
                       "that is %" PRId64 " points for each instance, and the limit is %d; choose "
                       "a longer Period or a shorter time",
                       (end->ms - start->ms) / step_ms, POINTS_MAX);
    return !request->status;
}

static const json_t *read_instances(struct request *request, const json_t *parameters)
{
    const json_t *items = tencent_form_array(request, parameters, "Instances");

    if (items && !json_array_size(items))
        request_refuse(request, 400, TENCENT_MISSING, "Instances is empty");
    else if (json_array_size(items) > INSTANCES_MAX)
        request_refuse(request, 400, TENCENT_TOO_MUCH,
                       "there are %zu instances, and the limit is %d", json_array_size(items),
                       INSTANCES_MAX);
    return request->status ? NULL : items;
}

/* Returns how many points there were. */
static size_t put_points(json_t *entry, const struct inquiry *inquiry, const struct series *series)
{
    const double factor = inquiry->metric.quantity->factor;
    json_t *times = json_put_array(entry, "Timestamps");
    json_t *values = json_put_array(entry, "Values");
    json_t *extras[COUNT_OF(statistic_keys)] = { 0 };

    for (size_t at = 0; at < COUNT_OF(extras); at++) {
        if (inquiry->statistics & 1 << at)
            extras[at] = json_put_array(entry, statistic_keys[at]);
        else
            json_object_set_new(entry, statistic_keys[at], json_null());
    }
    for (size_t i = 0; i < series->count; i++) {
        const struct point *point = &series->points[i];
        const double figures[COUNT_OF(extras)] = { point_mean(point), point->max, point->min };

        if (point->covered_ms <= 0)
            continue;
        json_array_append_new(times, json_integer(series_time_ms(series, i) / SECOND_MS));
        json_array_append_new(values, json_measure(figures[0] * factor));
        for (size_t at = 0; at < COUNT_OF(extras); at++) {
            if (extras[at])
                json_array_append_new(extras[at], json_measure(figures[at] * factor));
        }
    }
    return json_array_size(times);
}

/* To the windows in which it has members. */
static void narrow(struct query *query)
{
    struct span held = { CLOCK_MAX_MS, 0 };

    vec_each (member, &query->members)
        held = (struct span){ min64(held.from_ms, member->present.from_ms),
                              max64(held.to_ms, member->present.to_ms) };
    query->span = span_intersect(query->span, grid_span(held, query->step_ms));
}

static struct series read_series(struct hub *hub, struct request *request, struct inquiry *inquiry,
                                 struct query *query)
{
    const struct traintask_quantity *quantity = inquiry->metric.quantity;

    narrow(query);
    inquiry->first_ms = min64(inquiry->first_ms, query->span.from_ms);
    inquiry->cost += tencent_figures_cost(query, quantity);
    if (inquiry->cost <= QUERY_MAX_POINTS)
        return tencent_figures(query, hub->store, quantity);
    request_refuse(request, 400, TENCENT_TOO_MUCH,
                   "that would add up more than %d points of GPUs and nodes; ask for fewer "
                   "instances or a shorter time",
                   QUERY_MAX_POINTS);
    return (struct series){ 0 };
}

/* Leaves why alone if there is nothing to tell. */
static void explain_gaps(const struct hub *hub, const struct request *request,
                         const struct query *query, bool is_empty, struct error *why)
{
    const int64_t kept_ms = hub->settings->retention.series_ms[query->period];

    if (query->span.from_ms < request->now_ms - kept_ms)
        error_format(why, "data of this Period is kept for %s%s",
                     clock_duration_label(kept_ms / SECOND_MS).text,
                     query->period < PERIOD_1D ? ", and a longer one reaches further back" : "");
    else if (is_empty)
        error_format(why, "this was not measured, or not on all of what it adds up");
}

static void answer_instance(struct hub *hub, struct request *request, struct inquiry *inquiry,
                            const json_t *item, json_t *entry)
{
    const int64_t step_ms = period_ms(inquiry->period);
    struct query query = { .metric = inquiry->metric.quantity->inputs[0],
                           .period = inquiry->period,
                           .step_ms = step_ms,
                           .grouping = GROUP_BY_CLUSTER,
                           .per_device = inquiry->metric.level == TRAINTASK_CARD,
                           .span = { inquiry->start.ms, inquiry->end.ms + step_ms } };
    struct instance instance = { 0 };
    struct series series = { 0 };
    struct error why = { "" };
    bool is_empty;

    if (!instance_read(&instance, request, item, &inquiry->metric))
        goto out;
    if (instance_find(&instance, hub, request, inquiry->metric.level, &query, &why) == 0)
        series = read_series(hub, request, inquiry, &query);
    json_object_set(entry, "Dimensions", json_object_get(item, "Dimensions"));
    is_empty = !put_points(entry, inquiry, &series);
    if (query.members.count)
        explain_gaps(hub, request, &query, is_empty, &why);
    if (*why.message)
        buf_printf(&inquiry->notes, "%s%s: %s.", inquiry->notes.length ? " " : "", instance.id,
                   why.message);
out:
    series_free(&series);
    vec_free(&query.members);
    instance_free(&instance);
}

void tencent_get_monitor_data(struct hub *hub, struct request *request, const json_t *parameters)
{
    struct inquiry inquiry = { 0 };
    const json_t *items = tencent_form_metric(request, parameters, &inquiry.metric) &&
                                  read_period(request, parameters, &inquiry) &&
                                  read_statistics(request, parameters, &inquiry) &&
                                  read_times(request, parameters, &inquiry)
                              ? read_instances(request, parameters)
                              : NULL;
    json_t *answer;
    json_t *entries;

    if (!items)
        return;
    answer = json_object();
    entries = json_put_array(answer, "DataPoints");
    for (size_t i = 0; !request->status && i < json_array_size(items); i++)
        answer_instance(hub, request, &inquiry, json_array_get(items, i),
                        json_append_object(entries));
    if (!inquiry.has_start)
        inquiry.start.ms = inquiry.first_ms;
    json_put_text(answer, "MetricName", json_text_at(parameters, "MetricName"));
    json_put_int(answer, "Period", period_ms(inquiry.period) / SECOND_MS);
    json_put_text(answer, "StartTime", clock_zoned_label(inquiry.start).text);
    json_put_text(answer, "EndTime", clock_zoned_label(inquiry.end).text);
    json_object_set_new(answer, "Msg", json_text(buf_text(&inquiry.notes)));
    buf_free(&inquiry.notes);
    if (request->status)
        json_decref(answer);
    else
        request_reply(request, 200, answer);
}
