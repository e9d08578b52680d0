#include "sim/card.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/text.h"

#define SLOWDOWN_CELSIUS 87
#define DIE_LAG_S 12
#define DIE_SHARE 0.6 /* of the rise in temperature; the heat sink has the rest */
#define RESTING_CLOCK_MHZ 345
#define PCIE_CHATTER 1e5 /* bytes a second, from the driver itself */

/* clang-format off */
const struct card_type card_types[CARD_TYPE_COUNT] = {
    { SIMULATED_GPU_TYPE "h100", "Simulated H100", "large", 80 * GIB, 70, 120, 155, 700, 1980, 2619,
      50e9, 400e9, true, true },
    { SIMULATED_GPU_TYPE "a100", "Simulated A100", "medium", 40 * GIB, 52, 76, 95, 400, 1410, 1215,
      25e9, 250e9, false, true },
    { SIMULATED_GPU_TYPE "l40s", "Simulated L40S", "small", 45 * GIB, 33, 80, 102, 350, 2520, 9001,
      25e9, 0, false, false },
    { SIMULATED_GPU_TYPE "v100", "Simulated V100", "old", 32 * GIB, 24, 52, 88, 250, 1380, 877,
      0, 0, false, true },
};
/* clang-format on */

void card_init(struct card *card, const struct card_type *type, int index, struct dice *dice)
{
    struct gpu *gpu = &card->identity;

    *card = (struct card){ .type = type, .dice = { dice_bits(dice) }, .power_w = type->idle_w };
    snprintf(gpu->uuid, sizeof(gpu->uuid), "GPU-simulated-%016" PRIx64, dice_bits(dice));
    text_copy(gpu->model, sizeof(gpu->model), type->model);
    gpu_format_bus(gpu->bus, 0, 0x18 + 8 * index, 0);
    gpu->index = gpu->minor = gpu->slurm_index = index;
    gpu->gpm = type->has_counters ? GPM_WORKS : GPM_ABSENT;
    card->inlet = dice_real(dice, 23, 31);
    card->rise = dice_real(dice, 36, 48);
    card->sink_lag_s = dice_real(dice, 60, 240);
    card->appetite = dice_real(dice, 0.97, 1.03);
    card->die = DIE_SHARE * card->rise * type->idle_w / type->limit_w;
    card->sink = card->die * (1 - DIE_SHARE) / DIE_SHARE;
}

static double wanted_power_w(struct card *card, const struct load *load)
{
    const struct card_type *type = card->type;
    const double power_w = !load->has_process ? type->idle_w
                           : load->spins      ? type->spin_w
                                         : type->context_w + (type->limit_w - type->context_w) *
                                                                 load->drive * (1 - load->slowed);

    return power_w * card->appetite * (1 + 0.004 * dice_noise(&card->dice));
}

static void add_up(struct load *sum, const struct load *load)
{
    sum->util += load->util;
    sum->mem_activity += load->mem_activity;
    sum->sm += load->sm;
    sum->tensor += load->tensor;
    sum->traffic += load->traffic;
}

void card_step(struct card *card, const struct load *load, double others)
{
    const struct card_type *type = card->type;
    const double wanted_w = wanted_power_w(card, load);
    const double rise = card->rise * card->power_w / type->limit_w;
    enum slowdown slowdown = load->slowdown;

    card->clock_mhz = load->has_process ? type->clock_mhz * (1 - load->slowed) : RESTING_CLOCK_MHZ;
    if (wanted_w > type->limit_w) {
        card->clock_mhz *= sqrt(type->limit_w / wanted_w);
        slowdown = slowdown ? slowdown : SLOWDOWN_POWER;
    }
    /* The driver's figure is a mean over the last second, so it trails a little. */
    card->power_w += 0.8 * (fmin(wanted_w, type->limit_w) - card->power_w);
    card->energy_j += card->power_w;
    card->die += (DIE_SHARE * rise - card->die) / DIE_LAG_S;
    card->sink += ((1 - DIE_SHARE) * rise + load->heat - card->sink) / card->sink_lag_s;
    card->temperature = card->inlet + card->die + card->sink;
    if (card->temperature >= SLOWDOWN_CELSIUS && load->util > 0) {
        card->clock_mhz *= fmax(1 - 0.015 * (card->temperature - SLOWDOWN_CELSIUS), 0.5);
        slowdown = SLOWDOWN_THERMAL;
    }
    card->temperature = fmin(card->temperature, SLOWDOWN_CELSIUS);

    rhythm_add(&card->rhythm, &card->points, load->util, SECOND_MS);
    rhythm_compare(&card->rhythm, &card->points, load->util, others, SECOND_MS);
    points_add(&card->points, METRIC_GPU_MEM_ACTIVITY, load->mem_activity, SECOND_MS);
    points_add(&card->points, METRIC_GPU_POWER, card->power_w, SECOND_MS);
    card->slowed_s[slowdown]++;
    card->seconds++;
    card->last = *load;
    add_up(&card->sum, load);
}

static void add_slowdown(struct card *card, enum metric metric, enum slowdown slowdown)
{
    const int slowed_s = card->slowed_s[slowdown];

    points_add(&card->points, metric, 100, (double)slowed_s * SECOND_MS);
    points_add(&card->points, metric, 0, (double)(card->seconds - slowed_s) * SECOND_MS);
}

static void report_counters(const struct card *card, int subject, struct frame *frame)
{
    const struct load *sum = &card->sum;
    const double scale = card->last.counters == COUNTERS_ZERO ? 0 : 1.0 / card->seconds;

    frame_add_value(frame, subject, METRIC_GPU_ENGINE_ACTIVE, scale * sum->util);
    frame_add_value(frame, subject, METRIC_GPU_SM_ACTIVE, scale * sum->sm);
    frame_add_value(frame, subject, METRIC_GPU_SM_OCCUPANCY, scale * sum->sm * 0.35);
    frame_add_value(frame, subject, METRIC_GPU_TENSOR_ACTIVE, scale * sum->tensor);
    frame_add_value(frame, subject, METRIC_GPU_DRAM_ACTIVE, scale * sum->mem_activity * 0.8);
}

static void report_links(const struct card *card, int subject, struct frame *frame)
{
    const struct card_type *type = card->type;
    const double traffic = card->sum.traffic / card->seconds;
    /* Where there are profiling counters, the links' rates come from them. */
    const double scale = type->has_counters && card->last.counters == COUNTERS_ZERO ? 0 : 1;
    const double pcie = scale * (PCIE_CHATTER + 0.3 * traffic * type->pcie_rate);

    if (type->pcie_rate > 0) {
        frame_add_value(frame, subject, METRIC_GPU_PCIE_RX, pcie);
        frame_add_value(frame, subject, METRIC_GPU_PCIE_TX, 0.4 * pcie);
    }
    if (type->nvlink_rate > 0) {
        const double nvlink = card->last.has_peers ? scale * traffic * type->nvlink_rate : 0;

        frame_add_value(frame, subject, METRIC_GPU_NVLINK_RX, nvlink);
        frame_add_value(frame, subject, METRIC_GPU_NVLINK_TX, nvlink);
    }
}

static void report_readings(struct card *card, int subject, struct frame *frame)
{
    const struct card_type *type = card->type;
    const double used_bytes = card->last.memory * type->memory_bytes;

    add_slowdown(card, METRIC_GPU_THROTTLE_POWER, SLOWDOWN_POWER);
    add_slowdown(card, METRIC_GPU_THROTTLE_THERMAL, SLOWDOWN_THERMAL);
    add_slowdown(card, METRIC_GPU_THROTTLE_HARDWARE, SLOWDOWN_BRAKE);
    add_slowdown(card, METRIC_GPU_THROTTLE_BRAKE, SLOWDOWN_BRAKE);
    add_slowdown(card, METRIC_GPU_THROTTLE_SETTING, SLOWDOWN_SETTING);
    frame_add_points(frame, subject, &card->points);
    frame_add_value(frame, subject, METRIC_GPU_MEM_USED, used_bytes);
    frame_add_value(frame, subject, METRIC_GPU_MEM_FREE, type->memory_bytes - used_bytes);
    frame_add_value(frame, subject, METRIC_GPU_MEM_TOTAL, type->memory_bytes);
    frame_add_value(frame, subject, METRIC_GPU_TEMPERATURE,
                    card->temperature + 0.4 * dice_noise(&card->dice));
    frame_add_value(frame, subject, METRIC_GPU_POWER_LIMIT, type->limit_w);
    frame_add_value(frame, subject, METRIC_GPU_ENERGY, card->energy_j);
    frame_add_value(frame, subject, METRIC_GPU_SM_CLOCK, card->clock_mhz);
    frame_add_value(frame, subject, METRIC_GPU_SM_CLOCK_MAX, type->clock_mhz);
    frame_add_value(frame, subject, METRIC_GPU_MEM_CLOCK, type->memory_clock_mhz);
    frame_add_value(frame, subject, METRIC_GPU_PROCESSES, card->last.has_process);
    if (type->has_counters && card->last.counters == COUNTERS_BLANK)
        return;
    if (type->has_counters)
        report_counters(card, subject, frame);
    report_links(card, subject, frame);
}

void card_report(struct card *card, bool is_lost, struct frame *frame)
{
    const int subject = (int)frame->gpus.count;

    *vec_push(&frame->gpus) = card->identity;
    frame_add_value(frame, subject, METRIC_GPU_LOST, is_lost);
    if (!is_lost)
        report_readings(card, subject, frame);
    card->points = (struct points){ 0 };
    card->sum = (struct load){ 0 };
    card->seconds = 0;
    memset(card->slowed_s, 0, sizeof(card->slowed_s));
}
