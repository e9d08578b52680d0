/* Finds starvation: gaps that keep coming, and take much of the time. It judges whole cycles, from
 * the start of one gap to the start of the next, so that their length does not sway the share. */
#include <math.h>

#include "base/number.h"
#include "diagnose/watch.h"
#include "model/rhythm.h"

/* Cycles are judged once there are this many, over this long. */
#define CYCLES_JUDGED 3
#define CYCLES_MS (2 * MINUTE_MS)

/* Most of their time must be in cycles that have nearly the share of gaps by themselves. */
#define NEARLY 0.8

/* The gaps have stopped coming after this long, or after some cycles' length but a minute at least.
 */
#define LONGEST_CYCLE_MS (5 * MINUTE_MS)
#define CYCLES_MISSED 4
#define LONGEST_CYCLE_SAMPLES 40

/* A rank that waits for another shows this utilisation, with its memory still, and this share of
 * its peak power at most. */
#define STALL_UTIL 90
#define STALL_POWER 0.45

/* A sender that counts no gaps still tells the lowest and highest reading of each window. */
static void estimate_gaps(const struct watch *watch, const struct point *util, double *share,
                          double *count)
{
    const double mean = point_mean(util);

    *share = util->max <= RHYTHM_GAP_UTIL  ? 100
             : util->min > RHYTHM_GAP_UTIL ? 0
                                           : 100 * (util->max - mean) / (util->max - util->min);
    *count = *share == 100
                 ? watch->last_gap_share == 0
                 : *share > 0 && watch->last_gap_share < 100 && util->max >= RHYTHM_WORK_UTIL;
}

/* The percentage of a window in which the GPU only spun, going by its power. */
static double stalled_share(const struct patient *patient, const struct gpu_slice *gpu)
{
    const struct point *power = &gpu->figures[FIGURE_POWER];
    const struct point *memory = &gpu->figures[FIGURE_MEM_ACTIVITY];
    const double work = fmax(power->max, point_max(&patient->usage->figures[FIGURE_POWER]));

    if (gpu->figures[FIGURE_UTIL].min < STALL_UTIL || memory->covered_ms <= 0 || memory->min > 0 ||
        power->covered_ms <= 0 || !(power->min <= STALL_POWER * work && work > 0))
        return 0;
    if (power->max <= STALL_POWER * work)
        return memory->max > 1 ? 0 : 100;
    return 100 * (power->max - point_mean(power)) / (power->max - power->min);
}

struct stint swing_measure(const struct patient *patient, const struct gpu_slice *gpu,
                           struct span span)
{
    struct watch *watch = patient->watch;
    const struct point util = slice_util(gpu);
    /* A vacant slice has no utilisation, and does nothing. */
    const double mean = fmax(point_mean(&util), 0);
    const double stalled = stalled_share(patient, gpu);
    double share = slice_mean(gpu, FIGURE_GAP_SHARE);
    double rate = slice_mean(gpu, FIGURE_GAP_RATE);

    if (isnan(share) || isnan(rate) || mean > slice_mean(gpu, FIGURE_UTIL)) {
        estimate_gaps(watch, &util, &share, &rate);
        rate *= MINUTE_MS / (double)span_length_ms(span);
    }
    if (stalled > 0) {
        share = stalled;
        rate = (stalled == 100 ? watch->last_gap_share == 0 : watch->last_gap_share < 100) *
               (MINUTE_MS / (double)span_length_ms(span));
        patient->usage->stalled_ms += stalled / 100 * (double)span_length_ms(span);
    }
    watch->last_gap_share = share;
    return (struct stint){
        clue_of(span, (struct clue_values){ { mean, slice_mean(gpu, FIGURE_POWER),
                                              slice_mean(gpu, FIGURE_POWER_LIMIT),
                                              slice_counter(gpu, FIGURE_SM_ACTIVE) } }),
        clue_of(span, (struct clue_values){ { mean * (1 - stalled / 100), share, rate,
                                              util.max >= RHYTHM_WORK_UTIL ? util.max : NAN } })
    };
}

/* Rates are rounded on their way here. */
double swing_gap_count(const struct clue *swing)
{
    return round(swing->sums[SWING_GAP_RATE] / MINUTE_MS * 5) / 5;
}

/* A low steady load with a rare spike is no swing: the bursts must carry the work. */
static bool is_gappy(const struct patient *patient, const struct clue *swing)
{
    const double share = clue_mean(swing, SWING_GAP_SHARE);

    return share >= (double)patient->rules->starved_gaps &&
           (1 - share / 100) * clue_mean(swing, SWING_PEAK) >= clue_mean(swing, SWING_UTIL) / 2;
}

static int64_t cycle_ms(const struct clue *swing)
{
    return llround((double)swing->length_ms / fmax(swing_gap_count(swing), 1));
}

static void paint(const struct patient *patient, const struct clue *swing)
{
    track_paint(&patient->watch->track, swing->span, STATE_STARVED,
                1 - clue_mean(swing, SWING_UTIL) / 100);
    clue_merge(usage_add_clue(patient->usage, CLUE_STARVED), swing);
}

static void add_cycle(const struct patient *patient)
{
    struct watch *watch = patient->watch;
    const struct clue *cycle = &watch->drafts[DRAFT_CYCLE];

    if (clue_mean(cycle, SWING_GAP_SHARE) >= NEARLY * (double)patient->rules->starved_gaps)
        watch->gappy_ms += cycle->length_ms;
    clue_merge(&watch->drafts[DRAFT_CYCLES], cycle);
}

/* A few short cycles, as when work begins or ends, do not make long healthy ones starved. */
static void judge_cycles(const struct patient *patient)
{
    struct watch *watch = patient->watch;
    struct clue *cycles = &watch->drafts[DRAFT_CYCLES];
    const bool is_starved = is_gappy(patient, cycles) && 2 * watch->gappy_ms >= cycles->length_ms &&
                            (watch->starved_cycle_ms || swing_gap_count(cycles) >= CYCLES_JUDGED);

    if (!cycles->length_ms)
        return;
    if (is_starved)
        paint(patient, cycles);
    watch->starved_cycle_ms = is_starved ? max64(cycle_ms(cycles), 1) : 0;
    *cycles = (struct clue){ 0 };
    watch->gappy_ms = 0;
}

/* 0 while there is no rhythm to go by. */
static int64_t usual_cycle_ms(const struct watch *watch)
{
    const struct clue *cycles = &watch->drafts[DRAFT_CYCLES];

    return max64(watch->starved_cycle_ms,
                 swing_gap_count(cycles) >= CYCLES_JUDGED - 1 ? cycle_ms(cycles) : 0);
}

void swing_end(const struct patient *patient)
{
    struct watch *watch = patient->watch;
    struct clue *cycle = &watch->drafts[DRAFT_CYCLE];

    /* The unfinished cycle is one more of the same, unless it is overdue. */
    if (cycle->length_ms <= 2 * usual_cycle_ms(watch) + 2 * WINDOW_MS) {
        struct clue *cycles = &watch->drafts[DRAFT_CYCLES];

        /* Where the last ones were starved, part of a cycle is too little to say otherwise. */
        if (watch->starved_cycle_ms && cycle->length_ms && !cycles->length_ms)
            paint(patient, cycle);
        else
            add_cycle(patient);
    }
    judge_cycles(patient);
    *cycle = (struct clue){ 0 };
    watch->starved_cycle_ms = 0;
}

static bool gaps_have_stopped(const struct patient *patient)
{
    const int64_t usual_ms = usual_cycle_ms(patient->watch);
    const int64_t sparse_ms = LONGEST_CYCLE_SAMPLES * patient->rules->sample_ms;
    const struct clue *cycle = &patient->watch->drafts[DRAFT_CYCLE];

    /* Sparse samples miss most bursts, so what looks like one gap may be many. */
    if (clue_mean(cycle, SWING_GAP_SHARE) > 50 && cycle->length_ms < sparse_ms)
        return false;
    return cycle->length_ms >=
           (usual_ms ? min64(max64(CYCLES_MISSED * usual_ms, 2 * MINUTE_MS), LONGEST_CYCLE_MS)
                     : LONGEST_CYCLE_MS);
}

void swing_step(const struct patient *patient, const struct stint *stint)
{
    struct watch *watch = patient->watch;
    struct clue *cycles = &watch->drafts[DRAFT_CYCLES];
    struct clue *cycle = &watch->drafts[DRAFT_CYCLE];

    if (stint->swing.sums[SWING_GAP_RATE] > 0) {
        /* Long work before the first gap is no part of a cycle. */
        if (cycle->sums[SWING_GAP_RATE] > 0 || cycle->length_ms < MINUTE_MS)
            add_cycle(patient);
        *cycle = (struct clue){ 0 };
        if (swing_gap_count(cycles) >= CYCLES_JUDGED && cycles->length_ms >= CYCLES_MS)
            judge_cycles(patient);
    }
    clue_merge(cycle, &stint->swing);
    /* The bursts that ended a start-up come together, and are whole cycles. */
    if (stint->swing.length_ms > WINDOW_MS && swing_gap_count(&stint->swing) >= CYCLES_JUDGED) {
        add_cycle(patient);
        *cycle = (struct clue){ 0 };
        judge_cycles(patient);
    }
    if (gaps_have_stopped(patient))
        swing_end(patient);
}

bool swing_seems_starved(const struct patient *patient)
{
    const struct watch *watch = patient->watch;
    struct clue so_far = watch->drafts[DRAFT_CYCLES];

    clue_merge(&so_far, &watch->drafts[DRAFT_CYCLE]);
    return watch->starved_cycle_ms || (swing_gap_count(&so_far) >= 2 && is_gappy(patient, &so_far));
}
