#include "sources/nvml_read.h"

#include <math.h>

#include "base/number.h"

/* Error counts are slow to ask for, so however short the frames, they are read no more often. Where
 * they take long, they get a tenth of the time. */
#define HEALTH_GAP_MS 900
#define HEALTH_LONGEST_GAP_MS MINUTE_MS

#define SHORTEST_PROFILE_MS (GPM_SPACING_MS * 3 / 2)

/* For the calls whose failure is worth starting the driver anew. */
static bool core_succeeded(struct nvml_reader *reader, int status)
{
    if (nvml_means_fault(status) && !nvml_means_lost(reader->status))
        reader->status = status;
    return status == NVML_SUCCESS;
}

bool nvml_read_succeeded(struct nvml_reader *reader, int status)
{
    if (nvml_means_lost(status))
        return core_succeeded(reader, status);
    if (nvml_means_fault(status))
        reader->lesser_status = status;
    return status == NVML_SUCCESS;
}

bool nvml_read_listed(struct nvml_reader *reader, int status)
{
    if (status != NVML_SUCCESS)
        reader->slices_status = status;
    return core_succeeded(reader, status);
}

/* Calls a function that may be missing, on the reader's card. */
#define READ(reader, function, ...)                                                                \
    nvml_read_succeeded(reader, nvml_call((reader)->api->function, (reader)->device, __VA_ARGS__))

int nvml_read_name(const struct nvml_api *api, struct nvml_device *device, struct gpu *gpu)
{
    const int status = api->get_uuid(device, gpu->uuid, sizeof(gpu->uuid) - 1);

    if (status != NVML_SUCCESS)
        return status;
    if (nvml_call(api->get_name, device, gpu->model, sizeof(gpu->model) - 1) != NVML_SUCCESS)
        gpu->model[0] = '\0';
    return name_is_valid(gpu->uuid) ? NVML_SUCCESS : NVML_NO_DATA;
}

int nvml_read_identity(struct nvml_reader *reader)
{
    const struct nvml_api *api = reader->api;
    struct gpu gpu = { .index = reader->index, .slurm_index = SLURM_INDEX_UNKNOWN };
    struct nvml_device *device;
    struct nvml_pci pci;
    uint32_t minor;
    int status = api->get_handle(reader->index, &device);

    if (status == NVML_SUCCESS)
        status = nvml_read_name(api, device, &gpu);
    if (status != NVML_SUCCESS)
        return status;
    gpu.minor = nvml_call(api->get_minor, device, &minor) == NVML_SUCCESS ? (int64_t)minor : -1;
    if (nvml_call(api->get_pci, device, &pci) == NVML_SUCCESS)
        gpu_format_bus(gpu.bus, pci.domain, pci.bus, pci.device);
    gpu.gpm = gpm_is_supported(api, device) ? GPM_WORKS : GPM_ABSENT;
    reader->gpu = gpu;
    reader->device = device;
    return NVML_SUCCESS;
}

void nvml_read_begin(struct nvml_reader *reader)
{
    reader->status = reader->slices_status = NVML_SUCCESS;
    reader->lesser_status = reader->health_status;
    reader->has_health = false;
    reader->points = (struct points){ 0 };
}

static void add_reasons(struct points *points, uint64_t mask, double covered)
{
    static const struct {
        enum metric metric;
        uint64_t bits;
    } reasons[] = {
        { METRIC_GPU_THROTTLE_POWER, NVML_REASON_POWER_CAP },
        { METRIC_GPU_THROTTLE_THERMAL,
          NVML_REASON_SOFTWARE_THERMAL | NVML_REASON_HARDWARE_THERMAL },
        { METRIC_GPU_THROTTLE_HARDWARE, NVML_REASON_HARDWARE_SLOWDOWN },
        { METRIC_GPU_THROTTLE_BRAKE, NVML_REASON_POWER_BRAKE },
        { METRIC_GPU_THROTTLE_SETTING,
          NVML_REASON_APPLICATION_CLOCKS | NVML_REASON_SYNC_BOOST | NVML_REASON_DISPLAY_CLOCKS },
    };

    /* All ones is a sentinel, not every reason at once. */
    for (size_t i = 0; mask < UINT32_MAX && i < COUNT_OF(reasons); i++)
        points_add(points, reasons[i].metric, mask & reasons[i].bits ? 100 : 0, covered);
}

void nvml_read_fast(struct nvml_reader *reader, int64_t covered_ms)
{
    const double covered = (double)covered_ms;
    struct points *points = &reader->points;
    struct nvml_utilization utilization = { 0 };
    uint32_t power_mw = 0;
    uint64_t reasons = 0;

    reader->util = NAN;
    if (!reader->device)
        reader->status = nvml_read_identity(reader);
    if (!reader->device)
        return;
    if (core_succeeded(reader,
                       nvml_call(reader->api->get_utilization, reader->device, &utilization))) {
        reader->util = utilization.gpu;
        rhythm_add(&reader->rhythm, points, utilization.gpu, covered);
        points_add(points, METRIC_GPU_MEM_ACTIVITY, utilization.memory, covered);
    }
    if (READ(reader, get_power, &power_mw))
        points_add(points, METRIC_GPU_POWER, power_mw / 1000.0, covered);
    if (READ(reader, get_clock_reasons, &reasons))
        add_reasons(points, reasons, covered);
}

void nvml_read_memory(struct nvml_reader *reader, struct nvml_device *device, double covered_ms,
                      struct points *points)
{
    struct nvml_memory_v2 memory = { .version = NVML_MEMORY_V2 };
    struct nvml_memory_v1 old = { 0 };

    if (!nvml_read_succeeded(reader, nvml_call(reader->api->get_memory_v2, device, &memory))) {
        if (!nvml_read_succeeded(reader, nvml_call(reader->api->get_memory_v1, device, &old)))
            return;
        memory = (struct nvml_memory_v2){ .total = old.total, .free = old.free, .used = old.used };
    }
    points_add(points, METRIC_GPU_MEM_TOTAL, (double)memory.total, covered_ms);
    if (memory.total && memory.used <= memory.total)
        points_add(points, METRIC_GPU_MEM_USED, (double)memory.used, covered_ms);
    if (memory.total && memory.free <= memory.total)
        points_add(points, METRIC_GPU_MEM_FREE, (double)memory.free, covered_ms);
}

/* A profiler can take the counters away. That is no fault of the GPU's. */
void nvml_read_profile(struct nvml_reader *reader, uint32_t instance, struct gpm *gpm,
                       struct points *points, const struct frame *frame)
{
    struct gpm_reading reading;
    int status;

    /* Frames too short for GPM take turns, and all GPUs keep the same turns. */
    if (reader->gpu.gpm == GPM_ABSENT || (frame->length_ms < SHORTEST_PROFILE_MS && gpm->older_ms &&
                                          frame->start_ms / frame->length_ms % 2))
        return;
    status = gpm_read(reader->api, reader->device, instance, clock_steady_ms(), gpm, &reading);
    if (nvml_means_lost(status))
        reader->status = status;
    /* A split card is judged by its slices. */
    if (instance != NVML_NO_INSTANCE || !reader->gpu.is_split)
        reader->gpu.gpm = status == NVML_SUCCESS || status == NVML_NOT_READY ? GPM_WORKS
                          : status == NVML_NO_PERMISSION                     ? GPM_FORBIDDEN
                                                                             : GPM_FAILS;
    /* After a stall, the mean is about some other time than the frame's. */
    if (status != NVML_SUCCESS || reading.covered_ms > 2 * frame->length_ms + SECOND_MS)
        return;
    for (enum profile_counter counter = 0; counter < PROFILE_COUNT; counter++)
        driver_child_add_counter(points, counter, reading.values[counter], reading.covered_ms);
}

static void read_gauges(struct nvml_reader *reader, double covered)
{
    struct points *points = &reader->points;
    uint32_t value = 0;
    uint32_t period_us;
    uint64_t energy_mj = 0;

    if (READ(reader, get_temperature, NVML_SENSOR_GPU, &value))
        points_add(points, METRIC_GPU_TEMPERATURE, value, covered);
    if (READ(reader, get_fan, &value))
        points_add(points, METRIC_GPU_FAN, value, covered);
    if (READ(reader, get_power_limit, &value))
        points_add(points, METRIC_GPU_POWER_LIMIT, value / 1000.0, covered);
    if (READ(reader, get_energy, &energy_mj))
        points_add(points, METRIC_GPU_ENERGY, (double)energy_mj / 1000, covered);
    if (READ(reader, get_clock, NVML_CLOCK_SM, &value))
        points_add(points, METRIC_GPU_SM_CLOCK, value, covered);
    if (READ(reader, get_max_clock, NVML_CLOCK_SM, &value))
        points_add(points, METRIC_GPU_SM_CLOCK_MAX, value, covered);
    if (READ(reader, get_clock, NVML_CLOCK_MEMORY, &value))
        points_add(points, METRIC_GPU_MEM_CLOCK, value, covered);
    if (READ(reader, get_encoder, &value, &period_us))
        points_add(points, METRIC_GPU_ENCODER_UTIL, value, covered);
    if (READ(reader, get_decoder, &value, &period_us))
        points_add(points, METRIC_GPU_DECODER_UTIL, value, covered);
}

static void read_error_counts(struct nvml_reader *reader, double covered)
{
    static const enum metric row_metrics[] = { METRIC_GPU_REMAPPED_CORRECTED,
                                               METRIC_GPU_REMAPPED_UNCORRECTED,
                                               METRIC_GPU_REMAP_PENDING, METRIC_GPU_REMAP_FAILED };
    struct points *points = &reader->points;
    uint32_t rows[4] = { 0 };
    uint32_t replays = 0;
    uint64_t errors = 0;

    if (READ(reader, get_ecc_errors, NVML_ECC_CORRECTED, NVML_ECC_VOLATILE, &errors))
        points_add(points, METRIC_GPU_ECC_CORRECTED, (double)errors, covered);
    if (READ(reader, get_ecc_errors, NVML_ECC_UNCORRECTED, NVML_ECC_VOLATILE, &errors))
        points_add(points, METRIC_GPU_ECC_UNCORRECTED, (double)errors, covered);
    if (READ(reader, get_pcie_replays, &replays))
        points_add(points, METRIC_GPU_PCIE_REPLAYS, replays, covered);
    if (!READ(reader, get_remapped_rows, &rows[0], &rows[1], &rows[2], &rows[3]))
        return;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        points_add(points, row_metrics[i], rows[i], covered);
}

static void read_health(struct nvml_reader *reader, double covered)
{
    const int64_t began_ms = clock_steady_ms();
    const int earlier_status = reader->lesser_status;

    if (reader->has_health || began_ms < reader->health_due_ms)
        return;
    reader->lesser_status = NVML_SUCCESS;
    read_error_counts(reader, covered);
    reader->has_health = true;
    reader->health_status = reader->lesser_status;
    if (earlier_status != NVML_SUCCESS)
        reader->lesser_status = earlier_status;
    reader->health_due_ms =
        began_ms +
        min64(max64(10 * (clock_steady_ms() - began_ms), HEALTH_GAP_MS), HEALTH_LONGEST_GAP_MS);
}

void nvml_read_early(struct nvml_reader *reader, struct tick tick, int64_t covered_ms)
{
    if (reader->device && !beat_frame_is_over(tick))
        read_health(reader, (double)covered_ms);
}

static uint64_t counter_of(const struct nvml_field *field)
{
    const double value = nvml_field_value(field);

    return value >= 0 && value < 0x1p63 ? (uint64_t)value : COUNTER_UNKNOWN;
}

/* Without GPM, NVLink's traffic comes from its counters. PCIe's has no such way: its rate blocks
 * for 20 ms and sees only those, and its counters wrap within a second. */
static void read_fields(struct nvml_reader *reader, double covered, const struct frame *frame)
{
    struct nvml_field fields[] = {
        { .id = NVML_FIELD_MEMORY_TEMPERATURE, .status = NVML_NO_DATA },
        { NVML_FIELD_NVLINK_RX_KIB, NVML_ALL_LINKS, .status = NVML_NO_DATA },
        { NVML_FIELD_NVLINK_TX_KIB, NVML_ALL_LINKS, .status = NVML_NO_DATA },
    };
    struct points *points = &reader->points;
    const bool has_links = points->of[METRIC_GPU_NVLINK_RX].covered_ms > 0;
    struct rates rates;

    if (!READ(reader, get_fields, has_links ? 1 : 3, fields))
        return;
    points_add(points, METRIC_GPU_MEM_TEMPERATURE, nvml_field_value(&fields[0]), covered);
    meters_begin(&reader->links, clock_steady_ms(), frame->length_ms);
    rates = meters_take(&reader->links, "",
                        (uint64_t[]){ counter_of(&fields[1]), counter_of(&fields[2]) }, 2);
    points_add(points, METRIC_GPU_NVLINK_RX, rates.of[0] * 1024, covered);
    points_add(points, METRIC_GPU_NVLINK_TX, rates.of[1] * 1024, covered);
}

static void read_mode(struct nvml_reader *reader)
{
    uint32_t current = 0;
    uint32_t pending;
    const int status = nvml_call(reader->api->get_mig_mode, reader->device, &current, &pending);

    /* Most cards, and old drivers, have no MIG. */
    if (status != NVML_NOT_SUPPORTED && status != NVML_FUNCTION_NOT_FOUND &&
        nvml_read_listed(reader, status))
        reader->gpu.is_split = current == 1;
}

void nvml_read_baseline(struct nvml_reader *reader, struct beat beat, struct frame *scratch)
{
    if (nvml_read_identity(reader) != NVML_SUCCESS)
        return;
    driver_child_begin(scratch, beat, clock_now_ms());
    read_mode(reader);
    nvml_read_profile(reader, NVML_NO_INSTANCE, &reader->gpm, &reader->points, scratch);
    read_fields(reader, 0, scratch);
    nvml_read_slices(reader, 0, scratch);
}

void nvml_read_so_far(struct nvml_reader *reader, struct frame *frame)
{
    struct points points = reader->points;

    if (!reader->device)
        return;
    metric_each (metric) {
        if (!gpu_has_metric(&reader->gpu, metric))
            points.of[metric] = (struct point){ 0 };
    }
    *vec_push(&frame->gpus) = reader->gpu;
    frame_add_points(frame, 0, &points);
}

void nvml_read_slow(struct nvml_reader *reader, int64_t covered_ms, struct frame *frame)
{
    const double covered = (double)covered_ms;
    struct points *points = &reader->points;

    if (!reader->device)
        return;
    vec_push(&frame->gpus);
    read_mode(reader);
    nvml_read_profile(reader, NVML_NO_INSTANCE, &reader->gpm, points, frame);
    read_fields(reader, covered, frame);
    read_gauges(reader, covered);
    read_health(reader, covered);
    if (!reader->gpu.is_split) {
        nvml_read_memory(reader, reader->device, covered, points);
        nvml_read_processes(reader, reader->device, covered, points, frame, 0);
    }
    metric_each (metric) {
        if (!gpu_has_metric(&reader->gpu, metric))
            points->of[metric] = (struct point){ 0 };
    }
    frame_add_points(frame, 0, points);
    nvml_read_slices(reader, covered, frame);
    frame->gpus.items[0] = reader->gpu;
}
