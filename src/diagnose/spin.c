/* Finds a hang: a kernel that spins, which reads as full utilisation at flat low power and moves no
 * data. A wrong `hung` gets a good job cancelled, so any sign of work clears a GPU, and where the
 * signs that could are missing, it is only noted as a doubt. */
#include <math.h>

#include "diagnose/watch.h"

#define MEBIBYTE 1048576.0

/* Percentages. NCCL's kernels spin on up to a third of the SMs. */
#define FULL_UTIL 95
#define LOWEST_UTIL 80
#define SPINNING_SMS 50
#define NO_ACTIVITY 1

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
    const struct point *power = &gpu->figures[FIGURE_POWER];

    return memory_activity(gpu) > NO_ACTIVITY ||
           slice_mean(gpu, FIGURE_TENSOR_ACTIVE) > NO_ACTIVITY ||
           slice_mean(gpu, FIGURE_SM_ACTIVE) >= SPINNING_SMS ||
           both_ways(gpu, FIGURE_ENCODER, FIGURE_DECODER) > NO_ACTIVITY ||
           both_ways(gpu, FIGURE_NVLINK_RX, FIGURE_NVLINK_TX) > NO_NVLINK ||
           both_ways(gpu, FIGURE_PCIE_RX, FIGURE_PCIE_TX) > NO_PCIE ||
           power->max - power->min > fmax(RIPPLE_WATTS, RIPPLE_SHARE * point_mean(power));
}

/* Ranks that wait for a slow network look hung, but for this. */
static bool node_is_exchanging(const struct moment *moment, const struct gpu_slice *gpu)
{
    return moment->slice->host_count > 1 && gpu->host &&
           fmax(slice_exchange(gpu->host, HOST_NET_RX, HOST_NET_TX),
                slice_exchange(gpu->host, HOST_RDMA_RX, HOST_RDMA_TX)) > NO_NETWORK;
}

enum look {
    LOOK_CLEAR,
    LOOK_DOUBTFUL,
    LOOK_HUNG,
};

static enum look look_at(const struct patient *patient, const struct moment *moment,
                         const struct gpu_slice *gpu)
{
    const struct point *util = &gpu->figures[FIGURE_UTIL];
    const double power = slice_mean(gpu, FIGURE_POWER);
    const double of_limit = 100 * power / slice_mean(gpu, FIGURE_POWER_LIMIT);
    const double of_peak = power / patient->usage->peak_power;
    const bool sees_memory = !isnan(memory_activity(gpu));
    const bool is_far_below_limit = of_limit <= (double)patient->rules->hung_power;
    const bool has_dropped = of_peak <= (sees_memory ? LOW_OF_PEAK : LOW_OF_PEAK_ALONE) &&
                             !(of_limit > 1.5 * (double)patient->rules->hung_power);

    if (!(point_mean(util) >= FULL_UTIL) || util->min < LOWEST_UTIL || shows_work(gpu))
        return LOOK_CLEAR;
    if (has_dropped || (is_far_below_limit && sees_memory))
        return node_is_exchanging(moment, gpu) ? LOOK_DOUBTFUL : LOOK_HUNG;
    return is_far_below_limit || (sees_memory && !isfinite(of_limit)) ? LOOK_DOUBTFUL : LOOK_CLEAR;
}

static bool is_level_with(const struct clue *streak, double power)
{
    const double mean = clue_mean(streak, SPIN_POWER);

    return !(fabs(power - mean) > fmax(FLAT_WATTS, FLAT_SHARE * mean));
}

static void end_streak(const struct patient *patient, enum draft draft, enum clue_kind kind)
{
    struct clue *streak = &patient->watch->drafts[draft];

    if (streak->length_ms >= patient->rules->hung_after_ms)
        clue_merge(&patient->usage->clues[kind], streak);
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
    const enum look look = look_at(patient, moment, gpu);
    const struct clue seen =
        clue_of(moment->span,
                (struct clue_values){ { slice_mean(gpu, FIGURE_POWER), patient->usage->peak_power,
                                        memory_activity(gpu),
                                        fmax(both_ways(gpu, FIGURE_NVLINK_RX, FIGURE_NVLINK_TX),
                                             both_ways(gpu, FIGURE_PCIE_RX, FIGURE_PCIE_TX)) } });

    step_streak(patient, DRAFT_SPIN, CLUE_HUNG, look == LOOK_HUNG ? &seen : NULL);
    step_streak(patient, DRAFT_STREAKS + CLUE_MAYBE_HUNG, CLUE_MAYBE_HUNG,
                look == LOOK_DOUBTFUL ? &seen : NULL);
    watch->is_hung = streak->length_ms >= patient->rules->hung_after_ms;
    if (watch->is_hung)
        track_paint(&watch->track, streak->span, STATE_HUNG, 0);
}

void spin_end(const struct patient *patient)
{
    end_streak(patient, DRAFT_SPIN, CLUE_HUNG);
    end_streak(patient, DRAFT_STREAKS + CLUE_MAYBE_HUNG, CLUE_MAYBE_HUNG);
    patient->watch->is_hung = false;
}
