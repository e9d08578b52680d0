#include "diagnose/sleuth.h"

#include <math.h>

/* A streak may miss a quarter of its time, and one that was kept goes on after a break this short.
 */
#define HITS_PER_MISS 3
#define BREAK_MS (30 * SECOND_MS)

#define THROTTLED_SHARE 20
#define THROTTLED_MS (30 * SECOND_MS)
#define STRAY_MS MINUTE_MS

/* Bytes a second each way, and the share of that which idle RDMA ports stay under. */
#define HEAVY_TCP (50 * 1048576.0)
#define IDLE_RDMA_SHARE 0.01
#define TCP_MS (2 * MINUTE_MS)

/* A GPU takes this long to warm up to a new load. Degrees above that count if it gets hot, or if
 * they are many. */
#define WARM_UP_MS (5 * MINUTE_MS)
#define SLOWING 0.8
#define WARMER 8
#define HOT 75
#define MUCH_WARMER 12

void sleuth_persist(const struct patient *patient, enum clue_kind kind, const struct moment *moment,
                    const struct clue_values *seen, int64_t needed_ms)
{
    struct watch *watch = patient->watch;
    struct streak *streak = NULL;

    vec_each (open, &watch->streaks)
        streak = open->kind == kind ? open : streak;
    if (!streak && !seen)
        return;
    if (!streak) {
        streak = vec_push(&watch->streaks);
        streak->kind = kind;
    }
    if (seen) {
        const struct clue clue = clue_of(moment->span, *seen);
        const struct clue *kept = usage_clue(patient->usage, kind);

        clue_merge(&streak->clue, &clue);
        if (streak->clue.length_ms < needed_ms &&
            !(kept->length_ms && moment->span.from_ms - kept->span.to_ms < BREAK_MS))
            return;
        clue_merge(usage_add_clue(patient->usage, kind), &streak->clue);
    } else {
        streak->missed_ms += span_length_ms(moment->span);
        if (HITS_PER_MISS * streak->missed_ms <= streak->clue.length_ms)
            return;
    }
    *streak = watch->streaks.items[--watch->streaks.count];
    if (!watch->streaks.count)
        vec_free(&watch->streaks);
}

static void note_if(const struct patient *patient, enum clue_kind kind, const struct moment *moment,
                    bool is_seen, int64_t needed_ms)
{
    sleuth_persist(patient, kind, moment, is_seen ? &(struct clue_values){ { 0 } } : NULL,
                   needed_ms);
}

static void check_throttling(const struct patient *patient, const struct moment *moment,
                             const struct gpu_slice *gpu)
{
    const struct clue_values seen = {
        { slice_mean(gpu, FIGURE_THROTTLE_THERMAL), slice_mean(gpu, FIGURE_THROTTLE_HARDWARE),
          slice_mean(gpu, FIGURE_THROTTLE_BRAKE), slice_mean(gpu, FIGURE_SM_CLOCK) }
    };
    const double most =
        fmax(fmax(seen.of[THROTTLE_THERMAL], seen.of[THROTTLE_HARDWARE]), seen.of[THROTTLE_BRAKE]);

    sleuth_persist(patient, CLUE_THROTTLED, moment, most >= THROTTLED_SHARE ? &seen : NULL,
                   THROTTLED_MS);
}

static void check_network(const struct patient *patient, const struct moment *moment,
                          const struct host_slice *host)
{
    const double tcp = slice_exchange(host, HOST_NET_RX, HOST_NET_TX);
    const double rdma = slice_exchange(host, HOST_RDMA_RX, HOST_RDMA_TX);

    sleuth_persist(patient, CLUE_TCP, moment,
                   tcp >= HEAVY_TCP && rdma <= IDLE_RDMA_SHARE * tcp
                       ? &(struct clue_values){ { tcp, rdma } }
                       : NULL,
                   TCP_MS);
}

/* Heat may itself bring the power down, so that has more room to fall than to rise. */
static bool is_same_load(const struct clue *baseline, const struct clue *minute)
{
    const double power = clue_mean(minute, WARMTH_POWER) / clue_mean(baseline, WARMTH_POWER);

    return fabs(clue_mean(minute, WARMTH_UTIL) - clue_mean(baseline, WARMTH_UTIL)) <= 12 &&
           !(power > 1.1) && !(power < 0.7);
}

/* A rise that slowed from the first half of the warm-up to the second goes on slowing likewise. */
static double rise_to_come(const struct watch *watch)
{
    const double first = watch->early_temperatures[1] - watch->early_temperatures[0];
    const double second = watch->baseline_temperature - watch->early_temperatures[1];

    return second > 0 && second < SLOWING * first ? second * second / (first - second) : 0;
}

static void judge_warmth(const struct patient *patient, const struct clue *minute)
{
    struct watch *watch = patient->watch;
    struct clue *baseline = &watch->drafts[DRAFT_BASELINE];
    const struct clue *kept = usage_clue(patient->usage, CLUE_WARMING);
    const double temperature = clue_mean(minute, WARMTH_TEMPERATURE);
    const double rise = temperature - watch->baseline_temperature - rise_to_come(watch);
    struct clue worst;

    if (!baseline->length_ms || !is_same_load(baseline, minute)) {
        *baseline = (struct clue){ 0 };
        watch->baseline_temperature = 0;
    }
    if (baseline->length_ms < WARM_UP_MS) {
        if (baseline->length_ms < WARM_UP_MS / 2)
            watch->early_temperatures[baseline->length_ms > 0] = temperature;
        clue_merge(baseline, minute);
        watch->baseline_temperature = fmax(watch->baseline_temperature, temperature);
        return;
    }
    if (rise < (temperature >= HOT ? WARMER : MUCH_WARMER))
        return;
    worst = clue_of((struct span){ kept->length_ms ? kept->span.from_ms : baseline->span.to_ms,
                                   minute->span.to_ms },
                    (struct clue_values){
                        { clue_mean(baseline, WARMTH_UTIL), clue_mean(baseline, WARMTH_POWER),
                          fmax(temperature, clue_mean(kept, WARMTH_TEMPERATURE)),
                          fmin(watch->baseline_temperature, clue_mean(kept, WARMTH_BEFORE)) } });
    *usage_add_clue(patient->usage, CLUE_WARMING) = worst;
}

static void check_warmth(const struct patient *patient, const struct moment *moment,
                         const struct gpu_slice *gpu)
{
    struct clue *minute = &patient->watch->drafts[DRAFT_MINUTE];
    const struct clue seen =
        clue_of(moment->span,
                (struct clue_values){ { slice_mean(gpu, FIGURE_UTIL), slice_mean(gpu, FIGURE_POWER),
                                        slice_mean(gpu, FIGURE_TEMPERATURE) } });

    if (isnan(clue_mean(&seen, WARMTH_TEMPERATURE)))
        return;
    clue_merge(minute, &seen);
    if (minute->length_ms >= MINUTE_MS) {
        judge_warmth(patient, minute);
        *minute = (struct clue){ 0 };
    }
}

static void estimate_flops(const struct patient *patient, const struct moment *moment,
                           const struct gpu_slice *gpu)
{
    const double share = slice_counter(gpu, FIGURE_TENSOR_ACTIVE) *
                         slice_mean(gpu, FIGURE_SM_CLOCK) / slice_mean(gpu, FIGURE_SM_CLOCK_MAX);
    const struct clue seen = clue_of(moment->span, (struct clue_values){ { share } });

    if (isfinite(share))
        clue_merge(usage_add_clue(patient->usage, CLUE_FLOPS), &seen);
}

static void examine(const struct patient *patient, const struct moment *moment,
                    const struct gpu_slice *gpu)
{
    const enum sight sight = patient->watch->sight;

    if (sight == SIGHT_RELEASED || sight == SIGHT_SUSPENDED)
        return;
    note_if(patient, CLUE_LOST, moment, sight == SIGHT_LOST, 0);
    note_if(patient, CLUE_OTHER_JOB, moment, gpu->intruder && !gpu->is_shared, STRAY_MS);
    note_if(patient, CLUE_NO_JOB, moment, gpu->no_job && !gpu->is_shared, STRAY_MS);
    if (sight == SIGHT_QUIET || sight == SIGHT_BUSY)
        estimate_flops(patient, moment, gpu);
    if (sight != SIGHT_BUSY)
        return;
    check_throttling(patient, moment, gpu);
    if (patient->watch->last_gap_share <= 50)
        check_warmth(patient, moment, gpu);
    if (gpu->host && moment->slice->host_count > 1)
        check_network(patient, moment, gpu->host);
}

void sleuth_step(const struct patient *patients, size_t count, const struct moment *moment)
{
    for (size_t i = 0; i < count; i++)
        examine(&patients[i], moment, &moment->slice->gpus[i]);
    if (count > 1)
        sleuth_compare_peers(patients, count, moment);
}
