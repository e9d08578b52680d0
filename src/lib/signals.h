/* The signals, with GEOPM's names and units. */
#pragma once

#include <stdbool.h>

#include "lib/sweat.h"

enum signal_id {
    SIGNAL_TIME,

    SIGNAL_SM_ACTIVE,
    SIGNAL_SM_OCCUPANCY,
    SIGNAL_DRAM_ACTIVE,

    SIGNAL_UPDATE_RATE,
    SIGNAL_STORAGE_TIME,
    SIGNAL_MAX_SAMPLES,

    SIGNAL_UTILIZATION,
    SIGNAL_MEMORY_UTILIZATION,
    SIGNAL_POWER,
    SIGNAL_POWER_LIMIT,
    SIGNAL_ENERGY,
    SIGNAL_TEMPERATURE,
    SIGNAL_SM_CLOCK,
    SIGNAL_SM_CLOCK_MAX,
    SIGNAL_MEMORY_CLOCK,
    SIGNAL_THROTTLE_REASONS,
    SIGNAL_PERFORMANCE_STATE,
    SIGNAL_PCIE_RX,
    SIGNAL_PCIE_TX,
    SIGNAL_COUNT
};

struct signal_entry {
    struct sweat_signal_info info;
    double low, high; /* a reading outside these is a sentinel or a fault */
};

extern const struct signal_entry signal_entries[SIGNAL_COUNT];

/* By name or alias. SIGNAL_COUNT if there is none, and for NULL. */
enum signal_id signal_find(const char *name);

/* False for NAN, and for a fraction where the format is integer. */
bool signal_allows(enum signal_id signal, double value);

/* Whether it is a profiling counter. */
static inline bool signal_is_activity(enum signal_id signal)
{
    return signal >= SIGNAL_SM_ACTIVE && signal <= SIGNAL_DRAM_ACTIVE;
}

/* Whether it is a control of the DCGM watch. */
static inline bool signal_is_term(enum signal_id signal)
{
    return signal >= SIGNAL_UPDATE_RATE && signal <= SIGNAL_MAX_SAMPLES;
}
