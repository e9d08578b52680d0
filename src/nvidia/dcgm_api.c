#include "nvidia/dcgm_api.h"

#include <dlfcn.h>
#include <stdio.h>

static const struct symbol symbols[] = {
#define AT(member) offsetof(struct dcgm_api, member)
    { "dcgmInit", AT(init), SYMBOL_REQUIRED },
    { "dcgmConnect_v2", AT(connect), SYMBOL_REQUIRED },
    { "dcgmDisconnect", AT(disconnect), SYMBOL_REQUIRED },
    { "dcgmGetAllSupportedDevices", AT(get_gpus), SYMBOL_REQUIRED },
    { "dcgmGetGpuInstanceHierarchy", AT(get_hierarchy), SYMBOL_OPTIONAL },
    { "dcgmGroupCreate", AT(create_group), SYMBOL_REQUIRED },
    { "dcgmGroupAddEntity", AT(add_to_group), SYMBOL_REQUIRED },
    { "dcgmGroupDestroy", AT(destroy_group), SYMBOL_REQUIRED },
    { "dcgmFieldGroupCreate", AT(create_fields), SYMBOL_REQUIRED },
    { "dcgmFieldGroupDestroy", AT(destroy_fields), SYMBOL_REQUIRED },
    { "dcgmWatchFields", AT(watch), SYMBOL_REQUIRED },
    { "dcgmUnwatchFields", AT(unwatch), SYMBOL_REQUIRED },
    { "dcgmUpdateAllFields", AT(update), SYMBOL_REQUIRED },
    { "dcgmEntitiesGetLatestValues", AT(get_latest), SYMBOL_REQUIRED },
    { 0 },
};

int dcgm_api_load(struct dcgm_api *api, char note[NOTE_SIZE])
{
    static const char *const names[] = { "libdcgm.so.4", "libdcgm.so.3" };

    for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
        void *library = dlopen(names[i], RTLD_NOW | RTLD_LOCAL);
        int status;

        if (!library)
            continue;
        if (!symbols_load(library, names[i], symbols, api, note))
            return DCGM_INIT_ERROR;
        status = api->init();
        if (status != DCGM_OK)
            snprintf(note, NOTE_SIZE, "%s does not start (DCGM error %d)", names[i], status);
        return status;
    }
    snprintf(note, NOTE_SIZE, "%s", dcgm_status_text(DCGM_LIBRARY_NOT_FOUND));
    return DCGM_LIBRARY_NOT_FOUND;
}

const char *dcgm_status_text(int status)
{
    switch (status) {
    case DCGM_LIBRARY_NOT_FOUND:
        return "neither libdcgm.so.4 nor libdcgm.so.3 can be loaded; install NVIDIA's DCGM";
    case DCGM_NOT_CONNECTED:
        return "nv-hostengine does not answer; start the nvidia-dcgm service";
    case DCGM_TIMEOUT:
        return "nv-hostengine takes too long to answer";
    case DCGM_NOT_SUPPORTED:
    case DCGM_NO_PROFILING:
        return "DCGM has no profiling counters for this kind of GPU";
    case DCGM_MODULE_NOT_LOADED:
        return "DCGM's profiling module is not installed, or does not support this GPU";
    case DCGM_NO_PERMISSION:
    case DCGM_REQUIRES_ROOT:
        return "profiling needs nv-hostengine to run as root";
    case DCGM_IN_USE:
    case DCGM_PROFILING_ERROR:
        return "the profiling counters cannot be had; a profiler may be using them";
    case DCGM_NO_SUCH_GPU:
        return "nv-hostengine does not list the GPU";
    case DCGM_NOT_WATCHED:
        return "the watch has ended, and is being set up again";
    default:
        return "DCGM reports an error";
    }
}
