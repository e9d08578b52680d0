/* The part of NVML that is used, declared here so that the build needs no NVIDIA package. */
#pragma once

#include <stdint.h>

#include "base/buf.h"

#define NVML_LIBRARY "libnvidia-ml.so.1"

enum nvml_status {
    NVML_SUCCESS = 0,
    NVML_UNINITIALIZED = 1,
    NVML_INVALID_ARGUMENT = 2,
    NVML_NOT_SUPPORTED = 3,
    NVML_NO_PERMISSION = 4,
    NVML_NOT_FOUND = 6,
    NVML_INSUFFICIENT_SIZE = 7,
    NVML_DRIVER_NOT_LOADED = 9,
    NVML_LIBRARY_NOT_FOUND = 12,
    NVML_FUNCTION_NOT_FOUND = 13,
    NVML_GPU_IS_LOST = 15,
    NVML_RESET_REQUIRED = 16,
    NVML_BLOCKED_BY_SYSTEM = 17,
    NVML_VERSION_MISMATCH = 18,
    NVML_NO_DATA = 21,
    NVML_STRUCT_MISMATCH = 25,
    NVML_DEPRECATED = 26,
    NVML_NOT_READY = 27,
    NVML_GPU_NOT_FOUND = 28,
};

enum {
    NVML_SENSOR_GPU = 0,
    NVML_CLOCK_SM = 1,
    NVML_CLOCK_MEMORY = 2,
};

struct nvml_device;

struct nvml_utilization {
    uint32_t gpu, memory;
};

struct nvml_memory_v1 {
    uint64_t total, free, used;
};

#define NVML_MEMORY_V2 0x02000028

struct nvml_memory_v2 {
    uint32_t version;
    uint64_t total, reserved, free, used;
};

/* The _v2 calls are used because the size of _v3's entries changed within driver 535. */
struct nvml_process {
    uint32_t pid;
    uint64_t memory_bytes; /* all ones if unknown */
    uint32_t gpu_instance, compute_instance;
};

_Static_assert(sizeof(struct nvml_utilization) == 8, "NVML's ABI");
_Static_assert(sizeof(struct nvml_memory_v1) == 24, "NVML's ABI");
_Static_assert(sizeof(struct nvml_memory_v2) == 40, "NVML's ABI");
_Static_assert(sizeof(struct nvml_process) == 24, "NVML's ABI");

typedef int nvml_get_fn(struct nvml_device *, uint32_t *);
typedef int nvml_get_kind_fn(struct nvml_device *, int, uint32_t *);
typedef int nvml_get_text_fn(struct nvml_device *, char *, uint32_t);
typedef int nvml_get_processes_fn(struct nvml_device *, uint32_t *, struct nvml_process *);

/* The first four are always there. Any other is NULL if the library lacks it. */
struct nvml_api {
    int (*init)(void);
    int (*get_count)(uint32_t *);
    int (*get_handle)(uint32_t, struct nvml_device **);
    nvml_get_text_fn *get_uuid;

    nvml_get_text_fn *get_name;
    nvml_get_fn *get_minor;
    int (*get_utilization)(struct nvml_device *, struct nvml_utilization *);
    int (*get_memory_v1)(struct nvml_device *, struct nvml_memory_v1 *);
    int (*get_memory_v2)(struct nvml_device *, struct nvml_memory_v2 *);
    nvml_get_kind_fn *get_temperature;
    nvml_get_fn *get_fan;
    nvml_get_fn *get_power;
    nvml_get_fn *get_power_limit;
    nvml_get_kind_fn *get_clock;
    nvml_get_kind_fn *get_max_clock;
    nvml_get_processes_fn *get_compute_processes;
    nvml_get_processes_fn *get_graphics_processes;
    nvml_get_processes_fn *get_mps_processes;
};

/* Calls a function that may be missing. */
#define nvml_call(function, ...) ((function) ? (function)(__VA_ARGS__) : NVML_FUNCTION_NOT_FOUND)

/* Loads the library for good. Returns an nvml_status. note names the cause of a failure, or else
 * the functions whose absence costs a reading. */
int nvml_api_load(struct nvml_api *api, struct buf *note);

/* What a status means, and what to do about it. */
const char *nvml_status_text(int status);
