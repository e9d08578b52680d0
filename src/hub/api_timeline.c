/* The states of a job's GPUs over time, in steps that fit a chart. */
#include "base/number.h"
#include "hub/api.h"
#include "hub/grid.h"
#include "hub/lookup.h"
#include "report/timeline.h"
#include "store/intervals.h"

#define DEFAULT_POINTS 1000

/* A page ends once its GPUs have so many steps between them. */
#define PAGE_POINTS 200000

struct chart {
    struct span span; /* whole steps */
    int64_t step_ms;
    size_t steps;
    int64_t (*state_ms)[STATE_COUNT]; /* for each step, of one GPU at a time */
    struct intervals intervals;       /* of one run at a time */
};

static bool read_chart(const struct hub *hub, struct request *request, const struct lookup *lookup,
                       struct chart *chart)
{
    struct span span = { 0, CLOCK_MAX_MS };
    int64_t points = DEFAULT_POINTS;

    if (!request_time(request, "since", &span.from_ms) ||
        !request_time(request, "until", &span.to_ms) ||
        !request_in_order(request, span.from_ms, span.to_ms) || !request_points(request, &points))
        return false;
    span = span_intersect(span, lookup_span(hub, lookup));
    if (!span_length_ms(span))
        span = (struct span){ 0 };
    chart->step_ms = grid_step_ms(span, WINDOW_MS, points);
    chart->span = grid_span(span, chart->step_ms);
    chart->steps = span_length_ms(chart->span) / chart->step_ms;
    chart->state_ms = xcalloc(chart->steps + 1, sizeof(*chart->state_ms));
    return true;
}

static void find_intervals(struct hub *hub, const struct run *run, struct chart *chart)
{
    const struct entry *entry = roster_find(&hub->roster, &run->job);

    chart->intervals.count = 0;
    if (entry && entry->diagnosis)
        diagnose_open_intervals(entry->diagnosis, 0, &chart->intervals);
    store_find_intervals(hub->store, run->id, chart->span, &chart->intervals);
}

static void add_interval(struct chart *chart, const struct interval *interval)
{
    const struct span span = span_intersect(interval_span(interval), chart->span);

    for (int64_t from_ms = span.from_ms; from_ms < span.to_ms;) {
        const int64_t step = (from_ms - chart->span.from_ms) / chart->step_ms;
        const int64_t to_ms = min64(chart->span.from_ms + (step + 1) * chart->step_ms, span.to_ms);

        chart->state_ms[step][interval->state] += to_ms - from_ms;
        from_ms = to_ms;
    }
}

static void put_spans(json_t *spans, const struct chart *chart)
{
    static const int64_t nothing[STATE_COUNT];
    enum state last = STATE_UNKNOWN;
    json_t *open = NULL;

    for (size_t step = 0; step < chart->steps; step++) {
        const int64_t from_ms = chart->span.from_ms + (int64_t)step * chart->step_ms;
        enum state state;

        if (memcmp(chart->state_ms[step], nothing, sizeof(nothing)) == 0) {
            open = NULL;
            continue;
        }
        state = timeline_commonest(chart->state_ms[step]);
        if (!open || state != last) {
            open = json_append_object(spans);
            json_put_text(open, "state", state_name(state));
            json_put_int(open, "start", from_ms / SECOND_MS);
        }
        json_put_int(open, "end", (from_ms + chart->step_ms) / SECOND_MS);
        last = state;
    }
}

static void add_gpu(json_t *items, const struct run *run, size_t gpu, struct chart *chart)
{
    const struct allocation *held = &run->allocations.items[gpu];
    json_t *item = json_append_object(items);

    memset(chart->state_ms, 0, chart->steps * sizeof(*chart->state_ms));
    vec_each (interval, &chart->intervals) {
        if (interval->gpu == (int64_t)gpu && (uint64_t)interval->state < STATE_COUNT)
            add_interval(chart, interval);
    }
    json_put_text(item, "name", name_of_gpu(held->node, held->index, held->slice).text);
    json_put_text(item, "job", name_of_job(&run->job).text);
    put_spans(json_put_array(item, "spans"), chart);
}

static void fill_page(struct hub *hub, const struct lookup *lookup, struct chart *chart,
                      const struct page *page, size_t offset)
{
    const size_t most = min64((int64_t)page->limit, PAGE_POINTS / ((int64_t)chart->steps + 1));
    size_t at = 0;

    vec_each (stored, &lookup->runs) {
        for (size_t gpu = 0; gpu < stored->run.allocations.count; gpu++, at++) {
            if (at < offset || at >= offset + most)
                continue;
            if (!gpu || at == offset)
                find_intervals(hub, &stored->run, chart);
            add_gpu(page->items, &stored->run, gpu, chart);
        }
    }
    if (at > offset + most)
        json_object_set_new(page->answer, "next", json_sprintf("%zu", offset + most));
    json_put_int(page->answer, "period", chart->step_ms / SECOND_MS);
    json_put_int(page->answer, "since", chart->span.from_ms / SECOND_MS);
    json_put_int(page->answer, "until", chart->span.to_ms / SECOND_MS);
}

void api_timeline(struct hub *hub, struct request *request)
{
    struct chart chart = { 0 };
    struct lookup lookup;
    struct page page;
    size_t offset;

    if (lookup_job(hub, request, request->operand, &lookup) &&
        read_chart(hub, request, &lookup, &chart) && request_page(request, &page) &&
        request_offset(request, &page, &offset))
        fill_page(hub, &lookup, &chart, &page, offset);
    free(chart.state_ms);
    vec_free(&chart.intervals);
    lookup_free(&lookup);
}
