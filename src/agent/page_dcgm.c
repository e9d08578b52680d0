/* A frame under the names, units and labels of NVIDIA's dcgm-exporter.
 *
 * That has one series for each whole card, and under MIG one for each GPU instance in place of the
 * card's. An instance's series bear its card's index, UUID and model, and repeat the readings that
 * only the card has. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "agent/page.h"
#include "base/number.h"
#include "base/text.h"

#define TO_MIB (1.0 / 1048576)
#define TO_RATIO 0.01

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is for the reader. */
static const struct dcgm_field {
    const char *name;
    enum metric metric;
    double scale; /* from the catalogue's unit */
    bool is_counter;
} fields[] = {
    { "DCGM_FI_DEV_SM_CLOCK", METRIC_GPU_SM_CLOCK, 1, false },
    { "DCGM_FI_DEV_MAX_SM_CLOCK", METRIC_GPU_SM_CLOCK_MAX, 1, false },
    { "DCGM_FI_DEV_MEM_CLOCK", METRIC_GPU_MEM_CLOCK, 1, false },
    { "DCGM_FI_DEV_GPU_TEMP", METRIC_GPU_TEMPERATURE, 1, false },
    { "DCGM_FI_DEV_MEMORY_TEMP", METRIC_GPU_MEM_TEMPERATURE, 1, false },
    { "DCGM_FI_DEV_FAN_SPEED", METRIC_GPU_FAN, 1, false },
    { "DCGM_FI_DEV_POWER_USAGE", METRIC_GPU_POWER, 1, false },
    { "DCGM_FI_DEV_ENFORCED_POWER_LIMIT", METRIC_GPU_POWER_LIMIT, 1, false },
    { "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", METRIC_GPU_ENERGY, 1000, true },
    { "DCGM_FI_DEV_GPU_UTIL", METRIC_GPU_UTIL, 1, false },
    { "DCGM_FI_DEV_MEM_COPY_UTIL", METRIC_GPU_MEM_ACTIVITY, 1, false },
    { "DCGM_FI_DEV_ENC_UTIL", METRIC_GPU_ENCODER_UTIL, 1, false },
    { "DCGM_FI_DEV_DEC_UTIL", METRIC_GPU_DECODER_UTIL, 1, false },
    { "DCGM_FI_DEV_FB_USED", METRIC_GPU_MEM_USED, TO_MIB, false },
    { "DCGM_FI_DEV_FB_FREE", METRIC_GPU_MEM_FREE, TO_MIB, false },
    { "DCGM_FI_DEV_FB_TOTAL", METRIC_GPU_MEM_TOTAL, TO_MIB, false },
    { "DCGM_FI_DEV_PCIE_REPLAY_COUNTER", METRIC_GPU_PCIE_REPLAYS, 1, true },
    { "DCGM_FI_DEV_ECC_SBE_VOL_TOTAL", METRIC_GPU_ECC_CORRECTED, 1, true },
    { "DCGM_FI_DEV_ECC_DBE_VOL_TOTAL", METRIC_GPU_ECC_UNCORRECTED, 1, true },
    { "DCGM_FI_DEV_CORRECTABLE_REMAPPED_ROWS", METRIC_GPU_REMAPPED_CORRECTED, 1, true },
    { "DCGM_FI_DEV_UNCORRECTABLE_REMAPPED_ROWS", METRIC_GPU_REMAPPED_UNCORRECTED, 1, true },
    { "DCGM_FI_DEV_ROW_REMAP_PENDING", METRIC_GPU_REMAP_PENDING, 1, false },
    { "DCGM_FI_DEV_ROW_REMAP_FAILURE", METRIC_GPU_REMAP_FAILED, 1, false },
    { "DCGM_FI_PROF_GR_ENGINE_ACTIVE", METRIC_GPU_ENGINE_ACTIVE, TO_RATIO, false },
    { "DCGM_FI_PROF_SM_ACTIVE", METRIC_GPU_SM_ACTIVE, TO_RATIO, false },
    { "DCGM_FI_PROF_SM_OCCUPANCY", METRIC_GPU_SM_OCCUPANCY, TO_RATIO, false },
    { "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE", METRIC_GPU_TENSOR_ACTIVE, TO_RATIO, false },
    { "DCGM_FI_PROF_PIPE_FP16_ACTIVE", METRIC_GPU_FP16_ACTIVE, TO_RATIO, false },
    { "DCGM_FI_PROF_PIPE_FP32_ACTIVE", METRIC_GPU_FP32_ACTIVE, TO_RATIO, false },
    { "DCGM_FI_PROF_PIPE_FP64_ACTIVE", METRIC_GPU_FP64_ACTIVE, TO_RATIO, false },
    { "DCGM_FI_PROF_DRAM_ACTIVE", METRIC_GPU_DRAM_ACTIVE, TO_RATIO, false },
    { "DCGM_FI_PROF_PCIE_TX_BYTES", METRIC_GPU_PCIE_TX, 1, false },
    { "DCGM_FI_PROF_PCIE_RX_BYTES", METRIC_GPU_PCIE_RX, 1, false },
    { "DCGM_FI_PROF_NVLINK_TX_BYTES", METRIC_GPU_NVLINK_TX, 1, false },
    { "DCGM_FI_PROF_NVLINK_RX_BYTES", METRIC_GPU_NVLINK_RX, 1, false },
};

/* What has series of its own. Both are positions in the frame's GPUs, and the same for a card. */
struct entity {
    int subject, card;
};

struct entities {
    VEC_MEMBERS(struct entity);
};

/* A card is stood for by its slices, and a GPU instance by the first of its compute instances. */
static bool is_stood_for(const struct frame *frame, const struct gpu *gpu)
{
    vec_each (other, &frame->gpus) {
        if (other->slice && (gpu->slice ? other < gpu && other->instance == gpu->instance &&
                                              text_equal(other->parent, gpu->parent)
                                        : text_equal(other->parent, gpu->uuid)))
            return true;
    }
    return false;
}

static void find_entities(const struct frame *frame, struct entities *entities)
{
    for (int subject = 0; subject < (int)frame->gpus.count; subject++) {
        const struct gpu *gpu = &frame->gpus.items[subject];
        const int card = gpu->slice ? frame_find_gpu(frame, gpu->parent) : subject;

        if (card >= 0 && !is_stood_for(frame, gpu))
            *vec_push(entities) = (struct entity){ subject, card };
    }
}

/* "3g.40gb", from a slice's name such as "NVIDIA H100 80GB HBM3 MIG 1c.3g.40gb". */
static const char *profile_of(const struct gpu *gpu)
{
    const char *profile = gpu->slice ? strstr(gpu->model, "MIG ") : NULL;
    const char *rest;
    int64_t compute_slices;

    if (!profile)
        return "";
    rest = profile += strlen("MIG ");
    return number_scan(&rest, &compute_slices) && text_skip(&rest, "c.") ? rest : profile;
}

/* "00000000:3B:00.0" */
static struct label bus_id_of(const struct gpu *card)
{
    const int domain_digits = (int)strcspn(card->bus, ":");
    struct label id = { "" };

    if (*card->bus)
        snprintf(id.text, sizeof(id.text), "%.*s%s.0", (int)max64(8 - domain_digits, 0), "00000000",
                 card->bus);
    for (char *letter = id.text; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return id;
}

void page_label_as_dcgm(struct exposition *out, const struct gpu *gpu)
{
    exposition_label(out, "UUID", gpu->slice ? gpu->parent : gpu->uuid);
    if (gpu->slice)
        exposition_label_number(out, "GPU_I_ID", gpu->instance);
}

static void label_entity(struct page *page, const struct entity *entity)
{
    const struct gpu *gpu = &page->frame.gpus.items[entity->subject];
    const struct gpu *card = &page->frame.gpus.items[entity->card];
    struct exposition *out = &page->out;
    char device[32];

    /* It is not the name of the device's file, whose number may be another. */
    snprintf(device, sizeof(device), "nvidia%d", (int)card->index);
    exposition_label_number(out, "gpu", card->index);
    page_label_as_dcgm(out, gpu);
    exposition_label(out, "GPU_I_PROFILE", profile_of(gpu));
    exposition_label(out, "pci_bus_id", bus_id_of(card).text);
    exposition_label(out, "device", device);
    exposition_label(out, "modelName", card->model);
    /* It has had both spellings, and there are dashboards for each. */
    exposition_label(out, "Hostname", page->node);
    exposition_label(out, "hostname", page->node);
}

static void write_field(struct page *page, const struct entities *entities,
                        const struct dcgm_field *field)
{
    (field->is_counter ? exposition_counters : exposition_gauges)(
        &page->out, field->name, metric_info(field->metric)->description);
    vec_each (entity, entities) {
        const int subject = metric_is_per_slice(field->metric) ? entity->subject : entity->card;
        const double value = frame_value(&page->frame, subject, field->metric);

        if (isnan(value))
            continue;
        label_entity(page, entity);
        exposition_sample(&page->out, value * field->scale);
    }
}

static void write_xids(struct page *page, const struct entities *entities)
{
    exposition_gauges(&page->out, "DCGM_FI_DEV_XID_ERRORS",
                      "The card's last Xid; absent until the agent has seen one");
    vec_each (entity, entities) {
        const struct event *xid = page_last_xid(page, &page->frame.gpus.items[entity->card]);

        if (!xid)
            continue;
        label_entity(page, entity);
        exposition_label_number(&page->out, "err_code", xid->code);
        exposition_sample(&page->out, (double)xid->code);
    }
}

void page_write_dcgm(struct page *page)
{
    struct entities entities = { 0 };

    find_entities(&page->frame, &entities);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        write_field(page, &entities, &fields[i]);
    write_xids(page, &entities);
    vec_free(&entities);
}
