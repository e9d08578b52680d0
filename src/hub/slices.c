#include "hub/slices.h"

#include "base/number.h"
#include "base/text.h"
#include "hub/mapping.h"

/* One run's data for consecutive windows. */
struct sheet {
    const struct run *run;
    struct span span;
    size_t window_count;
    struct gpu_slice *gpus;     /* for each window, one for each allocation */
    struct unheld_list *unheld; /* for each window */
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
            gpu->other_job |= !own && owner_is_a_job(&use->owner);
            gpu->no_job |= !owner_is_a_job(&use->owner);
        }
    }
}

static enum metric metric_for(const struct allocation *allocation, enum figure figure)
{
    return allocation->slice && figure == FIGURE_UTIL ? METRIC_GPU_ENGINE_ACTIVE
                                                      : figure_metric(figure);
}

static void read_node(struct sheet *sheet, struct store *store, const struct store_node *node)
{
    const struct allocation *allocations = sheet->run->allocations.items;
    struct readings readings = { 0 };
    struct uses uses = { 0 };
    struct {
        VEC_MEMBERS(size_t);
    } here = { 0 };

    for (size_t i = 0; i < sheet->run->allocations.count; i++) {
        if (!allocations[i].gpu_id || !text_equal(allocations[i].node, node->name))
            continue;
        *vec_push(&here) = i;
        for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
            readings_want(&readings, DOMAIN_GPU, allocations[i].gpu_id,
                          metric_for(&allocations[i], figure), sheet->span, WINDOW_MS);
    }
    store_read(store, node, PERIOD_10S, sheet->span, &readings, &uses);
    vec_each (i, &here) {
        const struct subject *gpu = readings_find(&readings, DOMAIN_GPU, allocations[*i].gpu_id);

        for (size_t window = 0; window < sheet->window_count; window++) {
            cell(sheet, window, *i)->is_mig = allocations[*i].slice;
            for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
                cell(sheet, window, *i)->figures[figure] =
                    gpu->of[metric_for(&allocations[*i], figure)].points[window];
        }
    }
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
    diagnose_step(
        entry->diagnosis,
        &(struct slice){ middle_ms, ends_suspended ? SLICE_RUNNING : SLICE_SUSPENDED, gpus, NULL });
    diagnose_step(entry->diagnosis,
                  &(struct slice){ span.to_ms, ends_suspended ? SLICE_SUSPENDED : SLICE_RUNNING,
                                   gpus, NULL });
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
    struct slice slice = { span.to_ms, maybe ? SLICE_MAYBE_SUSPENDED : SLICE_RUNNING, gpus,
                           &sheet->unheld[window] };

    for (size_t i = 0; i < run->allocations.count; i++) {
        const struct span held = run_allocation_span(run, &run->allocations.items[i], polled_ms);

        gpus[i].released = span_length_ms(span_intersect(held, span)) < span_length_ms(span);
    }
    /* The run's first seconds share their window with whatever ran before. */
    if (span.from_ms > whole.from_ms) {
        diagnose_glimpse(entry->diagnosis, gpus, false);
        forget_readings(gpus, run->allocations.count);
    }
    if (suspended_ms == span_length_ms(span))
        slice.kind = SLICE_SUSPENDED;
    if (suspended_ms && slice.kind != SLICE_SUSPENDED)
        step_partly_suspended(entry, gpus, span, suspended_ms);
    else
        diagnose_step(entry->diagnosis, &slice);
}

void slices_feed(struct entry *entry, struct store *store, struct span span, int64_t polled_ms)
{
    const int64_t end_ms = entry->stored.run.job.end_s * SECOND_MS;
    struct sheet sheet = { &entry->stored.run, span, span_length_ms(span) / WINDOW_MS, NULL, NULL };

    sheet.gpus = xcalloc(sheet.window_count * sheet.run->allocations.count, sizeof(*sheet.gpus));
    sheet.unheld = xcalloc(sheet.window_count, sizeof(*sheet.unheld));
    vec_each (name, &entry->nodes) {
        const struct store_node *node = store_node(store, *name);

        if (node)
            read_node(&sheet, store, node);
    }
    for (size_t window = 0; window < sheet.window_count; window++) {
        if (end_ms && window_span(&sheet, window).to_ms > end_ms)
            diagnose_glimpse(entry->diagnosis, cell(&sheet, window, 0), true);
        else
            step_window(entry, &sheet, window, polled_ms);
        vec_free(&sheet.unheld[window]);
    }
    free(sheet.gpus);
    free(sheet.unheld);
}
