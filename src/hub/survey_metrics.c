/* Thresholds on metrics. A figure over several GPUs or nodes is unknown if any of them is. */
#include "hub/survey_internal.h"

#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "model/hostlist.h"

/* A figure over several series, at one look. */
struct total {
    double sum, weight; /* the sum is NAN once one is unknown */
};

/* NAN unless most of the window was read. */
static double value_at(const struct series *series, size_t look)
{
    return series && 2 * series->points[look].covered_ms >= WINDOW_MS
               ? point_mean(&series->points[look])
               : NAN;
}

static void add_to_total(const struct survey *survey, struct total *total, double value,
                         double weight)
{
    const bool sums = metric_info(survey->expression->metric)->aggregation == AGGREGATE_SUM;

    total->sum += sums ? value : value * weight;
    total->weight = sums ? 1 : total->weight + weight;
}

static struct look judge_total(const struct survey *survey, const struct total *total)
{
    return survey_judge(survey, total->weight > 0 ? total->sum / total->weight : NAN);
}

/* A MIG slice's activity stands for its utilisation, as in a job's report. */
static enum metric metric_for(const struct survey *survey, bool is_slice)
{
    const enum metric metric = survey->expression->metric;

    return is_slice && metric == METRIC_GPU_UTIL ? METRIC_GPU_ENGINE_ACTIVE : metric;
}

static const struct series *series_of(const struct readings *readings, enum domain domain,
                                      int64_t id, enum metric metric)
{
    const struct subject *subject = readings_find(readings, domain, id);

    return subject && subject->of[metric].points ? &subject->of[metric] : NULL;
}

/* Whether the scheduler confirms that the run had all of the window, and was not suspended. */
static bool is_at_work(const struct survey *survey, const struct run *run,
                       const struct allocation *allocation, struct span window)
{
    const int64_t polled_ms = survey->hub->schedule.polled_ms;
    const struct span held =
        allocation ? run_allocation_span(run, allocation, polled_ms) : run_span(run, polled_ms);
    bool maybe;

    return span_length_ms(span_intersect(held, window)) == WINDOW_MS &&
           !run_suspended_ms(run, window, &maybe) && !maybe;
}

/* One card's readings. */
struct card_sheet {
    const char *node;
    const struct card *card;
    const struct series *series; /* NULL if they are too old */
    struct span windows;
    bool *is_taken; /* at each look, by a job's lane */
};

static void add_tenant(struct survey *survey, const struct card_sheet *sheet,
                       const struct tenant *tenant)
{
    const bool of_work = expression_is_about_work(survey->expression);
    const struct whom whom = { .run = tenant->run,
                               .allocation = tenant->allocation,
                               .gpu_count = run_allocation_weight(tenant->allocation),
                               .is_about_work = of_work };
    struct lane *lane;

    if (!of_work && tenant->allocation->share < 1)
        return;
    lane = survey_lane(survey, &whom, sheet->windows);
    for (size_t look = 0; look < survey->look_count; look++) {
        const struct span window = survey_window(sheet->windows, look);
        bool maybe;

        if (!sheet->card->stands[look] ||
            !survey_has(survey, tenant->run, tenant->allocation, look))
            continue;
        if (!of_work &&
            (sheet->is_taken[look] || tenant->run->job.start_s * SECOND_MS > window.from_ms ||
             run_suspended_ms(tenant->run, window, &maybe)))
            continue;
        sheet->is_taken[look] = true;
        if (lane)
            lane->looks[look] = survey_judge(
                survey, !of_work || is_at_work(survey, tenant->run, tenant->allocation, window)
                            ? value_at(sheet->series, look)
                            : NAN);
    }
}

static void add_card(struct survey *survey, struct card_sheet *sheet)
{
    const struct gpu *gpu = &sheet->card->placement->gpu;
    const struct whom whom = { sheet->node, gpu, .gpu_count = gpu_weight(gpu->fraction) };
    struct lane *lane = survey_lane(survey, &whom, sheet->windows);

    sheet->is_taken = xcalloc(survey->look_count, sizeof(*sheet->is_taken));
    vec_each (tenant, survey_tenants(survey, sheet->node)) {
        if (tenant->allocation->gpu_id == sheet->card->placement->gpu_id)
            add_tenant(survey, sheet, tenant);
    }
    for (size_t look = 0; lane && look < survey->look_count; look++) {
        if (sheet->card->stands[look] && !sheet->is_taken[look])
            lane->looks[look] = survey_judge(survey, value_at(sheet->series, look));
    }
    free(sheet->is_taken);
}

/* In its node's figure, at a look that starts at time_ms. Slices come and go by design. */
static bool is_counted(const struct card *card, size_t look, int64_t time_ms)
{
    const struct placement *placement = card->placement;

    return card->stands[look] && (!placement->gpu.slice || time_ms < placement->span.to_ms);
}

static void add_node(struct survey *survey, struct lane *lane, const struct store_node *node,
                     const struct cards *cards, const struct readings *readings)
{
    const enum metric metric = survey->expression->metric;
    const bool is_of_gpus = metric_info(metric)->domain == DOMAIN_GPU;

    for (size_t look = 0; look < survey->look_count; look++) {
        const int64_t time_ms = lane->from_ms + (int64_t)look * WINDOW_MS;
        struct total total = { 0 };

        if (!is_of_gpus)
            add_to_total(survey, &total,
                         value_at(series_of(readings, DOMAIN_NODE, node->id, metric), look), 1);
        for (size_t i = 0; is_of_gpus && i < cards->count; i++) {
            const struct placement *card = cards->items[i].placement;
            const struct series *series =
                series_of(readings, DOMAIN_GPU, card->gpu_id, metric_for(survey, card->gpu.slice));

            if (is_counted(&cards->items[i], look, time_ms))
                add_to_total(survey, &total, value_at(series, look),
                             gpu_weight(card->gpu.fraction));
        }
        lane->looks[look] = judge_total(survey, &total);
    }
}

/* The cards that have the metric. */
static void find_cards(const struct survey *survey, const struct store_node *node,
                       struct span windows, struct cards *cards)
{
    size_t kept = 0;

    survey_cards(survey, node, windows, cards);
    vec_each (card, cards) {
        if (metric_info(survey->expression->metric)->domain != DOMAIN_GPU
                ? gpu_is_handed_out(&card->placement->gpu)
                : gpu_has_metric(&card->placement->gpu,
                                 metric_for(survey, card->placement->gpu.slice)))
            cards->items[kept++] = *card;
    }
    cards->count = kept;
}

/* Whether there is anything to read for: a lane of the node's, or of one of its jobs'. */
static bool is_watched(struct survey *survey, const char *name)
{
    const struct node *node = map_get(&survey->hub->schedule.nodes, name);
    struct suspect suspect = { .node = name, .partitions = node ? node->partitions : "" };

    if (sentry_covers(survey->sentry, &suspect))
        return true;
    vec_each (tenant, survey_tenants(survey, name)) {
        suspect.job = &tenant->run->job;
        if (sentry_covers(survey->sentry, &suspect))
            return true;
    }
    return false;
}

/* What is said of a job waits for the scheduler to confirm that it was still there. */
static bool waits_for_scheduler(struct survey *survey, const char *name)
{
    if (!survey->is_live || !expression_is_about_work(survey->expression) ||
        sentry_rule(survey->sentry)->unit != UNIT_GPU || !survey_is_heard(survey, 0))
        return false;
    return survey_tenants(survey, name)->count;
}

void survey_metric_of_node(struct survey *survey, const char *name)
{
    const enum metric metric = survey->expression->metric;
    const struct store_node *node = store_node(survey->hub->store, name);
    struct readings readings = { 0 };
    struct cards cards = { 0 };
    struct whom whom = { .node = name };
    struct span windows;
    struct lane *lane;
    bool waits;

    if (!node || !is_watched(survey, name))
        return;
    waits = waits_for_scheduler(survey, name);
    windows = survey_windows(
        survey, min64(node->newest_ms, waits ? survey->hub->schedule.polled_ms : CLOCK_MAX_MS));
    find_cards(survey, node, windows, &cards);
    if (!survey_is_stale(survey, windows, waits)) {
        if (metric_info(metric)->domain == DOMAIN_NODE)
            readings_want(&readings, DOMAIN_NODE, node->id, metric, windows, WINDOW_MS);
        for (size_t i = 0; metric_info(metric)->domain == DOMAIN_GPU && i < cards.count; i++)
            readings_want(&readings, DOMAIN_GPU, cards.items[i].placement->gpu_id,
                          metric_for(survey, cards.items[i].placement->gpu.slice), windows,
                          WINDOW_MS);
        store_read(survey->hub->store, node, PERIOD_10S, windows, &readings, NULL);
    }
    vec_each (card, &cards) {
        if (is_counted(card, survey->look_count - 1, windows.to_ms - WINDOW_MS))
            whom.gpu_count += gpu_weight(card->placement->gpu.fraction);
        if (sentry_rule(survey->sentry)->unit == UNIT_GPU)
            add_card(survey, &(struct card_sheet){
                                 node->name, card,
                                 series_of(&readings, DOMAIN_GPU, card->placement->gpu_id,
                                           metric_for(survey, card->placement->gpu.slice)),
                                 .windows = windows });
    }
    whom.node = node->name;
    lane =
        sentry_rule(survey->sentry)->unit == UNIT_NODE ? survey_lane(survey, &whom, windows) : NULL;
    if (lane)
        add_node(survey, lane, node, &cards, &readings);
    readings_free(&readings);
    vec_free(&cards);
}

/* A run's figure at each look. */
struct run_sheet {
    const struct run *run;
    struct span windows;
    struct total *totals;
};

static void read_host(struct survey *survey, const struct run_sheet *sheet, const char *name)
{
    const enum metric metric = survey->expression->metric;
    struct store *store = survey->hub->store;
    const struct store_node *node = store_node(store, name);
    struct readings readings = { 0 };
    const struct series *series = NULL;

    if (node) {
        series = metric_info(metric)->domain == DOMAIN_JOB
                     ? readings_want_job(&readings, store, node, &sheet->run->job, metric,
                                         sheet->windows, WINDOW_MS)
                     : readings_want(&readings, DOMAIN_NODE, node->id, metric, sheet->windows,
                                     WINDOW_MS);
        store_read(store, node, PERIOD_10S, sheet->windows, &readings, NULL);
    }
    for (size_t look = 0; look < survey->look_count; look++)
        add_to_total(survey, &sheet->totals[look], value_at(series, look), 1);
    readings_free(&readings);
}

static void read_gpus(struct survey *survey, const struct run_sheet *sheet, const char *name)
{
    const struct store_node *node = store_node(survey->hub->store, name);
    struct readings readings = { 0 };

    vec_each (allocation, &sheet->run->allocations) {
        if (allocation->gpu_id && text_equal(allocation->node, name))
            readings_want(&readings, DOMAIN_GPU, allocation->gpu_id,
                          metric_for(survey, allocation->slice), sheet->windows, WINDOW_MS);
    }
    if (node)
        store_read(survey->hub->store, node, PERIOD_10S, sheet->windows, &readings, NULL);
    vec_each (allocation, &sheet->run->allocations) {
        const struct series *series = series_of(&readings, DOMAIN_GPU, allocation->gpu_id,
                                                metric_for(survey, allocation->slice));

        for (size_t look = 0; look < survey->look_count && text_equal(allocation->node, name);
             look++) {
            if (survey_has(survey, sheet->run, allocation, look))
                add_to_total(survey, &sheet->totals[look], value_at(series, look),
                             gpu_weight(allocation->fraction));
        }
    }
    readings_free(&readings);
}

static bool has_unplaced_gpus(const struct run *run)
{
    vec_each (allocation, &run->allocations) {
        if (!*allocation->node)
            return true;
    }
    return false;
}

void survey_metric_of_run(struct survey *survey, const struct run *run)
{
    const bool is_of_gpus = metric_info(survey->expression->metric)->domain == DOMAIN_GPU;
    const struct whom whom = { .run = run, .is_about_work = true };
    struct run_sheet sheet = { .run = run };
    int64_t horizon_ms = survey->hub->schedule.polled_ms;
    struct strings nodes = { 0 };
    struct error ignored;
    struct lane *lane;
    bool can_tell;

    if (is_of_gpus)
        run_gpu_nodes(run, &nodes);
    else
        hostlist_expand(run->job.nodes, &nodes, &ignored);
    vec_each (name, &nodes) {
        const struct store_node *node = store_node(survey->hub->store, *name);

        horizon_ms = min64(horizon_ms, node ? node->newest_ms : 0);
    }
    sheet.windows = survey_windows(survey, horizon_ms);
    lane = nodes.count ? survey_lane(survey, &whom, sheet.windows) : NULL;
    can_tell = lane && !survey_is_stale(survey, sheet.windows, true) &&
               !(is_of_gpus && has_unplaced_gpus(run));
    sheet.totals = xcalloc(survey->look_count, sizeof(*sheet.totals));
    for (size_t i = 0; can_tell && i < nodes.count; i++)
        (is_of_gpus ? read_gpus : read_host)(survey, &sheet, nodes.items[i]);
    for (size_t look = 0; lane && look < survey->look_count; look++) {
        if (survey_has(survey, run, NULL, look))
            lane->looks[look] = is_at_work(survey, run, NULL, survey_window(sheet.windows, look))
                                    ? judge_total(survey, &sheet.totals[look])
                                    : survey_judge(survey, NAN);
    }
    free(sheet.totals);
    strings_free(&nodes);
}
