/* The plain healthy job, which every pattern starts from. Its levels span those of real training
 * logs: 80% to 100% utilisation, at 55% of the power limit or more. */
#include "sim/script.h"

#include <math.h>

#include "base/number.h"

#define MOST_NODES 4

bool pattern_suits(const struct pattern *pattern, const struct order *order)
{
    return pattern->least_gpus <= order->node_gpus &&
           (!(pattern->traits & TRAIT_MULTI_NODE) || order->partition_nodes > 1) &&
           (!(pattern->traits & TRAIT_NEEDS_RDMA) || order->type->has_rdma);
}

static void draw_request(struct script *script, const struct order *order, struct dice *dice)
{
    static const int sizes[] = { 1, 1, 1, 1, 2, 2, 2, 3, 4, 4, 8 };
    const int size = sizes[dice_int(dice, 0, COUNT_OF(sizes) - 1)];

    script->nodes = 1;
    script->gpus = max64(min64(size, order->most_gpus), script->pattern->least_gpus);
    if (script_has(script, TRAIT_MULTI_NODE)) {
        const bool is_large = order->most_gpus > 1 && dice_chance(dice, 0.25);

        script->nodes = is_large ? dice_int(dice, 2, min64(order->partition_nodes, MOST_NODES)) : 2;
    }
    if (script_has(script, TRAIT_MULTI_NODE | TRAIT_WHOLE_NODE))
        script->gpus = order->node_gpus;
    if (script_has(script, TRAIT_ARRAY | TRAIT_INTERACTIVE | TRAIT_STRANDS))
        script->gpus = 1;
    script->cpus = script->gpus * 2 * dice_int(dice, 2, 6);
    script->ram_gib = script->gpus * 16 * dice_int(dice, 2, 6);
    if (script_has(script, TRAIT_STRANDS) && dice_chance(dice, 0.5))
        script->cpus = order->node_gpus * CPUS_PER_GPU;
    else if (script_has(script, TRAIT_STRANDS))
        script->ram_gib = order->node_gpus * RAM_GIB_PER_GPU;
}

static void draw_work(struct script *script, struct dice *dice)
{
    script->util = dice_real(dice, 80, 100);
    script->noise = dice_real(dice, 0.5, 8);
    script->drive = dice_real(dice, 0.5, 0.95);
    script->mem_activity = dice_real(dice, 20, 65);
    script->sm = dice_real(dice, 60, 92);
    script->tensor = dice_real(dice, 12, 55);
    script->memory = dice_real(dice, 0.4, 0.97);
    script->traffic = dice_real(dice, 0.01, 0.2);
}

static void draw_host(struct script *script, const struct card_type *type, struct dice *dice)
{
    script->cpu_share = dice_real(dice, 0.35, 0.85);
    script->resting_cpus = dice_real(dice, 0, 1);
    script->ram_share = dice_real(dice, 0.35, 0.9);
    script->nfs_latency_ms = dice_real(dice, 0.4, 3);
    script->disk_wait_ms = dice_real(dice, 0.1, 1);
    if (dice_chance(dice, 0.6))
        script->nfs_rate = dice_real(dice, 2e6, 1e8);
    else
        script->disk_rate = dice_real(dice, 1e7, 3e8);
    if (script->nodes > 1 && type->has_rdma)
        script->rdma_rate = dice_real(dice, 1e9, 2e10);
    else if (script->nodes > 1)
        script->tcp_rate = dice_real(dice, 3e8, 3e9);
}

struct script script_draw(const struct pattern *pattern, const struct order *order,
                          struct dice *dice)
{
    struct script script = { .pattern = pattern, .seed = dice_bits(dice), .state = pattern->state };

    draw_request(&script, order, dice);
    draw_work(&script, dice);
    draw_host(&script, order->type, dice);
    script.length_s = order->length_s;
    script.startup_s = dice_int(dice, 15, 3 * MINUTE_S);
    script.odd_rank = dice_int(dice, 0, script.nodes * script.gpus - 1);
    if (pattern->draw)
        pattern->draw(&script, dice);
    return script;
}

void load_scale(struct load *load, double share)
{
    load->util *= share;
    load->mem_activity *= share;
    load->sm *= share;
    load->tensor *= share;
    load->drive *= share;
    load->traffic *= share;
}

void load_rest(struct load *load)
{
    load_scale(load, 0);
}

void load_spin(struct load *load, const struct script *script)
{
    load_rest(load);
    load->spins = true;
    load->util = 100;
    /* A collective's kernel sits on a few SMs. */
    load->sm = (double)(4 + script->seed % 20);
}

bool script_is_loading(const struct script *script, int64_t age_s)
{
    return script->startup_s - age_s < min64(MINUTE_S, 3 * script->startup_s / 10);
}

/* Imports come first, then a context, and then the weights, whose copying barely shows. */
static void start_up(const struct script *script, int64_t age_s, struct dice *dice,
                     struct load *load)
{
    const double progress = (double)age_s / (double)script->startup_s;

    load->has_process = progress > 0.3;
    load->memory = !load->has_process ? 0 : fmax(CONTEXT_MEMORY, script->memory * (progress - 0.7));
    if (script_is_loading(script, age_s) && dice_chance(dice, 0.15)) {
        load->util = dice_real(dice, 1, 6);
        load->traffic = 0.1;
    }
}

/* The ranks of a job swing together, and each a little by itself. */
static void work(const struct script *script, int64_t age_s, struct dice *own, struct load *load)
{
    struct dice shared = dice_for(script->seed, age_s);
    const double swing = 0.8 * dice_noise(&shared) + 0.6 * dice_noise(own);
    const double util = fmax(fmin(script->util + script->noise * swing, 100), 0);

    *load = (struct load){ .has_process = true,
                           .util = 100,
                           .mem_activity = script->mem_activity,
                           .sm = script->sm,
                           .tensor = script->tensor,
                           .drive = script->drive * (1 + 0.004 * script->noise * swing),
                           .memory = script->memory,
                           .traffic = script->traffic };
    load_scale(load, util / 100);
}

struct load script_load(const struct script *script, int64_t rank, int64_t age_s)
{
    struct dice own = dice_for(script->seed + 1 + (uint64_t)rank, age_s);
    struct load load = { 0 };

    if (age_s < script->startup_s)
        start_up(script, age_s, &own, &load);
    else
        work(script, age_s, &own, &load);
    if (script->pattern->shape && age_s >= script->startup_s)
        script->pattern->shape(script, rank, age_s, &load);
    load.has_peers = script->gpus > 1;
    load.util = round(load.util);
    load.mem_activity = round(load.mem_activity);
    return load;
}
