#include <math.h>

#include "base/text.h"
#include "hub/api.h"
#include "hub/auth.h"
#include "hub/census.h"
#include "hub/gauges.h"
#include "hub/poller.h"
#include "hub/privacy.h"
#include "model/exposed.h"

static const char *const agent_statuses[] = { "reporting", "silent", "none" };
static const char *const job_states[] = { "pending", "running", "suspended" };

struct node_counts {
    double agents[COUNT_OF(agent_statuses)];
    double gpus[STATE_COUNT];
    struct totals totals;
};

static void count_nodes(const struct census *census, struct node_counts *counts)
{
    vec_each (name, &census->names) {
        struct node_census node;

        census_node(census, *name, &node);
        for (size_t i = 0; i < COUNT_OF(agent_statuses); i++)
            counts->agents[i] += text_equal(census_agent_status(&node), agent_statuses[i]);
        vec_each (seat, &node.seats)
            counts->gpus[seat->state]++;
        census_count_allocation(&node, &counts->totals);
        census_node_free(&node);
    }
}

static void write_allocation(const struct totals *totals, struct exposition *out)
{
    exposition_gauge(out, "sweat_slurm_gpus", "GPUs that Slurm has",
                     (double)totals->of[TOTAL_GPU_COUNT]);
    exposition_gauge(out, "sweat_slurm_gpus_allocated", "GPUs that Slurm has given to jobs",
                     (double)totals->of[TOTAL_GPUS_ALLOCATED]);
    exposition_gauge(out, "sweat_slurm_cpus", "CPUs that Slurm has",
                     (double)totals->of[TOTAL_CPU_COUNT]);
    exposition_gauge(out, "sweat_slurm_cpus_allocated", "CPUs that Slurm has given to jobs",
                     (double)totals->of[TOTAL_CPUS_ALLOCATED]);
}

static void write_nodes(const struct census *census, struct exposition *out)
{
    struct node_counts counts = { 0 };

    count_nodes(census, &counts);
    exposition_gauges(out, "sweat_cluster_gpus", "GPUs and MIG slices in each state");
    for (enum state state = 0; state < STATE_COUNT; state++)
        exposition_sample_of(out, "state", state_name(state), counts.gpus[state]);
    exposition_gauges(out, "sweat_hub_agents",
                      "Nodes whose agent is reporting, silent or unheard of");
    for (size_t i = 0; i < COUNT_OF(agent_statuses); i++)
        exposition_sample_of(out, "status", agent_statuses[i], counts.agents[i]);
    if (counts.totals.has_nodes && !poller_is_stale(census->hub, census->now_ms))
        write_allocation(&counts.totals, out);
}

static void write_queue(const struct hub *hub, struct exposition *out)
{
    double jobs[COUNT_OF(job_states)] = { 0 };
    double gpus[COUNT_OF(job_states)] = { 0 };

    vec_each (entry, &hub->roster.entries) {
        const struct job *job = &(*entry)->stored.run.job;
        const size_t state = job_is_pending(job) ? 0 : job_is_suspended(job) ? 2 : 1;
        const double tasks = job_is_over(job) ? 0 : (double)job_task_count(job);

        jobs[state] += tasks;
        gpus[state] += tasks * (double)job->gpu_count;
    }
    exposition_gauges(out, "sweat_queue_jobs", "Jobs in the queue; each task of an array is one");
    for (size_t i = 0; i < COUNT_OF(job_states); i++)
        exposition_sample_of(out, "state", job_states[i], jobs[i]);
    exposition_gauges(out, "sweat_queue_gpus", "GPUs that those jobs hold or ask for");
    for (size_t i = 0; i < COUNT_OF(job_states); i++)
        exposition_sample_of(out, "state", job_states[i], gpus[i]);
}

/* From the caller, or by Slurm from the hub. Part of the queue would pass for all of it. */
static bool hides_jobs(const struct hub *hub, const struct caller *caller)
{
    const char *withheld = snapshot_parameter(&hub->briefing.lists, PARAMETER_WITHHELD);

    return privacy_hides(hub, caller, "jobs") || (withheld && text_list_has(withheld, "jobs"));
}

void gauges_of_cluster(struct hub *hub, const struct request *request, struct exposition *out)
{
    double findings[FINDING_KIND_COUNT];
    struct census census;

    exposition_gauge(out, "sweat_cluster_simulated", "1 if the cluster is sweat-sim's",
                     api_is_simulated(hub));
    census_take(&census, hub, request->now_ms);
    if (!privacy_hides(hub, &request->caller, "nodes"))
        write_nodes(&census, out);
    if (!hides_jobs(hub, &request->caller) && !poller_is_stale(hub, request->now_ms))
        write_queue(hub, out);
    api_count_findings(&census, &request->caller, findings);
    exposition_gauges(out, "sweat_cluster_findings", "Open findings of each kind");
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        exposition_sample_of(out, "kind", finding_kind_name(kind), findings[kind]);
    census_free(&census);
}

static void write_holder(const struct hub *hub, const struct job *job,
                         const struct allocation *allocation, struct exposition *out)
{
    exposition_label(out, "node", allocation->node);
    exposition_label(out, "gpu", name_of_index(allocation->index, allocation->slice).text);
    exposition_label(out, "uuid", allocation->uuid);
    exposition_label_number(out, "slurm_job", job->job_id);
    exposition_label(out, "sluid", job->sluid);
    exposition_label(out, "user", job->user);
    exposition_label(out, "account", job->account);
    exposition_label(out, "partition", job->partition);
    exposition_sample_of(out, "cluster", hub_cluster_name(hub), 1);
}

/* A suspended job is left out: the work on its GPUs is another's. */
void gauges_of_holders(struct hub *hub, const struct request *request, struct exposition *out)
{
    if (poller_is_stale(hub, request->now_ms))
        return;
    exposition_gauges(out, EXPOSED_JOB_INFO, "1 for each running job that holds the GPU");
    vec_each (entry, &hub->roster.entries) {
        const struct run *run = &(*entry)->stored.run;

        if (!job_is_active(&run->job) || job_is_suspended(&run->job) ||
            !auth_may_see(hub, &request->caller, &run->job))
            continue;
        vec_each (allocation, &run->allocations) {
            if (!allocation->to_ms && *allocation->uuid)
                write_holder(hub, &run->job, allocation, out);
        }
    }
}
