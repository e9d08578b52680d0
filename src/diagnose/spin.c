/* Finds a hang: a kernel that spins, which reads as full utilisation at flat low power and moves no
 * data. A wrong `hung` gets a good job cancelled, so any sign of work clears a GPU, and where the
 * signs that could are missing, it is only noted as a doubt. */
#include <math.h>

#include "base/number.h"
#include "diagnose/watch.h"

#define MEBIBYTE 1048576.0

/* A hang takes this many of a log's samples. */
#define HUNG_SAMPLES 6

/* Percentages. NCCL's kernels spin on up to a third of the SMs. */
#define FULL_UTIL 98
#define LOWEST_UTIL 95
#define SPINNING_SMS 50
#define NO_ACTIVITY 1

/* With only some of the signs, these must be beyond question. */
#define FULLEST_UTIL 99.5
#define LEAST_ACTIVITY 0.25

/* Bytes a second. Spinning on the host's memory, and being monitored, take a little of PCIe. */
#define NO_NVLINK (20 * MEBIBYTE)
#define NO_PCIE (100 * MEBIBYTE)
#define NO_NETWORK (10 * MEBIBYTE)

/* Power is flat within these shares of it, or these watts: from window to window, and within one.
 */
#define FLAT_SHARE 0.1
#define FLAT_WATTS 8
#define RIPPLE_SHARE 0.25
#define RIPPLE_WATTS 20

/* Shares of the GPU's own peak that count as low power: with its memory seen to be still, and not.
 */
#define LOW_OF_PEAK 0.6
#define LOW_OF_PEAK_ALONE 0.45

/* A peak that was held for less than this may have been a warm-up. */
#define PEAK_MS MINUTE_MS

/* Power up to this percentage of the limit, or share of the peak, still deserves a doubt. */
#define DOUBTFUL_OF_LIMIT 65
#define DOUBTFUL_OF_PEAK 0.75

/* A rank is plainly at work from this utilisation on, with memory traffic or this much more power.
 */
#define WORKING_UTIL 25
#define WORKING_POWER 1.5

/* NAN only if both are. */
static double both_ways(const struct gpu_slice *gpu, enum figure rx, enum figure tx)
{
    return fmax(slice_mean(gpu, rx), slice_mean(gpu, tx));
}

static double memory_activity(const struct gpu_slice *gpu)
{
    const bool counters_work = slice_mean(gpu, FIGURE_SM_ACTIVE) > 0;
    const double dram = slice_mean(gpu, FIGURE_DRAM_ACTIVE);

    return fmax(slice_mean(gpu, FIGURE_MEM_ACTIVITY), counters_work || dram > 0 ? dram : NAN);
}

/* A comparison with an unknown value is false. */
static bool shows_work(const struct gpu_slice *gpu)
{
    return memory_activity(gpu) > NO_ACTIVITY ||
           slice_mean(gpu, FIGURE_TENSOR_ACTIVE) > NO_ACTIVITY ||
           slice_mean(gpu, FIGURE_SM_ACTIVE) >= SPINNING_SMS ||
           both_ways(gpu, FIGURE_ENCODER, FIGURE_DECODER) > NO_ACTIVITY ||
           both_ways(gpu, FIGURE_NVLINK_RX, FIGURE_NVLINK_TX) > NO_NVLINK ||
           both_ways(gpu, FIGURE_PCIE_RX, FIGURE_PCIE_TX) > NO_PCIE;
}

static bool seems_to_spin(const struct gpu_slice *gpu)
{
    const struct point *util = &gpu->figures[FIGURE_UTIL];

    return point_mean(util) >= FULL_UTIL && util->min >= LOWEST_UTIL && !shows_work(gpu);
}

bool spin_awaits_a_rank(const struct slice *slice, size_t gpu_count)
{
    double least_power = INFINITY;
    size_t held = 0;
    size_t spinning = 0;
    bool is_awaited = false;

    for (const struct gpu_slice *gpu = slice->gpus; gpu < slice->gpus + gpu_count; gpu++) {
        if (!gpu->released && seems_to_spin(gpu))
            least_power = fmin(least_power, slice_mean(gpu, FIGURE_POWER));
    }
    for (const struct gpu_slice *gpu = slice->gpus; gpu < slice->gpus + gpu_count; gpu++) {
        const bool works = slice_mean(gpu, FIGURE_UTIL) >= WORKING_UTIL &&
                           (memory_activity(gpu) > NO_ACTIVITY ||
                            slice_mean(gpu, FIGURE_POWER) >= WORKING_POWER * least_power);

        if (gpu->released)
            continue;
        held++;
        is_awaited |= works;
        spinning += !works && seems_to_spin(gpu);
    }
    return is_awaited && 2 * spinning >= held;
}

/* Ranks that wait for a slow network look hung, but for this. */
static bool node_is_exchanging(const struct moment *moment, const struct gpu_slice *gpu)
{
    return moment->slice->host_count > 1 && gpu->host &&
           fmax(slice_exchange(gpu->host, HOST_NET_RX, HOST_NET_TX),
                slice_exchange(gpu->host, HOST_RDMA_RX, HOST_RDMA_TX)) > NO_NETWORK;
}

/* The kernel that spins may be somebody else's. Where a site keeps no job in a cgroup, though,
 * every process is outside any job. */
static bool has_company(const struct patient *patient, const struct gpu_slice *gpu)
{
    const bool is_tracked = patient->usage->own_ms ||
                            (gpu->host && gpu->host->figures[HOST_JOB_MEM_USED].covered_ms > 0);

    return gpu->other_job || (gpu->no_job && !gpu->own && is_tracked) ||
           (gpu->is_shared && !gpu->own);
}

struct look {
    bool is_suspect;
    enum doubt doubt;
};

static struct look look_at(const struct patient *patient, const struct moment *moment,
                           const struct gpu_slice *gpu)
{
    const double most = (double)patient->rules->hung_power;
    const double power = slice_mean(gpu, FIGURE_POWER);
    const double of_limit = 100 * power / slice_mean(gpu, FIGURE_POWER_LIMIT);
    const double of_peak = power / patient->usage->peak_power;
    const double memory = memory_activity(gpu);
    const bool is_fullest = slice_mean(gpu, FIGURE_UTIL) >= FULLEST_UTIL;
    const bool has_dropped = patient->watch->peak_ms >= PEAK_MS && !(of_limit > 1.5 * most) &&
                             of_peak <= (isnan(memory) ? LOW_OF_PEAK_ALONE : LOW_OF_PEAK);

    if (isnan(memory) && !(has_dropped && is_fullest))
        return (struct look){ has_dropped || of_limit <= most, DOUBT_NO_MEMORY_READINGS };
    if (!has_dropped && !isfinite(of_limit))
        return (struct look){ true, DOUBT_NO_POWER_READINGS };
    if (!has_dropped && !(of_limit <= most && is_fullest && memory <= LEAST_ACTIVITY))
        return (struct look){ of_limit <= DOUBTFUL_OF_LIMIT || of_peak <= DOUBTFUL_OF_PEAK,
                              DOUBT_SOME_ACTIVITY };
    return (struct look){ true, has_company(patient, gpu)         ? DOUBT_OTHER_PROCESSES
                                : moment->awaits_a_rank           ? DOUBT_WORKING_RANK
                                : node_is_exchanging(moment, gpu) ? DOUBT_NETWORK
                                                                  : DOUBT_NONE };
}

/* One odd reading of power is no sign of work, but one in each of two windows is. */
static bool keeps_rippling(struct watch *watch, const struct point *power)
{
    const bool rippled = watch->rippled;

    watch->rippled = power->max - power->min > fmax(RIPPLE_WATTS, RIPPLE_SHARE * point_mean(power));
    return rippled && watch->rippled;
}

static bool is_level_with(const struct clue *streak, double power)
{
    const double mean = clue_mean(streak, SPIN_POWER);

    return !(fabs(power - mean) > fmax(FLAT_WATTS, FLAT_SHARE * mean));
}

static int64_t hung_after_ms(const struct rules *rules)
{
    return max64(rules->hung_after_ms, HUNG_SAMPLES * rules->sample_ms);
}

static void end_streak(const struct patient *patient, enum draft draft, enum clue_kind kind)
{
    struct clue *streak = &patient->watch->drafts[draft];

    if (streak->length_ms >= hung_after_ms(patient->rules))
        clue_merge(usage_add_clue(patient->usage, kind), streak);
    *streak = (struct clue){ 0 };
}

static void step_streak(const struct patient *patient, enum draft draft, enum clue_kind kind,
                        const struct clue *seen)
{
    if (!seen || !is_level_with(&patient->watch->drafts[draft], clue_mean(seen, SPIN_POWER)))
        end_streak(patient, draft, kind);
    if (seen)
        clue_merge(&patient->watch->drafts[draft], seen);
}

void spin_step(const struct patient *patient, const struct moment *moment,
               const struct gpu_slice *gpu)
{
    struct watch *watch = patient->watch;
    const struct clue *streak = &watch->drafts[DRAFT_SPIN];
    const bool spins = !keeps_rippling(watch, &gpu->figures[FIGURE_POWER]) && seems_to_spin(gpu);
    const struct look look = spins ? look_at(patient, moment, gpu) : (struct look){ 0 };
    const struct clue seen =
        clue_of(moment->span,
                (struct clue_values){ { slice_mean(gpu, FIGURE_POWER), patient->usage->peak_power,
                                        memory_activity(gpu),
                                        fmax(both_ways(gpu, FIGURE_NVLINK_RX, FIGURE_NVLINK_TX),
                                             both_ways(gpu, FIGURE_PCIE_RX, FIGURE_PCIE_TX)) } });

    step_streak(patient, DRAFT_SPIN, CLUE_HUNG, look.is_suspect && !look.doubt ? &seen : NULL);
    step_streak(patient, DRAFT_MAYBE_SPIN, CLUE_MAYBE_HUNG,
                look.is_suspect && look.doubt ? &seen : NULL);
    if (watch->drafts[DRAFT_MAYBE_SPIN].length_ms >= hung_after_ms(patient->rules))
        patient->usage->doubt = look.doubt;
    watch->is_hung = streak->length_ms >= hung_after_ms(patient->rules);
    if (watch->is_hung)
        track_paint(&watch->track, streak->span, STATE_HUNG, 0);
}

void spin_end(const struct patient *patient)
{
    end_streak(patient, DRAFT_SPIN, CLUE_HUNG);
    end_streak(patient, DRAFT_MAYBE_SPIN, CLUE_MAYBE_HUNG);
    patient->watch->is_hung = false;
}
