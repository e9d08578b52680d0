/* The metrics that a run is judged by, numbered densely. */
#pragma once

#include "model/metric.h"

/* Of a GPU. */
enum figure {
    FIGURE_UTIL,
    FIGURE_MEM_ACTIVITY,
    FIGURE_MEM_USED,
    FIGURE_MEM_TOTAL,
    FIGURE_POWER,
    FIGURE_POWER_LIMIT,
    FIGURE_TEMPERATURE,
    FIGURE_PROCESSES,
    FIGURE_LOST,
    FIGURE_SM_CLOCK,
    FIGURE_SM_CLOCK_MAX,
    FIGURE_SM_ACTIVE,
    FIGURE_TENSOR_ACTIVE,
    FIGURE_KEPT, /* a summary has those before this */
    FIGURE_DRAM_ACTIVE = FIGURE_KEPT,
    FIGURE_GAP_SHARE,
    FIGURE_GAP_RATE,
    FIGURE_LOCKSTEP,
    FIGURE_ENCODER,
    FIGURE_DECODER,
    FIGURE_PCIE_RX,
    FIGURE_PCIE_TX,
    FIGURE_NVLINK_RX,
    FIGURE_NVLINK_TX,
    FIGURE_THROTTLE_THERMAL,
    FIGURE_THROTTLE_HARDWARE,
    FIGURE_THROTTLE_BRAKE,
    FIGURE_COUNT
};

/* Of a node, or of the run's share of it. */
enum host_figure {
    HOST_JOB_CPU_USED,
    HOST_JOB_CPU_COUNT,
    HOST_JOB_MEM_USED,
    HOST_JOB_MEM_LIMIT,
    HOST_CPU_UTIL,
    HOST_CPU_COUNT,
    HOST_CPU_IOWAIT,
    HOST_DISK_READ,
    HOST_DISK_UTIL,
    HOST_DISK_WAIT,
    HOST_NFS_READ,
    HOST_NFS_READ_OPS,
    HOST_NFS_READ_LATENCY,
    HOST_LUSTRE_READ,
    HOST_LUSTRE_READ_OPS,
    HOST_LUSTRE_READ_LATENCY,
    HOST_KEPT, /* likewise */
    HOST_NFS_WRITE = HOST_KEPT,
    HOST_LUSTRE_WRITE,
    HOST_NET_RX,
    HOST_NET_TX,
    HOST_RDMA_RX,
    HOST_RDMA_TX,
    HOST_COUNT
};

/* The utilisation of a MIG slice is its engine's activity. */
enum metric figure_metric(enum figure figure, bool is_mig);
enum metric host_figure_metric(enum host_figure figure);
