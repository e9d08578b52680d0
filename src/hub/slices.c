#include "hub/slices.h"

#include "base/number.h"
#include "base/text.h"
#include "hub/mapping.h"

/* Of a node; room is made for more when there are more. */
#define USUAL_GPUS 8

/* One run's data for consecutive windows. */
struct sheet {
    struct hub *hub;
    const struct run *run;
    struct span span;
    size_t window_count;
    struct gpu_slice *gpus;     /* for each window, one for each allocation */
    struct unheld_list *unheld; /* for each window */
    struct host_slice *hosts;   /* for each window, one for each node */
    size_t host_count;
};

struct others {
    VEC_MEMBERS(const struct run *);
    struct stored_runs judged; /* those that are not in the roster point into these */
};

static struct gpu_slice *cell(const struct sheet *sheet, size_t window, size_t allocation)
{
    return &sheet->gpus[window * sheet->run->allocations.count + allocation];
}

static struct span window_span(const struct sheet *sheet, size_t window)
{
    const int64_t from_ms = sheet->span.from_ms + (int64_t)window * WINDOW_MS;

    return (struct span){ from_ms, from_ms + WINDOW_MS };
}

static void note_unheld(struct unheld_list *list, const struct store_node *node,
                        const struct use *use)
{
    const struct placement *placement = mapping_placement(node, use->gpu_id, use->span);
    struct unheld *unheld;

    vec_each (known, list) {
        if (known->gpu_id == use->gpu_id)
            return;
    }
    unheld = vec_push(list);
    text_copy(unheld->node, sizeof(unheld->node), node->name);
    unheld->gpu_id = use->gpu_id;
    unheld->index = placement ? placement->gpu.index : -1;
    unheld->slice = placement ? placement->gpu.slice : 0;
}

/* Slurm may have shown it only while it was suspended, and without its GPUs. */
static bool may_hold(const struct run *run, const struct store_node *node, int64_t gpu_id)
{
    vec_each (allocation, &run->allocations) {
        if (!allocation->gpu_id && text_equal(allocation->node, node->name))
            return true;
    }
    return run_has_gpu(run, gpu_id);
}

/* Finds the runs to which a use belongs and to which Slurm may have given its GPU too. */
static void find_others(const struct sheet *sheet, const struct store_node *node,
                        const struct use *use, struct others *others)
{
    const struct roster *roster = &sheet->hub->roster;

    store_find_judged_runs(sheet->hub->store, node->name, sheet->span.from_ms, &others->judged);
    for (size_t i = 0; i < roster->entries.count + others->judged.count; i++) {
        const struct run *run = i < roster->entries.count
                                    ? &roster->entries.items[i]->stored.run
                                    : &others->judged.items[i - roster->entries.count].run;

        if (owner_is(&use->owner, &run->job) && may_hold(run, node, use->gpu_id))
            *vec_push(others) = run;
    }
}

static bool may_be_suspended(const struct run *run, struct span span)
{
    bool maybe;

    return run_suspended_ms(run, span, &maybe) || maybe;
}

/* A suspended job's processes stay on its GPUs while Slurm runs another job there. */
static bool takes_turns(const struct sheet *sheet, const struct others *others, size_t window)
{
    const struct span span = window_span(sheet, window);

    vec_each (run, others) {
        if (span_length_ms(span_intersect(span, run_span(*run, sheet->hub->schedule.polled_ms))) &&
            (may_be_suspended(*run, span) || may_be_suspended(sheet->run, span)))
            return true;
    }
    return false;
}

static bool holds_whole(const struct run *run, int64_t gpu_id)
{
    vec_each (allocation, &run->allocations) {
        if (allocation->gpu_id == gpu_id && allocation->share >= 1)
            return true;
    }
    return false;
}

/* here lists the allocations on the use's node. */
static void mark_use(struct sheet *sheet, const struct store_node *node, const size_t *here,
                     size_t here_count, const struct use *use)
{
    const struct run *run = sheet->run;
    const struct span span = span_intersect(use->span, sheet->span);
    const bool own = owner_is(&use->owner, &run->job);
    /* A SLUID can be matched only if the queue told the job's. */
    const bool undecided =
        use->owner.job_id == OWNER_UNKNOWN || (*use->owner.sluid && !*run->job.sluid);
    /* What is in a heterogeneous job's leading cgroup may be any component's. */
    const bool elsewhere = own && !(run->job.het_id && use->owner.job_id == run->job.het_id) &&
                           !run_has_gpu(run, use->gpu_id);
    const bool other_job = !own && owner_is_a_job(&use->owner);
    struct others others = { 0 };

    if (other_job && !undecided && span_length_ms(span) && holds_whole(run, use->gpu_id))
        find_others(sheet, node, use, &others);
    for (int64_t at_ms = round_down(span.from_ms, WINDOW_MS);
         !undecided && span_length_ms(span) && at_ms < span.to_ms; at_ms += WINDOW_MS) {
        const size_t window = (at_ms - sheet->span.from_ms) / WINDOW_MS;

        if (elsewhere)
            note_unheld(&sheet->unheld[window], node, use);
        for (size_t i = 0; i < here_count; i++) {
            struct gpu_slice *gpu = cell(sheet, window, here[i]);

            gpu->own_elsewhere |= elsewhere;
            if (run->allocations.items[here[i]].gpu_id != use->gpu_id)
                continue;
            gpu->own |= own;
            gpu->other_job |= other_job;
            gpu->intruder |= other_job && !takes_turns(sheet, &others, window);
            gpu->no_job |= !owner_is_a_job(&use->owner);
        }
    }
    stored_runs_free(&others.judged);
    vec_free(&others);
}

static struct host_slice *host_cell(const struct sheet *sheet, size_t window, size_t host)
{
    return &sheet->hosts[window * sheet->host_count + host];
}

static void want_host(const struct sheet *sheet, struct store *store, const struct store_node *node,
                      struct readings *readings)
{
    for (enum host_figure figure = 0; figure < HOST_COUNT; figure++) {
        const enum metric metric = host_figure_metric(figure);

        if (metric_info(metric)->domain == DOMAIN_JOB)
            readings_want_job(readings, store, node, &sheet->run->job, metric, sheet->span,
                              WINDOW_MS);
        else
            readings_want(readings, DOMAIN_NODE, node->id, metric, sheet->span, WINDOW_MS);
    }
}

static void fill_host(struct sheet *sheet, size_t host, const struct readings *readings)
{
    vec_each (subject, readings) {
        for (enum host_figure figure = 0; subject->domain != DOMAIN_GPU && figure < HOST_COUNT;
             figure++) {
            const struct point *points = subject->of[host_figure_metric(figure)].points;

            for (size_t window = 0; points && window < sheet->window_count; window++)
                host_cell(sheet, window, host)->figures[figure] = points[window];
        }
    }
}

static void fill_gpu(struct sheet *sheet, size_t host, size_t at, const struct readings *readings)
{
    const struct allocation *allocation = &sheet->run->allocations.items[at];
    const struct subject *subject = readings_find(readings, DOMAIN_GPU, allocation->gpu_id);

    for (size_t window = 0; window < sheet->window_count; window++) {
        struct gpu_slice *gpu = cell(sheet, window, at);

        gpu->is_mig = allocation->slice;
        gpu->is_shared = allocation->share < 1;
        gpu->host = host_cell(sheet, window, host);
        for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
            gpu->figures[figure] = subject->of[figure_metric(figure, gpu->is_mig)].points[window];
    }
}

static void read_node(struct sheet *sheet, struct store *store, const struct store_node *node,
                      size_t host)
{
    const struct allocation *allocations = sheet->run->allocations.items;
    struct readings readings = { 0 };
    struct uses uses = { 0 };
    struct {
        VEC_MEMBERS(size_t);
    } here = { 0 };

    /* The node and the job are subjects too. */
    vec_reserve(&readings, min64((int64_t)sheet->run->allocations.count, USUAL_GPUS) + 2);
    for (size_t i = 0; i < sheet->run->allocations.count; i++) {
        if (!allocations[i].gpu_id || !text_equal(allocations[i].node, node->name))
            continue;
        *vec_push(&here) = i;
        for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
            readings_want(&readings, DOMAIN_GPU, allocations[i].gpu_id,
                          figure_metric(figure, allocations[i].slice), sheet->span, WINDOW_MS);
    }
    want_host(sheet, store, node, &readings);
    store_read(store, node, PERIOD_10S, sheet->span, &readings, &uses);
    fill_host(sheet, host, &readings);
    vec_each (i, &here)
        fill_gpu(sheet, host, *i, &readings);
    vec_each (use, &uses)
        mark_use(sheet, node, here.items, here.count, use);
    readings_free(&readings);
    vec_free(&uses);
    vec_free(&here);
}

static void forget_readings(struct gpu_slice *gpus, size_t count)
{
    for (size_t i = 0; i < count; i++)
        gpus[i] = (struct gpu_slice){ .released = gpus[i].released };
}

/* In a window that was suspended only in part, the readings say nothing of the other part. */
static void step_partly_suspended(struct entry *entry, struct gpu_slice *gpus, struct span span,
                                  int64_t suspended_ms)
{
    const struct run *run = &entry->stored.run;
    bool maybe;
    const bool ends_suspended =
        run_suspended_ms(run, (struct span){ span.to_ms - 1, span.to_ms }, &maybe);
    const int64_t middle_ms =
        ends_suspended ? span.to_ms - suspended_ms : span.from_ms + suspended_ms;

    forget_readings(gpus, run->allocations.count);
    diagnose_step(entry->diagnosis,
                  &(struct slice){ middle_ms, ends_suspended ? SLICE_RUNNING : SLICE_SUSPENDED,
                                   .gpus = gpus });
    diagnose_step(entry->diagnosis,
                  &(struct slice){ span.to_ms, ends_suspended ? SLICE_SUSPENDED : SLICE_RUNNING,
                                   .gpus = gpus });
}

static void step_window(struct entry *entry, const struct sheet *sheet, size_t window,
                        int64_t polled_ms)
{
    const struct run *run = sheet->run;
    const struct span whole = window_span(sheet, window);
    const struct span span = { diagnose_until_ms(entry->diagnosis), whole.to_ms };
    struct gpu_slice *gpus = cell(sheet, window, 0);
    bool maybe;
    const int64_t suspended_ms = run_suspended_ms(run, span, &maybe);
    struct slice slice = { span.to_ms,
                           maybe ? SLICE_MAYBE_SUSPENDED : SLICE_RUNNING,
                           gpus,
                           &sheet->unheld[window],
                           host_cell(sheet, window, 0),
                           sheet->host_count,
                           run->job.is_interactive };

    for (size_t i = 0; i < run->allocations.count; i++) {
        const struct span held = run_allocation_span(run, &run->allocations.items[i], polled_ms);

        gpus[i].released = span_length_ms(span_intersect(held, span)) < span_length_ms(span);
    }
    /* The run's first seconds share their window with whatever ran before. */
    if (span.from_ms > whole.from_ms) {
        diagnose_glimpse(entry->diagnosis, gpus, false);
        forget_readings(gpus, run->allocations.count);
        slice.host_count = 0;
    }
    if (suspended_ms == span_length_ms(span))
        slice.kind = SLICE_SUSPENDED;
    if (suspended_ms && slice.kind != SLICE_SUSPENDED)
        step_partly_suspended(entry, gpus, span, suspended_ms);
    else
        diagnose_step(entry->diagnosis, &slice);
}

static struct sheet read_sheet(struct hub *hub, const struct entry *entry, struct span span)
{
    struct sheet sheet = { hub, &entry->stored.run, span, span_length_ms(span) / WINDOW_MS,
                           .host_count = entry->nodes.count };

    sheet.gpus = xcalloc(sheet.window_count * sheet.run->allocations.count, sizeof(*sheet.gpus));
    sheet.unheld = xcalloc(sheet.window_count, sizeof(*sheet.unheld));
    sheet.hosts = xcalloc(sheet.window_count * sheet.host_count, sizeof(*sheet.hosts));
    for (size_t host = 0; host < sheet.host_count; host++) {
        const struct store_node *node = store_node(hub->store, entry->nodes.items[host]);

        if (node)
            read_node(&sheet, hub->store, node, host);
    }
    return sheet;
}

static void free_sheet(struct sheet *sheet)
{
    for (size_t window = 0; window < sheet->window_count; window++)
        vec_free(&sheet->unheld[window]);
    free(sheet->gpus);
    free(sheet->unheld);
    free(sheet->hosts);
}

void slices_peek(struct hub *hub, const struct entry *entry, struct span span,
                 void (*visit)(void *context, const struct gpu_slice *gpu, struct span window),
                 void *context)
{
    struct sheet sheet = read_sheet(hub, entry, span);

    for (size_t window = 0; window < sheet.window_count; window++) {
        for (size_t i = 0; i < sheet.run->allocations.count; i++) {
            if (!sheet.run->allocations.items[i].to_ms)
                visit(context, cell(&sheet, window, i), window_span(&sheet, window));
        }
    }
    free_sheet(&sheet);
}

bool slices_follow(struct hub *hub, struct entry *entry, struct span span,
                   void (*after_step)(void *context), void *context)
{
    const int64_t end_ms = entry->stored.run.job.end_s * SECOND_MS;
    struct sheet sheet = read_sheet(hub, entry, span);
    const bool is_whole = !store_lacks_readings(hub->store);

    for (size_t window = 0; is_whole && window < sheet.window_count; window++) {
        if (end_ms && window_span(&sheet, window).to_ms > end_ms) {
            diagnose_glimpse(entry->diagnosis, cell(&sheet, window, 0), true);
        } else {
            step_window(entry, &sheet, window, hub->schedule.polled_ms);
            if (after_step)
                after_step(context);
        }
    }
    free_sheet(&sheet);
    return is_whole;
}

bool slices_feed(struct hub *hub, struct entry *entry, struct span span)
{
    return slices_follow(hub, entry, span, NULL, NULL);
}
