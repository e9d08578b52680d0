#include "sources/nvml_read.h"

/* A GPU is never asked about more processes than this. */
#define PROCESS_LIST_MAX 65536

/* True on success. Remembers a status that means trouble, and not just "no such reading". */
static bool succeeded(struct gpu_message *message, int status)
{
    switch (status) {
    case NVML_SUCCESS:
    case NVML_INVALID_ARGUMENT:
    case NVML_NOT_SUPPORTED:
    case NVML_NO_PERMISSION:
    case NVML_NOT_FOUND:
    case NVML_INSUFFICIENT_SIZE:
    case NVML_FUNCTION_NOT_FOUND:
    case NVML_NO_DATA:
    case NVML_STRUCT_MISMATCH:
    case NVML_DEPRECATED:
    case NVML_NOT_READY:
        break;
    default:
        if (!nvml_means_lost(message->status))
            message->status = status;
    }
    return status == NVML_SUCCESS;
}

static int open_gpu(struct nvml_reader *reader)
{
    const struct nvml_api *api = reader->api;
    struct gpu gpu = { .index = reader->index, .slurm_index = SLURM_INDEX_UNKNOWN };
    struct nvml_device *device;
    uint32_t minor;
    int status = api->get_handle(reader->index, &device);

    reader->gpu = gpu;
    if (status == NVML_SUCCESS)
        status = api->get_uuid(device, gpu.uuid, sizeof(gpu.uuid) - 1);
    if (status != NVML_SUCCESS)
        return status;
    if (!name_is_valid(gpu.uuid))
        return NVML_NO_DATA;
    if (nvml_call(api->get_name, device, gpu.model, sizeof(gpu.model) - 1) != NVML_SUCCESS)
        gpu.model[0] = '\0';
    gpu.minor = nvml_call(api->get_minor, device, &minor) == NVML_SUCCESS ? (int64_t)minor : -1;
    reader->gpu = gpu;
    reader->device = device;
    return NVML_SUCCESS;
}

void nvml_read_fast(struct nvml_reader *reader, int64_t covered_ms, struct gpu_message *message)
{
    const struct nvml_api *api = reader->api;
    const double covered = (double)covered_ms;
    struct points *points = &message->points;
    struct nvml_utilization utilization = { 0 };
    uint32_t power_mw = 0;
    int status;

    if (!reader->device)
        message->status = open_gpu(reader);
    message->gpu = reader->gpu;
    if (!reader->device)
        return;
    status = nvml_call(api->get_utilization, reader->device, &utilization);
    if (succeeded(message, status)) {
        points_add(points, METRIC_GPU_UTIL, utilization.gpu, covered);
        points_add(points, METRIC_GPU_MEM_ACTIVITY, utilization.memory, covered);
    }
    if (succeeded(message, nvml_call(api->get_power, reader->device, &power_mw)))
        points_add(points, METRIC_GPU_POWER, power_mw / 1000.0, covered);
}

static void read_memory(const struct nvml_reader *reader, double covered,
                        struct gpu_message *message)
{
    struct nvml_memory_v2 memory = { .version = NVML_MEMORY_V2 };
    struct nvml_memory_v1 old = { 0 };

    if (!succeeded(message, nvml_call(reader->api->get_memory_v2, reader->device, &memory))) {
        if (!succeeded(message, nvml_call(reader->api->get_memory_v1, reader->device, &old)))
            return;
        memory.total = old.total;
        memory.used = old.used;
    }
    points_add(&message->points, METRIC_GPU_MEM_TOTAL, (double)memory.total, covered);
    if (memory.used <= memory.total)
        points_add(&message->points, METRIC_GPU_MEM_USED, (double)memory.used, covered);
}

/* A process may be in several of NVML's lists. Returns how many were new. */
static size_t keep_processes(struct gpu_message *message, const struct nvml_process *list,
                             uint32_t count)
{
    size_t added = 0;

    for (uint32_t i = 0; i < count; i++) {
        size_t at = 0;

        while (at < message->process_count && message->processes[at].pid != list[i].pid)
            at++;
        if (at < message->process_count)
            continue;
        added++;
        if (at == NVML_MAX_PROCESSES)
            continue;
        message->processes[at].pid = list[i].pid;
        message->processes[at].memory_bytes =
            list[i].memory_bytes > INT64_MAX ? -1 : (int64_t)list[i].memory_bytes;
        message->process_count++;
    }
    return added;
}

static bool list_processes(const struct nvml_reader *reader, nvml_get_processes_fn *get,
                           struct gpu_message *message, size_t *total)
{
    int status = NVML_INSUFFICIENT_SIZE;

    for (uint32_t room = 64; status == NVML_INSUFFICIENT_SIZE && room <= PROCESS_LIST_MAX;
         room *= 4) {
        struct nvml_process *list = xcalloc(room, sizeof(*list));
        uint32_t count = room;

        status = nvml_call(get, reader->device, &count, list);
        if (status == NVML_SUCCESS && count <= room)
            *total += keep_processes(message, list, count);
        free(list);
    }
    return succeeded(message, status);
}

static void read_gauges(const struct nvml_reader *reader, double covered,
                        struct gpu_message *message)
{
    const struct nvml_api *api = reader->api;
    struct nvml_device *device = reader->device;
    struct points *points = &message->points;
    uint32_t value = 0;

    if (succeeded(message, nvml_call(api->get_temperature, device, NVML_SENSOR_GPU, &value)))
        points_add(points, METRIC_GPU_TEMPERATURE, value, covered);
    if (succeeded(message, nvml_call(api->get_fan, device, &value)))
        points_add(points, METRIC_GPU_FAN, value, covered);
    if (succeeded(message, nvml_call(api->get_power_limit, device, &value)))
        points_add(points, METRIC_GPU_POWER_LIMIT, value / 1000.0, covered);
    if (succeeded(message, nvml_call(api->get_clock, device, NVML_CLOCK_SM, &value)))
        points_add(points, METRIC_GPU_SM_CLOCK, value, covered);
    if (succeeded(message, nvml_call(api->get_max_clock, device, NVML_CLOCK_SM, &value)))
        points_add(points, METRIC_GPU_SM_CLOCK_MAX, value, covered);
    if (succeeded(message, nvml_call(api->get_clock, device, NVML_CLOCK_MEMORY, &value)))
        points_add(points, METRIC_GPU_MEM_CLOCK, value, covered);
}

void nvml_read_slow(struct nvml_reader *reader, int64_t covered_ms, struct gpu_message *message)
{
    const double covered = (double)covered_ms;
    size_t processes = 0;

    if (!reader->device)
        return;
    read_memory(reader, covered, message);
    read_gauges(reader, covered, message);
    if (list_processes(reader, reader->api->get_compute_processes, message, &processes)) {
        list_processes(reader, reader->api->get_graphics_processes, message, &processes);
        list_processes(reader, reader->api->get_mps_processes, message, &processes);
        points_add(&message->points, METRIC_GPU_PROCESSES, (double)processes, covered);
    }
}
