/* The names are matched by their meaning. A name's prefix does not tell its dimension. */
#include "model/traintask.h"

#include <strings.h>

#include "base/alloc.h"

#define PER_KB 0x1p-10
#define PER_MB 0x1p-20
#define PER_GB 0x1p-30
#define PER_MBIT 8e-6

const char *const traintask_dimensions[] = { "TaskId", "InstanceId", "InstanceGpuNum" };

/* clang-format off */
static const struct traintask_quantity quantities[] = {
    { "%", 1, TRAINTASK_SUM, { METRIC_JOB_CPU_UTIL },
      { "Cpuutil", "Instancecpuutil", NULL } },
    { "%", 100, TRAINTASK_RATIO, { METRIC_JOB_MEM_USED, METRIC_JOB_MEM_LIMIT },
      { "Memutil", "Instancememutil", NULL } },
    { "MBytes", PER_MB, TRAINTASK_SUM, { METRIC_JOB_MEM_USED },
      { "Memvalue", "Instancememvalue", NULL } },
    { "%", 1, TRAINTASK_SUM, { METRIC_GPU_UTIL },
      { "Gpuutil", "Instancegpuutil", "DcgmFiDevGpuUtil" } },
    { "%", 100, TRAINTASK_RATIO, { METRIC_GPU_MEM_USED, METRIC_GPU_MEM_TOTAL },
      { "Gpumemutil", "Instancegpumemutil", NULL } },
    { "MBytes", PER_MB, TRAINTASK_SUM, { METRIC_GPU_MEM_USED },
      { "Gpumemvalue", "Instancegpumemvalue", "DcgmFiDevFbUsed" } },
    { "%", 1, TRAINTASK_SUM, { METRIC_GPU_MEM_ACTIVITY },
      { NULL, NULL, "DcgmFiDevMemCopyUtil" } },
    { "%", 1, TRAINTASK_SUM, { METRIC_GPU_SM_ACTIVE },
      { "TaskSmActivity", "SmActivity", "GpuSmActivity" } },
    { "%", 1, TRAINTASK_SUM, { METRIC_GPU_TENSOR_ACTIVE },
      { "TaskTensorActivity", "TensorActivity", "GpuTensorActivity" } },
    { "%", 1, TRAINTASK_SUM, { METRIC_GPU_FP16_ACTIVE },
      { "TaskFp16EngineActivity", "Fp16EngineActivity", "GpuFp16EngineActivity" } },
    { "%", 1, TRAINTASK_SUM, { METRIC_GPU_FP32_ACTIVE },
      { "TaskFp32EngineActivity", "Fp32EngineActivity", "GpuFp32EngineActivity" } },
    { "%", 1, TRAINTASK_SUM, { METRIC_GPU_FP64_ACTIVE },
      { "TaskFp64EngineActivity", "Fp64EngineActivity", "GpuFp64EngineActivity" } },
    { "Bytes/s", 1, TRAINTASK_SUM, { METRIC_GPU_PCIE_RX, METRIC_GPU_PCIE_TX },
      { "TaskPcieBandwidth", "PcieBandwidth", "GpuPcieBandwidth" } },
    { "Bytes/s", 1, TRAINTASK_SUM, { METRIC_GPU_NVLINK_RX, METRIC_GPU_NVLINK_TX },
      { "TaskNvlinkBandwidth", "NvlinkBandwidth", "GpuNvlinkBandwidth" } },
    { "%", 1, TRAINTASK_SUM, { METRIC_GPU_DECODER_UTIL },
      { "TaskGpuDecUtil", "GpuDecUtil", "TaskGpuDecUtilGpu" } },
    { "%", 1, TRAINTASK_SUM, { METRIC_GPU_ENCODER_UTIL },
      { "TaskGpuEncUtil", "GpuEncUtil", "TaskGpuEncUtilGpu" } },
    { "MHz", 1, TRAINTASK_SUM, { METRIC_GPU_MEM_CLOCK },
      { "TaskGpuMemoryClock", "GpuMemoryClock", "TaskGpuMemoryClockGpu" } },
    { "MHz", 1, TRAINTASK_SUM, { METRIC_GPU_SM_CLOCK },
      { "TaskGpuSmClock", "GpuSmClock", "TaskGpuSmClockGpu" } },
    { "MBytes", PER_MB, TRAINTASK_SUM, { METRIC_GPU_MEM_FREE },
      { "TaskGpuMemoryFree", "GpuMemoryFree", "TaskGpuMemoryFreeGpu" } },
    { "%", 1, TRAINTASK_SUM, { METRIC_GPU_MEM_ACTIVITY },
      { "TaskGpuMemoryUtil", "GpuMemoryUtil", "TaskGpuMemoryUtilGpu" } },
    { "Mbps", PER_MBIT, TRAINTASK_SUM, { METRIC_GPU_NVLINK_RX },
      { "TaskGpuNvlinkRxMb", "GpuNvlinkRxMb", "TaskGpuNvlinkRxMbGpu" } },
    { "Mbps", PER_MBIT, TRAINTASK_SUM, { METRIC_GPU_NVLINK_TX },
      { "TaskGpuNvlinkTxMb", "GpuNvlinkTxMb", "TaskGpuNvlinkTxMbGpu" } },
    { "Mbps", PER_MBIT, TRAINTASK_SUM, { METRIC_GPU_PCIE_RX },
      { "TaskGpuPcieRxMb", "GpuPcieRxMb", "TaskGpuPcieRxMbGpu" } },
    { "Mbps", PER_MBIT, TRAINTASK_SUM, { METRIC_GPU_PCIE_TX },
      { "TaskGpuPcieTxMb", "GpuPcieTxMb", "TaskGpuPcieTxMbGpu" } },
    { "KBytes/s", PER_KB, TRAINTASK_SUM, { METRIC_NFS_APP_READ, METRIC_LUSTRE_READ },
      { "TaskCfsClientDataReadBandwidth", "CfsClientDataReadBandwidth", NULL } },
    { "KBytes/s", PER_KB, TRAINTASK_SUM, { METRIC_NFS_READ, METRIC_LUSTRE_READ },
      { "TaskCfsDataReadIoBytes", "CfsDataReadIoBytes", NULL } },
    { "ms", 1, TRAINTASK_LARGEST, { METRIC_NFS_READ_LATENCY, METRIC_LUSTRE_READ_LATENCY },
      { "TaskCfsDataReadIoLatency", "CfsDataReadIoLatency", NULL } },
    { "KBytes/s", PER_KB, TRAINTASK_SUM, { METRIC_NFS_APP_WRITE, METRIC_LUSTRE_WRITE },
      { "TaskCfsClientDataWriteBandwidth", "CfsClientDataWriteBandwidth", NULL } },
    { "KBytes/s", PER_KB, TRAINTASK_SUM, { METRIC_NFS_WRITE, METRIC_LUSTRE_WRITE },
      { "TaskCfsDataWriteIoBytes", "CfsDataWriteIoBytes", NULL } },
    { "ms", 1, TRAINTASK_LARGEST, { METRIC_NFS_WRITE_LATENCY, METRIC_LUSTRE_WRITE_LATENCY },
      { "TaskCfsDataWriteIoLatency", "CfsDataWriteIoLatency", NULL } },
    { "GBytes", PER_GB, TRAINTASK_SUM, { METRIC_NFS_USED, METRIC_LUSTRE_USED },
      { "TaskCfsStrageUsageGb", "CfsStrageUsageGb", NULL } },
    { "MBytes/s", PER_MB, TRAINTASK_SUM, { METRIC_DISK_READ },
      { "TaskDiskReadByte", "DiskReadByte", NULL } },
    { "Count", 1, TRAINTASK_SUM, { METRIC_DISK_READ_OPS },
      { "TaskDiskReadIops", "DiskReadIops", NULL } },
    { "MBytes/s", PER_MB, TRAINTASK_SUM, { METRIC_DISK_WRITE },
      { "TaskDiskWriteByte", "DiskWriteByte", NULL } },
    { "Count", 1, TRAINTASK_SUM, { METRIC_DISK_WRITE_OPS },
      { "TaskDiskWriteIops", "DiskWriteIops", NULL } },
    { "%", 1, TRAINTASK_SUM, { METRIC_DISK_UTIL },
      { "TaskDiskIoUtil", "DiskIoUtil", NULL } },
    { "%", 1, TRAINTASK_SUM, { METRIC_CPU_IOWAIT },
      { "TaskDiskIoWait", "DiskIoWait", NULL } },
    { "%", 100, TRAINTASK_RATIO, { METRIC_DISK_USED, METRIC_DISK_TOTAL },
      { "TaskDiskUsageRadio", "DiskUsageRadio", NULL } },
    { "Mbps", PER_MBIT, TRAINTASK_SUM, { METRIC_RDMA_RX },
      { "TaskRdmaIntraffic", "RdmaIntraffic", NULL } },
    { "pps", 1, TRAINTASK_SUM, { METRIC_RDMA_RX_PACKETS },
      { "TaskRdmaInpkt", "RdmaInpkt", NULL } },
    { "Mbps", PER_MBIT, TRAINTASK_SUM, { METRIC_RDMA_TX },
      { "TaskRdmaOuttraffic", "RdmaOuttraffic", NULL } },
    { "pps", 1, TRAINTASK_SUM, { METRIC_RDMA_TX_PACKETS },
      { "TaskRdmaOutpkt", "RdmaOutpkt", NULL } },
};
/* clang-format on */

bool traintask_next(struct traintask_metric *metric)
{
    size_t at = metric->quantity
                    ? (metric->quantity - quantities) * TRAINTASK_LEVELS + metric->level + 1
                    : 0;

    for (; at < COUNT_OF(quantities) * TRAINTASK_LEVELS; at++) {
        metric->quantity = &quantities[at / TRAINTASK_LEVELS];
        metric->level = at % TRAINTASK_LEVELS;
        metric->name = metric->quantity->names[metric->level];
        if (metric->name)
            return true;
    }
    return false;
}

bool traintask_find(const char *name, struct traintask_metric *metric)
{
    for (*metric = (struct traintask_metric){ 0 }; traintask_next(metric);) {
        if (strcasecmp(metric->name, name) == 0)
            return true;
    }
    return false;
}
