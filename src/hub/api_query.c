/* Reads a query's parameters, checks who may ask it, and pages its series. */
#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "hub/api.h"
#include "hub/auth.h"
#include "hub/grid.h"
#include "hub/lookup.h"
#include "hub/poller.h"
#include "hub/query.h"
#include "model/choices.h"
#include "model/traintask.h"

/* With no period given, the finest that stays within this many points. */
#define DEFAULT_POINTS 1000
#define SERIES_MAX_POINTS 100000

/* One request holds up the hub while it reads, so a page ends after this many points. */
#define PAGE_POINTS 500000

static bool read_metric(struct request *request, struct query *query)
{
    const char *name = request_parameter(request, "metric");

    query->metric = metric_named(name ? name : "");
    if (!query->metric && name && traintask_find(name, &(struct traintask_metric){ 0 }))
        request_refuse(request, 400, "bad_request",
                       "metric: %s is a name of TI_TRAINTASK; `sweat metrics --traintask` shows "
                       "which metrics it follows from",
                       name);
    else if (!query->metric)
        request_refuse(request, 400, "bad_request",
                       "metric: '%.80s' is not known; `sweat metrics` lists them",
                       name ? name : "");
    return query->metric;
}

static bool read_shape(struct request *request, struct query *query)
{
    const struct metric_info *info = metric_info(query->metric);
    const bool of_gpus = info->domain == DOMAIN_GPU;
    int grouping = of_gpus ? GROUP_BY_GPU : GROUP_BY_NODE;
    int statistic = STATISTIC_MEAN;

    if (!request_choice(request, "by", CHOICES_QUERY_BY, &grouping) ||
        !request_choice(request, "stat", CHOICES_QUERY_STAT, &statistic) ||
        !request_flag(request, "per_device", &query->per_device) ||
        !request_flag(request, "detail", &query->in_detail))
        return false;
    query->grouping = grouping;
    query->statistic = statistic;
    if (!of_gpus && (grouping == GROUP_BY_GPU || request_parameter(request, "gpu")))
        request_refuse(request, 400, "bad_request", "%s is a %s's, not a GPU's", info->name,
                       metric_domain_name(info->domain));
    else if (info->domain == DOMAIN_JOB && !request_parameter(request, "job"))
        request_refuse(request, 400, "bad_request", "%s is a job's: name one (--job ID)",
                       info->name);
    else if (grouping == GROUP_BY_JOB && !request_parameter(request, "job"))
        request_refuse(request, 400, "bad_request", "grouping by job needs a job");
    return !request->status;
}

/* A node's or GPU's own series would show what other people's jobs did on it. */
static bool check_access(const struct hub *hub, struct request *request, const struct query *query)
{
    if (!auth_sees_all(hub, &request->caller) && !request_parameter(request, "job") &&
        (query->grouping != GROUP_BY_CLUSTER || request_parameter(request, "node") ||
         request_parameter(request, "gpu")))
        request_refuse(
            request, 403, "forbidden",
            "users may query their own jobs (--job ID) or the whole cluster (--by cluster)");
    return !request->status;
}

/* All of the job, or else the hour before the end. Points are fitted to the axis: all that was
 * asked for if both its ends were, so that several jobs can share a chart. */
static bool read_span(const struct hub *hub, struct request *request, const struct lookup *lookup,
                      struct span *span, struct span *axis)
{
    const struct span ran = lookup_span(hub, lookup);

    span->to_ms = request->now_ms;
    if (!request_time(request, "until", &span->to_ms))
        return false;
    span->from_ms = ran.to_ms ? min64(ran.from_ms, span->to_ms) : max64(span->to_ms - HOUR_MS, 0);
    if (!request_time(request, "since", &span->from_ms) ||
        !request_in_order(request, span->from_ms, span->to_ms))
        return false;
    *axis = *span;
    if (ran.to_ms)
        *span = span_intersect(*span, ran);
    span->to_ms = max64(span->from_ms, min64(span->to_ms, request->now_ms + MINUTE_MS));
    if (!ran.to_ms || !request_parameter(request, "since") || !request_parameter(request, "until"))
        *axis = *span;
    return true;
}

static int64_t kept_since_ms(const struct hub *hub, enum period period, int64_t now_ms)
{
    return max64(now_ms - hub->settings->retention.series_ms[period], 0);
}

static bool read_period(const struct hub *hub, struct request *request, struct span span,
                        struct query *query)
{
    const char *text = request_parameter(request, "period");
    int64_t wanted_ms = 0;
    int64_t step_ms;

    if (text && !clock_parse_duration(text, &wanted_ms))
        wanted_ms = -1;
    for (query->period = 0; query->period < PERIOD_1D; query->period++) {
        if (text ? period_ms(query->period) == wanted_ms
                 : span_length_ms(span) / period_ms(query->period) <= DEFAULT_POINTS &&
                       span.from_ms >= kept_since_ms(hub, query->period, request->now_ms))
            break;
    }
    query->step_ms = step_ms = period_ms(query->period);
    query->span = grid_span(span, step_ms);
    if (text && step_ms != wanted_ms)
        request_refuse(request, 400, "bad_request",
                       "period: '%.80s' is not 10, 60, 300, 3600 or 86400 seconds", text);
    else if (span_length_ms(query->span) / step_ms > SERIES_MAX_POINTS)
        request_refuse(request, 400, "too_many_points",
                       "a series may have %d points; choose a longer period or a shorter time",
                       SERIES_MAX_POINTS);
    return !request->status;
}

/* For a chart: the shortest points that fit, each made of the coarsest period that divides it. */
static bool read_points(const struct hub *hub, struct request *request, struct span span,
                        struct span axis, struct query *query)
{
    int64_t points = 0;
    int64_t shortest_ms;

    if (request_parameter(request, "period")) {
        request_refuse(request, 400, "bad_request", "give points or period, not both");
        return false;
    }
    if (!request_points(request, &points))
        return false;
    shortest_ms =
        period_ms(grid_finest_kept(&hub->settings->retention, axis.from_ms, request->now_ms));
    query->step_ms = grid_step_ms(axis, shortest_ms, points);
    query->period = grid_coarsest_within(query->step_ms);
    query->span = grid_span(span, query->step_ms);
    return true;
}

static int compare_nodes(const void *a, const void *b)
{
    return text_compare_natural((*(struct store_node *const *)a)->name,
                                (*(struct store_node *const *)b)->name);
}

static void add_members(const struct hub *hub, const struct request *request,
                        const struct stored_runs *runs, const struct map *wanted,
                        struct query *query)
{
    const char *gpus = request_parameter(request, "gpu");
    struct store_nodes nodes = { 0 };

    vec_each (stored, runs)
        query_add_run(query, hub->store, &stored->run, hub->schedule.polled_ms, wanted, gpus);
    vec_each (node, store_nodes(hub->store)) {
        if (!runs->count && (!wanted->count || map_get(wanted, (*node)->name)))
            *vec_push(&nodes) = *node;
    }
    vec_sort(&nodes, compare_nodes);
    vec_each (node, &nodes)
        query_add_node(query, *node, gpus);
    vec_free(&nodes);
    query_arrange(query);
}

static void add_notes(json_t *answer, const struct query *query)
{
    json_t *notes = json_put_array(answer, "notes");
    bool of_job = false;
    bool shared = false;

    vec_each (member, &query->members) {
        of_job = of_job || member->run;
        shared = shared || member->is_shared;
    }
    if (shared)
        json_array_append_new(
            notes, json_text("the job shares a card, and these are the whole card's readings"));
    if (query->left_out_slices)
        json_array_append_new(
            notes,
            json_text(
                query->metric == METRIC_GPU_UTIL
                    ? "MIG slices have no gpu.util, and are left out; gpu.engine_active is theirs"
                    : "this is measured only for a whole card, so MIG slices are left out"));
    if (query->left_out_sums)
        json_array_append_new(notes,
                              json_text("a sum is left out wherever one of its GPUs or nodes "
                                        "has no reading, as while a GPU is lost"));
    if (of_job && metric_info(query->metric)->domain == DOMAIN_NODE)
        json_array_append_new(notes,
                              json_text("these are the whole node's readings while the job ran"));
}

/* Tells a member from the others, without telling the caller anything about it. */
static int64_t mark_of(const struct member *member)
{
    char *text = xasprintf("%s %" PRId64 " %" PRId64, member->node_name, member->subject,
                           member->run ? member->run->id : 0);
    const int64_t mark = (int64_t)(text_hash(text) >> 16);

    free(text);
    return mark;
}

/* A cursor is a position and the mark of the member that stood there. A node or a task that comes
 * between two pages moves it, and the position alone would then give a series twice. */
static bool read_cursor(struct request *request, const struct page *page, const struct query *query,
                        size_t *at)
{
    const size_t count = query->members.count;
    const char *rest = page->cursor;
    int64_t position, mark;

    if (!number_scan(&rest, &position) || !text_skip(&rest, "-") ||
        !number_parse(rest, 0, INT64_MAX, &mark))
        return request_offset(request, page, at);
    *at = position;
    for (size_t i = 0; i < count; i++) {
        if (mark_of(&query->members.items[(position + i) % count]) == mark) {
            *at = (position + i) % count;
            break;
        }
    }
    return true;
}

static void answer(struct hub *hub, struct request *request, struct query *query)
{
    const size_t windows = span_length_ms(query->span) / period_ms(query->period);
    size_t points = 0;
    struct page page;
    size_t at;

    if (!request_page(request, &page) || !read_cursor(request, &page, query, &at))
        return;
    while (at < query->members.count && json_array_size(page.items) < page.limit &&
           points < PAGE_POINTS) {
        const size_t count = query_group_size(query, at);

        if (count * windows > QUERY_MAX_POINTS) {
            request_refuse(
                request, 400, "too_many_points",
                "that would add up %zu points, and the limit is %d; choose a longer period",
                count * windows, QUERY_MAX_POINTS);
            return;
        }
        /* With nothing to name it by, an empty series would only confuse. */
        if (query->grouping > GROUP_BY_NODE || count > 1 || query->members.items[at].subject)
            json_array_append_new(page.items, query_series(query, hub->store, at, count));
        points += count * windows;
        at += count;
    }
    if (at < query->members.count)
        json_object_set_new(page.answer, "next",
                            json_sprintf("%zu-%" PRId64, at, mark_of(&query->members.items[at])));
    add_notes(page.answer, query);
    json_put_text(page.answer, "metric", metric_info(query->metric)->name);
    json_put_text(page.answer, "unit",
                  query->statistic == STATISTIC_COVERED ? "s" : metric_info(query->metric)->unit);
    json_put_int(page.answer, "period", query->step_ms / SECOND_MS);
    json_put_int(page.answer, "since", query->span.from_ms / SECOND_MS);
    json_put_int(page.answer, "until", query->span.to_ms / SECOND_MS);
    json_put_int(page.answer, "kept_since",
                 kept_since_ms(hub, query->period, request->now_ms) / SECOND_MS);
    json_object_set_new(page.answer, "scheduler", poller_status(hub, request->now_ms));
}

void api_query(struct hub *hub, struct request *request)
{
    const char *job = request_parameter(request, "job");
    struct lookup lookup = { 0 };
    struct query query = { 0 };
    struct node_filter nodes = { 0 };
    struct span span;
    struct span axis;

    if (read_metric(request, &query) && read_shape(request, &query) &&
        check_access(hub, request, &query) && request_nodes(request, &nodes) &&
        lookup_nodes(hub, request, &nodes.names) &&
        (!job || lookup_job(hub, request, job, &lookup)) &&
        read_span(hub, request, &lookup, &span, &axis) &&
        (request_parameter(request, "points") ? read_points(hub, request, span, axis, &query)
                                              : read_period(hub, request, span, &query))) {
        add_members(hub, request, &lookup.runs, &nodes.set, &query);
        answer(hub, request, &query);
    }
    lookup_free(&lookup);
    node_filter_free(&nodes);
    vec_free(&query.members);
}
