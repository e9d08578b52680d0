/* The kinds of job, with the ranges of their parameters. docs/simulation.md lists them. The ranges
 * describe jobs, and know nothing of the diagnosis's thresholds: keep it so. */
#include <assert.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "sim/shapes.h"

#define ALSO(state) (1U << (state))

static int64_t part_of_length(const struct script *script, struct dice *dice, double low,
                              double high)
{
    return (int64_t)((double)script->length_s * dice_real(dice, low, high));
}

static void draw_long_startup(struct script *script, struct dice *dice)
{
    script->startup_s = dice_int(dice, 4 * MINUTE_S, 9 * MINUTE_S);
}

static void draw_checkpoints(struct script *script, struct dice *dice)
{
    script->period_s = dice_real(dice, 4 * MINUTE_S, 15 * MINUTE_S);
    script->pause_s = dice_real(dice, 10, fmin(90, script->period_s / 7));
    script->variant = dice_int(dice, PAUSE_ALL_REST, PAUSE_OTHERS_SPIN);
}

static void draw_evaluation(struct script *script, struct dice *dice)
{
    script->period_s = dice_real(dice, 8 * MINUTE_S, 15 * MINUTE_S);
    script->pause_s = script->period_s * dice_real(dice, 0.08, 0.25);
    script->severity = dice_real(dice, 0.1, 0.5);
}

static void draw_power_cap(struct script *script, struct dice *dice)
{
    script->util = dice_real(dice, 97, 100);
    script->drive = dice_real(dice, 1.05, 1.4);
}

static void draw_flat_power(struct script *script, struct dice *dice)
{
    script->util = 100;
    script->noise = 0;
    script->drive = dice_real(dice, 0.45, 0.9);
    /* Some kernels keep their data in the cache, and their results to themselves. */
    if (dice_chance(dice, 0.4))
        script->mem_activity = script->traffic = 0;
}

static void draw_memory_bound(struct script *script, struct dice *dice)
{
    script->util = dice_real(dice, 95, 100);
    script->noise = dice_real(dice, 0, 2);
    script->drive = dice_real(dice, 0.35, 0.55);
    script->mem_activity = dice_real(dice, 70, 98);
    script->tensor = dice_real(dice, 0, 6);
}

static void draw_profiler(struct script *script, struct dice *dice)
{
    draw_flat_power(script, dice);
    script->onset_s = part_of_length(script, dice, 0.2, 0.4);
    script->spell_s = part_of_length(script, dice, 0.2, 0.5);
}

static void draw_xid(struct script *script, struct dice *dice)
{
    static const int codes[] = { 48, 64, 74, 95, 119 };

    draw_flat_power(script, dice);
    script->onset_s = part_of_length(script, dice, 0.2, 0.45);
    script->xid = codes[dice_int(dice, 0, COUNT_OF(codes) - 1)];
}

static void draw_quiet_network(struct script *script, struct dice *dice)
{
    script->rdma_rate = 0;
    script->tcp_rate = dice_real(dice, 1e4, 3e6);
}

static void draw_heavy_nfs(struct script *script, struct dice *dice)
{
    draw_quiet_network(script, dice);
    script->nfs_rate = dice_real(dice, 4e8, 2.5e9);
}

static void draw_interruption(struct script *script, struct dice *dice)
{
    script->onset_s = part_of_length(script, dice, 0.25, 0.5);
    script->spell_s = dice_int(dice, 90, 7 * MINUTE_S);
}

static void draw_notebook(struct script *script, struct dice *dice)
{
    script->pause_s = dice_real(dice, 3 * MINUTE_S, 10 * MINUTE_S);
    script->period_s = 1.15 * script->pause_s + dice_real(dice, 45, 4 * MINUTE_S);
}

static void draw_abandoned(struct script *script, struct dice *dice)
{
    draw_notebook(script, dice);
    script->onset_s = dice_int(dice, 5 * MINUTE_S, 15 * MINUTE_S);
    script->length_s = max64(script->length_s, dice_int(dice, 80 * MINUTE_S, 2 * HOUR_S));
}

static void draw_failing(struct script *script, struct dice *dice)
{
    script->length_s = script->startup_s + dice_int(dice, 2 * MINUTE_S, 5 * MINUTE_S);
}

static void draw_sawtooth(struct script *script, struct dice *dice)
{
    script->period_s = 4 * pow(15, dice_real(dice, 0, 1));
    script->pause_s = script->period_s * dice_real(dice, 0.35, 0.8);
    script->severity = dice_real(dice, 0, 0.09);
    script->cpu_share = dice_real(dice, 0.3, 0.55);
    script->resting_cpus = (double)script->cpus * script->cpu_share;
}

static void draw_few_cores(struct script *script, struct dice *dice)
{
    draw_sawtooth(script, dice);
    script->cpus = script->gpus * dice_int(dice, 1, 4);
    script->cpu_share = dice_real(dice, 0.96, 1);
    script->resting_cpus = (double)script->cpus * script->cpu_share;
}

static void draw_slow_disk(struct script *script, struct dice *dice)
{
    draw_sawtooth(script, dice);
    script->nfs_rate = 0;
    script->disk_rate = dice_real(dice, 8e7, 2e8);
    script->disk_wait_ms = dice_real(dice, 25, 150);
}

static void draw_slow_nfs(struct script *script, struct dice *dice)
{
    draw_sawtooth(script, dice);
    script->disk_rate = 0;
    script->nfs_rate = dice_real(dice, 1e7, 1e8);
    script->nfs_latency_ms = dice_real(dice, 30, 250);
}

static void draw_never_works(struct script *script, struct dice *dice)
{
    (void)dice;
    script->startup_s = 0;
}

static void draw_on_cpu(struct script *script, struct dice *dice)
{
    draw_never_works(script, dice);
    script->memory = CONTEXT_MEMORY;
    script->resting_cpus = (double)script->cpus * dice_real(dice, 0.7, 1);
}

static void draw_stopped(struct script *script, struct dice *dice)
{
    script->onset_s = script->startup_s + part_of_length(script, dice, 0.08, 0.22);
}

static void draw_late_start(struct script *script, struct dice *dice)
{
    script->startup_s = dice_int(dice, 13 * MINUTE_S, 25 * MINUTE_S);
    script->length_s = max64(script->length_s, 5 * script->startup_s / 2);
}

static void draw_unused(struct script *script, struct dice *dice)
{
    script->odd_rank = dice_chance(dice, 0.6) ? 1 : dice_int(dice, 1, script->gpus - 1);
    script->variant = dice_chance(dice, 0.3);
    script->state = 2 * script->odd_rank > script->gpus ? STATE_WORKING : STATE_IDLE;
    if (2 * script->odd_rank == script->gpus)
        script->also = ALSO(STATE_WORKING);
}

static void draw_low_util(struct script *script, struct dice *dice)
{
    script->util = dice_real(dice, 15, 43);
    script->noise = dice_real(dice, 0.5, script->util / 8);
}

static void draw_low_power(struct script *script, struct dice *dice)
{
    script->drive = dice_real(dice, 0.04, 0.15);
    script->mem_activity = dice_real(dice, 3, 12);
    script->sm = dice_real(dice, 4, 20);
    script->tensor = dice_real(dice, 0, 3);
}

static void draw_hang(struct script *script, struct dice *dice)
{
    draw_stopped(script, dice);
    script->variant = script->gpus > 2 && dice_chance(dice, 0.7) ? HANG_ONE_RESTS : HANG_ALL_SPIN;
    script->resting_cpus = (double)script->gpus;
}

static void draw_straggler(struct script *script, struct dice *dice)
{
    script->util = dice_real(dice, 92, 100);
    script->drive = dice_real(dice, 0.65, 0.95);
    script->variant = dice_int(dice, BEHIND_IN_UTIL, BEHIND_IN_CLOCK);
    script->severity = dice_real(dice, 0.25, 0.45) + (script->variant == BEHIND_IN_POWER ? 0.1 : 0);
    if (script->nodes == 2)
        script->also = ALSO(STATE_LIGHT);
}

static void draw_turns(struct script *script, struct dice *dice)
{
    script->period_s = (double)script->gpus * dice_real(dice, 0.7, 6);
    script->also = ALSO(STATE_STARVED);
}

static void draw_cooling(struct script *script, struct dice *dice)
{
    script->noise = dice_real(dice, 0.5, 4);
    script->drive = dice_real(dice, 0.5, 0.8);
    script->length_s = max64(script->length_s, dice_int(dice, 40 * MINUTE_S, HOUR_S));
    script->onset_s = part_of_length(script, dice, 0.15, 0.25);
    script->spell_s = min64(script->length_s - script->onset_s, HOUR_S);
    script->severity = dice_real(dice, 14, 26);
    script->variant = dice_chance(dice, 0.5);
}

static void draw_throttled(struct script *script, struct dice *dice)
{
    script->drive = dice_real(dice, 0.8, 1);
    script->onset_s = part_of_length(script, dice, 0.2, 0.45);
    script->variant = dice_int(dice, THROTTLE_HEAT, THROTTLE_BRAKE);
    script->severity = dice_real(dice, 0.3, 0.5);
}

/* The GPUs spend part of each step in collectives, which are busy and draw little. */
static void draw_tcp(struct script *script, struct dice *dice)
{
    script->rdma_rate = 0;
    script->tcp_rate = dice_real(dice, 4e8, 3e9);
    script->drive = dice_real(dice, 0.25, 0.6);
    script->sm = dice_real(dice, 30, 60);
    script->also = ALSO(STATE_LIGHT);
}

static void draw_spare_cores(struct script *script, struct dice *dice)
{
    script->cpus = script->gpus * CPUS_PER_GPU;
    script->cpu_share = dice_real(dice, 1, 1.6) / CPUS_PER_GPU;
}

static void draw_spare_ram(struct script *script, struct dice *dice)
{
    script->ram_gib = script->gpus * (RAM_GIB_PER_GPU - 8);
    script->ram_share = dice_real(dice, 0.02, 0.1);
}

static void draw_spare_memory(struct script *script, struct dice *dice)
{
    script->memory = dice_real(dice, 0.02, 0.09);
}

static void draw_lost(struct script *script, struct dice *dice)
{
    script->onset_s = dice_int(dice, 10 * MINUTE_S, 20 * MINUTE_S);
    script->length_s = script->onset_s + dice_int(dice, MINUTE_S, 3 * MINUTE_S);
    script->spell_s = dice_int(dice, 10 * MINUTE_S, 30 * MINUTE_S);
    script->xid = 79;
}

static void draw_stray(struct script *script, struct dice *dice)
{
    script->length_s = dice_int(dice, 10 * MINUTE_S, 20 * MINUTE_S);
    script->spell_s = dice_int(dice, 20 * MINUTE_S, HOUR_S);
}

#define WELL TRAIT_HEALTHY
#define SHOWN TRAIT_SHOWN
#define NODES TRAIT_MULTI_NODE
#define BRIEF TRAIT_BRIEF
#define OF_IDLE "unused_gpus,oversized_request"

/* clang-format off */
const struct pattern patterns[] = {
    { "steady", 10, 1, WELL | SHOWN, STATE_WORKING, "", "", NULL, NULL },
    { "long_startup", 3, 1, WELL, STATE_WORKING, "", "", draw_long_startup, NULL },
    { "checkpoints", 8, 1, WELL, STATE_WORKING, "", "", draw_checkpoints, shape_checkpoints },
    { "evaluation", 5, 1, WELL, STATE_WORKING, "", "", draw_evaluation, shape_evaluation },
    { "power_cap", 4, 1, WELL, STATE_WORKING, "", "", draw_power_cap, NULL },
    { "flat_power", 3, 1, WELL, STATE_WORKING, "", "", draw_flat_power, NULL },
    { "memory_bound", 3, 1, WELL, STATE_WORKING, "", "", draw_memory_bound, NULL },
    { "profiler", 1, 1, WELL, STATE_WORKING, "", "", draw_profiler, shape_profiler },
    { "multi_node", 2, 1, WELL | NODES, STATE_WORKING, "", "", draw_checkpoints,
      shape_checkpoints },
    { "quiet_network", 1, 1, WELL | NODES, STATE_WORKING, "", "", draw_quiet_network, NULL },
    { "heavy_nfs", 1, 1, WELL | NODES, STATE_WORKING, "", "", draw_heavy_nfs, NULL },
    { "agent_gap", 1, 1, WELL | TRAIT_SILENT, STATE_WORKING, "", "", draw_interruption, NULL },
    { "suspended", 1, 1, WELL | TRAIT_SUSPENDED, STATE_WORKING, "", "", draw_interruption,
      shape_suspended },
    { "notebook", 2, 1, WELL | SHOWN | TRAIT_INTERACTIVE, STATE_UNKNOWN, "", "oversized_request",
      draw_notebook, shape_notebook },
    { "array", 1, 1, WELL | TRAIT_ARRAY, STATE_WORKING, "", "", NULL, NULL },
    { "crash_loop", 1, 1, WELL | BRIEF | TRAIT_FAILS | TRAIT_SAME_OWNER, STATE_WORKING, "", "",
      draw_failing, NULL },

    { "few_cores", 3, 1, SHOWN, STATE_STARVED, "", "", draw_few_cores, shape_sawtooth },
    { "slow_disk", 1, 1, 0, STATE_STARVED, "", "", draw_slow_disk, shape_sawtooth },
    { "slow_nfs", 2, 1, SHOWN, STATE_STARVED, "", "", draw_slow_nfs, shape_sawtooth },
    { "no_process", 1, 1, 0, STATE_IDLE, "slow_start", OF_IDLE, draw_never_works,
      shape_no_process },
    { "model_on_cpu", 1, 1, SHOWN, STATE_IDLE, "slow_start", OF_IDLE, draw_on_cpu, shape_stopped },
    { "holds_memory", 1, 1, 0, STATE_IDLE, "slow_start", OF_IDLE, draw_never_works, shape_stopped },
    { "stopped", 1, 1, SHOWN, STATE_IDLE, "", "oversized_request", draw_stopped, shape_stopped },
    { "abandoned_notebook", 1, 1, TRAIT_INTERACTIVE, STATE_IDLE, "", "oversized_request",
      draw_abandoned, shape_notebook },
    { "late_start", 1, 1, SHOWN, STATE_WORKING, "slow_start", "oversized_request", draw_late_start,
      NULL },
    { "unused_gpus", 2, 2, SHOWN, STATE_IDLE, "unused_gpus", "straggler,oversized_request",
      draw_unused, shape_unused },
    { "low_util", 2, 1, SHOWN, STATE_LIGHT, "", "", draw_low_util, NULL },
    { "low_power", 1, 1, 0, STATE_LIGHT, "", "", draw_low_power, NULL },
    { "deadlock", 1, 2, SHOWN, STATE_HUNG, "", "straggler,oversized_request", draw_hang,
      shape_hang },
    { "slow_gpu", 1, 3, SHOWN, STATE_WORKING, "straggler", "", draw_straggler, shape_straggler },
    { "slow_node", 1, 1, NODES, STATE_WORKING, "straggler", "", draw_straggler, shape_straggler },
    { "split_model", 1, 2, SHOWN, STATE_LIGHT, "taking_turns", "", draw_turns, shape_turns },
    { "tcp_fallback", 1, 1, SHOWN | NODES | TRAIT_NEEDS_RDMA, STATE_WORKING, "tcp_fallback", "",
      draw_tcp, NULL },
    { "spare_cores", 1, 1, WELL, STATE_WORKING, "oversized_request", "", draw_spare_cores, NULL },
    { "spare_ram", 1, 1, WELL | SHOWN, STATE_WORKING, "oversized_request", "", draw_spare_ram,
      NULL },
    { "spare_gpu_memory", 1, 1, WELL, STATE_WORKING, "oversized_request", "", draw_spare_memory,
      NULL },

    { "bad_cooling", 1, 1, WELL | SHOWN, STATE_WORKING, "cooling", "", draw_cooling,
      shape_cooling },
    { "slowdown", 1, 1, WELL | SHOWN, STATE_WORKING, "throttled", "", draw_throttled,
      shape_throttled },
    { "xid", 1, 1, WELL | SHOWN, STATE_WORKING, "xid", "", draw_xid, shape_xid },
    { "lost_gpu", 1, 1, WELL | SHOWN | BRIEF | TRAIT_LOSES_GPU, STATE_WORKING, "xid", "", draw_lost,
      shape_lost },
    { "leaves_process", 1, 1, WELL | SHOWN | BRIEF | TRAIT_STRAY, STATE_WORKING, "", "", draw_stray,
      NULL },
    { "bad_node", 1, 1, WELL | SHOWN | BRIEF | TRAIT_FAILS | TRAIT_WHOLE_NODE, STATE_WORKING, "",
      "", draw_failing, NULL },
    { "takes_node", 0, 2, WELL | SHOWN | TRAIT_STRANDS, STATE_WORKING, "stranded_gpus", "", NULL,
      NULL },
};
/* clang-format on */

const int pattern_count = COUNT_OF(patterns);

const struct pattern *pattern_named(const char *name)
{
    const struct pattern *pattern = patterns;

    while (!text_equal(pattern->name, name)) {
        pattern++;
        assert(pattern < patterns + pattern_count);
    }
    return pattern;
}
