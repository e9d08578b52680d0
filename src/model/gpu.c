#include "model/gpu.h"

#include <stdio.h>

#include "base/number.h"

#define GPU(member) FIELD(struct gpu, member)
const struct field gpu_fields[] = {
    GPU(uuid),     GPU(index),  GPU(minor),    GPU(slurm_index),
    GPU(model),    GPU(bus),    GPU(gpm),      GPU(is_split),
    GPU(slice),    GPU(parent), GPU(instance), GPU(compute_instance),
    GPU(fraction), FIELDS_END,
};

void gpu_format_bus(char bus[BUS_SIZE], unsigned domain, unsigned number, unsigned device)
{
    snprintf(bus, BUS_SIZE, "%04x:%02x:%02x", domain, number, device);
}

bool gpu_has_metric(const struct gpu *gpu, enum metric metric)
{
    if (gpu->slice)
        return metric_is_per_slice(metric);
    /* The driver has no utilisation under MIG. */
    return !gpu->is_split || !(metric_is_per_slice(metric) || metric == METRIC_GPU_UTIL ||
                               metric == METRIC_GPU_MEM_ACTIVITY ||
                               metric == METRIC_GPU_GAP_SHARE || metric == METRIC_GPU_GAP_RATE);
}

int gpu_compare(const struct gpu *a, const struct gpu *b)
{
    return a->index != b->index ? compare64(a->index, b->index) : compare64(a->slice, b->slice);
}
