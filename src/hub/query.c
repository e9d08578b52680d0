#include "hub/query.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "hub/mapping.h"
#include "model/hostlist.h"

/* One window of a group. */
struct cell {
    struct point merged;
    double mean_sum, min_sum, max_sum;
    bool incomplete; /* a member that should have a value has none */
};

static bool is_wanted(const char *gpus, const struct member *member)
{
    char index[24];

    snprintf(index, sizeof(index), "%" PRId64, member->index);
    return !gpus || text_list_has(gpus, index) || text_list_has(gpus, member->uuid) ||
           text_list_has(gpus, name_of_gpu(member->node_name, member->index).text);
}

static int compare_gpus(const void *a, const void *b)
{
    return compare64(((const struct member *)a)->index, ((const struct member *)b)->index);
}

void query_add_node(struct query *query, const struct store_node *node, const char *gpus)
{
    const size_t first = query->members.count;

    if (metric_info(query->metric)->domain == DOMAIN_NODE) {
        *vec_push(&query->members) = (struct member){ node->name, node, .subject = node->id };
        return;
    }
    vec_each (placement, &node->placements) {
        struct member member = { node->name,          node,
                                 placement->gpu_id,   placement->gpu.index,
                                 placement->gpu.uuid, .present = placement->span };

        if (mapping_placement(node, placement->gpu_id, query->span) != placement ||
            !is_wanted(gpus, &member))
            continue;
        vec_each (other, &node->placements) {
            if (other->gpu_id == placement->gpu_id)
                member.present.from_ms = min64(member.present.from_ms, other->span.from_ms);
        }
        *vec_push(&query->members) = member;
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
    if (metric_info(query->metric)->domain == DOMAIN_NODE) {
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
                                       allocation->share < 1 };

        if ((!nodes->count || map_get(nodes, allocation->node)) && is_wanted(gpus, &member))
            *vec_push(&query->members) = member;
    }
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

static void add_to_cells(const struct query *query, const struct member *member,
                         const struct series *series, struct cell *cells)
{
    const struct span present = span_inner(member->present, WINDOW_MS);
    const int64_t step_ms = period_ms(query->period);

    for (size_t i = 0; i < (size_t)(span_length_ms(query->span) / step_ms); i++) {
        const int64_t from_ms = query->span.from_ms + (int64_t)i * step_ms;
        const struct point *point = series ? &series->points[i] : &(struct point){ 0 };

        if (point->covered_ms > 0) {
            point_merge(&cells[i].merged, point);
            cells[i].mean_sum += point_mean(point);
            cells[i].min_sum += point->min;
            cells[i].max_sum += point->max;
        } else if (span_length_ms(
                       span_intersect(present, (struct span){ from_ms, from_ms + step_ms }))) {
            cells[i].incomplete = true;
        }
    }
}

/* Reads members from this one on, as far as they can be read together. Returns how many it took. */
static size_t read_members(const struct query *query, struct store *store,
                           const struct member *members, size_t count, struct cell *cells)
{
    const enum domain domain = metric_info(query->metric)->domain;
    struct readings readings = { 0 };
    size_t taken = 1;

    if (!members->node || !members->subject) {
        add_to_cells(query, members, NULL, cells);
        return 1;
    }
    while (!members->run && taken < count && members[taken].node == members->node)
        taken++;
    for (size_t i = 0; i < taken; i++)
        readings_want(&readings, domain, members[i].subject, query->metric, query->span,
                      period_ms(query->period));
    if (members->run)
        store_read_for_run(store, members->run->id, members->node, query->period, members->present,
                           query->span, &readings);
    else
        store_read(store, members->node, query->period, query->span, &readings, NULL);
    for (size_t i = 0; i < taken; i++)
        add_to_cells(query, &members[i],
                     &readings_find(&readings, domain, members[i].subject)->of[query->metric],
                     cells);
    readings_free(&readings);
    return taken;
}

/* A sum that lacks a member would pass for a drop, so it is unknown. */
static double value_of(const struct query *query, const struct cell *cell)
{
    const struct metric_info *info = metric_info(query->metric);
    const bool sums = info->aggregation == AGGREGATE_SUM;
    /* As it would be stored, so that compaction changes no answer. */
    const double step = info->resolution / period_precision(query->period);

    if (cell->merged.covered_ms <= 0 ||
        (sums && cell->incomplete && query->statistic != STATISTIC_COVERED))
        return NAN;
    switch (query->statistic) {
    case STATISTIC_MIN:
        return sums ? cell->min_sum : cell->merged.min;
    case STATISTIC_MAX:
        return sums ? cell->max_sum : cell->merged.max;
    case STATISTIC_COVERED:
        return cell->merged.covered_ms / SECOND_MS;
    default:
        return round((sums ? cell->mean_sum : point_mean(&cell->merged)) / step) * step;
    }
}

static void put_labels(json_t *labels, enum grouping grouping, const struct member *member)
{
    if (grouping <= GROUP_BY_NODE && *member->node_name)
        json_put_text(labels, "node", member->node_name);
    if (grouping == GROUP_BY_GPU && member->subject) {
        json_object_set_new(labels, "gpu", json_sprintf("%" PRId64, member->index));
        json_put_text(labels, "uuid", member->uuid);
    }
    if (grouping != GROUP_BY_CLUSTER && member->run) {
        json_put_text(labels, "job", name_of_job(&member->run->job).text);
        json_put_text(labels, "run", name_of_run(&member->run->job).text);
    }
}

json_t *query_series(const struct query *query, struct store *store, size_t first, size_t count)
{
    const struct member *members = query->members.items + first;
    const int64_t step_ms = period_ms(query->period);
    const size_t windows = span_length_ms(query->span) / step_ms;
    struct cell *cells = xcalloc(windows, sizeof(*cells));
    json_t *series = json_object();
    json_t *times;
    json_t *values;

    put_labels(json_put_object(series, "labels"), query->grouping, members);
    times = json_put_array(series, "times");
    values = json_put_array(series, "values");
    for (size_t done = 0; done < count;)
        done += read_members(query, store, members + done, count - done, cells);
    for (size_t i = 0; i < windows; i++) {
        const double value = value_of(query, &cells[i]);

        if (isnan(value))
            continue;
        json_array_append_new(
            times, json_integer((query->span.from_ms + (int64_t)i * step_ms) / SECOND_MS));
        json_array_append_new(values, json_measure(value));
    }
    free(cells);
    return series;
}
