/* Findings on what a run asked for and did not use: its first minutes, memory and cores. */
#include <math.h>

#include "base/number.h"
#include "base/units.h"
#include "diagnose/inquest.h"

#define GIBIBYTE 1073741824.0

/* A peak says little until the run has worked this long; a finished run, half of it. */
#define SIZED_AFTER_MS (10 * MINUTE_MS)

/* A request is oversized if its peak is within this share of it, and this much is left over. */
#define GPU_MEMORY_SHARE 0.1
#define GPU_MEMORY_SPARE (16 * GIBIBYTE)
#define HOST_SHARE 0.25
#define MEMORY_SPARE (32 * GIBIBYTE)
#define CORES_SPARE 8

static void find_slow_start(const struct inquest *inquest, struct findings *findings)
{
    const struct summary *summary = inquest->summary;
    const int64_t allowed_ms = inquest->rules->startup_max_ms;
    const struct span span = { inquest->run->job.start_s * SECOND_MS,
                               summary->began_ms ? summary->began_ms : summary->until_ms };
    struct finding *finding;
    double work_ms = 0;

    vec_each (usage, &summary->gpus)
        work_ms =
            fmax(work_ms, (double)(usage->state_ms[STATE_STARVED] + usage->state_ms[STATE_LIGHT]));
    /* It must have been seen waiting for nearly all of that time, and not working in short bursts.
     */
    if (inquest->run->job.is_interactive || summary->waited_to_ms < allowed_ms ||
        summary->waited_ms < max64(allowed_ms * 4 / 5, inquest->rules->idle_after_ms) ||
        (!summary->began_ms && 2 * work_ms > (double)summary->waited_ms))
        return;
    finding = findings_add(findings, FINDING_SLOW_START, span);
    finding->lost_ms = 0;
    for (size_t i = 0; i < inquest_gpu_count(inquest); i++) {
        inquest_add_gpu(inquest, finding, i);
        finding->lost_ms +=
            (double)summary->waited_ms * run_allocation_weight(&inquest->run->allocations.items[i]);
    }
    buf_printf(&finding->evidence,
               summary->began_ms ? "the first sustained GPU work came after %s"
                                 : "there was no sustained GPU work in %s",
               clock_duration_label(span_length_ms(span) / SECOND_MS).text);
    buf_printf(
        &finding->advice,
        "%sdownload, unpack, preprocess and compile in a job without GPUs, and start this one "
        "after it with --dependency",
        summary->began_ms ? "" : "if it is only slow to get ready: ");
}

static bool has_worked_enough(const struct inquest *inquest)
{
    vec_each (usage, &inquest->summary->gpus) {
        if (usage_work_ms(usage) >= SIZED_AFTER_MS / (inquest->run->job.end_s ? 2 : 1))
            return true;
    }
    return false;
}

static void size_gpu_memory(const struct inquest *inquest, struct finding *finding)
{
    double peak = NAN;
    double total = NAN;

    vec_each (usage, &inquest->summary->gpus) {
        peak = fmax(peak, point_max(&usage->figures[FIGURE_MEM_USED]));
        total = fmin(total, point_max(&usage->figures[FIGURE_MEM_TOTAL]));
    }
    vec_each (allocation, &inquest->run->allocations)
        total = allocation->share < 1 ? NAN : total;
    if (!(peak <= GPU_MEMORY_SHARE * total && total - peak >= GPU_MEMORY_SPARE))
        return;
    finding_say(&finding->evidence, "GPU memory peaked at %s of %s",
                units_label(peak, "bytes").text, units_label(total, "bytes").text);
    finding_say(&finding->advice, "a smaller GPU or a MIG slice would hold it");
}

/* What each node has, where the nodes are known to have the same. */
static double even_share(const struct point *limit, double asked, const struct job *job)
{
    const double each = asked > 0 && job->node_count == 1 ? asked : NAN;

    return limit->covered_ms > 0 && !(limit->min > each) ? limit->min : each;
}

/* A peak that was mostly not watched may have been missed. */
static double peak_of(const struct inquest *inquest, enum host_figure figure)
{
    const struct point *point = &inquest->summary->hosts[figure];
    const int64_t node_ms = span_length_ms(run_span(inquest->run, inquest->summary->until_ms)) *
                            max64(inquest->run->job.node_count, 1);

    return point->covered_ms >= 0.75 * (double)node_ms ? point->max : NAN;
}

static void size_hosts(const struct inquest *inquest, struct finding *finding)
{
    const struct job *job = &inquest->run->job;
    const struct point *hosts = inquest->summary->hosts;
    const char *each = job->node_count > 1 ? " on a node" : "";
    const double memory = peak_of(inquest, HOST_JOB_MEM_USED);
    const double limit = even_share(&hosts[HOST_JOB_MEM_LIMIT], (double)job->memory_bytes, job);
    const double cpus = peak_of(inquest, HOST_JOB_CPU_USED);
    const double count = even_share(&hosts[HOST_JOB_CPU_COUNT], (double)job->cpu_count, job);

    if (memory <= HOST_SHARE * limit && limit - memory >= MEMORY_SPARE) {
        finding_say(&finding->evidence, "host memory peaked at %s of %s%s",
                    units_label(memory, "bytes").text, units_label(limit, "bytes").text, each);
        finding_say(&finding->advice, "--mem=%.0fG would do, unless it relies on cached files",
                    ceil(1.5 * memory / GIBIBYTE) + 1);
    }
    if (cpus <= HOST_SHARE * count && count - cpus >= CORES_SPARE) {
        finding_say(&finding->evidence, "it used %.1f of %.0f CPUs at most%s", cpus, count, each);
        finding_say(&finding->advice, "%.0f CPUs%s would do", ceil(1.5 * cpus) + 1, each);
    }
}

static bool is_mostly_starved(const struct summary *summary)
{
    int64_t balance_ms = 0;

    vec_each (usage, &summary->gpus)
        balance_ms += usage->state_ms[STATE_STARVED] - usage->state_ms[STATE_WORKING] -
                      usage->state_ms[STATE_LIGHT];
    return balance_ms > 0;
}

static void find_oversized_request(const struct inquest *inquest, struct findings *findings)
{
    struct finding finding = { FINDING_OVERSIZED_REQUEST,
                               run_span(inquest->run, inquest->summary->until_ms), .lost_ms = NAN };

    if (!has_worked_enough(inquest))
        return;
    size_gpu_memory(inquest, &finding);
    /* A starved job should put its spare cores and memory to use, not give them back. */
    if (!is_mostly_starved(inquest->summary))
        size_hosts(inquest, &finding);
    if (!finding.evidence.length)
        return;
    for (size_t i = 0; i < inquest_gpu_count(inquest); i++)
        inquest_add_gpu(inquest, &finding, i);
    *vec_push(findings) = finding;
}

void inquest_find_in_request(const struct inquest *inquest, struct findings *findings)
{
    find_slow_start(inquest, findings);
    find_oversized_request(inquest, findings);
}
