#include "nvidia/nvml_api.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>

/* dlsym knows nothing of the header's macros: a plain name would give the oldest version. */
static const struct symbol symbols[] = {
#define AT(member) offsetof(struct nvml_api, member)
    { "nvmlInit_v2", AT(init), SYMBOL_REQUIRED },
    { "nvmlDeviceGetCount_v2", AT(get_count), SYMBOL_REQUIRED },
    { "nvmlDeviceGetHandleByIndex_v2", AT(get_handle), SYMBOL_REQUIRED },
    { "nvmlDeviceGetUUID", AT(get_uuid), SYMBOL_REQUIRED },
    { "nvmlShutdown", AT(shutdown), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetName", AT(get_name), SYMBOL_EXPECTED },
    { "nvmlDeviceGetMinorNumber", AT(get_minor), SYMBOL_EXPECTED },
    { "nvmlDeviceGetPciInfo_v3", AT(get_pci), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetUtilizationRates", AT(get_utilization), SYMBOL_EXPECTED },
    { "nvmlDeviceGetMemoryInfo", AT(get_memory_v1), SYMBOL_EXPECTED },
    { "nvmlDeviceGetMemoryInfo_v2", AT(get_memory_v2), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetTemperature", AT(get_temperature), SYMBOL_EXPECTED },
    { "nvmlDeviceGetFanSpeed", AT(get_fan), SYMBOL_EXPECTED },
    { "nvmlDeviceGetPowerUsage", AT(get_power), SYMBOL_EXPECTED },
    { "nvmlDeviceGetEnforcedPowerLimit", AT(get_power_limit), SYMBOL_EXPECTED },
    { "nvmlDeviceGetTotalEnergyConsumption", AT(get_energy), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetClockInfo", AT(get_clock), SYMBOL_EXPECTED },
    { "nvmlDeviceGetMaxClockInfo", AT(get_max_clock), SYMBOL_EXPECTED },
    { "nvmlDeviceGetCurrentClocksEventReasons", AT(get_clock_reasons), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetCurrentClocksThrottleReasons", AT(get_clock_reasons), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetEncoderUtilization", AT(get_encoder), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetDecoderUtilization", AT(get_decoder), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetPcieReplayCounter", AT(get_pcie_replays), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetTotalEccErrors", AT(get_ecc_errors), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetRemappedRows", AT(get_remapped_rows), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetFieldValues", AT(get_fields), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetComputeRunningProcesses_v2", AT(get_compute_processes), SYMBOL_EXPECTED },
    { "nvmlDeviceGetGraphicsRunningProcesses_v2", AT(get_graphics_processes), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetMPSComputeRunningProcesses_v2", AT(get_mps_processes), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetPerformanceState", AT(get_performance_state), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetPcieThroughput", AT(get_pcie_rate), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetPowerManagementLimit", AT(get_chosen_power_limit), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetPowerManagementDefaultLimit", AT(get_default_power_limit), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetPowerManagementLimitConstraints", AT(get_power_range), SYMBOL_OPTIONAL },
    { "nvmlDeviceSetPowerManagementLimit", AT(set_power_limit), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetMigMode", AT(get_mig_mode), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetMaxMigDeviceCount", AT(get_max_slices), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetMigDeviceHandleByIndex", AT(get_slice), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetGpuInstanceId", AT(get_gpu_instance), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetComputeInstanceId", AT(get_compute_instance), SYMBOL_OPTIONAL },
    { "nvmlDeviceGetAttributes_v2", AT(get_attributes), SYMBOL_OPTIONAL },
    { "nvmlEventSetCreate", AT(create_event_set), SYMBOL_OPTIONAL },
    { "nvmlDeviceRegisterEvents", AT(register_events), SYMBOL_OPTIONAL },
    { "nvmlEventSetWait_v2", AT(wait_for_event), SYMBOL_OPTIONAL },
    { "nvmlGpmQueryDeviceSupport", AT(gpm_query), SYMBOL_OPTIONAL },
    { "nvmlGpmSampleAlloc", AT(gpm_alloc), SYMBOL_OPTIONAL },
    { "nvmlGpmSampleFree", AT(gpm_free), SYMBOL_OPTIONAL },
    { "nvmlGpmSampleGet", AT(gpm_sample), SYMBOL_OPTIONAL },
    { "nvmlGpmMigSampleGet", AT(gpm_sample_instance), SYMBOL_OPTIONAL },
    { "nvmlGpmMetricsGet", AT(gpm_compute), SYMBOL_OPTIONAL },
    { 0 },
};

int nvml_api_load(struct nvml_api *api, char note[NOTE_SIZE])
{
    void *library = dlopen(NVML_LIBRARY, RTLD_NOW | RTLD_LOCAL);

    if (!library) {
        snprintf(note, NOTE_SIZE, "no NVIDIA driver (%s)", dlerror());
        return NVML_LIBRARY_NOT_FOUND;
    }
    return symbols_load(library, NVML_LIBRARY, symbols, api, note) ? NVML_SUCCESS
                                                                   : NVML_FUNCTION_NOT_FOUND;
}

const char *nvml_status_text(int status)
{
    switch (status) {
    case NVML_UNINITIALIZED:
        return "the library is no longer initialised";
    case NVML_NOT_SUPPORTED:
    case NVML_FUNCTION_NOT_FOUND:
    case NVML_DEPRECATED:
        return "this GPU or driver does not support it";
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

bool nvml_means_fault(int status)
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
        return false;
    default:
        return true;
    }
}

double nvml_field_value(const struct nvml_field *field)
{
    switch (field->status == NVML_SUCCESS ? field->type : -1) {
    case 0:
        return field->value.real;
    case 1:
        return field->value.u32 == UINT32_MAX ? NAN : (double)field->value.u32;
    case 2:
    case 3:
        return field->value.u64 == UINT64_MAX ? NAN : (double)field->value.u64;
    case 4:
        return (double)field->value.i64;
    case 5:
        return field->value.i32;
    case 6:
        return field->value.u16;
    default:
        return NAN;
    }
}
