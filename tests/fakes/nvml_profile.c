/* The stand-in's MIG slices and GPM counters.
 *
 *   gpuINDEX   mig=1 splits the card. gpm is what a GPM sample returns; without it there is no GPM.
 *              slices_fault is the status of asking for a slice.
 *   sliceN     slice N % 10 of GPU N / 10: uuid, name, instance, compute_instance, size and
 *              instance_size (in sevenths), mem_used, mem_total, pids
 *   either     engine_active, sm_active, sm_occupancy, tensor_active, dram_active, fp64_active,
 *              fp32_active, fp16_active (%); pcie_tx, pcie_rx, nvlink_rx, nvlink_tx (MiB/s) */
#include <stdlib.h>
#include <string.h>

#include "nvml.h"

static struct device slices[MAX_GPUS][MAX_SLICES];

int nvmlDeviceGetMigMode(struct device *device, uint32_t *current, uint32_t *pending)
{
    *pending = 0;
    return measure_u32(device, "mig", NULL, 1, current);
}

int nvmlDeviceGetMaxMigDeviceCount(struct device *device, uint32_t *count)
{
    *count = MAX_SLICES;
    return fault_of(device);
}

int nvmlDeviceGetMigDeviceHandleByIndex(struct device *card, uint32_t index, struct device **slice)
{
    char uuid[VALUE_SIZE];

    if (index >= MAX_SLICES)
        return INVALID_ARGUMENT;
    if (get_number(card, "slices_fault", SUCCESS) != SUCCESS)
        return (int)get_number(card, "slices_fault", SUCCESS);
    *slice = &slices[card->index][index];
    (*slice)->stem = "slice";
    (*slice)->index = card->index * 10 + index;
    return get_text(*slice, "uuid", uuid) ? fault_of(card) : NOT_FOUND;
}

int nvmlDeviceGetGpuInstanceId(struct device *slice, uint32_t *id)
{
    return measure_u32(slice, "instance", NULL, 1, id);
}

int nvmlDeviceGetComputeInstanceId(struct device *slice, uint32_t *id)
{
    *id = (uint32_t)get_number(slice, "compute_instance", 0);
    return SUCCESS;
}

/* Six counts of engines, the two sizes, and the memory. */
int nvmlDeviceGetAttributes_v2(struct device *slice, uint32_t attributes[10])
{
    memset(attributes, 0, 40);
    attributes[6] = (uint32_t)get_number(slice, "instance_size", get_number(slice, "size", 0));
    return measure_u32(slice, "size", NULL, 1, &attributes[7]);
}

struct sample {
    struct device *device;
    double time_s;
};

struct request {
    uint32_t version, count;
    struct sample *first, *second;
    struct {
        uint32_t id;
        int32_t status;
        double value;
        char *unused[3];
    } metrics[333];
};

/* version, answer */
int nvmlGpmQueryDeviceSupport(struct device *device, uint32_t support[2])
{
    support[1] = get_number(device, "gpm", -1) >= 0;
    return support[0] == 1 ? fault_of(device) : BAD_VERSION;
}

int nvmlGpmSampleAlloc(struct sample **sample)
{
    *sample = calloc(1, sizeof(**sample));
    return SUCCESS;
}

int nvmlGpmSampleFree(struct sample *sample)
{
    free(sample);
    return SUCCESS;
}

int nvmlGpmSampleGet(struct device *device, struct sample *sample)
{
    const int status = fault_of(device);

    *sample = (struct sample){ device, seconds_now() };
    return status ? status : (int)get_number(device, "gpm", NOT_SUPPORTED);
}

int nvmlGpmMigSampleGet(struct device *card, uint32_t instance, struct sample *sample)
{
    const int status = nvmlGpmSampleGet(card, sample);

    for (uint32_t i = 0; i < MAX_SLICES; i++) {
        if (nvmlDeviceGetMigDeviceHandleByIndex(card, i, &sample->device) == SUCCESS &&
            get_number(sample->device, "instance", -1) == instance)
            return status;
    }
    return INVALID_ARGUMENT;
}

int nvmlGpmMetricsGet(struct request *request)
{
    static const char *const keys[64] = {
        [1] = "engine_active", [2] = "sm_active",    [3] = "sm_occupancy", [5] = "tensor_active",
        [10] = "dram_active",  [11] = "fp64_active", [12] = "fp32_active", [13] = "fp16_active",
        [20] = "pcie_tx",      [21] = "pcie_rx",     [60] = "nvlink_rx",   [61] = "nvlink_tx",
    };

    if (request->version != 1)
        return BAD_VERSION;
    if (request->first->device != request->second->device ||
        request->second->time_s - request->first->time_s < 0.09) {
        log_call("nvmlGpmMetricsGet refused");
        return INVALID_ARGUMENT;
    }
    /* The real one may write anywhere in its own array. */
    request->metrics[332].status = SUCCESS;
    for (uint32_t i = 0; i < request->count; i++) {
        const char *key = keys[request->metrics[i].id % 64];

        request->metrics[i].status =
            measure(request->second->device, key ? key : "", NULL, &request->metrics[i].value);
    }
    return SUCCESS;
}
