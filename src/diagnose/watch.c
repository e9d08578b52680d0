#include "diagnose/watch.h"

#include <math.h>

#include "base/number.h"

/* An empty MIG slice shows some tens of MiB in use, and a CUDA context takes hundreds. */
#define VACANT_BYTES (128.0 * 1048576)

/* A single reading of up to this many times idle_util is a blip, as a display or a monitor causes.
 */
#define BLIP 5

/* Work that comes in bursts is sustained once there have been this many. */
#define BURSTS_SUSTAINED 3
#define MOSTLY_GAPS 70

/* A log's samples may all fall in gaps. So idleness takes this many, and many more where work has
 * mostly been seen a sample or two at a time. */
#define IDLE_SAMPLES 6
#define IDLE_SAMPLES_AMID_BURSTS 30

/* A long quiet spell, or a spin, goes on after readings were missing for up to this long. */
#define BRIDGED_MS (30 * SECOND_MS)

/* Memory that grew by this much, this lately, is still being filled. */
#define GROWTH_BYTES (64.0 * 1048576)
#define GROWING_MS (30 * SECOND_MS)

/* Power within this share of the peak is about the peak. */
#define NEAR_PEAK 0.75

/* All that can be told of a MIG slice without its counters is whether anything is on it. */
static bool is_vacant(const struct gpu_slice *gpu)
{
    return gpu->is_mig && gpu->figures[FIGURE_UTIL].covered_ms <= 0 &&
           point_max(&gpu->figures[FIGURE_PROCESSES]) == 0 &&
           point_max(&gpu->figures[FIGURE_MEM_USED]) <= VACANT_BYTES;
}

bool watch_is_quiet(const struct rules *rules, const struct gpu_slice *gpu)
{
    const struct point util = slice_util(gpu);
    const double idle_util = (double)rules->idle_util;

    /* A slice has one reading for the whole window, where a card has one for each second. */
    if (gpu->is_mig)
        return is_vacant(gpu) || point_max(&util) * WINDOW_MS <= idle_util * SECOND_MS;
    return point_mean(&util) <= idle_util && util.max <= BLIP * idle_util;
}

bool watch_is_in_doubt(const struct rules *rules, const struct gpu_slice *gpu)
{
    return !gpu->own && (gpu->own_elsewhere || (gpu->other_job && !watch_is_quiet(rules, gpu)));
}

static enum sight look(const struct rules *rules, const struct moment *moment,
                       const struct gpu_slice *gpu)
{
    if (gpu->released)
        return SIGHT_RELEASED;
    if (point_max(&gpu->figures[FIGURE_LOST]) > 0)
        return SIGHT_LOST;
    if (moment->slice->kind == SLICE_SUSPENDED)
        return SIGHT_SUSPENDED;
    if (2 * gpu->figures[is_vacant(gpu) ? FIGURE_PROCESSES : FIGURE_UTIL].covered_ms <
            (double)span_length_ms(moment->span) ||
        watch_is_in_doubt(rules, gpu))
        return SIGHT_NOTHING;
    if (!watch_is_quiet(rules, gpu))
        return SIGHT_BUSY;
    return moment->slice->kind == SLICE_MAYBE_SUSPENDED ? SIGHT_NOTHING : SIGHT_QUIET;
}

/* The draft of a load is followed by that of its swings. */
static void gather(struct watch *watch, enum draft load, const struct stint *stint)
{
    clue_merge(&watch->drafts[load], &stint->load);
    clue_merge(&watch->drafts[load + 1], &stint->swing);
}

static void forget(struct watch *watch, enum draft load)
{
    watch->drafts[load] = watch->drafts[load + 1] = (struct clue){ 0 };
}

static void step_work(const struct patient *patient, const struct stint *stint)
{
    level_step(patient, stint);
    swing_step(patient, stint);
}

static void end_work(const struct patient *patient)
{
    level_end(patient);
    swing_end(patient);
}

static struct span last_of(int64_t length_ms, int64_t end_ms)
{
    return (struct span){ end_ms - length_ms, end_ms };
}

/* A short spell is a pause within work, such as a checkpoint, if work is seen next to it. */
static void end_spell(const struct patient *patient, int64_t end_ms, bool work_follows)
{
    struct watch *watch = patient->watch;

    if (!work_follows && !watch->after_work)
        track_paint(&watch->track, last_of(watch->pending_ms, end_ms), STATE_UNKNOWN, 0);
    patient->usage->quiet_ms = watch->pending_ms = 0;
    watch->drafts[DRAFT_HOLDING] = (struct clue){ 0 };
    watch->after_work = work_follows;
}

static bool has_worked_in_bursts(const struct patient *patient)
{
    const struct clue *swing = &patient->watch->drafts[DRAFT_BURSTS_SWING];

    return swing_gap_count(swing) >= BURSTS_SUSTAINED &&
           (double)swing->length_ms * (1 - clue_mean(swing, SWING_GAP_SHARE) / 100) >=
               (double)patient->rules->sustained_work_ms;
}

static void fall_idle(const struct patient *patient, const struct moment *moment)
{
    struct watch *watch = patient->watch;
    const struct span spell =
        last_of(max64(patient->usage->quiet_ms, span_length_ms(watch->drafts[DRAFT_HOLDING].span)),
                moment->span.to_ms);

    end_work(patient);
    forget(watch, DRAFT_BURSTS_LOAD);
    track_paint(&watch->track, spell, STATE_IDLE, 0);
    track_recast_startup(&watch->track, spell, STATE_STARTUP);
    watch->pending_ms = 0;
    /* Only the latest spell is described. */
    *usage_add_clue(patient->usage, CLUE_IDLE) = watch->drafts[DRAFT_HOLDING];
}

static bool is_bursty(const struct patient *patient)
{
    const struct watch *watch = patient->watch;

    return watch->busy_stretches >= 2 &&
           watch->busy_ms <= watch->busy_stretches * (2 * patient->rules->sample_ms + WINDOW_MS);
}

static int64_t idle_after_ms(const struct patient *patient, const struct moment *moment)
{
    return max64(moment->idle_after_ms,
                 patient->rules->sample_ms *
                     (is_bursty(patient) ? IDLE_SAMPLES_AMID_BURSTS : IDLE_SAMPLES));
}

static void step_quiet(const struct patient *patient, const struct moment *moment,
                       const struct gpu_slice *gpu, const struct stint *stint)
{
    struct watch *watch = patient->watch;
    const struct clue holding =
        clue_of(moment->span, (struct clue_values){ { slice_mean(gpu, FIGURE_PROCESSES),
                                                      slice_mean(gpu, FIGURE_MEM_USED) } });

    patient->usage->quiet_ms += holding.length_ms;
    clue_merge(&watch->drafts[DRAFT_HOLDING], &holding);
    forget(watch, DRAFT_STRETCH_LOAD);
    if (patient->usage->quiet_ms >= idle_after_ms(patient, moment)) {
        fall_idle(patient, moment);
        return;
    }
    if (watch->drafts[DRAFT_BURSTS_LOAD].length_ms)
        gather(watch, DRAFT_BURSTS_LOAD, stint);
    watch->has_worked |= has_worked_in_bursts(patient);
    if (!moment->is_starting) {
        watch->pending_ms += holding.length_ms;
        step_work(patient, stint);
    }
}

static void step_busy(const struct patient *patient, const struct moment *moment,
                      const struct stint *stint)
{
    struct watch *watch = patient->watch;

    watch->busy_stretches += !watch->was_busy || patient->usage->quiet_ms;
    watch->busy_ms += stint->load.length_ms;
    end_spell(patient, moment->span.from_ms, true);
    watch->was_busy = true;
    if (!watch->has_worked) {
        gather(watch, DRAFT_STRETCH_LOAD, stint);
        gather(watch, DRAFT_BURSTS_LOAD, stint);
        watch->has_worked =
            watch->drafts[DRAFT_STRETCH_LOAD].length_ms >= patient->rules->sustained_work_ms;
    }
    if (!moment->is_starting)
        step_work(patient, stint);
}

static bool is_bridged(const struct watch *watch)
{
    return watch->blind_ms && watch->blind_ms <= BRIDGED_MS;
}

static void step_unjudged(const struct patient *patient, const struct moment *moment)
{
    struct watch *watch = patient->watch;

    end_work(patient);
    if (!is_bridged(watch) || patient->usage->quiet_ms < patient->rules->idle_after_ms)
        end_spell(patient, moment->span.from_ms, false);
    else if (watch->pending_ms)
        watch->pending_ms += span_length_ms(moment->span);
    forget(patient->watch, DRAFT_STRETCH_LOAD);
    forget(patient->watch, DRAFT_BURSTS_LOAD);
}

static void note_power(const struct patient *patient, double power, int64_t length_ms)
{
    struct watch *watch = patient->watch;
    double kept_up;

    power = watch->sight == SIGHT_BUSY && !isnan(power) ? power : 0;
    kept_up = fmin(power, watch->last_power);
    if (patient->usage->peak_power < NEAR_PEAK * kept_up)
        watch->peak_ms = 0;
    patient->usage->peak_power = fmax(patient->usage->peak_power, kept_up);
    watch->peak_ms += power > 0 && power >= NEAR_PEAK * patient->usage->peak_power ? length_ms : 0;
    watch->last_power = power;
}

static void note_memory(struct watch *watch, const struct point *used, int64_t time_ms)
{
    if (used->covered_ms <= 0)
        return;
    if (used->max - (watch->last_memory > 0 ? watch->last_memory : used->min) >= GROWTH_BYTES)
        watch->grew_ms = time_ms;
    watch->last_memory = used->max;
}

void watch_step(const struct patient *patient, const struct moment *moment,
                const struct gpu_slice *gpu)
{
    static const enum state states[] = {
        [SIGHT_LOST] = STATE_DOWN,       [SIGHT_SUSPENDED] = STATE_SUSPENDED,
        [SIGHT_NOTHING] = STATE_UNKNOWN, [SIGHT_QUIET] = STATE_WORKING,
        [SIGHT_BUSY] = STATE_WORKING,
    };
    struct watch *watch = patient->watch;
    const enum sight sight = look(patient->rules, moment, gpu);
    const bool is_seen = sight == SIGHT_QUIET || sight == SIGHT_BUSY;
    const int64_t length_ms = span_length_ms(moment->span);
    const struct stint stint = swing_measure(patient, gpu, moment->span);

    watch->sight = sight;
    watch->was_doubted |= gpu->own_elsewhere && !gpu->own;
    /* Readings that are there, but cannot be used, are never bridged. */
    watch->blind_ms = sight != SIGHT_NOTHING ? 0
                      : 2 * gpu->figures[FIGURE_UTIL].covered_ms < (double)length_ms
                          ? watch->blind_ms + length_ms
                          : BRIDGED_MS + 1;
    note_power(patient, slice_mean(gpu, FIGURE_POWER), length_ms);
    note_memory(watch, &gpu->figures[FIGURE_MEM_USED], moment->span.to_ms);
    /* Another job may run on a suspended one's GPU. */
    if (sight != SIGHT_RELEASED)
        track_append(&watch->track, moment->span,
                     is_seen && moment->is_starting ? STATE_STARTUP : states[sight],
                     sight == SIGHT_SUSPENDED ? NAN : slice_mean(gpu, FIGURE_POWER));
    if (sight == SIGHT_QUIET)
        step_quiet(patient, moment, gpu, &stint);
    else if (sight == SIGHT_BUSY)
        step_busy(patient, moment, &stint);
    else
        step_unjudged(patient, moment);
    if (sight == SIGHT_BUSY)
        spin_step(patient, moment, gpu);
    else if (!is_bridged(watch))
        spin_end(patient);
}

int64_t watch_end_startup(const struct patient *patient)
{
    struct watch *watch = patient->watch;
    const struct clue *bursts = &watch->drafts[DRAFT_BURSTS_SWING];
    /* Earlier bursts were work too, unless they were only the blips of a model that loads. */
    const bool is_bursts =
        (swing_gap_count(bursts) >= 1 && clue_mean(bursts, SWING_GAP_SHARE) <= MOSTLY_GAPS) ||
        (swing_gap_count(bursts) >= BURSTS_SUSTAINED &&
         watch->drafts[DRAFT_STRETCH_LOAD].length_ms < patient->rules->sustained_work_ms);
    const enum draft load = is_bursts ? DRAFT_BURSTS_LOAD : DRAFT_STRETCH_LOAD;
    const struct stint work = { watch->drafts[load], watch->drafts[load + 1] };

    if (!work.load.length_ms)
        return INT64_MAX;
    if (track_recast_startup(&watch->track, work.load.span, STATE_WORKING)) {
        watch->drafts[DRAFT_LEVEL] = watch->drafts[DRAFT_LULL] = (struct clue){ 0 };
        watch->drafts[DRAFT_CYCLES] = watch->drafts[DRAFT_CYCLE] = (struct clue){ 0 };
        watch->gappy_ms = 0;
        watch->pending_ms = patient->usage->quiet_ms;
        level_step(patient, &work);
        /* Work often begins with a stutter, which is no cycle. */
        if (swing_gap_count(&work.swing) > 1 || clue_mean(&work.swing, SWING_GAP_SHARE) <= 50)
            swing_step(patient, &work);
    }
    return work.load.span.from_ms;
}

int64_t watch_settled_ms(const struct patient *patient, int64_t until_ms)
{
    static const enum draft painted[] = { DRAFT_LEVEL, DRAFT_LULL, DRAFT_CYCLES, DRAFT_CYCLE,
                                          DRAFT_SPIN };
    const struct watch *watch = patient->watch;
    int64_t settled_ms = until_ms - watch->pending_ms;

    for (size_t i = 0; i < COUNT_OF(painted); i++) {
        const struct clue *draft = &watch->drafts[painted[i]];

        if (draft->length_ms && !(painted[i] == DRAFT_SPIN && watch->is_hung))
            settled_ms = min64(settled_ms, draft->span.from_ms);
    }
    return settled_ms;
}

/* Start-up was plain idleness on a GPU which never got going, and which was watched closely enough
 * to be sure of it. */
static void expose_false_start(const struct patient *patient, const struct moment *last,
                               bool finished)
{
    struct watch *watch = patient->watch;
    struct usage *usage = patient->usage;
    const int64_t seen_ms = track_state_ms(&watch->track, STATE_STARTUP) + watch->pending_ms;
    const int64_t idle_ms = usage->state_ms[STATE_IDLE] + track_state_ms(&watch->track, STATE_IDLE);

    if (watch->has_worked || watch->was_doubted ||
        usage->state_ms[STATE_UNKNOWN] + track_state_ms(&watch->track, STATE_UNKNOWN) >=
            seen_ms + idle_ms ||
        (!finished && (last->is_starting || watch->sight == SIGHT_BUSY)))
        return;
    track_recast_dormant(&watch->track, STATE_IDLE);
    /* A finished run that never touched the GPU was idle even if it was shorter than a spell,
     * unless it was still loading. */
    if (finished && !watch->was_busy && last->span.to_ms - watch->grew_ms > GROWING_MS &&
        seen_ms >=
            max64(patient->rules->sustained_work_ms, IDLE_SAMPLES * patient->rules->sample_ms)) {
        track_recast_startup(&watch->track, (struct span){ 0, last->span.to_ms }, STATE_IDLE);
        track_paint(&watch->track, last_of(watch->pending_ms, last->span.to_ms), STATE_IDLE, 0);
        if (watch->drafts[DRAFT_HOLDING].length_ms)
            *usage_add_clue(usage, CLUE_IDLE) = watch->drafts[DRAFT_HOLDING];
    }
}

void watch_conclude(const struct patient *patient, const struct moment *last, bool finished)
{
    end_work(patient);
    spin_end(patient);
    expose_false_start(patient, last, finished);
    /* Too long for a pause, and too few samples to be idle. */
    if (patient->rules->sample_ms && !is_bursty(patient) &&
        patient->watch->pending_ms >= patient->rules->idle_after_ms)
        patient->watch->after_work = false;
    end_spell(patient, last->span.to_ms, false);
}
