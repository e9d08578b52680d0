#include "hub/census.h"

#include "base/number.h"
#include "base/text.h"
#include "hub/missing.h"
#include "hub/poller.h"
#include "hub/tracker.h"

static void add_holders(struct census *census, const struct run *run, const struct run_view *view)
{
    for (size_t i = 0; i < run->allocations.count; i++) {
        const struct allocation *allocation = &run->allocations.items[i];
        struct holders *holders = map_get(&census->holders, allocation->node);
        const enum state state =
            view->is_current ? (enum state)view_usage(view, i).state_now : STATE_UNKNOWN;

        if (allocation->to_ms)
            continue;
        if (!holders) {
            holders = xcalloc(1, sizeof(*holders));
            map_put(&census->holders, allocation->node, holders);
        }
        *vec_push(holders) = (struct holder){ run, allocation, state };
    }
}

void census_list_nodes(const struct hub *hub, struct strings *names)
{
    vec_each (node, &hub->schedule.layout.nodes)
        strings_add(names, node->name);
    /* A node that the scheduler does not know is listed for as long as its finest data is kept. */
    vec_each (node, store_nodes(hub->store)) {
        if (!map_get(&hub->schedule.nodes, (*node)->name) &&
            (*node)->newest_ms > store_final_ms(hub->store))
            strings_add(names, (*node)->name);
    }
}

void census_take(struct census *census, struct hub *hub, int64_t now_ms)
{
    *census = (struct census){ .hub = hub, .now_ms = now_ms };
    vec_each (entry, &hub->roster.entries) {
        struct standing standing;

        if (!job_is_active(&(*entry)->stored.run.job))
            continue;
        tracker_standing(hub, &(*entry)->stored, now_ms, &standing);
        add_holders(census, &(*entry)->stored.run, &standing.view);
        summary_free(&standing.summary);
    }
    census_list_nodes(hub, &census->names);
    strings_sort(&census->names);
}

static void free_holders(void *holders)
{
    vec_free((struct holders *)holders);
    free(holders);
}

void census_free(struct census *census)
{
    strings_free(&census->names);
    map_free(&census->holders, free_holders);
}

static int compare_seats(const void *a, const void *b)
{
    return gpu_compare(&((const struct seat *)a)->placement->gpu,
                       &((const struct seat *)b)->placement->gpu);
}

static bool has_slurm_index(const struct node_census *node, int64_t slurm_index)
{
    vec_each (seat, &node->seats) {
        if (seat->slurm_index == slurm_index)
            return true;
    }
    return false;
}

/* The GPUs that the agent last named, and then those that only Slurm has. */
static void find_seats(struct node_census *node)
{
    int64_t latest_ms = 0;
    bool by_count;

    for (size_t i = 0; node->reported && i < node->reported->placements.count; i++)
        latest_ms = max64(latest_ms, node->reported->placements.items[i].span.to_ms);
    for (size_t i = 0; node->reported && i < node->reported->placements.count; i++) {
        const struct placement *placement = &node->reported->placements.items[i];
        struct seats *seats =
            gpu_is_handed_out(&placement->gpu) ? &node->seats : &node->split_cards;

        if (placement->span.to_ms == latest_ms)
            *vec_push(seats) = (struct seat){
                placement, placement->gpu.slurm_index,
                .subject = node->frame ? frame_find_gpu(node->frame, placement->gpu.uuid) : -1
            };
    }
    vec_sort(&node->seats, compare_seats);
    vec_sort(&node->split_cards, compare_seats);
    by_count = has_slurm_index(node, SLURM_INDEX_UNKNOWN);
    for (int64_t index = 0; node->scheduled && index < node->scheduled->gpu_count; index++) {
        if (by_count ? index >= (int64_t)node->seats.count : !has_slurm_index(node, index))
            *vec_push(&node->seats) =
                (struct seat){ .slurm_index = by_count ? SLURM_INDEX_UNKNOWN : index,
                               .subject = -1 };
    }
}

static bool sits_in(const struct allocation *allocation, const struct seat *seat)
{
    if (allocation->gpu_id && seat->placement)
        return allocation->gpu_id == seat->placement->gpu_id;
    return seat->slurm_index >= 0 && allocation->slurm_index == seat->slurm_index;
}

/* The driver has lost it, or lists all that it has, and they are fewer than Slurm's. Where only the
 * indices do not fit, nothing is known. */
static bool is_lost(const struct node_census *node, const struct seat *seat)
{
    if (seat->subject >= 0)
        return frame_value(node->frame, seat->subject, METRIC_GPU_LOST) > 0;
    return node->frame && node->scheduled &&
           missing_is_certain(node->frame, node->scheduled, node->reported);
}

/* unplaced: a job holds a GPU of this node, and it is not known which. */
static enum state state_of_unheld(const struct census *census, const struct node_census *node,
                                  const struct seat *seat, bool unplaced)
{
    if (!node->scheduled || poller_is_stale(census->hub, census->now_ms) ||
        seat->slurm_index == SLURM_INDEX_NONE || (unplaced && seat->slurm_index < 0))
        return STATE_UNKNOWN;
    /* By a job that the hub's user is not shown, or that started between the poll's questions. */
    if (node_gpu_is_allocated(node->scheduled, seat->slurm_index))
        return STATE_UNKNOWN;
    if (node_is_down(node->scheduled))
        return STATE_DOWN;
    /* Slurm would hand it out, but the node's agent has not found it. */
    return node->frame && seat->subject < 0 ? STATE_UNKNOWN : STATE_FREE;
}

/* Of the jobs that share a card, those at work give it its state. */
static enum state state_of_held(const struct seat *seat)
{
    struct tally rest = { 0 };
    struct tally at_work = { 0 };
    bool is_at_work = false;

    vec_each (holder, &seat->holders) {
        is_at_work |= state_is_work(holder->state);
        (state_is_work(holder->state) ? &at_work : &rest)->now[holder->state] +=
            holder->allocation->share;
    }
    return tally_state_now(is_at_work ? &at_work : &rest);
}

/* Finds the seats and their holders. Returns whether any holder is left without one. */
static bool fill_seats(const struct census *census, struct node_census *node)
{
    static const struct holders nobody;
    const struct holders *holders = map_get(&census->holders, node->name);
    size_t seated = 0;

    holders = holders ? holders : &nobody;
    find_seats(node);
    vec_each (seat, &node->seats) {
        vec_each (holder, holders) {
            if (sits_in(holder->allocation, seat))
                *vec_push(&seat->holders) = *holder;
        }
        seated += seat->holders.count;
    }
    return seated < holders->count;
}

void census_node(const struct census *census, const char *name, struct node_census *node)
{
    struct hub *hub = census->hub;
    bool unplaced;

    *node = (struct node_census){ name, map_get(&hub->schedule.nodes, name),
                                  .reported = store_node(hub->store, name) };
    if (node->reported && node->reported->newest_ms >= hub_silent_before_ms(census->now_ms))
        node->frame = store_newest_frame(hub->store, node->reported);
    unplaced = fill_seats(census, node);
    vec_each (seat, &node->seats) {
        seat->is_lost = is_lost(node, seat);
        seat->state = seat->is_lost         ? STATE_DOWN
                      : seat->holders.count ? state_of_held(seat)
                                            : state_of_unheld(census, node, seat, unplaced);
    }
}

void census_node_free(struct node_census *node)
{
    vec_each (seat, &node->seats)
        vec_free(&seat->holders);
    vec_free(&node->seats);
    vec_free(&node->split_cards);
}

const char *census_agent_status(const struct node_census *node)
{
    return node->frame ? "reporting" : node->reported ? "silent" : "none";
}

/* By Slurm's word, so that it holds without agents, and with jobs that the hub is not shown. A card
 * that is handed out in shards is known only by its holders. */
void census_count_allocation(const struct node_census *node, struct totals *totals)
{
    int64_t by_index = 0;
    int64_t by_holders = 0;

    if (!node->scheduled)
        return;
    for (int64_t index = 0; index < node->scheduled->gpu_count; index++) {
        bool is_held = node_gpu_is_allocated(node->scheduled, index);

        vec_each (seat, &node->seats)
            is_held |= seat->slurm_index == index && seat->holders.count;
        by_index += is_held;
    }
    vec_each (seat, &node->seats)
        by_holders += seat->holders.count > 0;
    totals->has_nodes = true;
    totals->of[TOTAL_CPU_COUNT] += node->scheduled->cpu_count;
    totals->of[TOTAL_CPUS_ALLOCATED] += node->scheduled->cpus_allocated;
    totals->of[TOTAL_GPU_COUNT] += node->scheduled->gpu_count;
    totals->of[TOTAL_GPUS_ALLOCATED] += max64(by_index, by_holders);
}

struct totals census_totals(struct hub *hub)
{
    static const struct run_view unjudged;
    struct census census = { .hub = hub };
    struct totals totals = { 0 };

    vec_each (entry, &hub->roster.entries) {
        const struct run *run = &(*entry)->stored.run;

        if (job_is_pending(&run->job))
            totals.of[TOTAL_PENDING] += job_task_count(&run->job);
        if (!job_is_active(&run->job))
            continue;
        if (!job_is_suspended(&run->job))
            totals.of[TOTAL_RUNNING] += job_task_count(&run->job);
        add_holders(&census, run, &unjudged);
    }
    vec_each (scheduled, &hub->schedule.layout.nodes) {
        struct node_census node = { scheduled->name, scheduled,
                                    .reported = store_node(hub->store, scheduled->name) };

        fill_seats(&census, &node);
        census_count_allocation(&node, &totals);
        census_node_free(&node);
    }
    census_free(&census);
    return totals;
}
