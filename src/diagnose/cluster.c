#include "diagnose/cluster.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "model/fields.h"
#include "model/hostlist.h"

#define IDLE_AFTER_MS (30 * MINUTE_MS)
#define BACKLOG_AFTER_MS (30 * MINUTE_MS)
#define SPARE_AFTER_MS HOUR_MS
#define STRANDED_AFTER_MS (10 * MINUTE_MS)

#define RECORD_CONDITION 1

#define CONDITION(member) FIELD(struct condition, member)
static const struct field condition_fields[] = {
    CONDITION(kind), CONDITION(node), CONDITION(since_ms), CONDITION(gpu_ms), FIELDS_END,
};

static bool is_mostly_free(const struct demand *demand)
{
    return 2 * demand->free_gpus > demand->usable_gpus;
}

static const struct condition *find(const struct conditions *conditions, enum finding_kind kind,
                                    const char *node)
{
    vec_each (condition, conditions) {
        if (text_equal(condition->node, node) &&
            text_equal(condition->kind, finding_kind_name(kind)))
            return condition;
    }
    return NULL;
}

struct step {
    const struct conditions *before;
    struct conditions after;
    struct span span;
};

static void hold(struct step *step, enum finding_kind kind, const char *node, int64_t gpu_count)
{
    const struct condition *before = find(step->before, kind, node);
    struct condition *condition = vec_push(&step->after);

    if (before) {
        *condition = *before;
        condition->gpu_ms += (double)gpu_count * (double)span_length_ms(step->span);
        return;
    }
    text_copy(condition->kind, sizeof(condition->kind), finding_kind_name(kind));
    text_copy(condition->node, sizeof(condition->node), node);
    condition->since_ms = step->span.to_ms;
}

void cluster_step(struct conditions *conditions, const struct demand *demand, int64_t previous_ms,
                  int64_t time_ms)
{
    struct step step = { conditions, .span = { previous_ms, time_ms } };

    if (demand->waiting_jobs)
        hold(&step, FINDING_BACKLOG, "", demand->free_gpus);
    else if (is_mostly_free(demand))
        hold(&step, FINDING_SPARE_CAPACITY, "", demand->free_gpus);
    if (demand->free_gpus && !demand->is_any_held && !demand->waiting_jobs && !demand->blocked_jobs)
        hold(&step, FINDING_IDLE_CLUSTER, "", demand->free_gpus);
    vec_each (supply, &demand->supplies) {
        if (demand_is_stranded(supply))
            hold(&step, FINDING_STRANDED_GPUS, supply->node->name, supply->free_count);
    }
    vec_free(conditions);
    *conditions = step.after;
}

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static struct label length_label(const struct finding *finding)
{
    return clock_duration_label(span_length_ms(finding->span) / SECOND_MS);
}

static void word_idle(struct finding *finding, const struct condition *condition,
                      const struct demand *demand)
{
    buf_printf(&finding->evidence,
               "no GPU job has run or been queued for %s; %" PRId64
               " GPU%s stood free, for %.1f GPU-hours",
               length_label(finding).text, demand->free_gpus, plural(demand->free_gpus),
               condition->gpu_ms / HOUR_MS);
    buf_puts(&finding->advice, "check that the partitions are up and that people can submit; if "
                               "so, tell them, or let Slurm power idle nodes down (SuspendTime)");
}

static void word_spare(struct finding *finding, const struct condition *condition,
                       const struct demand *demand)
{
    buf_printf(&finding->evidence,
               "for %s no job has waited for a GPU and over half have been free, for %.1f "
               "GPU-hours; %" PRId64 " of %" PRId64 " are free now",
               length_label(finding).text, condition->gpu_ms / HOUR_MS, demand->free_gpus,
               demand->usable_gpus);
    if (demand->blocked_jobs) {
        buf_printf(&finding->evidence, "; %" PRId64 " GPU job%s pending for other reasons",
                   demand->blocked_jobs, demand->blocked_jobs == 1 ? " is" : "s are");
        buf_puts(&finding->advice, "if a quota holds those jobs back, raise it; ");
    }
    buf_puts(&finding->advice, "offer the rest through a preemptible partition, or let Slurm power "
                               "idle nodes down (SuspendTime)");
}

static void word_backlog(struct finding *finding, const struct demand *demand)
{
    const int64_t age_s = finding->span.to_ms / SECOND_MS - demand->oldest_submit_s;
    const char *separator = " in ";

    buf_printf(&finding->evidence,
               "jobs have waited for GPUs for %s without a break; now %" PRId64
               " job%s for %" PRId64 " GPU%s",
               length_label(finding).text, demand->waiting_jobs,
               demand->waiting_jobs == 1 ? " asks" : "s ask", demand->waiting_gpus,
               plural(demand->waiting_gpus));
    vec_each (partition, &demand->partitions) {
        buf_printf(&finding->evidence, "%s%s", separator, *partition);
        separator = ", ";
    }
    buf_printf(&finding->evidence, "; the oldest was submitted %s ago",
               clock_duration_label(age_s).text);
    if (demand->supplies.count)
        buf_printf(&finding->evidence, "; %" PRId64 " of %" PRId64 " usable GPUs are free",
                   demand->free_gpus, demand->usable_gpus);
    if (demand->kept_gpus)
        buf_printf(&finding->evidence, ", and %" PRId64 " reserved", demand->kept_gpus);
    if (2 * (demand->free_gpus + demand->kept_gpus) > demand->usable_gpus)
        buf_puts(&finding->advice, "see why the free GPUs do not suit them: their partition or "
                                   "type, too few cores or too little memory left, or a "
                                   "reservation");
    else if (demand->short_jobs)
        buf_printf(&finding->advice,
                   "set a partition aside for short jobs (%" PRId64
                   " of these would take %s at most), or add nodes",
                   demand->short_jobs, clock_duration_label(DEMAND_SHORT_S).text);
    else
        buf_puts(&finding->advice, "win back the time that 'sweat ledger' shows as lost; then add "
                                   "nodes, or set a partition aside for short jobs");
}

/* The job that has most of what a node lacks, beyond its part of the node's GPUs. */
struct culprit {
    const struct queued *queued;
    int64_t gpu_count;
    double taken; /* cores or bytes; Slurm tells only a job's total, so it is the mean per node */
    double excess;
};

static void weigh(struct culprit *best, const struct queued *queued, const struct node *node)
{
    const struct job *job = &queued->run->job;
    const double whole = (double)(demand_lacks_cores(node) ? node->cpu_count : node->memory_bytes);
    struct culprit culprit = { .queued = queued };

    culprit.taken = (double)(demand_lacks_cores(node) ? job->cpu_count : job->memory_bytes) /
                    (double)max64(job->node_count, 1);
    vec_each (allocation, &queued->run->allocations)
        culprit.gpu_count += !allocation->to_ms && text_equal(allocation->node, node->name);
    culprit.excess = culprit.taken / whole - (double)culprit.gpu_count / (double)node->gpu_count;
    if (culprit.excess > best->excess)
        *best = culprit;
}

/* One for each of the supplies. The caller frees them. */
static struct culprit *find_culprits(const struct cluster *cluster, const struct demand *demand)
{
    struct culprit *culprits = xcalloc(demand->supplies.count, sizeof(*culprits));

    vec_each (queued, &cluster->queue) {
        struct strings names = { 0 };
        struct error ignored;

        if (job_is_active(&queued->run->job))
            hostlist_expand(queued->run->job.nodes, &names, &ignored);
        vec_each (name, &names) {
            const struct supply *supply = map_get(&demand->by_node, *name);

            if (supply && demand_is_stranded(supply))
                weigh(&culprits[supply - demand->supplies.items], queued, supply->node);
        }
        strings_free(&names);
    }
    return culprits;
}

static void word_stranded(struct finding *finding, const struct supply *supply,
                          const struct culprit *culprit)
{
    const struct node *node = supply->node;
    const char *unit = demand_lacks_cores(node) ? "count" : "bytes";

    strings_add(&finding->nodes, node->name);
    buf_printf(&finding->evidence,
               "%" PRId64 " of the %" PRId64 " GPUs of %s %s free, but for %s jobs have had ",
               supply->free_count, node->gpu_count, node->name,
               supply->free_count == 1 ? "is" : "are", length_label(finding).text);
    if (demand_lacks_cores(node)) {
        buf_printf(&finding->evidence, "all of its %" PRId64 " cores", node->cpu_count);
        buf_printf(&finding->advice, "ask for at most %" PRId64 " cores for each GPU here",
                   max64(node->cpu_count / node->gpu_count, 1));
    } else {
        buf_printf(&finding->evidence, "all of its %s of memory",
                   units_label((double)node->memory_bytes, unit).text);
        buf_printf(&finding->advice, "ask for at most %s of memory for each GPU here",
                   units_label((double)node->memory_bytes / (double)node->gpu_count, unit).text);
    }
    buf_printf(&finding->advice, "; an admin can cap what jobs without GPUs take with %s",
               demand_lacks_cores(node) ? "MaxCPUsPerNode" : "MaxMemPerNode");
    if (!culprit->queued || !culprit->queued->is_visible)
        return;
    finding->job = name_of_job(&culprit->queued->run->job);
    buf_printf(&finding->evidence, "; job %s has %s%s%s with %" PRId64 " GPU%s", finding->job.text,
               units_label(culprit->taken, unit).text, demand_lacks_cores(node) ? " cores" : "",
               culprit->queued->run->job.node_count > 1 ? " a node" : "", culprit->gpu_count,
               plural(culprit->gpu_count));
}

/* NULL unless it has lasted. */
bool cluster_is_finding(const struct conditions *conditions, const struct condition *condition,
                        int64_t time_ms)
{
    const int64_t length_ms = time_ms - condition->since_ms;
    const struct condition *idle;

    switch (finding_kind_named(condition->kind)) {
    case FINDING_IDLE_CLUSTER: /* NOLINT(bugprone-branch-clone): two times happen to be equal. */
        return length_ms >= IDLE_AFTER_MS;
    case FINDING_BACKLOG:
        return length_ms >= BACKLOG_AFTER_MS;
    case FINDING_SPARE_CAPACITY:
        idle = find(conditions, FINDING_IDLE_CLUSTER, "");
        return length_ms >= SPARE_AFTER_MS && !(idle && time_ms - idle->since_ms >= IDLE_AFTER_MS);
    default:
        return length_ms >= STRANDED_AFTER_MS;
    }
}

static const struct condition *lasting(const struct conditions *conditions, enum finding_kind kind,
                                       const char *node, int64_t time_ms)
{
    const struct condition *condition = find(conditions, kind, node);

    return condition && cluster_is_finding(conditions, condition, time_ms) ? condition : NULL;
}

static struct finding *add(struct findings *findings, const struct condition *condition,
                           int64_t time_ms)
{
    return findings_add(findings, finding_kind_named(condition->kind),
                        (struct span){ condition->since_ms, time_ms });
}

void cluster_findings(const struct conditions *conditions, const struct cluster *cluster,
                      struct findings *findings)
{
    const int64_t now_ms = cluster->time_ms;
    const struct condition *idle = lasting(conditions, FINDING_IDLE_CLUSTER, "", now_ms);
    const struct condition *spare = lasting(conditions, FINDING_SPARE_CAPACITY, "", now_ms);
    const struct condition *backlog = lasting(conditions, FINDING_BACKLOG, "", now_ms);
    struct culprit *culprits;
    struct demand demand;

    demand_measure(&demand, cluster);
    culprits = find_culprits(cluster, &demand);
    if (idle)
        word_idle(add(findings, idle, now_ms), idle, &demand);
    if (spare)
        word_spare(add(findings, spare, now_ms), spare, &demand);
    if (backlog && demand.waiting_jobs)
        word_backlog(add(findings, backlog, now_ms), &demand);
    vec_each (supply, &demand.supplies) {
        const struct condition *stranded =
            demand_is_stranded(supply)
                ? lasting(conditions, FINDING_STRANDED_GPUS, supply->node->name, now_ms)
                : NULL;

        if (!stranded)
            continue;
        word_stranded(add(findings, stranded, now_ms), supply,
                      &culprits[supply - demand.supplies.items]);
        vec_last(findings)->lost_ms = stranded->gpu_ms;
    }
    free(culprits);
    demand_free(&demand);
}

void cluster_save(struct buf *out, const struct conditions *conditions)
{
    vec_each (condition, conditions)
        fields_put_record(out, RECORD_CONDITION, condition_fields, condition);
}

void cluster_load(struct conditions *conditions, const struct buf *saved)
{
    const size_t count = conditions->count;
    struct wire in = wire_over(saved->data, saved->length);
    struct wire body;
    uint64_t type;

    while (wire_record(&in, &type, &body)) {
        if (type == RECORD_CONDITION)
            fields_decode(&in, body, condition_fields, vec_push(conditions));
    }
    if (in.failed)
        conditions->count = count;
}
