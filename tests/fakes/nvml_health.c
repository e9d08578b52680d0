/* The stand-in's lesser readings and its events. More keys of gpuINDEX:
 *
 *   energy (J), reasons (a mask), encoder, decoder, pcie_replays, mem_temperature;
 *   ecc_corrected, ecc_uncorrected; rows_corrected, rows_uncorrected, rows_pending, rows_failed;
 *   ecc_fault: the status of asking for those errors, and ecc_delay: how long that takes (s);
 *   link_rx, link_tx: NVLink's counters rise by this many KiB each second since link_start;
 *   pstate; power_min, power_max (W); set_power: the status of setting the limit. A limit that is
 *   set goes in the file limitINDEX, and power_limit stays the default;
 *   xids: codes, of which each one that is added to the list is delivered once */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nvml.h"

static int measure_u64(struct device *device, const char *key, double scale, uint64_t *out)
{
    double value;
    const int status = measure(device, key, NULL, &value);

    if (status == SUCCESS)
        *out = value * scale >= 0x1p64 ? UINT64_MAX : (uint64_t)(value * scale);
    return status;
}

/* 16 bytes of text; domain, bus and device; and more. */
int nvmlDeviceGetPciInfo_v3(struct device *device, uint32_t info[17])
{
    memset(info, 0, 68);
    return measure_u32(device, "bus", NULL, 1, &info[5]);
}

int nvmlDeviceGetTotalEnergyConsumption(struct device *device, uint64_t *millijoules)
{
    return measure_u64(device, "energy", 1000, millijoules);
}

int nvmlDeviceGetCurrentClocksThrottleReasons(struct device *device, uint64_t *mask)
{
    return measure_u64(device, "reasons", 1, mask);
}

int nvmlDeviceGetEncoderUtilization(struct device *device, uint32_t *percent, uint32_t *period_us)
{
    *period_us = 167000;
    return measure_u32(device, "encoder", NULL, 1, percent);
}

int nvmlDeviceGetDecoderUtilization(struct device *device, uint32_t *percent, uint32_t *period_us)
{
    *period_us = 167000;
    return measure_u32(device, "decoder", NULL, 1, percent);
}

int nvmlDeviceGetPcieReplayCounter(struct device *device, uint32_t *count)
{
    return measure_u32(device, "pcie_replays", NULL, 1, count);
}

/* It blocks, as the real one does. */
int nvmlDeviceGetPcieThroughput(struct device *device, int direction, uint32_t *kilobytes)
{
    log_call("nvmlDeviceGetPcieThroughput");
    usleep(20000);
    return measure_u32(device, direction ? "pcie_rx" : "pcie_tx", NULL, 1024, kilobytes);
}

int nvmlDeviceGetPerformanceState(struct device *device, uint32_t *state)
{
    return measure_u32(device, "pstate", NULL, 1, state);
}

int nvmlDeviceGetPowerManagementDefaultLimit(struct device *device, uint32_t *milliwatts)
{
    return measure_u32(device, "power_limit", NULL, 1000, milliwatts);
}

int nvmlDeviceGetPowerManagementLimit(struct device *device, uint32_t *milliwatts)
{
    const int status = nvmlDeviceGetPowerManagementDefaultLimit(device, milliwatts);

    *milliwatts = (uint32_t)read_number("limit", device->index, "milliwatts", *milliwatts);
    return status;
}

int nvmlDeviceGetPowerManagementLimitConstraints(struct device *device, uint32_t *low_mw,
                                                 uint32_t *high_mw)
{
    measure_u32(device, "power_min", NULL, 1000, low_mw);
    return measure_u32(device, "power_max", NULL, 1000, high_mw);
}

int nvmlDeviceSetPowerManagementLimit(struct device *device, uint32_t milliwatts)
{
    const int status = (int)get_number(device, "set_power", SUCCESS);

    if (status == SUCCESS)
        write_number("limit", device->index, "milliwatts", milliwatts);
    return status;
}

int nvmlDeviceGetTotalEccErrors(struct device *device, int uncorrected, int lifetime,
                                uint64_t *count)
{
    const int status = (int)get_number(device, "ecc_fault", SUCCESS);

    usleep((useconds_t)(get_number(device, "ecc_delay", 0) * 1e6));
    if (status != SUCCESS)
        return status;
    return lifetime
               ? NOT_SUPPORTED
               : measure_u64(device, uncorrected ? "ecc_uncorrected" : "ecc_corrected", 1, count);
}

int nvmlDeviceGetRemappedRows(struct device *device, uint32_t *corrected, uint32_t *uncorrected,
                              uint32_t *pending, uint32_t *failed)
{
    *uncorrected = (uint32_t)get_number(device, "rows_uncorrected", 0);
    *pending = (uint32_t)get_number(device, "rows_pending", 0);
    *failed = (uint32_t)get_number(device, "rows_failed", 0);
    return measure_u32(device, "rows_corrected", NULL, 1, corrected);
}

/* Ten words each: id, scope, two times, type, status, value. */
int nvmlDeviceGetFieldValues(struct device *device, int count, uint32_t (*fields)[10])
{
    for (uint32_t(*field)[10] = fields; field < fields + count; field++) {
        const bool is_link =
            ((*field)[0] == 138 || (*field)[0] == 139) && (*field)[1] == UINT32_MAX;
        uint64_t value = 0;

        (*field)[6] = is_link ? 3 : 1;
        (*field)[7] =
            measure_u64(device,
                        is_link             ? (*field)[0] == 138 ? "link_tx" : "link_rx"
                        : (*field)[0] == 82 ? "mem_temperature"
                                            : "",
                        is_link ? seconds_now() - get_number(device, "link_start", 0) : 1, &value);
        memcpy(&(*field)[8], &value, is_link ? 8 : 4);
    }
    return fault_of(device);
}

struct event_set {
    struct device *device;
    size_t delivered;
};

static struct event_set sets[MAX_GPUS];
static _Atomic size_t set_count;

/* 0 past the end of the list. */
static uint64_t xid_at(const struct device *device, size_t position)
{
    char codes[VALUE_SIZE] = "";
    char *at = codes;
    uint64_t code = 0;

    if (!read_key("gpu", device->index, "xids", codes))
        return 0;
    for (size_t i = 0; i <= position; i++)
        code = strtoul(at, &at, 10);
    return code;
}

int nvmlEventSetCreate(struct event_set **set)
{
    *set = &sets[set_count++ % MAX_GPUS];
    return SUCCESS;
}

/* Earlier events are not delivered. */
int nvmlDeviceRegisterEvents(struct device *device, uint64_t mask, struct event_set *set)
{
    *set = (struct event_set){ device, 0 };
    while (xid_at(device, set->delivered))
        set->delivered++;
    log_call("nvmlDeviceRegisterEvents %u", device->index);
    return mask == 8 ? SUCCESS : NOT_SUPPORTED;
}

/* device, type, data, instance ids */
int nvmlEventSetWait_v2(struct event_set *set, uint64_t event[4], uint32_t timeout_ms)
{
    for (uint32_t waited_ms = 0; !xid_at(set->device, set->delivered); waited_ms += 100) {
        if (waited_ms >= timeout_ms)
            return TIMEOUT;
        usleep(100000);
    }
    event[0] = (uintptr_t)set->device;
    event[1] = 8;
    event[2] = xid_at(set->device, set->delivered++);
    event[3] = UINT64_MAX;
    return SUCCESS;
}
