#include "hub/ledger.h"

#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "hub/auth.h"
#include "hub/estate.h"
#include "hub/mapping.h"
#include "model/hostlist.h"
#include "store/intervals.h"

struct holder {
    struct run run;
    struct grants *grants; /* for each allocation */
};

struct drawing {
    struct ledger *ledger;
    struct hub *hub;
    const struct caller *caller;
    enum ledger_grouping grouping;
    struct span span;
    const struct ledger_source *source;
    struct estate estate;
    struct {
        VEC_MEMBERS(struct holder);
    } holders;
    struct map rows, jobs;      /* by name, into the ledger's */
    struct intervals intervals; /* of one run at a time */
    char *key;                  /* the latest member's */
};

void ledger_source_take(struct ledger_source *source, const struct hub *hub)
{
    vec_each (entry, &hub->roster.entries) {
        struct intervals *open;

        if (!(*entry)->diagnosis)
            continue;
        open = xcalloc(1, sizeof(*open));
        diagnose_open_intervals((*entry)->diagnosis, 0, open);
        map_put(&source->open_intervals, name_of_run(&(*entry)->stored.run.job).text, open);
    }
}

static void free_intervals(void *intervals)
{
    vec_free((struct intervals *)intervals);
    free(intervals);
}

void ledger_source_free(struct ledger_source *source)
{
    map_free(&source->open_intervals, free_intervals);
}

void amounts_add(struct amounts *to, const struct amounts *from)
{
    for (int state = 0; state < STATE_COUNT; state++) {
        to->state_ms[state] += from->state_ms[state];
        to->state_lost_ms[state] += from->state_lost_ms[state];
    }
    to->lost_ms += from->lost_ms;
    to->wanted_lost_ms += from->wanted_lost_ms;
    to->energy_j += from->energy_j;
    to->metered_ms += from->metered_ms;
    to->cost += from->cost;
    to->lost_cost += from->lost_cost;
}

/* Where Slurm never told on which of its nodes a job's GPUs were, they are spread evenly. */
static void spread_over_nodes(struct run *run)
{
    struct strings names = { 0 };
    struct error ignored;
    size_t next = 0;

    if (run->allocations.items[0].slurm_index >= 0 || *job_only_node(&run->job))
        return;
    hostlist_expand(run->job.nodes, &names, &ignored);
    for (size_t i = 0; i < names.count; i++) {
        size_t room = (run->allocations.count + names.count - 1 - i) / names.count;

        vec_each (allocation, &run->allocations)
            room -= room && text_equal(allocation->node, names.items[i]);
        for (; room && next < run->allocations.count; next++) {
            if (*run->allocations.items[next].node)
                continue;
            xreplace(&run->allocations.items[next].node, names.items[i]);
            room--;
        }
    }
    strings_free(&names);
}

static int64_t slurm_index_of(const struct store *store, const struct allocation *allocation,
                              struct span held)
{
    const struct store_node *node =
        allocation->slurm_index < 0 ? store_node(store, allocation->node) : NULL;
    const struct placement *placement =
        node ? mapping_placement(node, allocation->gpu_id, held) : NULL;

    return placement ? placement->gpu.slurm_index : allocation->slurm_index;
}

/* In pieces, since another job may run on the GPU while this one is suspended. */
static void claim(struct estate *estate, const struct run *run, const char *node, struct fact held)
{
    struct span rest = held.span;

    vec_each (pause, &run->pauses) {
        const struct span paused = span_intersect(
            rest, (struct span){ pause->from_s * SECOND_MS,
                                 pause->to_s ? pause->to_s * SECOND_MS : rest.to_ms });
        bool maybe;

        if (!span_length_ms(paused))
            continue;
        held.span = (struct span){ rest.from_ms, paused.from_ms };
        held.rank = CLAIM_RUNNING;
        estate_claim(estate, node, &held);
        held.span = paused;
        held.rank = run_suspended_ms(run, paused, &maybe) ? CLAIM_SUSPENDED : CLAIM_MAYBE_SUSPENDED;
        estate_claim(estate, node, &held);
        rest.from_ms = paused.to_ms;
    }
    held.span = rest;
    held.rank = CLAIM_RUNNING;
    estate_claim(estate, node, &held);
}

static void take_run(void *context, struct run *run)
{
    struct drawing *drawing = context;
    const int64_t polled_ms = drawing->hub->schedule.polled_ms;
    struct grants *grants;

    if (!run->allocations.count ||
        !span_length_ms(span_intersect(run_span(run, polled_ms), drawing->span)))
        return;
    spread_over_nodes(run);
    grants = xcalloc(run->allocations.count, sizeof(*grants));
    for (size_t i = 0; i < run->allocations.count; i++) {
        const struct allocation *allocation = &run->allocations.items[i];
        const struct span held = run_allocation_span(run, allocation, polled_ms);

        claim(&drawing->estate, run, allocation->node,
              (struct fact){ FACT_HELD, span_intersect(held, drawing->span),
                             slurm_index_of(drawing->hub->store, allocation, held),
                             allocation->share, .grants = &grants[i] });
    }
    *vec_push(&drawing->holders) = (struct holder){ *run, grants };
    *run = (struct run){ 0 };
}

static struct amounts *row_named(struct drawing *drawing, const char *name)
{
    struct ledger_row *row = map_get(&drawing->rows, name);

    if (!row) {
        row = xcalloc(1, sizeof(*row));
        row->name = xstrdup(name);
        map_put(&drawing->rows, name, row);
        *vec_push(&drawing->ledger->rows) = row;
    }
    return &row->amounts;
}

char *ledger_member_key(const char *account, const char *user, const char *partition)
{
    return xasprintf("%s%c%s%c%s", account, LEDGER_KEY_SEPARATOR, user, LEDGER_KEY_SEPARATOR,
                     partition);
}

/* job is NULL for what nobody held. */
static const char *group_of(struct drawing *drawing, const struct plot *plot, const struct job *job)
{
    switch (drawing->grouping) {
    case LEDGER_BY_MEMBER:
        free(drawing->key);
        drawing->key = job ? ledger_member_key(job->account, job->user, job->partition) : NULL;
        return drawing->key;
    case LEDGER_BY_USER:
        return job ? job->user : NULL;
    case LEDGER_BY_ACCOUNT:
        return job ? job->account : NULL;
    case LEDGER_BY_PARTITION:
        return job ? job->partition : plot->era->partitions;
    case LEDGER_BY_NODE:
        return plot->era->node;
    default:
        return plot->gpu_type;
    }
}

static void add_job(struct drawing *drawing, struct run *run, const struct amounts *amounts)
{
    char *key = run_family(run) ? xasprintf("%" PRId64 " %" PRId64 " %s %s", run_family(run),
                                            run->origin_s, run->job.cluster, run->job.user)
                                : xstrdup(name_of_run(&run->job).text);
    struct ledger_job *job = map_get(&drawing->jobs, key);

    if (!job) {
        job = xcalloc(1, sizeof(*job));
        job->family = run_family(run);
        job->job = run->job;
        run->job = (struct job){ 0 };
        map_put(&drawing->jobs, key, job);
        *vec_push(&drawing->ledger->jobs) = job;
    }
    amounts_add(&job->amounts, amounts);
    free(key);
}

static int compare_intervals(const void *left, const void *right)
{
    const struct interval *a = left;
    const struct interval *b = right;

    return (a->gpu > b->gpu) - (a->gpu < b->gpu);
}

/* What no interval covers is not judged yet. */
static struct amounts amounts_of(const struct grant *grant, const struct interval *intervals,
                                 size_t count, struct strip *strip)
{
    const struct plot *plot = (const struct plot *)grant->stock;
    int64_t rest_ms = span_length_ms(grant->span);
    struct amounts amounts = { .cost = plot->price * grant->weight * (double)rest_ms / HOUR_MS };

    for (size_t i = 0; i < count; i++) {
        const struct interval part = interval_part(&intervals[i], grant->span);
        const int64_t length_ms = span_length_ms(interval_span(&part));

        if (!length_ms || (uint64_t)part.state >= STATE_COUNT)
            continue;
        rest_ms -= length_ms;
        amounts.state_ms[part.state] += grant->weight * (double)length_ms;
        amounts.energy_j += grant->weight * part.energy_j;
        amounts.metered_ms += grant->weight * part.metered_ms;
        amounts.lost_ms += grant->weight * part.lost_ms;
        amounts.state_lost_ms[part.state] += grant->weight * part.lost_ms;
        strip_add(strip, (int)part.state, interval_span(&part), grant->weight);
        strip_add(strip, STATE_UNKNOWN, interval_span(&part), -grant->weight);
        strip_add(strip, STRIP_LOST, interval_span(&part),
                  grant->weight * part.lost_ms / (double)length_ms);
        if (part.lost_ms > 0)
            amounts.wanted_lost_ms += grant->weight * part.lost_ms / (double)length_ms *
                                      (double)estate_wanted_ms(plot, interval_span(&part));
    }
    amounts.state_ms[STATE_UNKNOWN] += grant->weight * (double)rest_ms;
    strip_add(strip, STATE_UNKNOWN, grant->span, grant->weight);
    amounts.lost_cost = plot->price * amounts.lost_ms / HOUR_MS;
    return amounts;
}

static void gather_intervals(struct drawing *drawing, const struct run *run)
{
    const struct intervals *open =
        map_get(&drawing->source->open_intervals, name_of_run(&run->job).text);

    for (size_t i = 0; open && i < open->count; i++)
        *vec_push(&drawing->intervals) = open->items[i];
    store_find_intervals(drawing->hub->store, run->id, drawing->span, &drawing->intervals);
    vec_sort(&drawing->intervals, compare_intervals);
}

static void enter_holder(struct drawing *drawing, struct holder *holder)
{
    const struct intervals *intervals = &drawing->intervals;
    struct run *run = &holder->run;
    const bool is_visible = auth_may_see(drawing->hub, drawing->caller, &run->job);
    struct amounts all = { 0 };
    size_t next = 0;

    /* Reading intervals is most of the work, and shares have no use for other people's. */
    drawing->intervals.count = 0;
    if (is_visible || drawing->grouping != LEDGER_BY_MEMBER)
        gather_intervals(drawing, run);
    for (size_t i = 0; i < run->allocations.count; i++) {
        const struct allocation *allocation = &run->allocations.items[i];
        const struct span held =
            run_allocation_span(run, allocation, drawing->hub->schedule.polled_ms);
        int64_t outside_ms = span_length_ms(span_intersect(held, drawing->span));
        const size_t first = next;

        while (next < intervals->count && intervals->items[next].gpu <= (int64_t)i)
            next++;
        vec_each (grant, &holder->grants[i]) {
            const struct amounts amounts =
                amounts_of(grant, next > first ? &intervals->items[first] : NULL, next - first,
                           drawing->source->strip);
            const char *group = group_of(drawing, (const struct plot *)grant->stock, &run->job);

            outside_ms -= span_length_ms(grant->span);
            if (grant->weight <= 0)
                continue;
            amounts_add(is_visible ? row_named(drawing, group) : &drawing->ledger->others,
                        &amounts);
            amounts_add(&all, &amounts);
        }
        drawing->ledger->outside_ms += (double)outside_ms * run_allocation_weight(allocation);
        vec_free(&holder->grants[i]);
    }
    if (is_visible && drawing->source->visit_run)
        drawing->source->visit_run(drawing->source->context, run, &all);
    if (is_visible && (all.lost_ms > 0 || run_family(run)))
        add_job(drawing, run, &all);
}

static void enter_unheld(struct drawing *drawing, const struct plot *plot)
{
    const char *group = group_of(drawing, plot, NULL);
    struct amounts amounts = { 0 };

    for (int state = 0; state < STATE_COUNT; state++) {
        amounts.state_ms[state] = plot->stock.unheld_ms[state];
        if (amounts.state_ms[state] > 0)
            amounts.cost += plot->price * amounts.state_ms[state] / HOUR_MS;
    }
    amounts_add(group && auth_sees_all(drawing->hub, drawing->caller) ? row_named(drawing, group)
                                                                      : &drawing->ledger->unheld,
                &amounts);
}

void ledger_draw_up(struct ledger *ledger, struct hub *hub, const struct ledger_source *source,
                    const struct caller *caller, enum ledger_grouping grouping, struct span span)
{
    struct drawing drawing = { ledger, hub, caller, grouping, span, .source = source };

    *ledger = (struct ledger){ 0 };
    if (!span_length_ms(span))
        return;
    estate_load(&drawing.estate, hub, span);
    ledger->unheard_ms = drawing.estate.unheard_ms;
    for (size_t i = 0; i < drawing.estate.eras.count; i++)
        drawing.estate.plots[i].stock.strip = source->strip;
    store_visit_bare_runs(hub->store, span.from_ms / SECOND_MS, take_run, &drawing);
    estate_share_out(&drawing.estate);
    vec_each (holder, &drawing.holders) {
        enter_holder(&drawing, holder);
        free(holder->grants);
        run_free(&holder->run);
    }
    for (size_t i = 0; i < drawing.estate.eras.count; i++)
        enter_unheld(&drawing, &drawing.estate.plots[i]);
    estate_free(&drawing.estate);
    vec_free(&drawing.holders);
    vec_free(&drawing.intervals);
    free(drawing.key);
    map_free(&drawing.rows, NULL);
    map_free(&drawing.jobs, NULL);
}

static int compare_losses(const struct amounts *a, const struct amounts *b)
{
    return compare64(llround(b->lost_ms), llround(a->lost_ms));
}

static int compare_rows(const void *left, const void *right)
{
    const struct ledger_row *a = *(struct ledger_row *const *)left;
    const struct ledger_row *b = *(struct ledger_row *const *)right;
    const int order = compare_losses(&a->amounts, &b->amounts);

    return order ? order : text_compare_natural(a->name, b->name);
}

static int compare_jobs(const void *left, const void *right)
{
    const struct ledger_job *a = *(struct ledger_job *const *)left;
    const struct ledger_job *b = *(struct ledger_job *const *)right;
    const int order = compare_losses(&a->amounts, &b->amounts);

    return order ? order : compare64(a->job.job_id, b->job.job_id);
}

void ledger_sort(struct ledger *ledger)
{
    vec_sort(&ledger->rows, compare_rows);
    vec_sort(&ledger->jobs, compare_jobs);
}

void ledger_free(struct ledger *ledger)
{
    vec_each (row, &ledger->rows) {
        free((*row)->name);
        free(*row);
    }
    vec_each (job, &ledger->jobs) {
        job_free(&(*job)->job);
        free(*job);
    }
    vec_free(&ledger->rows);
    vec_free(&ledger->jobs);
}
