/* What `sweat doctor` says of each GPU: its health, and where its profiling counters come from. */
#include <math.h>

#include "base/text.h"
#include "cli/doctor.h"
#include "report/ailments.h"

#define NOTE(checks, ...) doctor_note(checks, "machine", __VA_ARGS__)

/* In the order of nvidia-smi. */
struct order {
    VEC_MEMBERS(const struct gpu *);
};

/* Why a GPU has no profiling counters. */
enum lack {
    LACK_NONE,
    LACK_PRIVILEGE,
    LACK_VALUES,
    LACK_DCGM_FOR_SLICE,
    LACK_DCGM,
    LACK_END
};

/* "gpm", "dcgm", or NULL. A split card's are its slices'. */
static const char *counters_of(const struct frame *frame, const struct gpu *gpu)
{
    if (isnan(frame_value(frame, (int)(gpu - frame->gpus.items), METRIC_GPU_SM_ACTIVE)))
        return NULL;
    return gpu->gpm == GPM_WORKS ? "gpm" : "dcgm";
}

static enum lack lack_of(const struct frame *frame, const struct gpu *gpu)
{
    if (gpu->is_split || counters_of(frame, gpu) ||
        isnan(frame_value(frame, (int)(gpu - frame->gpus.items), METRIC_GPU_MEM_TOTAL)))
        return LACK_NONE;
    if (gpu->gpm != GPM_ABSENT)
        return gpu->gpm == GPM_FORBIDDEN ? LACK_PRIVILEGE : LACK_VALUES;
    return gpu->slice ? LACK_DCGM_FOR_SLICE : LACK_DCGM;
}

static void check_counters(json_t *checks, const struct frame *frame, const struct order *order,
                           bool dcgm_is_on)
{
    const char *dcgm_advice = dcgm_is_on ? "mend DCGM, as above"
                                         : "install DCGM, start nv-hostengine, and set dcgm = yes "
                                           "under [agent]; --dcgm tries it here";
    const struct {
        const char *text, *advice;
    } lacks[LACK_END] = {
        [LACK_PRIVILEGE] = { "the driver keeps its profiling counters from this user",
                             "run as root, or load the driver with "
                             "NVreg_RestrictProfilingToAdminUsers=0" },
        [LACK_VALUES] = { "NVML has profiling counters, but gives none",
                          "see whether a profiler is running" },
        [LACK_DCGM_FOR_SLICE] = { "MIG before Hopper, as on an A100, needs DCGM; without it a "
                                  "slice is only seen to be empty or not",
                                  dcgm_advice },
        [LACK_DCGM] = { "SM, tensor, DRAM and PCIe activity need DCGM on this card", dcgm_advice },
    };
    const size_t before = json_array_size(checks);

    for (enum lack lack = LACK_NONE + 1; lack < LACK_END; lack++) {
        struct buf names = { 0 };

        vec_each (gpu, order) {
            if (lack_of(frame, *gpu) == lack)
                buf_join(&names, ", ", name_of_index((*gpu)->index, (*gpu)->slice).text);
        }
        if (names.length)
            NOTE(checks, "counters", HEALTH_DEGRADED, lacks[lack].advice, "GPU %s: %s", names.data,
                 lacks[lack].text);
        buf_free(&names);
    }
    if (json_array_size(checks) == before)
        NOTE(checks, "counters", HEALTH_OK, NULL, "%s", "");
}

void doctor_keep_readings(json_t *readings, const struct frame *frame)
{
    vec_each (sample, &frame->samples) {
        const char *uuid = sample->subject >= 0 ? frame->gpus.items[sample->subject].uuid : NULL;

        if (uuid && !json_object_get(readings, uuid))
            json_object_set_new(readings, uuid, json_object());
        if (uuid)
            json_object_set_new(json_object_get(readings, uuid), metric_info(sample->metric)->name,
                                json_real(point_mean(&sample->point)));
    }
}

static void check_health(json_t *checks, const struct order *order, const json_t *readings)
{
    const size_t before = json_array_size(checks);
    bool is_known = false;

    vec_each (gpu, order) {
        const struct ailments found = ailments_find(json_object_get(readings, (*gpu)->uuid));

        is_known |= found.status != HEALTH_ABSENT;
        if (found.advice)
            NOTE(checks, "gpu_health", found.status, found.advice, "GPU %s has %s",
                 name_of_index((*gpu)->index, (*gpu)->slice).text, found.text);
    }
    if (json_array_size(checks) == before)
        NOTE(checks, "gpu_health", is_known ? HEALTH_OK : HEALTH_ABSENT, NULL, "%s",
             is_known ? "" : "the driver tells of neither memory errors nor slowdown");
}

static int compare_gpus(const void *a, const void *b)
{
    return gpu_compare(*(const struct gpu *const *)a, *(const struct gpu *const *)b);
}

static struct order order_of(const struct frame *frame)
{
    struct order order = { 0 };

    vec_each (gpu, &frame->gpus)
        *vec_push(&order) = gpu;
    vec_sort(&order, compare_gpus);
    return order;
}

void doctor_check_gpus(json_t *checks, const struct frame *frame, const json_t *readings,
                       bool dcgm_is_on)
{
    struct order order = order_of(frame);

    check_health(checks, &order, readings);
    check_counters(checks, frame, &order, dcgm_is_on);
    vec_free(&order);
}

void doctor_list_gpus(json_t *list, const struct frame *frame, const char *node)
{
    struct order order = order_of(frame);

    vec_each (entry, &order) {
        const struct gpu *gpu = *entry;
        json_t *item = json_append_object(list);

        json_put_text(item, "name", name_of_gpu(node, gpu->index, gpu->slice).text);
        json_put_int(item, "index", gpu->index);
        json_put_int_if(item, "slice", gpu->slice, gpu->slice - 1);
        json_put_int_if(item, "slurm_index", gpu->slurm_index >= 0, gpu->slurm_index);
        json_put_int_if(item, "minor", gpu->minor >= 0, gpu->minor);
        json_put_text(item, "bus", gpu->bus);
        json_put_text(item, "uuid", gpu->uuid);
        json_put_text(item, "model", gpu->model);
        json_put_text(item, "counters", counters_of(frame, gpu));
    }
    vec_free(&order);
}
