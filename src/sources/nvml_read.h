/* The NVML calls for one GPU. A call that fails adds no reading. */
#pragma once

#include "nvidia/nvml_api.h"
#include "sources/nvml_child.h"

struct nvml_reader {
    const struct nvml_api *api;
    uint32_t index;

    /* Start these zeroed. */
    struct nvml_device *device;
    struct gpu gpu;
};

/* What changes quickly and is cheap to read. Opens the GPU first, if need be. */
void nvml_read_fast(struct nvml_reader *reader, int64_t covered_ms, struct gpu_message *message);

/* The rest, once a frame. */
void nvml_read_slow(struct nvml_reader *reader, int64_t covered_ms, struct gpu_message *message);
