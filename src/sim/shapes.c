#include "sim/shapes.h"

#include <math.h>

/* How much of this second lies in the pause that ends each period. The pauses' lengths vary. */
static double paused_share(const struct script *script, int64_t age_s)
{
    const double worked_s = (double)(age_s - script->startup_s);
    const double cycle = floor(worked_s / script->period_s);
    struct dice dice = dice_for(~script->seed, (int64_t)cycle);
    const double end_s = (cycle + 1) * script->period_s;
    const double start_s = end_s - script->pause_s * dice_real(&dice, 0.85, 1.15);

    return fmax(fmin(worked_s + 1, end_s) - fmax(worked_s, start_s), 0);
}

/* On several nodes, a fault is that of the odd rank's whole node. */
static bool is_odd(const struct script *script, int64_t rank)
{
    return script->nodes > 1 ? rank / script->gpus == script->odd_rank / script->gpus
                             : rank == script->odd_rank;
}

void shape_checkpoints(const struct script *script, int64_t rank, int64_t age_s, struct load *load)
{
    if (paused_share(script, age_s) < 0.5)
        return;
    if (rank && script->variant == PAUSE_OTHERS_SPIN)
        load_spin(load, script);
    else
        load_scale(load, age_s % 7 ? 0 : 0.03);
}

void shape_evaluation(const struct script *script, int64_t rank, int64_t age_s, struct load *load)
{
    (void)rank;
    if (paused_share(script, age_s) >= 0.5)
        load_scale(load, script->severity);
}

void shape_profiler(const struct script *script, int64_t rank, int64_t age_s, struct load *load)
{
    (void)rank;
    if (script_in_spell(script, age_s))
        load->counters = COUNTERS_BLANK;
}

void shape_xid(const struct script *script, int64_t rank, int64_t age_s, struct load *load)
{
    if (rank == script->odd_rank && age_s >= script->onset_s)
        load->counters = COUNTERS_ZERO;
}

void shape_suspended(const struct script *script, int64_t rank, int64_t age_s, struct load *load)
{
    (void)rank;
    if (script_in_spell(script, age_s))
        load_rest(load);
}

/* Its owner thinks between cells, and walks away at the onset, if there is one. */
void shape_notebook(const struct script *script, int64_t rank, int64_t age_s, struct load *load)
{
    (void)rank;
    if (paused_share(script, age_s) >= 0.5 || (script->onset_s && age_s >= script->onset_s))
        load_rest(load);
}

/* Real gaps often start with a few percent, from copying the next batch. */
void shape_sawtooth(const struct script *script, int64_t rank, int64_t age_s, struct load *load)
{
    struct dice dice = dice_for(script->seed - 1 - (uint64_t)rank, age_s);
    const double paused = paused_share(script, age_s);

    load_scale(load, fmax(1 - paused, dice_chance(&dice, 0.3) ? script->severity : 0));
}

void shape_no_process(const struct script *script, int64_t rank, int64_t age_s, struct load *load)
{
    (void)script;
    (void)rank;
    (void)age_s;
    *load = (struct load){ 0 };
}

void shape_stopped(const struct script *script, int64_t rank, int64_t age_s, struct load *load)
{
    (void)rank;
    if (age_s >= script->onset_s)
        load_rest(load);
}

/* Only the ranks before the odd one work. The others hold a context if the variant is 1. */
void shape_unused(const struct script *script, int64_t rank, int64_t age_s, struct load *load)
{
    (void)age_s;
    if (rank >= script->odd_rank)
        *load = (struct load){ .has_process = script->variant,
                               .memory = script->variant ? CONTEXT_MEMORY : 0 };
}

void shape_hang(const struct script *script, int64_t rank, int64_t age_s, struct load *load)
{
    if (age_s < script->onset_s)
        return;
    if (script->variant == HANG_ONE_RESTS && rank == script->odd_rank)
        load_rest(load);
    else
        load_spin(load, script);
}

void shape_straggler(const struct script *script, int64_t rank, int64_t age_s, struct load *load)
{
    (void)age_s;
    if (!is_odd(script, rank))
        return;
    if (script->variant == BEHIND_IN_UTIL) {
        load_scale(load, 1 - script->severity);
    } else if (script->variant == BEHIND_IN_POWER) {
        const double util = load->util;

        load_scale(load, 1 - script->severity);
        load->util = util;
    } else {
        load->slowed = script->severity;
        load->slowdown = SLOWDOWN_SETTING;
    }
}

/* Each GPU has its part of the period. A reading covers the last half second. */
void shape_turns(const struct script *script, int64_t rank, int64_t age_s, struct load *load)
{
    const int moments = 5;
    int own = 0;

    for (int i = 0; i < moments; i++) {
        const double at = ((double)age_s + 0.1 * i) / script->period_s;

        own += (int64_t)((at - floor(at)) * (double)script->gpus) == rank;
    }
    load_scale(load, (double)own / moments);
}

/* The air gets warmer by the severity, in degrees, over the spell. */
void shape_cooling(const struct script *script, int64_t rank, int64_t age_s, struct load *load)
{
    const double progress = (double)(age_s - script->onset_s) / (double)script->spell_s;

    if (script->variant || rank == script->odd_rank)
        load->heat = script->severity * fmax(fmin(progress, 1), 0);
}

void shape_throttled(const struct script *script, int64_t rank, int64_t age_s, struct load *load)
{
    if (age_s < script->onset_s)
        return;
    if (script->variant == THROTTLE_BRAKE) {
        load->slowed = script->severity;
        load->slowdown = SLOWDOWN_BRAKE;
    } else if (rank == script->odd_rank) {
        load->heat = 45;
    }
}

/* The others wait for the lost one until the job is ended. */
void shape_lost(const struct script *script, int64_t rank, int64_t age_s, struct load *load)
{
    (void)rank;
    if (age_s >= script->onset_s)
        load_spin(load, script);
}
