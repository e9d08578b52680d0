/* What an agent would get on this machine, with the caller's rights. */
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/doctor.h"
#include "slurm/devices.h"
#include "sources/sampler.h"

#define LEAST_FRAMES 2
#define NOTE(checks, ...) doctor_note(checks, "machine", __VA_ARGS__)

/* Where the source's own message does not say what to do. */
static const char *advice_for(const struct health *health)
{
    if (!text_equal(health->source, "nvml") || health->status == HEALTH_OK)
        return NULL;
    if (health->status == HEALTH_ABSENT)
        return "if it has NVIDIA GPUs, install the driver; a container needs libnvidia-ml.so.1 and "
               "/dev/nvidia*";
    return "see whether nvidia-smi works, and `sweat events` or dmesg for Xids";
}

static void check_sources(json_t *checks, const struct frame *frame)
{
    size_t job_count = 0;

    vec_each (part, &frame->parts)
        job_count += part->kind == PART_JOB;
    vec_each (health, &frame->health) {
        const char *name = health->source;

        if (health->status != HEALTH_OK)
            NOTE(checks, name, health->status, advice_for(health), "%s", health->message);
        else if (text_equal(name, "nvml"))
            NOTE(checks, name, HEALTH_OK, NULL, "%zu device%s", frame->gpus.count,
                 frame->gpus.count == 1 ? "" : "s");
        else if (text_equal(name, "jobs"))
            NOTE(checks, name, HEALTH_OK, NULL, "%zu running here", job_count);
        else
            NOTE(checks, name, HEALTH_OK, NULL, "%s", "");
    }
}

static void check_processes(json_t *checks, const struct frame *frame, const char *sysroot)
{
    char *first = xasprintf("%s/proc/1/cgroup", sysroot);
    size_t unknown = 0;

    vec_each (process, &frame->processes)
        unknown += process->owner.job_id == OWNER_UNKNOWN;
    if (unknown)
        NOTE(checks, "processes", HEALTH_DEGRADED, "run as root, in the host's PID namespace",
             "the jobs of %zu of the %zu processes on GPUs cannot be seen", unknown,
             frame->processes.count);
    else if (!frame->processes.count && access(first, R_OK) < 0)
        NOTE(checks, "processes", HEALTH_DEGRADED,
             "run as root, or in the group that /proc's gid= names",
             "other users' processes are hidden, so their jobs cannot be seen");
    else
        NOTE(checks, "processes", HEALTH_OK, NULL, "%s", "");
    free(first);
}

/* "gpm", "dcgm", or NULL. A split card's are its slices'. */
static const char *counters_of(const struct frame *frame, const struct gpu *gpu)
{
    if (isnan(frame_value(frame, (int)(gpu - frame->gpus.items), METRIC_GPU_SM_ACTIVE)))
        return NULL;
    return gpu->gpm == GPM_WORKS ? "gpm" : "dcgm";
}

static void check_counters(json_t *checks, const struct frame *frame, bool dcgm_is_on)
{
    const char *dcgm_advice = dcgm_is_on ? "mend DCGM, as above"
                                         : "install DCGM, start nv-hostengine, and set dcgm = yes "
                                           "under [agent]; --dcgm tries it here";
    const struct gpu *lacking = NULL;
    struct buf names = { 0 };

    vec_each (gpu, &frame->gpus) {
        if (gpu->is_split || counters_of(frame, gpu) ||
            isnan(frame_value(frame, (int)(gpu - frame->gpus.items), METRIC_GPU_MEM_TOTAL)))
            continue;
        buf_join(&names, ", ", name_of_index(gpu->index, gpu->slice).text);
        lacking = lacking && lacking->slice ? lacking : gpu;
    }
    if (!lacking)
        NOTE(checks, "counters", HEALTH_OK, NULL, "%s", "");
    else if (lacking->gpm == GPM_FORBIDDEN)
        NOTE(checks, "counters", HEALTH_DEGRADED,
             "run as root, or load the driver with NVreg_RestrictProfilingToAdminUsers=0",
             "GPU %s: the driver keeps its profiling counters from this user", names.data);
    else if (lacking->gpm != GPM_ABSENT)
        NOTE(checks, "counters", HEALTH_DEGRADED, "see whether a profiler is running",
             "GPU %s: NVML has profiling counters, but gives none", names.data);
    else if (lacking->slice)
        NOTE(checks, "counters", HEALTH_DEGRADED, dcgm_advice,
             "GPU %s: MIG before Hopper, as on an A100, needs DCGM; without it a slice is only "
             "seen to be empty or not",
             names.data);
    else
        NOTE(checks, "counters", HEALTH_DEGRADED, dcgm_advice,
             "GPU %s: SM, tensor, DRAM and PCIe activity need DCGM on this card", names.data);
    buf_free(&names);
}

static void check_mapping(json_t *checks, const struct slurm_devices *devices,
                          const struct frame *frame)
{
    struct buf lacking = { 0 };

    for (size_t index = 0; index < devices->count; index++) {
        const struct slurm_device *device = &devices->of[index];
        bool found = false;

        vec_each (gpu, &frame->gpus)
            found |= gpu->slurm_index == (int64_t)index;
        if (!found)
            buf_printf(&lacking, "%s%zu (%s/dev/nvidia%" PRId64 ")", lacking.length ? ", " : "",
                       index, device->cap >= 0 ? "a MIG slice of " : "", device->minor);
    }
    if (lacking.length)
        NOTE(checks, "slurm_index", HEALTH_FAILED,
             "compare `nvidia-smi -L` with gres.conf, and drain the node meanwhile",
             "Slurm expects GPUs that the driver lacks: index %s", lacking.data);
    else
        NOTE(checks, "slurm_index", HEALTH_OK, NULL, "Slurm has %zu GPU%s here", devices->count,
             devices->count == 1 ? "" : "s");
    buf_free(&lacking);
}

static void check_slurm(json_t *checks, const struct agent_settings *settings, struct frame *frame)
{
    struct slurmd_call call = { .stop_flag = -1 };
    struct slurm_devices devices;
    struct error err;
    const int result = *settings->slurm_devices
                           ? slurm_devices_from_files(settings->slurm_devices, &devices, &err)
                           : slurm_devices_ask(&call, settings->node, &devices, &err);

    if (result == 0) {
        slurm_devices_apply(&devices, settings->sysroot, frame);
        check_mapping(checks, &devices, frame);
    } else if (call.not_installed || !frame->gpus.count) {
        NOTE(checks, "slurm_index", HEALTH_ABSENT, NULL, "%s",
             call.not_installed ? err.message : "this is no GPU node of Slurm's");
    } else {
        NOTE(checks, "slurm_index", HEALTH_FAILED,
             "run as root, with --node as Slurm has it; or list slurm_devices under [agent]", "%s",
             err.message);
    }
}

static int compare_gpus(const void *a, const void *b)
{
    return gpu_compare(*(const struct gpu *const *)a, *(const struct gpu *const *)b);
}

static void add_gpus(json_t *list, const struct frame *frame, const char *node)
{
    struct {
        VEC_MEMBERS(const struct gpu *);
    } order = { 0 };

    vec_each (gpu, &frame->gpus)
        *vec_push(&order) = gpu;
    vec_sort(&order, compare_gpus);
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

int doctor_check_machine(json_t *report, struct settings *settings, struct error *err)
{
    const struct agent_settings *agent = &settings->agent;
    struct sampler *sampler =
        sampler_open(&(struct sampler_plan){ .settings = agent, .interval_ms = SECOND_MS }, err);
    json_t *checks = json_object_get(report, "checks");
    struct frame frame = { 0 };

    if (!sampler)
        return -1;
    /* A driver may be slow to start, and a mount counts as dead only in the second frame. */
    for (int count = 1; sampler_next(sampler, -1, &frame); count++) {
        if (count >= LEAST_FRAMES && !sampler_is_starting(sampler))
            break;
    }
    sampler_close(sampler);
    check_sources(checks, &frame);
    if (frame.gpus.count) {
        check_counters(checks, &frame, agent->dcgm);
        check_processes(checks, &frame, agent->sysroot);
    }
    check_slurm(checks, agent, &frame);
    add_gpus(json_object_get(report, "gpus"), &frame, agent->node);
    frame_free(&frame);
    return 0;
}
