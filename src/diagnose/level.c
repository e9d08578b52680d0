/* Tells light work from work, a minute at a time. A pause takes the state of the work around it. */
#include <math.h>

#include "base/number.h"
#include "diagnose/level.h"
#include "diagnose/watch.h"

#define LEVEL_MS MINUTE_MS

/* Less work than this says too little to overrule the minute before. */
#define TELLING_MS (30 * SECOND_MS)

/* A lull this long is no pause: the GPU is doing very little. */
#define LONG_LULL_MS (2 * MINUTE_MS)
#define LONG_LULL_SAMPLES 6

/* With no limit known, power below this percentage of the GPU's own peak is light. */
#define LIGHT_OF_PEAK 50

struct lightness level_weigh(const struct rules *rules, const struct clue *load, double peak_power)
{
    const double util = clue_mean(load, LOAD_UTIL);
    const double sm_active = clue_mean(load, LOAD_SM_ACTIVE);
    const double limit = clue_mean(load, LOAD_POWER_LIMIT);
    const double power = 100 * clue_mean(load, LOAD_POWER) / (limit > 0 ? limit : peak_power);

    if (util < (double)rules->light_util)
        return (struct lightness){ LIGHT_BY_UTIL, util };
    if (sm_active < (double)rules->light_sm_active)
        return (struct lightness){ LIGHT_BY_SMS, sm_active };
    if (limit > 0 && power < (double)rules->light_power)
        return (struct lightness){ LIGHT_BY_LIMIT, power };
    if (!(limit > 0) && power < LIGHT_OF_PEAK)
        return (struct lightness){ LIGHT_BY_PEAK, power };
    return (struct lightness){ LIGHT_NOT, 100 };
}

static int64_t long_lull_ms(const struct rules *rules)
{
    return max64(LONG_LULL_MS, LONG_LULL_SAMPLES * rules->sample_ms);
}

/* Paints the draft, and keeps it for good if it is final. */
static void judge(const struct patient *patient, enum draft draft, bool is_final)
{
    struct watch *watch = patient->watch;
    struct clue *load = &watch->drafts[draft];
    const struct lightness lightness =
        level_weigh(patient->rules, load, patient->usage->peak_power);
    const bool is_telling =
        watch->level == STATE_UNKNOWN ||
        load->length_ms >= (draft == DRAFT_LULL ? long_lull_ms(patient->rules) : TELLING_MS);
    const enum state state = !is_telling       ? (enum state)watch->level
                             : lightness.cause ? STATE_LIGHT
                                               : STATE_WORKING;
    const double unused = is_telling ? 1 - lightness.used / 100 : watch->unused;

    if (!load->length_ms)
        return;
    track_paint(&watch->track, load->span, state, unused);
    if (!is_final)
        return;
    if (is_telling && lightness.cause)
        clue_merge(usage_add_clue(patient->usage, CLUE_LIGHT), load);
    watch->level = state;
    watch->unused = unused;
    *load = (struct clue){ 0 };
}

static void step_lull(const struct patient *patient, const struct stint *stint)
{
    struct watch *watch = patient->watch;
    struct clue *level = &watch->drafts[DRAFT_LEVEL];
    struct clue *lull = &watch->drafts[DRAFT_LULL];

    clue_merge(lull, &stint->load);
    if (lull->length_ms >= long_lull_ms(patient->rules)) {
        judge(patient, DRAFT_LEVEL, true);
        judge(patient, DRAFT_LULL, true);
    } else if (level->length_ms) {
        level->span.to_ms = lull->span.to_ms;
        judge(patient, DRAFT_LEVEL, false);
    } else {
        judge(patient, DRAFT_LULL, false);
    }
}

void level_step(const struct patient *patient, const struct stint *stint)
{
    struct watch *watch = patient->watch;
    struct clue *level = &watch->drafts[DRAFT_LEVEL];
    struct clue *lull = &watch->drafts[DRAFT_LULL];

    if (clue_mean(&stint->swing, SWING_GAP_SHARE) > 50) {
        step_lull(patient, stint);
        return;
    }
    clue_merge(level, &stint->load);
    if (lull->length_ms && lull->span.from_ms < level->span.from_ms &&
        watch->level == STATE_UNKNOWN)
        level->span.from_ms = lull->span.from_ms;
    *lull = (struct clue){ 0 };
    judge(patient, DRAFT_LEVEL, level->length_ms >= LEVEL_MS);
}

void level_end(const struct patient *patient)
{
    struct watch *watch = patient->watch;

    judge(patient, DRAFT_LEVEL, true);
    judge(patient, DRAFT_LULL, true);
    watch->level = STATE_UNKNOWN;
}
