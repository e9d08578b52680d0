#include "lib/signals.h"

#include <stdint.h>
#include <string.h>

#define BOARD SWEAT_DOMAIN_BOARD
#define GPU SWEAT_DOMAIN_GPU
#define SUM SWEAT_AGGREGATION_SUM
#define AVERAGE SWEAT_AGGREGATION_AVERAGE
#define SAME SWEAT_AGGREGATION_EXPECT_SAME
#define EITHER SWEAT_AGGREGATION_INTEGER_BITWISE_OR
#define DOUBLE SWEAT_FORMAT_DOUBLE
#define INTEGER SWEAT_FORMAT_INTEGER

/* clang-format off */
const struct signal_entry signal_entries[SIGNAL_COUNT] = {
    [SIGNAL_TIME] = { { "TIME", NULL, BOARD, SAME, "seconds", DOUBLE, false,
        "Time since the command or the handle started, by a clock that never steps" }, 0, 1e15 },
    [SIGNAL_SM_ACTIVE] = { { "DCGM::SM_ACTIVE", "GPU_CORE_ACTIVITY",
        GPU, AVERAGE, "ratio", DOUBLE, false,
        "Share of cycles in which an SM had a warp, as a mean over the SMs" }, 0, 1 },
    [SIGNAL_SM_OCCUPANCY] = { { "DCGM::SM_OCCUPANCY", NULL, GPU, AVERAGE, "ratio", DOUBLE, false,
        "Warps on the SMs, as a share of the most that they can hold" }, 0, 1 },
    [SIGNAL_DRAM_ACTIVE] = { { "DCGM::DRAM_ACTIVE", "GPU_UNCORE_ACTIVITY",
        GPU, AVERAGE, "ratio", DOUBLE, false,
        "Share of cycles in which GPU memory moved data" }, 0, 1 },
    [SIGNAL_UPDATE_RATE] = { { "DCGM::FIELD_UPDATE_RATE", NULL,
        BOARD, SAME, "seconds", DOUBLE, true,
        "Time between DCGM's readings" }, 0.001, 3600 },
    [SIGNAL_STORAGE_TIME] = { { "DCGM::MAX_STORAGE_TIME", NULL,
        BOARD, SAME, "seconds", DOUBLE, true,
        "How long DCGM keeps its readings" }, 0, 86400 },
    [SIGNAL_MAX_SAMPLES] = { { "DCGM::MAX_SAMPLES", NULL, BOARD, SAME, "count", INTEGER, true,
        "How many readings DCGM keeps; 0 is no limit" }, 0, INT32_MAX },
    [SIGNAL_UTILIZATION] = { { "NVML::GPU_UTILIZATION", "GPU_UTILIZATION",
        GPU, AVERAGE, "ratio", DOUBLE, false,
        "Share of time with a kernel running, however few SMs it uses" }, 0, 1 },
    [SIGNAL_MEMORY_UTILIZATION] = { { "NVML::GPU_UNCORE_UTILIZATION", NULL,
        GPU, AVERAGE, "ratio", DOUBLE, false,
        "Share of time that GPU memory was read or written; not how full it is" }, 0, 1 },
    [SIGNAL_POWER] = { { "NVML::GPU_POWER", "GPU_POWER", GPU, SUM, "watts", DOUBLE, false,
        "Power drawn by the card" }, 1, 10000 },
    [SIGNAL_POWER_LIMIT] = { { "NVML::GPU_POWER_LIMIT_CONTROL", "GPU_POWER_LIMIT_CONTROL",
        GPU, SUM, "watts", DOUBLE, true,
        "Power limit set in the driver; only root may write it" }, 1, 10000 },
    [SIGNAL_ENERGY] = { { "NVML::GPU_ENERGY_CONSUMPTION_TOTAL", "GPU_ENERGY",
        GPU, SUM, "joules", DOUBLE, false,
        "Energy used; it starts again from 0 when the driver is loaded" }, 0, 1e13 },
    [SIGNAL_TEMPERATURE] = { { "NVML::GPU_TEMPERATURE", "GPU_TEMPERATURE",
        GPU, AVERAGE, "celsius", DOUBLE, false,
        "Temperature of the GPU die" }, 1, 150 },
    [SIGNAL_SM_CLOCK] = { { "NVML::GPU_CORE_FREQUENCY_STATUS", "GPU_CORE_FREQUENCY_STATUS",
        GPU, AVERAGE, "hertz", DOUBLE, false,
        "Clock of the SMs" }, 0, 2e10 },
    [SIGNAL_SM_CLOCK_MAX] = { { "NVML::GPU_CORE_FREQUENCY_MAX_AVAIL",
        "GPU_CORE_FREQUENCY_MAX_AVAIL", GPU, SAME, "hertz", DOUBLE, false,
        "Highest clock of the SMs" }, 1e6, 2e10 },
    [SIGNAL_MEMORY_CLOCK] = { { "NVML::GPU_UNCORE_FREQUENCY_STATUS", NULL,
        GPU, AVERAGE, "hertz", DOUBLE, false,
        "Clock of the GPU's memory" }, 0, 5e10 },
    [SIGNAL_THROTTLE_REASONS] = { { "NVML::GPU_CORE_THROTTLE_REASONS", NULL,
        GPU, EITHER, "none", INTEGER, false,
        "NVML's mask of what holds the clocks down: 1 idle, 4 power cap, 32 and 64 heat" },
        0, INT32_MAX },
    [SIGNAL_PERFORMANCE_STATE] = { { "NVML::GPU_PERFORMANCE_STATE", NULL,
        GPU, SAME, "none", INTEGER, false,
        "P-state, from 0 (fastest) to 15" }, 0, 15 },
    [SIGNAL_PCIE_RX] = { { "NVML::GPU_PCIE_RX_THROUGHPUT", NULL,
        GPU, SUM, "bytes/second", DOUBLE, false,
        "PCIe traffic to the GPU, over the 20 ms that reading it takes" }, 0, 2e12 },
    [SIGNAL_PCIE_TX] = { { "NVML::GPU_PCIE_TX_THROUGHPUT", NULL,
        GPU, SUM, "bytes/second", DOUBLE, false,
        "PCIe traffic from the GPU, over the 20 ms that reading it takes" }, 0, 2e12 },
};
/* clang-format on */

enum signal_id signal_find(const char *name)
{
    for (enum signal_id signal = 0; name && signal < SIGNAL_COUNT; signal++) {
        const struct sweat_signal_info *info = &signal_entries[signal].info;

        if (strcmp(name, info->name) == 0 || (info->alias && strcmp(name, info->alias) == 0))
            return signal;
    }
    return SIGNAL_COUNT;
}

bool signal_allows(enum signal_id signal, double value)
{
    const struct signal_entry *entry = &signal_entries[signal];

    return value >= entry->low && value <= entry->high &&
           (entry->info.format != INTEGER || value == (double)(int64_t)value);
}

const struct sweat_signal_info *sweat_signal_at(int position)
{
    return position >= 0 && position < SIGNAL_COUNT ? &signal_entries[position].info : NULL;
}

const struct sweat_signal_info *sweat_signal_named(const char *name)
{
    return sweat_signal_at(signal_find(name));
}
