#include "hub/query.h"

#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "hub/total.h"
#include "model/hostlist.h"

/* One window of a group. */
struct cell {
    struct point merged; /* with a slice weighed by its fraction */
    double covered_ms;
    double integral; /* of the values over the covered time, with no weights */
    double mean_sum, min_sum, max_sum;
    bool incomplete; /* a member that should have a value has none */
};

static bool is_wanted(const char *gpus, const struct member *member)
{
    return name_list_has_gpu(gpus, member->node_name, member->index, member->slice, member->uuid);
}

static int compare_gpus(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;

    return a->index != b->index ? compare64(a->index, b->index) : compare64(a->slice, b->slice);
}

/* A GPU has a placement for each stretch in which it stayed the same. The latest names it. */
static void add_placement(struct query *query, size_t first, struct member member)
{
    for (size_t i = first; i < query->members.count; i++) {
        struct member *known = &query->members.items[i];
        const int64_t from_ms = min64(known->present.from_ms, member.present.from_ms);

        if (known->subject != member.subject)
            continue;
        if (member.present.to_ms > known->present.to_ms)
            *known = member;
        known->present.from_ms = from_ms;
        return;
    }
    *vec_push(&query->members) = member;
}

void query_add_node(struct query *query, const struct store_node *node, const char *gpus)
{
    const size_t first = query->members.count;

    if (metric_info(query->metric)->domain == DOMAIN_NODE) {
        *vec_push(&query->members) = (struct member){ node->name, node, .subject = node->id };
        return;
    }
    vec_each (placement, &node->placements) {
        const struct gpu *gpu = &placement->gpu;
        const struct member member = { node->name,          node,
                                       placement->gpu_id,   gpu->index,
                                       gpu->uuid,           .present = placement->span,
                                       .slice = gpu->slice, .fraction = gpu->fraction };

        if (!span_length_ms(span_intersect(placement->span, query->span)) ||
            !is_wanted(gpus, &member))
            continue;
        if (gpu_has_metric(gpu, query->metric))
            add_placement(query, first, member);
        else if (gpu->slice && (gpus || query->metric == METRIC_GPU_UTIL))
            query->left_out_slices = true;
    }
    if (query->members.count > first)
        qsort(query->members.items + first, query->members.count - first, sizeof(struct member),
              compare_gpus);
}

static void add_nodes_of_run(struct query *query, const struct store *store, const struct run *run,
                             int64_t polled_ms, const struct map *nodes)
{
    struct strings names = { 0 };
    struct error ignored;

    hostlist_expand(run->job.nodes, &names, &ignored);
    vec_each (name, &names) {
        const struct store_node *node = store_node(store, *name);

        if (!nodes->count || map_get(nodes, *name))
            *vec_push(&query->members) =
                (struct member){ node ? node->name : "", node, node ? node->id : 0, .run = run,
                                 .present = run_span(run, polled_ms) };
    }
    strings_free(&names);
}

void query_add_run(struct query *query, const struct store *store, const struct run *run,
                   int64_t polled_ms, const struct map *nodes, const char *gpus)
{
    if (metric_info(query->metric)->domain != DOMAIN_GPU) {
        add_nodes_of_run(query, store, run, polled_ms, nodes);
        return;
    }
    vec_each (allocation, &run->allocations) {
        const struct member member = { allocation->node,
                                       store_node(store, allocation->node),
                                       allocation->gpu_id,
                                       allocation->index,
                                       allocation->uuid,
                                       run,
                                       run_allocation_span(run, allocation, polled_ms),
                                       allocation->share < 1,
                                       allocation->slice,
                                       allocation->fraction };

        if ((nodes->count && !map_get(nodes, allocation->node)) || !is_wanted(gpus, &member))
            continue;
        if (allocation->slice && !metric_is_per_slice(query->metric))
            query->left_out_slices = true;
        else
            *vec_push(&query->members) = member;
    }
}

static int compare_subjects(const void *a, const void *b)
{
    return compare64(((const struct member *)a)->subject, ((const struct member *)b)->subject);
}

/* The tasks of an array may have had one device, together or in turn. It is counted once. */
void query_arrange(struct query *query)
{
    if (query->grouping == GROUP_BY_CLUSTER && query->members.count && query->members.items->run)
        vec_sort(&query->members, compare_subjects);
}

static bool same_group(enum grouping grouping, const struct member *a, const struct member *b)
{
    if (grouping == GROUP_BY_NODE)
        return a->run == b->run && text_equal(a->node_name, b->node_name);
    return grouping == GROUP_BY_CLUSTER || (grouping == GROUP_BY_JOB && a->run == b->run);
}

size_t query_group_size(const struct query *query, size_t first)
{
    const struct member *members = query->members.items;
    size_t end = first + 1;

    while (end < query->members.count &&
           same_group(query->grouping, &members[first], &members[end]))
        end++;
    return end - first;
}

static bool has_any(const struct series *series)
{
    for (size_t i = 0; series && i < series->count; i++) {
        if (series->points[i].covered_ms > 0)
            return true;
    }
    return false;
}

/* The member's readings are in series; NULL if it is not known. */
static void add_to_cells(const struct query *query, const struct member *member,
                         const struct series *series, struct cell *cells)
{
    const int64_t step_ms = query->step_ms;

    for (size_t i = 0; i < (size_t)(span_length_ms(query->span) / step_ms); i++) {
        const int64_t from_ms = query->span.from_ms + (int64_t)i * step_ms;
        const struct point *point = series ? &series->points[i] : &(struct point){ 0 };

        if (point->covered_ms > 0) {
            point_merge_weighted(&cells[i].merged, point, gpu_weight(member->fraction));
            cells[i].covered_ms += point->covered_ms;
            cells[i].integral += point->sum;
            cells[i].mean_sum += point_mean(point);
            cells[i].min_sum += point->min;
            cells[i].max_sum += point->max;
            continue;
        }
        cells[i].incomplete |=
            span_length_ms(span_intersect(span_inner(member->present, WINDOW_MS),
                                          (struct span){ from_ms, from_ms + step_ms })) > 0;
    }
}

bool query_sums(const struct query *query)
{
    return metric_info(query->metric)->aggregation == AGGREGATE_SUM && !query->per_device;
}

/* As it would be stored, so that compaction changes no answer. */
static double as_stored(const struct query *query, double mean)
{
    const double step = metric_info(query->metric)->resolution / period_precision(query->period);

    return round(mean / step) * step;
}

size_t query_device_size(const struct query *query, const struct member *members, size_t count)
{
    size_t size = 1;

    while (metric_info(query->metric)->domain != DOMAIN_JOB && size < count &&
           members[size].subject == members->subject && members[size].node == members->node)
        size++;
    return size;
}

struct series query_read_device(const struct query *query, struct store *store,
                                const struct member *members, size_t count)
{
    const enum domain domain = metric_info(query->metric)->domain;
    const int64_t step_ms = query->step_ms;
    struct readings readings = { 0 };
    struct series *wanted;
    struct series series;

    if (!members->node || !members->subject)
        return series_create(query->span.from_ms, query->span.to_ms, step_ms);
    wanted = domain == DOMAIN_JOB
                 ? readings_want_job(&readings, store, members->node, &members->run->job,
                                     query->metric, query->span, step_ms)
                 : readings_want(&readings, domain, members->subject, query->metric, query->span,
                                 step_ms);
    for (size_t i = 0; i < count; i++)
        store_read_for_run(store, members[i].run->id, members[i].node, query->period,
                           members[i].present, query->span, &readings);
    series = series_create(query->span.from_ms, query->span.to_ms, step_ms);
    memcpy(series.points, wanted->points, series.count * sizeof(*series.points));
    readings_free(&readings);
    for (struct point *point = series.points; point < series.points + series.count; point++) {
        if (point->covered_ms > 0)
            point->sum = as_stored(query, point_mean(point)) * point->covered_ms;
    }
    return series;
}

static void read_for_runs(const struct query *query, struct store *store,
                          const struct member *members, size_t count, struct cell *cells)
{
    const size_t windows = span_length_ms(query->span) / query->step_ms;
    struct total *total = query_sums(query) ? total_create(query, members, count) : NULL;

    for (size_t done = 0; done < count;) {
        const size_t size = query_device_size(query, members + done, count - done);
        struct series series = query_read_device(query, store, members + done, size);

        add_to_cells(query, members + done, &series, cells);
        if (total)
            total_add(total, members + done, size, &series);
        series_free(&series);
        done += size;
    }
    for (size_t i = 0; total && i < windows; i++) {
        const struct point sum = total_at(total, NULL, i);

        cells[i].incomplete = sum.covered_ms <= 0;
        cells[i].mean_sum = point_mean(&sum);
        cells[i].min_sum = sum.min;
        cells[i].max_sum = sum.max;
    }
    total_destroy(total);
}

static const struct series *series_of(const struct query *query, const struct readings *readings,
                                      const struct member *member)
{
    const struct subject *subject =
        readings_find(readings, metric_info(query->metric)->domain, member->subject);

    return subject ? &subject->of[query->metric] : NULL;
}

/* A cluster may have cards with NVLink and cards without. To tell those from cards that have only
 * stopped telling, this reads the days around the query, for the members that have no value in it.
 */
static void read_days_around(const struct query *query, struct store *store,
                             const struct member *members, size_t count,
                             const struct readings *within, struct readings *around)
{
    const struct span days = { round_down(max64(query->span.from_ms - DAY_MS, 0), DAY_MS),
                               round_up(query->span.to_ms + DAY_MS, DAY_MS) };

    for (size_t i = 0; i < count; i++) {
        if (!has_any(series_of(query, within, &members[i])))
            readings_want(around, DOMAIN_GPU, members[i].subject, query->metric, days, DAY_MS);
    }
    if (around->count)
        store_read(store, members->node, PERIOD_1D, days, around, NULL);
}

/* Reads members from this one on, as far as they can be read together. Returns how many it took. */
static size_t read_members(const struct query *query, struct store *store,
                           const struct member *members, size_t count, struct cell *cells)
{
    const enum domain domain = metric_info(query->metric)->domain;
    struct readings readings = { 0 };
    struct readings around = { 0 };
    size_t taken = 1;

    if (!members->node || !members->subject) {
        add_to_cells(query, members, NULL, cells);
        return 1;
    }
    while (taken < count && members[taken].node == members->node)
        taken++;
    for (size_t i = 0; i < taken; i++)
        readings_want(&readings, domain, members[i].subject, query->metric, query->span,
                      query->step_ms);
    store_read(store, members->node, query->period, query->span, &readings, NULL);
    if (metric_is_optional(query->metric) && query->grouping != GROUP_BY_GPU && query_sums(query))
        read_days_around(query, store, members, taken, &readings, &around);
    for (size_t i = 0; i < taken; i++) {
        const struct series *days = series_of(query, &around, &members[i]);

        if (!days || has_any(days))
            add_to_cells(query, &members[i], series_of(query, &readings, &members[i]), cells);
    }
    readings_free(&around);
    readings_free(&readings);
    return taken;
}

/* A sum that lacks a member would pass for a drop, so it is unknown. */
static double value_of(const struct query *query, const struct cell *cell, enum statistic statistic)
{
    const struct metric_info *info = metric_info(query->metric);
    const bool sums = query_sums(query);

    if (cell->merged.covered_ms <= 0 ||
        (sums && cell->incomplete && statistic != STATISTIC_COVERED))
        return NAN;
    switch (statistic) {
    case STATISTIC_MIN:
        return sums ? cell->min_sum : cell->merged.min;
    case STATISTIC_MAX:
        return sums ? cell->max_sum : cell->merged.max;
    case STATISTIC_COVERED:
        return cell->covered_ms / SECOND_MS;
    default:
        /* A card's slices add up to one card. */
        if (info->aggregation == AGGREGATE_SUM && !sums && query->grouping != GROUP_BY_GPU)
            return cell->integral / cell->merged.covered_ms;
        return as_stored(query, sums ? cell->mean_sum : point_mean(&cell->merged));
    }
}

static void put_labels(json_t *labels, enum grouping grouping, const struct member *member)
{
    if (grouping <= GROUP_BY_NODE && *member->node_name)
        json_put_text(labels, "node", member->node_name);
    if (grouping == GROUP_BY_GPU && member->subject) {
        json_put_text(labels, "gpu", name_of_index(member->index, member->slice).text);
        json_put_text(labels, "uuid", member->uuid);
    }
    if (grouping != GROUP_BY_CLUSTER && member->run) {
        json_put_text(labels, "job", name_of_job(&member->run->job).text);
        json_put_text(labels, "run", name_of_run(&member->run->job).text);
    }
}

static json_t *list_values(const struct query *query, const struct cell *cells, size_t count,
                           enum statistic statistic)
{
    json_t *values = json_array();

    for (const struct cell *cell = cells; cell < cells + count; cell++) {
        if (!isnan(value_of(query, cell, query->statistic)))
            json_array_append_new(values, json_measure(value_of(query, cell, statistic)));
    }
    return values;
}

json_t *query_series(struct query *query, struct store *store, size_t first, size_t count)
{
    const struct member *members = query->members.items + first;
    const int64_t step_ms = query->step_ms;
    const size_t windows = span_length_ms(query->span) / step_ms;
    struct cell *cells = xcalloc(windows, sizeof(*cells));
    json_t *series = json_object();
    json_t *times;

    put_labels(json_put_object(series, "labels"), query->grouping, members);
    times = json_put_array(series, "times");
    if (members->run)
        read_for_runs(query, store, members, count, cells);
    for (size_t done = 0; !members->run && done < count;)
        done += read_members(query, store, members + done, count - done, cells);
    for (size_t i = 0; i < windows; i++) {
        if (!isnan(value_of(query, &cells[i], query->statistic)))
            json_array_append_new(
                times, json_integer((query->span.from_ms + (int64_t)i * step_ms) / SECOND_MS));
        else if (cells[i].merged.covered_ms > 0)
            query->left_out_sums = true;
    }
    json_object_set_new(series, "values", list_values(query, cells, windows, query->statistic));
    if (query->in_detail) {
        json_object_set_new(series, "min", list_values(query, cells, windows, STATISTIC_MIN));
        json_object_set_new(series, "max", list_values(query, cells, windows, STATISTIC_MAX));
        json_object_set_new(series, "covered",
                            list_values(query, cells, windows, STATISTIC_COVERED));
    }
    free(cells);
    return series;
}
