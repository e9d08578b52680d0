/* NVML's profiling counters, which Hopper and later cards have. A reading is the mean between two
 * samples. */
#pragma once

#include "nvidia/nvml_api.h"
#include "nvidia/profile.h"

/* Samples must be more than this far apart. */
#define GPM_SPACING_MS 100

/* For one card or one MIG instance. Start it zeroed. */
struct gpm {
    struct nvml_gpm_sample *older, *newer;
    int64_t older_ms; /* 0 while there is no sample */
};

struct gpm_reading {
    double values[PROFILE_COUNT]; /* as profile_checked has them */
    int64_t covered_ms;
};

bool gpm_is_supported(const struct nvml_api *api, struct nvml_device *card);

/* Takes a sample, and gives the means since the last one. instance is a MIG GPU instance's id, or
 * NVML_NO_INSTANCE. now_ms is by a steady clock. Returns an nvml_status: NVML_NOT_READY at the
 * first call, and when called again too soon. */
int gpm_read(const struct nvml_api *api, struct nvml_device *card, uint32_t instance,
             int64_t now_ms, struct gpm *gpm, struct gpm_reading *reading);

/* Leaves it zeroed. */
void gpm_free(const struct nvml_api *api, struct gpm *gpm);
