#include "diagnose/demand.h"

#include "base/number.h"
#include "base/text.h"

/* Hardly a GPU job could start in less. */
#define USEFUL_BYTES (INT64_C(1) << 30)

bool demand_is_kept(const struct node *node)
{
    return text_lists_meet(node->state, "RESERVED,MAINTENANCE,MAINT,PLANNED,BLOCKED,COMPLETING");
}

bool demand_lacks_cores(const struct node *node)
{
    return node->cpu_count > 0 && node->cpus_allocated >= node_usable_cpus(node);
}

bool demand_lacks_memory(const struct node *node)
{
    return node->memory_allocated_bytes > 0 &&
           node->memory_allocated_bytes > node_usable_bytes(node) - USEFUL_BYTES;
}

bool demand_is_stranded(const struct supply *supply)
{
    return supply->free_count &&
           (demand_lacks_cores(supply->node) || demand_lacks_memory(supply->node));
}

static void add_partitions(struct strings *all, const char *list)
{
    struct strings names = { 0 };

    strings_split(&names, list, ",");
    vec_each (name, &names) {
        bool is_known = false;

        vec_each (known, all)
            is_known = is_known || text_equal(*known, *name);
        if (!is_known)
            strings_add(all, *name);
    }
    strings_free(&names);
}

static void add_pending(struct demand *demand, const struct job *job)
{
    const int64_t tasks = job_task_count(job);

    /* More GPUs would start no job that waits for anything else. */
    if (!text_equal(job->reason, "Resources") && !text_equal(job->reason, "Priority")) {
        demand->blocked_jobs += tasks;
        return;
    }
    if (!demand->waiting_jobs || job->submit_s < demand->oldest_submit_s)
        demand->oldest_submit_s = job->submit_s;
    demand->waiting_jobs += tasks;
    demand->waiting_gpus += tasks * job->gpu_count;
    if (job->time_limit_s > 0 && job->time_limit_s <= DEMAND_SHORT_S)
        demand->short_jobs += tasks;
    add_partitions(&demand->partitions, job->partition);
}

static void add_holder(struct demand *demand, const struct run *run)
{
    vec_each (allocation, &run->allocations) {
        struct supply *supply = map_get(&demand->by_node, allocation->node);

        demand->is_any_held = true;
        if (!supply || allocation->to_ms)
            continue;
        if (allocation->slurm_index >= 0 && allocation->slurm_index < supply->node->gpu_count)
            supply->held[allocation->slurm_index] = true;
        else
            supply->unplaced_count++;
    }
}

static void count_supply(struct demand *demand, struct supply *supply)
{
    const struct node *node = supply->node;
    int64_t held = 0;
    int64_t others = 0;

    for (int64_t index = 0; index < node->gpu_count; index++) {
        held += supply->held[index];
        others += !supply->held[index] && node_gpu_is_allocated(node, index);
    }
    supply->unseen_count = max64(others - supply->unplaced_count, 0);
    supply->taken_count = min64(
        max64(held + max64(others, supply->unplaced_count), node->gpus_used), node->gpu_count);
    demand->is_any_held = demand->is_any_held || supply->taken_count;
    if (node_is_down(node))
        return;
    supply->free_count = node->gpu_count - supply->taken_count;
    demand->usable_gpus += node->gpu_count;
    if (demand_is_kept(node) || *node->owner)
        demand->kept_gpus += supply->free_count;
    else
        demand->free_gpus += supply->free_count;
}

void demand_measure(struct demand *demand, const struct cluster *cluster)
{
    *demand = (struct demand){ 0 };
    vec_each (node, cluster->nodes) {
        if (node->gpu_count)
            vec_push(&demand->supplies)->node = node;
    }
    vec_each (supply, &demand->supplies)
        map_put(&demand->by_node, supply->node->name, supply);
    vec_each (queued, &cluster->queue) {
        const struct job *job = &queued->run->job;

        if (job_is_pending(job) && job->gpu_count)
            add_pending(demand, job);
        else if (job_is_active(job))
            add_holder(demand, queued->run);
    }
    vec_each (supply, &demand->supplies)
        count_supply(demand, supply);
    strings_sort(&demand->partitions);
}

void demand_free(struct demand *demand)
{
    vec_free(&demand->supplies);
    map_free(&demand->by_node, NULL);
    strings_free(&demand->partitions);
}
