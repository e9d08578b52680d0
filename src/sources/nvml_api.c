#include "sources/nvml_api.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

#include "base/alloc.h"

enum need {
    REQUIRED,
    EXPECTED,
    OPTIONAL, /* old drivers lack it, and little is lost */
};

/* dlsym knows nothing of the header's macros: a plain name would give the oldest version. */
static const struct {
    const char *name;
    size_t offset;
    enum need need;
} symbols[] = {
#define AT(member) offsetof(struct nvml_api, member)
    { "nvmlInit_v2", AT(init), REQUIRED },
    { "nvmlDeviceGetCount_v2", AT(get_count), REQUIRED },
    { "nvmlDeviceGetHandleByIndex_v2", AT(get_handle), REQUIRED },
    { "nvmlDeviceGetUUID", AT(get_uuid), REQUIRED },
    { "nvmlDeviceGetName", AT(get_name), EXPECTED },
    { "nvmlDeviceGetMinorNumber", AT(get_minor), EXPECTED },
    { "nvmlDeviceGetUtilizationRates", AT(get_utilization), EXPECTED },
    { "nvmlDeviceGetMemoryInfo", AT(get_memory_v1), EXPECTED },
    { "nvmlDeviceGetMemoryInfo_v2", AT(get_memory_v2), OPTIONAL },
    { "nvmlDeviceGetTemperature", AT(get_temperature), EXPECTED },
    { "nvmlDeviceGetFanSpeed", AT(get_fan), EXPECTED },
    { "nvmlDeviceGetPowerUsage", AT(get_power), EXPECTED },
    { "nvmlDeviceGetEnforcedPowerLimit", AT(get_power_limit), EXPECTED },
    { "nvmlDeviceGetClockInfo", AT(get_clock), EXPECTED },
    { "nvmlDeviceGetMaxClockInfo", AT(get_max_clock), EXPECTED },
    { "nvmlDeviceGetComputeRunningProcesses_v2", AT(get_compute_processes), EXPECTED },
    { "nvmlDeviceGetGraphicsRunningProcesses_v2", AT(get_graphics_processes), OPTIONAL },
    { "nvmlDeviceGetMPSComputeRunningProcesses_v2", AT(get_mps_processes), OPTIONAL },
};

int nvml_api_load(struct nvml_api *api, struct buf *note)
{
    void *library = dlopen(NVML_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    bool usable = true;

    if (!library) {
        buf_printf(note, "no NVIDIA driver (%s)", dlerror());
        return NVML_LIBRARY_NOT_FOUND;
    }
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        void *function = dlsym(library, symbols[i].name);

        memcpy((char *)api + symbols[i].offset, &function, sizeof(function));
        if (function || symbols[i].need == OPTIONAL)
            continue;
        buf_printf(note, "%s%s", note->length ? ", " : NVML_LIBRARY " lacks ", symbols[i].name);
        usable = usable && symbols[i].need != REQUIRED;
    }
    return usable ? NVML_SUCCESS : NVML_FUNCTION_NOT_FOUND;
}

const char *nvml_status_text(int status)
{
    switch (status) {
    case NVML_UNINITIALIZED:
        return "the library is no longer initialised";
    case NVML_NO_PERMISSION:
    case NVML_BLOCKED_BY_SYSTEM:
        return "no permission to open the device";
    case NVML_DRIVER_NOT_LOADED:
        return "the NVIDIA driver is not loaded";
    case NVML_GPU_IS_LOST:
        return "the GPU is lost: it has fallen off the bus";
    case NVML_RESET_REQUIRED:
        return "the GPU needs a reset";
    case NVML_VERSION_MISMATCH:
        return "driver and library version mismatch; reload the driver or reboot";
    case NVML_GPU_NOT_FOUND:
        return "no GPU was found";
    default:
        return "the driver reports an error";
    }
}
