/* The catalogue: the one list of metrics. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>

/* These ids are stored. Append only; never reuse one. */
enum metric {
    METRIC_NONE = 0,
    METRIC_GPU_UTIL = 1,
    METRIC_GPU_MEM_ACTIVITY = 2,
    METRIC_GPU_MEM_USED = 3,
    METRIC_GPU_MEM_TOTAL = 4,
    METRIC_GPU_TEMPERATURE = 5,
    METRIC_GPU_FAN = 6,
    METRIC_GPU_POWER = 7,
    METRIC_GPU_POWER_LIMIT = 8,
    METRIC_GPU_SM_CLOCK = 9,
    METRIC_GPU_SM_CLOCK_MAX = 10,
    METRIC_GPU_MEM_CLOCK = 11,
    METRIC_GPU_PROCESSES = 12,
    METRIC_GPU_LOST = 13,
    METRIC_CPU_UTIL = 14,
    METRIC_CPU_COUNT = 15,
    METRIC_MEM_USED = 16,
    METRIC_MEM_TOTAL = 17,
    METRIC_GPU_ENGINE_ACTIVE = 18,
    METRIC_GPU_SM_ACTIVE = 19,
    METRIC_GPU_SM_OCCUPANCY = 20,
    METRIC_GPU_TENSOR_ACTIVE = 21,
    METRIC_GPU_FP16_ACTIVE = 22,
    METRIC_GPU_FP32_ACTIVE = 23,
    METRIC_GPU_FP64_ACTIVE = 24,
    METRIC_GPU_DRAM_ACTIVE = 25,
    METRIC_GPU_PCIE_RX = 26,
    METRIC_GPU_PCIE_TX = 27,
    METRIC_GPU_NVLINK_RX = 28,
    METRIC_GPU_NVLINK_TX = 29,
    METRIC_GPU_ENCODER_UTIL = 30,
    METRIC_GPU_DECODER_UTIL = 31,
    METRIC_GPU_MEM_FREE = 32,
    METRIC_GPU_MEM_TEMPERATURE = 33,
    METRIC_GPU_ENERGY = 34,
    METRIC_GPU_THROTTLE_POWER = 35,
    METRIC_GPU_THROTTLE_THERMAL = 36,
    METRIC_GPU_THROTTLE_HARDWARE = 37,
    METRIC_GPU_THROTTLE_BRAKE = 38,
    METRIC_GPU_THROTTLE_SETTING = 39,
    METRIC_GPU_ECC_CORRECTED = 40,
    METRIC_GPU_ECC_UNCORRECTED = 41,
    METRIC_GPU_REMAPPED_CORRECTED = 42,
    METRIC_GPU_REMAPPED_UNCORRECTED = 43,
    METRIC_GPU_REMAP_PENDING = 44,
    METRIC_GPU_REMAP_FAILED = 45,
    METRIC_GPU_PCIE_REPLAYS = 46,
    METRIC_CPU_SYSTEM = 47,
    METRIC_CPU_IOWAIT = 48,
    METRIC_CPU_INTERRUPTS = 49,
    METRIC_CPU_SWITCHES = 50,
    METRIC_MEM_CACHED = 51,
    METRIC_MEM_SWAP_USED = 52,
    METRIC_DISK_READ = 53,
    METRIC_DISK_WRITE = 54,
    METRIC_DISK_READ_OPS = 55,
    METRIC_DISK_WRITE_OPS = 56,
    METRIC_DISK_UTIL = 57,
    METRIC_DISK_WAIT = 58,
    METRIC_DISK_USED = 59,
    METRIC_DISK_TOTAL = 60,
    METRIC_DISK_FULLNESS = 61,
    METRIC_NET_RX = 62,
    METRIC_NET_TX = 63,
    METRIC_NET_RX_PACKETS = 64,
    METRIC_NET_TX_PACKETS = 65,
    METRIC_NET_ERRORS = 66,
    METRIC_RDMA_RX = 67,
    METRIC_RDMA_TX = 68,
    METRIC_RDMA_RX_PACKETS = 69,
    METRIC_RDMA_TX_PACKETS = 70,
    METRIC_NFS_READ = 71,
    METRIC_NFS_WRITE = 72,
    METRIC_NFS_APP_READ = 73,
    METRIC_NFS_APP_WRITE = 74,
    METRIC_NFS_READ_OPS = 75,
    METRIC_NFS_WRITE_OPS = 76,
    METRIC_NFS_READ_LATENCY = 77,
    METRIC_NFS_WRITE_LATENCY = 78,
    METRIC_NFS_READ_WAIT = 79,
    METRIC_NFS_WRITE_WAIT = 80,
    METRIC_NFS_USED = 81,
    METRIC_NFS_TOTAL = 82,
    METRIC_LUSTRE_READ = 83,
    METRIC_LUSTRE_WRITE = 84,
    METRIC_LUSTRE_READ_OPS = 85,
    METRIC_LUSTRE_WRITE_OPS = 86,
    METRIC_LUSTRE_READ_LATENCY = 87,
    METRIC_LUSTRE_WRITE_LATENCY = 88,
    METRIC_LUSTRE_USED = 89,
    METRIC_LUSTRE_TOTAL = 90,
    METRIC_JOB_CPU_UTIL = 91,
    METRIC_JOB_CPU_USED = 92,
    METRIC_JOB_CPU_COUNT = 93,
    METRIC_JOB_MEM_USED = 94,
    METRIC_JOB_MEM_LIMIT = 95,
    METRIC_GPU_GAP_SHARE = 96,
    METRIC_GPU_GAP_RATE = 97,
    METRIC_GPU_LOCKSTEP = 98,
    METRIC_END
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name. */
#define metric_each(id) for (enum metric id = METRIC_NONE + 1; id < METRIC_END; id++)

/* Stored, like the ids. */
enum domain {
    DOMAIN_NODE = 0,
    DOMAIN_GPU = 1,
    DOMAIN_JOB = 2, /* one job on one node */
};

/* How several GPUs or nodes make one figure. Over time, it is always a mean. */
enum aggregation {
    AGGREGATE_MEAN,
    AGGREGATE_SUM,
};

struct metric_info {
    const char *name;
    const char *unit;
    double resolution; /* values are stored as multiples of this, so it never changes */
    enum domain domain;
    enum aggregation aggregation;
    double low, high; /* a reading outside these is unknown */
    const char *description;
};

extern const struct metric_info metric_catalogue[METRIC_END];

static inline const struct metric_info *metric_info(enum metric metric)
{
    assert(metric > METRIC_NONE && metric < METRIC_END);
    return &metric_catalogue[metric];
}

/* METRIC_NONE for a name or id that this release does not know. */
enum metric metric_named(const char *name);

static inline enum metric metric_with_id(uint64_t id)
{
    return id < METRIC_END ? (enum metric)id : METRIC_NONE;
}

static inline bool metric_accepts(enum metric metric, double value)
{
    const struct metric_info *info = metric_info(metric);

    return value >= info->low && value <= info->high;
}

/* Whether a card that MIG has split has this metric in its slices, and not as a whole. */
bool metric_is_per_slice(enum metric metric);

/* Whether there are healthy GPUs that never have it. */
bool metric_is_optional(enum metric metric);
const char *metric_domain_name(enum domain domain);
const char *metric_aggregation_name(enum aggregation aggregation);
