/* A stand-in for libnvidia-ml.so.1. It measures nothing: its answers come from files (keys.h).
 *
 *   driver    fault: "hang", or the status that nvmlInit returns; devices: a folder of files
 *             nvidiaMINOR, where a GPU whose file a device cgroup denies is left out of the count
 *   gpuINDEX  uuid, minor, bus, name; util, mem_activity (%), mem_used, mem_total (MiB), power,
 *             power_limit (W), temperature, fan, sm_clock, mem_clock; pids, mps_pids; the keys of
 *             nvml_*.c; and fault: "hang", "crash", or the status that every call returns
 *   loadMINOR the same keys, which win while its process (the first of pids) lives; and
 *             log: a CSV from nvidia-smi --query-gpu, replayed in real time from log_start
 *             (Unix time), beginning log_offset seconds in; it has log_gpus GPUs, and this one
 *             plays number log_gpu
 *
 * A key that is missing is "not supported". The declarations here are deliberately not shared with
 * the product's, so that a mistake in either shows. */
#include "nvml.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct device devices[MAX_GPUS];

bool get_text(const struct device *device, const char *key, char *value)
{
    const long minor = (long)read_number(device->stem, device->index, "minor", -1);
    const bool loaded = read_key("load", minor, "pids", value) &&
                        (kill((pid_t)strtol(value, NULL, 10), 0) == 0 || errno == EPERM);

    return (loaded && read_key("load", minor, key, value)) ||
           read_key(device->stem, device->index, key, value);
}

double get_number(const struct device *device, const char *key, double otherwise)
{
    char value[VALUE_SIZE];

    return get_text(device, key, value) ? strtod(value, NULL) : otherwise;
}

int fault_of(const struct device *device)
{
    char fault[VALUE_SIZE];

    return get_text(device, "fault", fault) ? misbehave(fault) : SUCCESS;
}

int measure(struct device *device, const char *key, const char *column, double *value)
{
    const int status = fault_of(device);
    char path[VALUE_SIZE];

    *value = 0;
    if (status != SUCCESS)
        return status;
    if (column && get_text(device, "log", path)) {
        const struct replay_position position = { get_number(device, "log_start", 0),
                                                  get_number(device, "log_offset", 0),
                                                  (size_t)get_number(device, "log_gpus", 1),
                                                  (size_t)get_number(device, "log_gpu", 0) };

        if (replay_value(&device->replay, path, &position, column, value))
            return SUCCESS;
    }
    *value = get_number(device, key, -1);
    return *value < 0 ? NOT_SUPPORTED : SUCCESS;
}

int measure_u32(struct device *device, const char *key, const char *column, double scale,
                uint32_t *out)
{
    double value;
    const int status = measure(device, key, column, &value);

    if (status == SUCCESS)
        *out = (uint32_t)(value * scale + 0.5);
    return status;
}

static int copy_text(const struct device *device, const char *key, char *out, uint32_t size)
{
    char value[VALUE_SIZE];

    if (!get_text(device, key, value))
        return NOT_SUPPORTED;
    return snprintf(out, size, "%s", value) < (int)size ? SUCCESS : INSUFFICIENT_SIZE;
}

int nvmlInit_v2(void)
{
    char fault[VALUE_SIZE];

    return read_key("driver", -1, "fault", fault) ? misbehave(fault) : SUCCESS;
}

int nvmlShutdown(void)
{
    return SUCCESS;
}

static bool is_hidden(uint32_t index)
{
    char folder[VALUE_SIZE], path[2 * VALUE_SIZE];

    if (!read_key("driver", -1, "devices", folder))
        return false;
    snprintf(path, sizeof(path), "%s/nvidia%g", folder, read_number("gpu", index, "minor", -1));
    return access(path, R_OK) < 0 && errno == EPERM;
}

int nvmlDeviceGetCount_v2(uint32_t *count)
{
    char value[VALUE_SIZE];

    *count = 0;
    for (uint32_t index = 0; index < MAX_GPUS && read_key("gpu", index, "uuid", value); index++)
        *count += !is_hidden(index);
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(uint32_t index, struct device **device)
{
    for (uint32_t before = 0; before <= index && index < MAX_GPUS; before++)
        index += is_hidden(before);
    if (index >= MAX_GPUS)
        return INVALID_ARGUMENT;
    devices[index].stem = "gpu";
    devices[index].index = index;
    *device = &devices[index];
    return fault_of(*device);
}

int nvmlDeviceGetUUID(struct device *device, char *uuid, uint32_t size)
{
    return copy_text(device, "uuid", uuid, size);
}

int nvmlDeviceGetName(struct device *device, char *name, uint32_t size)
{
    return copy_text(device, "name", name, size);
}

int nvmlDeviceGetMinorNumber(struct device *device, uint32_t *minor)
{
    return measure_u32(device, "minor", NULL, 1, minor);
}

#ifndef WITHOUT_UTILIZATION
int nvmlDeviceGetUtilizationRates(struct device *device, uint32_t rates[2])
{
    rates[1] = 0;
    measure_u32(device, "mem_activity", "utilization.memory", 1, &rates[1]);
    return measure_u32(device, "util", "utilization.gpu", 1, &rates[0]);
}
#endif

/* total, free, used */
int nvmlDeviceGetMemoryInfo(struct device *device, uint64_t memory[3])
{
    double used;
    const int status = measure(device, "mem_used", "memory.used", &used);

    memory[0] = (uint64_t)(get_number(device, "mem_total", 0) * MIB);
    memory[2] = (uint64_t)(used * MIB);
    memory[1] = memory[0] - memory[2];
    return status;
}

#ifndef WITHOUT_UTILIZATION
/* version, total, reserved, free, used */
int nvmlDeviceGetMemoryInfo_v2(struct device *device, uint64_t memory[5])
{
    uint64_t old[3];
    uint32_t version;
    const int status = nvmlDeviceGetMemoryInfo(device, old);

    memcpy(&version, memory, sizeof(version));
    memory[1] = old[0];
    memory[2] = 0;
    memory[3] = old[1];
    memory[4] = old[2];
    return version == (2 << 24 | 40) ? status : BAD_VERSION;
}
#endif

int nvmlDeviceGetTemperature(struct device *device, int sensor, uint32_t *degrees)
{
    return sensor ? INVALID_ARGUMENT
                  : measure_u32(device, "temperature", "temperature.gpu", 1, degrees);
}

int nvmlDeviceGetFanSpeed(struct device *device, uint32_t *percent)
{
    return measure_u32(device, "fan", NULL, 1, percent);
}

int nvmlDeviceGetPowerUsage(struct device *device, uint32_t *milliwatts)
{
    return measure_u32(device, "power", "power.draw", 1000, milliwatts);
}

int nvmlDeviceGetEnforcedPowerLimit(struct device *device, uint32_t *milliwatts)
{
    return measure_u32(device, "power_limit", NULL, 1000, milliwatts);
}

int nvmlDeviceGetClockInfo(struct device *device, int type, uint32_t *megahertz)
{
    return measure_u32(device,
                       type == 1   ? "sm_clock"
                       : type == 2 ? "mem_clock"
                                   : "",
                       NULL, 1, megahertz);
}

int nvmlDeviceGetMaxClockInfo(struct device *device, int type, uint32_t *megahertz)
{
    return measure_u32(device, type == 1 ? "sm_clock_max" : "", NULL, 1, megahertz);
}

/* Each entry: pid, memory, instance ids. */
static int list_processes(struct device *device, const char *key, uint32_t *count,
                          uint64_t (*entries)[3])
{
    const uint32_t room = *count;
    const int status = fault_of(device);
    char pids[VALUE_SIZE] = "";
    char *at = pids;

    if (!get_text(device, key, pids))
        pids[0] = '\0';
    *count = 0;
    for (uint64_t pid = strtoul(at, &at, 10); pid; pid = strtoul(at, &at, 10)) {
        if (*count < room) {
            entries[*count][0] = pid;
            entries[*count][1] = (uint64_t)(get_number(device, "mem_used", 0) * MIB);
            entries[*count][2] = UINT64_MAX;
        }
        ++*count;
    }
    return status != SUCCESS ? status : *count > room ? INSUFFICIENT_SIZE : SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v2(struct device *device, uint32_t *count,
                                            uint64_t (*entries)[3])
{
    return list_processes(device, "pids", count, entries);
}

int nvmlDeviceGetMPSComputeRunningProcesses_v2(struct device *device, uint32_t *count,
                                               uint64_t (*entries)[3])
{
    return list_processes(device, "mps_pids", count, entries);
}
