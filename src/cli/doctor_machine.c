/* What an agent would get on this machine, with the caller's rights. */
#include <inttypes.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/doctor.h"
#include "slurm/devices.h"
#include "sources/sampler.h"

#define LEAST_FRAMES 3
#define AS_ROOT "`sudo sweat doctor`: it is the agent that needs the privilege, not you"
#define NOTE(checks, ...) doctor_note(checks, "machine", __VA_ARGS__)

/* Where the source's own message does not say what to do. */
static const char *advice_for(const struct health *health, const char *sysroot)
{
    char *driver = xasprintf("%s/proc/driver/nvidia", sysroot);
    const bool is_loaded = access(driver, F_OK) == 0;

    free(driver);
    if (!text_equal(health->source, "nvml") || health->status == HEALTH_OK)
        return NULL;
    if (health->status == HEALTH_ABSENT && is_loaded)
        return "the kernel has the driver, so see that libnvidia-ml.so.1 is on the library path "
               "(ldconfig, LD_LIBRARY_PATH) and that /dev/nvidia* are there";
    if (health->status == HEALTH_ABSENT)
        return "if it has NVIDIA GPUs, install the driver; a container needs libnvidia-ml.so.1 and "
               "/dev/nvidia*";
    return "see whether nvidia-smi works, and `sweat events` or dmesg for Xids";
}

/* The counters of NFS and Lustre are the kernel's, and can be read while a server is dead. Only the
 * capacity source asks the servers, and each of its faults starts with the mount's name. */
static const char *find_dead_mount(const struct frame *frame, const char *source)
{
    const struct health *capacity = frame_health(frame, "capacity");
    const enum part_kind kind = text_equal(source, "nfs") ? PART_NFS : PART_LUSTRE;

    if (!capacity || !text_list_has("nfs,lustre", source))
        return NULL;
    vec_each (part, &frame->parts) {
        for (const char *at = capacity->message; part->kind == kind && at; at = strstr(at, "; ")) {
            text_skip(&at, "; ");
            if (text_skip(&at, part->name) && (text_skip(&at, " does not") || *at == ':'))
                return part->name;
        }
    }
    return NULL;
}

static void check_sources(json_t *checks, const struct frame *frame, const char *sysroot)
{
    size_t job_count = 0;

    vec_each (part, &frame->parts)
        job_count += part->kind == PART_JOB;
    vec_each (health, &frame->health) {
        const char *name = health->source;
        const char *dead = find_dead_mount(frame, name);

        if (health->status == HEALTH_FAILED && geteuid() && strstr(health->message, "needs root"))
            NOTE(checks, name, HEALTH_DEGRADED, AS_ROOT, "%s", health->message);
        else if (health->status != HEALTH_OK)
            NOTE(checks, name, health->status, advice_for(health, sysroot), "%s", health->message);
        else if (dead)
            NOTE(checks, name, HEALTH_DEGRADED, "check its server",
                 "%s is in trouble; see capacity", dead);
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

static void note_lacking(json_t *checks, const struct frame *frame, const char *indices)
{
    if (frame->listing != LISTING_COMPLETE)
        NOTE(checks, "slurm_index", HEALTH_FAILED, "mend nvml, as above",
             "Slurm expects GPUs that the driver cannot be asked about: index %s", indices);
    else
        NOTE(checks, "slurm_index", HEALTH_FAILED,
             geteuid() ? "run as root, outside any job: a job sees only its own GPUs"
                       : "compare `nvidia-smi -L` with gres.conf, and drain the node meanwhile",
             "Slurm expects GPUs that the driver lacks: index %s", indices);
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
        note_lacking(checks, frame, lacking.data);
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
    } else if (*settings->slurm_devices) {
        NOTE(checks, "slurm_index", HEALTH_FAILED, "correct it under [agent]", "slurm_devices: %s",
             err.message);
    } else {
        NOTE(checks, "slurm_index", geteuid() ? HEALTH_DEGRADED : HEALTH_FAILED,
             geteuid()
                 ? AS_ROOT
                 : "see that slurm.conf can be read and has this node (--node names another), "
                   "and what slurmd's log says; or list slurm_devices under [agent]",
             "`slurmd -G -N %s` does not list Slurm's GPUs: %s", settings->node, err.message);
    }
}

int doctor_check_machine(json_t *report, struct settings *settings, struct error *err)
{
    const struct agent_settings *agent = &settings->agent;
    struct sampler *sampler = sampler_open(&(struct sampler_plan){ .settings = agent,
                                                                   .detailed = "nfs,lustre",
                                                                   .interval_ms = SECOND_MS },
                                           err);
    json_t *checks = json_object_get(report, "checks");
    struct frame frame = { 0 };
    json_t *readings;

    if (!sampler)
        return -1;
    readings = json_object();
    /* A driver may be slow to start. A mount counts as dead in the second frame, or on a busy
     * machine in the third. */
    for (int count = 1; sampler_next(sampler, -1, &frame); count++) {
        doctor_keep_readings(readings, &frame);
        if (count >= LEAST_FRAMES && !sampler_is_starting(sampler))
            break;
    }
    sampler_close(sampler);
    check_sources(checks, &frame, agent->sysroot);
    if (frame.gpus.count) {
        doctor_check_gpus(checks, &frame, readings, agent->dcgm);
        check_processes(checks, &frame, agent->sysroot);
    }
    check_slurm(checks, agent, &frame);
    doctor_list_gpus(json_object_get(report, "gpus"), &frame, agent->node);
    json_decref(readings);
    frame_free(&frame);
    return 0;
}
