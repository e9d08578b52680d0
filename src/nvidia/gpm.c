#include "nvidia/gpm.h"

#define MIB 1048576.0

/* PCIe has TX first, and NVLink RX. */
static const uint32_t metric_ids[PROFILE_COUNT] = {
    [PROFILE_ENGINE_ACTIVE] = 1, [PROFILE_SM_ACTIVE] = 2,    [PROFILE_SM_OCCUPANCY] = 3,
    [PROFILE_TENSOR_ACTIVE] = 5, [PROFILE_DRAM_ACTIVE] = 10, [PROFILE_FP64_ACTIVE] = 11,
    [PROFILE_FP32_ACTIVE] = 12,  [PROFILE_FP16_ACTIVE] = 13, [PROFILE_PCIE_TX] = 20,
    [PROFILE_PCIE_RX] = 21,      [PROFILE_NVLINK_RX] = 60,   [PROFILE_NVLINK_TX] = 61,
};

bool gpm_is_supported(const struct nvml_api *api, struct nvml_device *card)
{
    struct nvml_gpm_support support = { .version = 1 };

    return nvml_call(api->gpm_query, card, &support) == NVML_SUCCESS && support.supported;
}

static int compute(const struct nvml_api *api, const struct gpm *gpm, bool of_instance,
                   struct gpm_reading *reading)
{
    struct nvml_gpm_request request = { .version = 1, .older = gpm->older, .newer = gpm->newer };
    enum profile_counter asked[PROFILE_COUNT];
    int status;

    /* The links are the card's. */
    for (enum profile_counter counter = 0; counter < PROFILE_COUNT; counter++) {
        if (of_instance && profile_is_traffic(counter))
            continue;
        asked[request.count] = counter;
        request.metrics[request.count++] =
            (struct nvml_gpm_metric){ .id = metric_ids[counter], .value = NAN };
    }
    status = nvml_call(api->gpm_compute, &request);
    for (uint32_t i = 0; status == NVML_SUCCESS && i < request.count; i++) {
        const struct nvml_gpm_metric *metric = &request.metrics[i];

        if (metric->status == NVML_SUCCESS)
            reading->values[asked[i]] = profile_checked(
                asked[i], profile_is_traffic(asked[i]) ? metric->value * MIB : metric->value / 100);
    }
    return status;
}

static int allocate(const struct nvml_api *api, struct nvml_gpm_sample **sample)
{
    return *sample ? NVML_SUCCESS : nvml_call(api->gpm_alloc, sample);
}

int gpm_read(const struct nvml_api *api, struct nvml_device *card, uint32_t instance,
             int64_t now_ms, struct gpm *gpm, struct gpm_reading *reading)
{
    struct nvml_gpm_sample *spare;
    int status;

    for (enum profile_counter counter = 0; counter < PROFILE_COUNT; counter++)
        reading->values[counter] = NAN;
    reading->covered_ms = now_ms - gpm->older_ms;
    if (gpm->older_ms && reading->covered_ms <= GPM_SPACING_MS)
        return NVML_NOT_READY;
    status = allocate(api, &gpm->older);
    if (status == NVML_SUCCESS)
        status = allocate(api, &gpm->newer);
    if (status == NVML_SUCCESS)
        status = instance == NVML_NO_INSTANCE
                     ? nvml_call(api->gpm_sample, card, gpm->newer)
                     : nvml_call(api->gpm_sample_instance, card, instance, gpm->newer);
    if (status != NVML_SUCCESS) {
        gpm->older_ms = 0;
        return status;
    }
    status =
        gpm->older_ms ? compute(api, gpm, instance != NVML_NO_INSTANCE, reading) : NVML_NOT_READY;
    spare = gpm->older;
    *gpm = (struct gpm){ gpm->newer, spare, now_ms };
    return status;
}

void gpm_free(const struct nvml_api *api, struct gpm *gpm)
{
    if (gpm->older && api->gpm_free)
        api->gpm_free(gpm->older);
    if (gpm->newer && api->gpm_free)
        api->gpm_free(gpm->newer);
    *gpm = (struct gpm){ 0 };
}
