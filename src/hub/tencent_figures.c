/* Two inputs are joined on each device first, so that a node with NFS and a node with Lustre add
 * up. A ratio is of two sums, so that a large card counts for more than a small one. */
#include "hub/tencent_figures.h"

#include <math.h>

#include "base/number.h"
#include "hub/total.h"

/* A file system that is not mounted has no readings, and counts as 0. A link has both directions.
 */
static void join(const struct traintask_quantity *quantity, struct point *first,
                 const struct point *second)
{
    const bool has_first = first->covered_ms > 0;
    const bool has_second = second->covered_ms > 0;

    if (has_first != has_second && metric_info(quantity->inputs[0])->domain == DOMAIN_GPU)
        *first = (struct point){ 0 };
    else if (has_first && has_second && quantity->rule == TRAINTASK_SUM)
        *first =
            (struct point){ fmax(first->covered_ms, second->covered_ms), first->sum + second->sum,
                            first->min + second->min, first->max + second->max };
    else if (has_second && (!has_first || point_mean(second) > point_mean(first)))
        *first = *second;
}

static struct series read_input(const struct query *query, struct store *store, enum metric metric,
                                const struct member *members, size_t count)
{
    struct query of_input = *query;

    of_input.metric =
        metric == METRIC_GPU_UTIL && members->slice ? METRIC_GPU_ENGINE_ACTIVE : metric;
    return query_read_device(&of_input, store, members, count);
}

/* Where the devices' readings go: into the totals if there are any, else into the mean. */
struct sink {
    struct total *total, *divisor;
    struct series mean;
};

static void add_device(struct sink *sink, const struct query *query, struct store *store,
                       const struct traintask_quantity *quantity, const struct member *members,
                       size_t count)
{
    struct series series = read_input(query, store, quantity->inputs[0], members, count);
    struct series second = { 0 };

    if (quantity->inputs[1])
        second = read_input(query, store, quantity->inputs[1], members, count);
    if (sink->divisor)
        total_add(sink->divisor, members, count, &second);
    for (size_t i = 0; !sink->divisor && i < second.count; i++)
        join(quantity, &series.points[i], &second.points[i]);
    if (sink->total)
        total_add(sink->total, members, count, &series);
    for (size_t i = 0; !sink->total && i < series.count; i++)
        point_merge_weighted(&sink->mean.points[i], &series.points[i],
                             gpu_weight(members->fraction));
    series_free(&series);
    series_free(&second);
}

struct series tencent_figures(const struct query *query, struct store *store,
                              const struct traintask_quantity *quantity)
{
    const struct member *members = query->members.items;
    const size_t count = query->members.count;
    struct sink sink = { .mean = series_create(query->span.from_ms, query->span.to_ms,
                                               query->step_ms) };

    if (quantity->rule == TRAINTASK_RATIO)
        sink.divisor = total_create(query, members, count);
    if (sink.divisor || query_sums(query))
        sink.total = total_create(query, members, count);
    for (size_t done = 0; done < count;) {
        const size_t size = query_device_size(query, members + done, count - done);

        add_device(&sink, query, store, quantity, members + done, size);
        done += size;
    }
    for (size_t i = 0; sink.total && i < sink.mean.count; i++)
        sink.mean.points[i] = total_at(sink.total, sink.divisor, i);
    total_destroy(sink.total);
    total_destroy(sink.divisor);
    return sink.mean;
}

/* The first and last window of a run are worked out from its 10 s data. */
int64_t tencent_figures_cost(const struct query *query, const struct traintask_quantity *quantity)
{
    int64_t points = 0;

    vec_each (member, &query->members)
        points += span_length_ms(query->span) / query->step_ms +
                  min64(span_length_ms(member->present), query->step_ms) / WINDOW_MS;
    return quantity->inputs[1] ? 2 * points : points;
}
