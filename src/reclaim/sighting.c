#include "reclaim/sighting.h"

#include <strings.h>

#include "base/number.h"
#include "base/text.h"
#include "diagnose/watch.h"

/* A window's readings must have come this long after its end. */
#define ON_THE_WAY_MS (10 * SECOND_MS)

/* On one node, over a window. Loggers and monitors take far less. */
#define BUSY_CPUS 0.5

void sighting_hold(struct sighting *sighting, enum hold hold)
{
    if (hold && (!sighting->hold || hold < sighting->hold))
        sighting->hold = hold;
}

/* Slurm itself ignores the case of accounts and QOS. */
static bool is_listed(const char *list, const char *name)
{
    struct strings names = { 0 };
    bool found = false;

    strings_split(&names, list, ", \t");
    vec_each (listed, &names)
        found |= !strcasecmp(*listed, name);
    strings_free(&names);
    return found;
}

/* A name that is not known may be any. A user who cannot be looked up is named by their uid. */
static bool may_be_listed(const char *list, const char *name)
{
    return *list && (!*name || is_listed(list, name));
}

static enum hold exemption(const struct reclaim_settings *settings, const struct job *job)
{
    char *uid = xasprintf("%lld", (long long)job->uid);
    const bool by_user =
        may_be_listed(settings->exempt_users, text_equal(job->user, uid) ? "" : job->user) ||
        is_listed(settings->exempt_users, uid);

    free(uid);
    if (by_user)
        return HOLD_EXEMPT_USER;
    if (may_be_listed(settings->exempt_accounts, job->account))
        return HOLD_EXEMPT_ACCOUNT;
    if (may_be_listed(settings->exempt_partitions, job->partition))
        return HOLD_EXEMPT_PARTITION;
    if (may_be_listed(settings->exempt_qos, job->qos))
        return HOLD_EXEMPT_QOS;
    return job->is_interactive && settings->exempt_interactive ? HOLD_EXEMPT_INTERACTIVE
                                                               : HOLD_NONE;
}

static void add_gpu(struct sighting *sighting, const struct rules *rules, const struct usage *usage,
                    int64_t until_ms)
{
    if (usage->state_now == STATE_IDLE) {
        sighting->idle_count++;
        sighting->since_ms = max64(sighting->since_ms, until_ms - usage->quiet_ms);
    } else if (usage->state_now == STATE_HUNG) {
        sighting->hung_count++;
        sighting->since_ms = max64(sighting->since_ms, until_ms - rules->hung_after_ms);
    } else if (state_is_work(usage->state_now)) {
        sighting->working_count++;
    } else {
        sighting->other_count++;
        sighting_hold(sighting, HOLD_UNKNOWN);
    }
    sighting->breaks_ms += usage_work_ms(usage) + usage->state_ms[STATE_UNKNOWN] +
                           usage->state_ms[STATE_SUSPENDED] + usage->state_ms[STATE_DOWN] +
                           usage->other_job_ms;
}

void sighting_add_run(struct sighting *sighting, const struct settings *settings,
                      const struct run *run, const struct summary *summary)
{
    int64_t held = 0;

    sighting->owner = run->job.uid + 1;
    sighting_hold(sighting, exemption(&settings->reclaim, &run->job));
    if (!text_equal(run->job.state, "RUNNING"))
        sighting_hold(sighting, job_is_suspended(&run->job) ? HOLD_SUSPENDED : HOLD_CHANGED);
    if (!run->allocations.count) {
        sighting_hold(sighting, HOLD_COMPONENT);
        return;
    }
    if (!summary || summary->gpus.count != run->allocations.count) {
        sighting->other_count++;
        sighting_hold(sighting, HOLD_BEHIND);
        return;
    }
    for (size_t i = 0; i < run->allocations.count; i++) {
        const struct allocation *allocation = &run->allocations.items[i];

        if (allocation->to_ms)
            continue;
        held++;
        if (allocation->share < 1)
            sighting_hold(sighting, HOLD_SHARED);
        if (allocation->basis != BASIS_SLURM)
            sighting_hold(sighting, HOLD_IN_DOUBT);
        add_gpu(sighting, &settings->rules, &summary->gpus.items[i], summary->until_ms);
    }
    if (held != run->job.gpu_count)
        sighting_hold(sighting, HOLD_IN_DOUBT);
    /* Once is enough: Slurm's indices may not be what they are taken for. */
    if (summary->unheld.count)
        sighting_hold(sighting, HOLD_ELSEWHERE);
    /* A suspension shorter than a window is a break too. */
    sighting->breaks_ms += run->job.switched_s * SECOND_MS;
    sighting->until_ms = max64(sighting->until_ms, summary->until_ms);
}

void sighting_add_reading(struct sighting *sighting, const struct settings *settings,
                          const struct gpu_slice *gpu, struct span window, int64_t now_ms)
{
    const double covered_ms = gpu->figures[FIGURE_UTIL].covered_ms;
    const bool is_quiet = watch_is_quiet(&settings->rules, gpu);
    const bool is_vacant = is_quiet && covered_ms <= 0;

    if (gpu->other_job)
        sighting_hold(sighting, HOLD_SHARED);
    if (gpu->own_elsewhere)
        sighting_hold(sighting, HOLD_ELSEWHERE);
    if (point_max(&gpu->figures[FIGURE_LOST]) > 0)
        sighting_hold(sighting, HOLD_UNKNOWN);
    if (!is_vacant && 2 * covered_ms < (double)span_length_ms(window) &&
        window.to_ms <= now_ms - ON_THE_WAY_MS)
        sighting_hold(sighting, HOLD_SILENT);
    if (settings->reclaim.spare_busy_cpus && gpu->host &&
        point_mean(&gpu->host->figures[HOST_JOB_CPU_USED]) >= BUSY_CPUS)
        sighting->reprieve = HOLD_CPU_WORK;
    /* Only a profiling counter tells of a slice's work, and that can stick at 0 after an Xid. */
    if (gpu->is_mig && (gpu->own || point_max(&gpu->figures[FIGURE_PROCESSES]) > 0))
        sighting->reprieve = HOLD_SLICE_IN_USE;
    /* A hung GPU is never quiet. */
    if (covered_ms > 0 && !is_quiet && !sighting->hung_count) {
        sighting->working_count++;
        sighting->until_ms = max64(sighting->until_ms, window.to_ms);
    }
}

enum state sighting_state(const struct sighting *sighting)
{
    if (sighting->working_count)
        return STATE_WORKING;
    if (sighting->other_count)
        return STATE_UNKNOWN;
    return sighting->hung_count ? STATE_HUNG : sighting->idle_count ? STATE_IDLE : STATE_UNKNOWN;
}

static bool holds_the_same(const struct run *run, const struct job *job)
{
    size_t next = 0;

    vec_each (allocation, &run->allocations) {
        if (allocation->to_ms)
            continue;
        if (next == job->holdings.count ||
            job->holdings.items[next].slurm_index != allocation->slurm_index ||
            !text_equal(job->holdings.items[next].node, allocation->node))
            return false;
        next++;
    }
    return next == job->holdings.count;
}

bool sighting_is_confirmed(const struct run *run, const struct job *job)
{
    const struct job *known = &run->job;

    return text_equal(job->state, "RUNNING") &&
           text_equal(name_of_run(job).text, name_of_run(known).text) &&
           text_equal(name_of_job(job).text, name_of_job(known).text) &&
           job->start_s == known->start_s && job->restarts == known->restarts &&
           job->switched_s == known->switched_s && job->uid == known->uid &&
           text_equal(job->user, known->user) && text_equal(job->account, known->account) &&
           text_equal(job->partition, known->partition) && text_equal(job->qos, known->qos) &&
           job->is_interactive == known->is_interactive && holds_the_same(run, job);
}
