/* The MIG slices of a card. They are listed anew for every frame: they can be made and taken down
 * at any time, and a handle may then come to mean another. */
#include "base/text.h"
#include "sources/nvml_read.h"

struct slice {
    struct nvml_device *device; /* NULL for an empty slot */
    struct gpu gpu;
};

static struct slice find_slice(struct nvml_reader *reader, uint32_t slot, uint32_t slot_count)
{
    const struct nvml_api *api = reader->api;
    struct slice slice = { .gpu = reader->gpu };
    struct nvml_attributes attributes = { 0 };
    uint32_t instance = 0;
    uint32_t compute_instance = 0;
    const int status = nvml_call(api->get_slice, reader->device, slot, &slice.device);

    if (status == NVML_NOT_FOUND || !nvml_read_listed(reader, status) ||
        !nvml_read_listed(reader, nvml_read_name(api, slice.device, &slice.gpu)) ||
        !nvml_read_listed(reader, nvml_call(api->get_gpu_instance, slice.device, &instance)))
        return (struct slice){ 0 };
    nvml_call(api->get_compute_instance, slice.device, &compute_instance);
    text_copy(slice.gpu.parent, sizeof(slice.gpu.parent), reader->gpu.uuid);
    slice.gpu.is_split = false;
    slice.gpu.slice = slot + 1;
    slice.gpu.instance = instance;
    slice.gpu.compute_instance = compute_instance;
    if (nvml_call(api->get_attributes, slice.device, &attributes) == NVML_SUCCESS &&
        attributes.compute_instance_slices <= slot_count)
        slice.gpu.fraction = (double)attributes.compute_instance_slices / slot_count;
    return slice;
}

/* Compute instances within one GPU instance share its memory and its counters, so that neither
 * tells what any one of them does. */
static bool shares_instance(const struct slice *slices, const struct slice *slice)
{
    for (const struct slice *other = slices; other < slices + NVML_MAX_SLICES; other++) {
        if (other != slice && other->device && other->gpu.instance == slice->gpu.instance)
            return true;
    }
    return false;
}

void nvml_read_slices(struct nvml_reader *reader, double covered_ms, struct frame *frame)
{
    struct slice slices[NVML_MAX_SLICES] = { 0 };
    uint32_t count = 0;

    if (reader->gpu.is_split)
        nvml_read_listed(reader, nvml_call(reader->api->get_max_slices, reader->device, &count));
    for (uint32_t slot = 0; slot < count && slot < NVML_MAX_SLICES; slot++)
        slices[slot] = find_slice(reader, slot, count);
    for (size_t slot = 0; slot < NVML_MAX_SLICES; slot++) {
        struct slice *slice = &slices[slot];
        const int subject = (int)frame->gpus.count;
        struct points points;

        if (!text_equal(reader->slices[slot].uuid, slice->gpu.uuid)) {
            gpm_free(reader->api, &reader->slices[slot].gpm);
            text_copy(reader->slices[slot].uuid, UUID_SIZE, slice->gpu.uuid);
        }
        if (!slice->device || frame_find_gpu(frame, slice->gpu.uuid) >= 0)
            continue;
        points = (struct points){ 0 };
        if (!shares_instance(slices, slice)) {
            nvml_read_profile(reader, slice->gpu.instance, &reader->slices[slot].gpm, &points,
                              frame);
            nvml_read_memory(reader, slice->device, covered_ms, &points);
        }
        slice->gpu.gpm = reader->gpu.gpm;
        *vec_push(&frame->gpus) = slice->gpu;
        nvml_read_processes(reader, slice->device, covered_ms, &points, frame, subject);
        frame_add_points(frame, subject, &points);
    }
}
