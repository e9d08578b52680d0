/* The profiling counters, which come from NVML's GPM or from DCGM. */
#pragma once

#include <math.h>

/* In order of worth: where a card cannot count them all, the last are given up first. */
enum profile_counter {
    PROFILE_SM_ACTIVE,
    PROFILE_ENGINE_ACTIVE,
    PROFILE_DRAM_ACTIVE,
    PROFILE_SM_OCCUPANCY,
    PROFILE_TENSOR_ACTIVE,
    PROFILE_PCIE_RX,
    PROFILE_PCIE_TX,
    PROFILE_FP32_ACTIVE,
    PROFILE_FP16_ACTIVE,
    PROFILE_NVLINK_RX,
    PROFILE_NVLINK_TX,
    PROFILE_FP64_ACTIVE,
    PROFILE_COUNT
};

static inline int profile_is_traffic(enum profile_counter counter)
{
    return counter == PROFILE_PCIE_RX || counter == PROFILE_PCIE_TX ||
           counter == PROFILE_NVLINK_RX || counter == PROFILE_NVLINK_TX;
}

/* Traffic is in bytes/s, and the rest are ratios from 0 to 1. Anything else gives NAN. */
static inline double profile_checked(enum profile_counter counter, double value)
{
    return value >= 0 && value <= (profile_is_traffic(counter) ? 1e13 : 1) ? value : NAN;
}
