/* The part of NVML that is used, declared here so that the build needs no NVIDIA package. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "nvidia/symbols.h"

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
    NVML_TIMEOUT = 10,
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
    NVML_PCIE_TX = 0,
    NVML_PCIE_RX = 1,
    NVML_ECC_CORRECTED = 0,
    NVML_ECC_UNCORRECTED = 1,
    NVML_ECC_VOLATILE = 0,
    NVML_EVENT_XID = 0x8,
    NVML_XID_UNKNOWN = 999,
};

/* Why the clocks are held down. */
enum {
    NVML_REASON_APPLICATION_CLOCKS = 0x2,
    NVML_REASON_POWER_CAP = 0x4,
    NVML_REASON_HARDWARE_SLOWDOWN = 0x8,
    NVML_REASON_SYNC_BOOST = 0x10,
    NVML_REASON_SOFTWARE_THERMAL = 0x20,
    NVML_REASON_HARDWARE_THERMAL = 0x40,
    NVML_REASON_POWER_BRAKE = 0x80,
    NVML_REASON_DISPLAY_CLOCKS = 0x100,
};

/* The ids above 230 have changed between releases. */
enum {
    NVML_FIELD_MEMORY_TEMPERATURE = 82,
    NVML_FIELD_NVLINK_TX_KIB = 138,
    NVML_FIELD_NVLINK_RX_KIB = 139,
};

#define NVML_ALL_LINKS UINT32_MAX
#define NVML_NO_INSTANCE UINT32_MAX

struct nvml_device;
struct nvml_event_set;
struct nvml_gpm_sample;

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

struct nvml_pci {
    char legacy_id[16];
    uint32_t domain, bus, device, device_id, subsystem_id;
    char id[32];
};

struct nvml_field {
    uint32_t id, scope;
    int64_t time_us, latency_us;
    int type, status;
    union {
        double real;
        uint32_t u32;
        uint64_t u64;
        int64_t i64;
        int32_t i32;
        uint16_t u16;
    } value;
};

struct nvml_attributes {
    uint32_t sm_count, shared_engines[5], gpu_instance_slices, compute_instance_slices;
    uint64_t memory_mib;
};

struct nvml_event {
    struct nvml_device *device;
    uint64_t type, data;
    uint32_t gpu_instance, compute_instance;
};

struct nvml_gpm_support {
    uint32_t version, supported;
};

struct nvml_gpm_metric {
    uint32_t id;
    int status;
    double value;
    const char *names[3];
};

/* The driver's array has grown, from 98 to 333 so far, with no change of version. */
struct nvml_gpm_request {
    uint32_t version, count;
    struct nvml_gpm_sample *older, *newer;
    struct nvml_gpm_metric metrics[512];
};

_Static_assert(sizeof(struct nvml_utilization) == 8, "NVML's ABI");
_Static_assert(sizeof(struct nvml_memory_v1) == 24, "NVML's ABI");
_Static_assert(sizeof(struct nvml_memory_v2) == 40, "NVML's ABI");
_Static_assert(sizeof(struct nvml_process) == 24, "NVML's ABI");
_Static_assert(sizeof(struct nvml_pci) == 68, "NVML's ABI");
_Static_assert(sizeof(struct nvml_field) == 40, "NVML's ABI");
_Static_assert(sizeof(struct nvml_attributes) == 40, "NVML's ABI");
_Static_assert(sizeof(struct nvml_event) == 32, "NVML's ABI");
_Static_assert(sizeof(struct nvml_gpm_metric) == 40, "NVML's ABI");
_Static_assert(offsetof(struct nvml_gpm_request, metrics) == 24, "NVML's ABI");

typedef int nvml_get_fn(struct nvml_device *, uint32_t *);
typedef int nvml_get_pair_fn(struct nvml_device *, uint32_t *, uint32_t *);
typedef int nvml_get_wide_fn(struct nvml_device *, uint64_t *);
typedef int nvml_get_kind_fn(struct nvml_device *, int, uint32_t *);
typedef int nvml_get_text_fn(struct nvml_device *, char *, uint32_t);
typedef int nvml_get_processes_fn(struct nvml_device *, uint32_t *, struct nvml_process *);

/* The first four are always there. Any other is NULL if the library lacks it. */
struct nvml_api {
    int (*init)(void);
    int (*get_count)(uint32_t *);
    int (*get_handle)(uint32_t, struct nvml_device **);
    nvml_get_text_fn *get_uuid;

    int (*shutdown)(void);
    nvml_get_text_fn *get_name;
    nvml_get_fn *get_minor;
    int (*get_pci)(struct nvml_device *, struct nvml_pci *);
    int (*get_utilization)(struct nvml_device *, struct nvml_utilization *);
    int (*get_memory_v1)(struct nvml_device *, struct nvml_memory_v1 *);
    int (*get_memory_v2)(struct nvml_device *, struct nvml_memory_v2 *);
    nvml_get_kind_fn *get_temperature;
    nvml_get_fn *get_fan;
    nvml_get_fn *get_power;
    nvml_get_fn *get_power_limit;
    nvml_get_wide_fn *get_energy;
    nvml_get_kind_fn *get_clock;
    nvml_get_kind_fn *get_max_clock;
    nvml_get_wide_fn *get_clock_reasons;
    nvml_get_pair_fn *get_encoder;
    nvml_get_pair_fn *get_decoder;
    nvml_get_fn *get_pcie_replays;
    int (*get_ecc_errors)(struct nvml_device *, int, int, uint64_t *);
    int (*get_remapped_rows)(struct nvml_device *, uint32_t *, uint32_t *, uint32_t *, uint32_t *);
    int (*get_fields)(struct nvml_device *, int, struct nvml_field *);
    nvml_get_processes_fn *get_compute_processes;
    nvml_get_processes_fn *get_graphics_processes;
    nvml_get_processes_fn *get_mps_processes;

    nvml_get_fn *get_performance_state;
    nvml_get_kind_fn *get_pcie_rate;     /* blocks for 20 ms */
    nvml_get_fn *get_chosen_power_limit; /* the one in force may be lower */
    nvml_get_fn *get_default_power_limit;
    nvml_get_pair_fn *get_power_range;
    int (*set_power_limit)(struct nvml_device *, uint32_t);

    nvml_get_pair_fn *get_mig_mode;
    nvml_get_fn *get_max_slices;
    int (*get_slice)(struct nvml_device *, uint32_t, struct nvml_device **);
    nvml_get_fn *get_gpu_instance;
    nvml_get_fn *get_compute_instance;
    int (*get_attributes)(struct nvml_device *, struct nvml_attributes *);

    int (*create_event_set)(struct nvml_event_set **);
    int (*register_events)(struct nvml_device *, uint64_t, struct nvml_event_set *);
    int (*wait_for_event)(struct nvml_event_set *, struct nvml_event *, uint32_t);

    int (*gpm_query)(struct nvml_device *, struct nvml_gpm_support *);
    int (*gpm_alloc)(struct nvml_gpm_sample **);
    int (*gpm_free)(struct nvml_gpm_sample *);
    int (*gpm_sample)(struct nvml_device *, struct nvml_gpm_sample *);
    int (*gpm_sample_instance)(struct nvml_device *, uint32_t, struct nvml_gpm_sample *);
    int (*gpm_compute)(struct nvml_gpm_request *);
};

/* Calls a function that may be missing. */
#define nvml_call(function, ...) ((function) ? (function)(__VA_ARGS__) : NVML_FUNCTION_NOT_FOUND)

/* Loads the library for good, into a zeroed table. Returns an nvml_status. note names the cause of
 * a failure, or else the functions whose absence costs a basic reading. */
int nvml_api_load(struct nvml_api *api, char note[NOTE_SIZE]);

/* What a status means, and what to do about it. */
const char *nvml_status_text(int status);

/* Whether a status means trouble with the GPU, and not just "no such reading". */
bool nvml_means_fault(int status);

static inline bool nvml_means_lost(int status)
{
    return status == NVML_GPU_IS_LOST || status == NVML_RESET_REQUIRED;
}

/* NAN if the driver did not give it. */
double nvml_field_value(const struct nvml_field *field);
