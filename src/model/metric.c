#include "model/metric.h"

#include <assert.h>

#include "base/text.h"

#define KIB 1024.0
#define MIB 1048576.0
#define PIB 1125899906842624.0
#define EIB (1024 * PIB)

/* clang-format off */
static const struct metric_info catalogue[METRIC_END] = {
    [METRIC_GPU_UTIL] = { "gpu.util", "%", 0.1, DOMAIN_GPU, AGGREGATE_MEAN, 0, 100,
        "Share of time with a kernel running, however few SMs it uses" },
    [METRIC_GPU_MEM_ACTIVITY] = { "gpu.mem_activity", "%", 0.1, DOMAIN_GPU, AGGREGATE_MEAN, 0, 100,
        "Share of time that GPU memory was read or written; not how full it is" },
    [METRIC_GPU_MEM_USED] = { "gpu.mem_used", "bytes", MIB, DOMAIN_GPU, AGGREGATE_SUM, 0, PIB,
        "GPU memory allocated; old drivers add what they reserve" },
    [METRIC_GPU_MEM_TOTAL] = { "gpu.mem_total", "bytes", MIB, DOMAIN_GPU, AGGREGATE_SUM, MIB, PIB,
        "GPU memory installed" },
    [METRIC_GPU_TEMPERATURE] = { "gpu.temperature", "°C", 1, DOMAIN_GPU, AGGREGATE_MEAN, 1, 150,
        "Temperature of the GPU die" },
    [METRIC_GPU_FAN] = { "gpu.fan", "%", 1, DOMAIN_GPU, AGGREGATE_MEAN, 0, 200,
        "Intended fan speed; absent on boards with no fan" },
    [METRIC_GPU_POWER] = { "gpu.power", "W", 1, DOMAIN_GPU, AGGREGATE_SUM, 1, 10000,
        "Power drawn by the board" },
    [METRIC_GPU_POWER_LIMIT] = { "gpu.power_limit", "W", 1, DOMAIN_GPU, AGGREGATE_SUM, 1, 10000,
        "Power limit in force" },
    [METRIC_GPU_SM_CLOCK] = { "gpu.sm_clock", "MHz", 1, DOMAIN_GPU, AGGREGATE_MEAN, 0, 20000,
        "Clock of the streaming multiprocessors" },
    [METRIC_GPU_SM_CLOCK_MAX] = { "gpu.sm_clock_max", "MHz", 1, DOMAIN_GPU, AGGREGATE_MEAN, 1, 20000,
        "Highest clock of the streaming multiprocessors" },
    [METRIC_GPU_MEM_CLOCK] = { "gpu.mem_clock", "MHz", 1, DOMAIN_GPU, AGGREGATE_MEAN, 0, 50000,
        "Clock of the GPU's memory" },
    [METRIC_GPU_PROCESSES] = { "gpu.processes", "count", 1, DOMAIN_GPU, AGGREGATE_SUM, 0, 65535,
        "Processes with a context on the GPU" },
    [METRIC_GPU_LOST] = { "gpu.lost", "count", 1, DOMAIN_GPU, AGGREGATE_SUM, 0, 1,
        "1 while the driver has lost the GPU or wants it reset, 0 while it answers" },
    [METRIC_CPU_UTIL] = { "cpu.util", "%", 0.1, DOMAIN_NODE, AGGREGATE_MEAN, 0, 100,
        "Share of the node's CPU time spent neither idle nor waiting for I/O" },
    [METRIC_CPU_COUNT] = { "cpu.count", "count", 1, DOMAIN_NODE, AGGREGATE_SUM, 1, 1048576,
        "Logical CPUs online" },
    [METRIC_MEM_USED] = { "mem.used", "bytes", MIB, DOMAIN_NODE, AGGREGATE_SUM, 0, PIB,
        "Host memory in use, without the cache that the kernel can take back" },
    [METRIC_MEM_TOTAL] = { "mem.total", "bytes", MIB, DOMAIN_NODE, AGGREGATE_SUM, MIB, PIB,
        "Host memory that the kernel manages" },
    [METRIC_GPU_ENGINE_ACTIVE] = { "gpu.engine_active", "%", 0.1,
        DOMAIN_GPU, AGGREGATE_MEAN, 0, 100,
        "Share of time with the compute engine at work; a MIG slice's utilisation" },
    [METRIC_GPU_SM_ACTIVE] = { "gpu.sm_active", "%", 0.1, DOMAIN_GPU, AGGREGATE_MEAN, 0, 100,
        "Share of time with work on an SM, as a mean over all SMs" },
    [METRIC_GPU_SM_OCCUPANCY] = { "gpu.sm_occupancy", "%", 0.1, DOMAIN_GPU, AGGREGATE_MEAN, 0, 100,
        "Warps resident on the SMs, as a share of the most that they can hold" },
    [METRIC_GPU_TENSOR_ACTIVE] = { "gpu.tensor_active", "%", 0.1,
        DOMAIN_GPU, AGGREGATE_MEAN, 0, 100,
        "Share of cycles with the tensor cores at work" },
    [METRIC_GPU_FP16_ACTIVE] = { "gpu.fp16_active", "%", 0.1, DOMAIN_GPU, AGGREGATE_MEAN, 0, 100,
        "Share of cycles with the FP16 units at work, without tensor work" },
    [METRIC_GPU_FP32_ACTIVE] = { "gpu.fp32_active", "%", 0.1, DOMAIN_GPU, AGGREGATE_MEAN, 0, 100,
        "Share of cycles with the FP32 units at work" },
    [METRIC_GPU_FP64_ACTIVE] = { "gpu.fp64_active", "%", 0.1, DOMAIN_GPU, AGGREGATE_MEAN, 0, 100,
        "Share of cycles with the FP64 units at work" },
    [METRIC_GPU_DRAM_ACTIVE] = { "gpu.dram_active", "%", 0.1, DOMAIN_GPU, AGGREGATE_MEAN, 0, 100,
        "Share of the GPU memory's bandwidth in use" },
    [METRIC_GPU_PCIE_RX] = { "gpu.pcie_rx", "bytes/s", 64 * KIB, DOMAIN_GPU, AGGREGATE_SUM, 0, 1e13,
        "Received by the GPU over PCIe" },
    [METRIC_GPU_PCIE_TX] = { "gpu.pcie_tx", "bytes/s", 64 * KIB, DOMAIN_GPU, AGGREGATE_SUM, 0, 1e13,
        "Sent by the GPU over PCIe" },
    [METRIC_GPU_NVLINK_RX] = { "gpu.nvlink_rx", "bytes/s", 64 * KIB,
        DOMAIN_GPU, AGGREGATE_SUM, 0, 1e13,
        "Received by the GPU over all of its NVLinks" },
    [METRIC_GPU_NVLINK_TX] = { "gpu.nvlink_tx", "bytes/s", 64 * KIB,
        DOMAIN_GPU, AGGREGATE_SUM, 0, 1e13,
        "Sent by the GPU over all of its NVLinks" },
    [METRIC_GPU_ENCODER_UTIL] = { "gpu.encoder_util", "%", 1, DOMAIN_GPU, AGGREGATE_MEAN, 0, 100,
        "Utilisation of the video encoders" },
    [METRIC_GPU_DECODER_UTIL] = { "gpu.decoder_util", "%", 1, DOMAIN_GPU, AGGREGATE_MEAN, 0, 100,
        "Utilisation of the video decoders" },
    [METRIC_GPU_MEM_FREE] = { "gpu.mem_free", "bytes", MIB, DOMAIN_GPU, AGGREGATE_SUM, 0, PIB,
        "GPU memory that can still be allocated" },
    [METRIC_GPU_MEM_TEMPERATURE] = { "gpu.mem_temperature", "°C", 1,
        DOMAIN_GPU, AGGREGATE_MEAN, 1, 150,
        "Temperature of the GPU's memory" },
    [METRIC_GPU_ENERGY] = { "gpu.energy", "J", 1, DOMAIN_GPU, AGGREGATE_SUM, 0, 1e13,
        "Energy used since the driver was loaded" },
    [METRIC_GPU_THROTTLE_POWER] = { "gpu.throttle_power", "%", 0.1,
        DOMAIN_GPU, AGGREGATE_MEAN, 0, 100,
        "Share of time with the clocks held down by the power limit; normal at full load" },
    [METRIC_GPU_THROTTLE_THERMAL] = { "gpu.throttle_thermal", "%", 0.1,
        DOMAIN_GPU, AGGREGATE_MEAN, 0, 100,
        "Share of time with the clocks held down by heat" },
    [METRIC_GPU_THROTTLE_HARDWARE] = { "gpu.throttle_hardware", "%", 0.1,
        DOMAIN_GPU, AGGREGATE_MEAN, 0, 100,
        "Share of time in hardware slowdown, for heat or for the power supply" },
    [METRIC_GPU_THROTTLE_BRAKE] = { "gpu.throttle_brake", "%", 0.1,
        DOMAIN_GPU, AGGREGATE_MEAN, 0, 100,
        "Share of time with the power supply's brake on" },
    [METRIC_GPU_THROTTLE_SETTING] = { "gpu.throttle_setting", "%", 0.1,
        DOMAIN_GPU, AGGREGATE_MEAN, 0, 100,
        "Share of time with the clocks held at a setting, or to match other GPUs" },
    [METRIC_GPU_ECC_CORRECTED] = { "gpu.ecc_corrected", "count", 1,
        DOMAIN_GPU, AGGREGATE_SUM, 0, 1e12,
        "Memory errors corrected since the driver was loaded" },
    [METRIC_GPU_ECC_UNCORRECTED] = { "gpu.ecc_uncorrected", "count", 1,
        DOMAIN_GPU, AGGREGATE_SUM, 0, 1e12,
        "Memory errors not corrected since the driver was loaded" },
    [METRIC_GPU_REMAPPED_CORRECTED] = { "gpu.remapped_corrected", "count", 1,
        DOMAIN_GPU, AGGREGATE_SUM, 0, 4e9,
        "Memory rows ever replaced because of corrected errors" },
    [METRIC_GPU_REMAPPED_UNCORRECTED] = { "gpu.remapped_uncorrected", "count", 1,
        DOMAIN_GPU, AGGREGATE_SUM, 0, 4e9,
        "Memory rows ever replaced because of uncorrected errors" },
    [METRIC_GPU_REMAP_PENDING] = { "gpu.remap_pending", "count", 1, DOMAIN_GPU, AGGREGATE_SUM, 0, 1,
        "1 while the replacement of a row waits for a reset of the GPU" },
    [METRIC_GPU_REMAP_FAILED] = { "gpu.remap_failed", "count", 1, DOMAIN_GPU, AGGREGATE_SUM, 0, 1,
        "1 if the replacement of a row has ever failed" },
    [METRIC_GPU_PCIE_REPLAYS] = { "gpu.pcie_replays", "count", 1, DOMAIN_GPU, AGGREGATE_SUM, 0, 4e9,
        "PCIe packets sent again since the driver was loaded" },
    [METRIC_CPU_SYSTEM] = { "cpu.system", "%", 0.1, DOMAIN_NODE, AGGREGATE_MEAN, 0, 100,
        "Share of the node's CPU time spent in the kernel" },
    [METRIC_CPU_IOWAIT] = { "cpu.iowait", "%", 0.1, DOMAIN_NODE, AGGREGATE_MEAN, 0, 100,
        "Share of the node's CPU time spent idle while a task waited for I/O" },
    [METRIC_CPU_INTERRUPTS] = { "cpu.interrupts", "ops/s", 1, DOMAIN_NODE, AGGREGATE_SUM, 0, 1e10,
        "Interrupts" },
    [METRIC_CPU_SWITCHES] = { "cpu.switches", "ops/s", 1, DOMAIN_NODE, AGGREGATE_SUM, 0, 1e10,
        "Context switches" },
    [METRIC_MEM_CACHED] = { "mem.cached", "bytes", MIB, DOMAIN_NODE, AGGREGATE_SUM, 0, PIB,
        "Host memory that holds files, shared memory included" },
    [METRIC_MEM_SWAP_USED] = { "mem.swap_used", "bytes", MIB, DOMAIN_NODE, AGGREGATE_SUM, 0, PIB,
        "Swap space in use" },
    [METRIC_DISK_READ] = { "disk.read", "bytes/s", KIB, DOMAIN_NODE, AGGREGATE_SUM, 0, 1e13,
        "Read from local disks" },
    [METRIC_DISK_WRITE] = { "disk.write", "bytes/s", KIB, DOMAIN_NODE, AGGREGATE_SUM, 0, 1e13,
        "Written to local disks" },
    [METRIC_DISK_READ_OPS] = { "disk.read_ops", "ops/s", 0.1, DOMAIN_NODE, AGGREGATE_SUM, 0, 1e10,
        "Reads completed by local disks" },
    [METRIC_DISK_WRITE_OPS] = { "disk.write_ops", "ops/s", 0.1, DOMAIN_NODE, AGGREGATE_SUM, 0, 1e10,
        "Writes completed by local disks" },
    [METRIC_DISK_UTIL] = { "disk.util", "%", 0.1, DOMAIN_NODE, AGGREGATE_MEAN, 0, 100,
        "Share of time that the busiest disk had a request; an SSD can do more at 100%" },
    [METRIC_DISK_WAIT] = { "disk.wait", "ms", 0.01, DOMAIN_NODE, AGGREGATE_MEAN, 0, 1e8,
        "Mean time of a disk request, queueing included; absent with no request" },
    [METRIC_DISK_USED] = { "disk.used", "bytes", MIB, DOMAIN_NODE, AGGREGATE_SUM, 0, EIB,
        "Space in use on writable local file systems" },
    [METRIC_DISK_TOTAL] = { "disk.total", "bytes", MIB, DOMAIN_NODE, AGGREGATE_SUM, MIB, EIB,
        "Size of those file systems, without what is reserved for root" },
    [METRIC_DISK_FULLNESS] = { "disk.fullness", "%", 0.1, DOMAIN_NODE, AGGREGATE_MEAN, 0, 100,
        "How full the fullest of them is" },
    [METRIC_NET_RX] = { "net.rx", "bytes/s", KIB, DOMAIN_NODE, AGGREGATE_SUM, 0, 1e13,
        "Received by network interfaces; RDMA is not in it" },
    [METRIC_NET_TX] = { "net.tx", "bytes/s", KIB, DOMAIN_NODE, AGGREGATE_SUM, 0, 1e13,
        "Sent by network interfaces; RDMA is not in it" },
    [METRIC_NET_RX_PACKETS] = { "net.rx_packets", "packets/s", 1,
        DOMAIN_NODE, AGGREGATE_SUM, 0, 1e10,
        "Packets received by network interfaces" },
    [METRIC_NET_TX_PACKETS] = { "net.tx_packets", "packets/s", 1,
        DOMAIN_NODE, AGGREGATE_SUM, 0, 1e10,
        "Packets sent by network interfaces" },
    [METRIC_NET_ERRORS] = { "net.errors", "packets/s", 0.1, DOMAIN_NODE, AGGREGATE_SUM, 0, 1e10,
        "Faulty packets on network interfaces, either way" },
    [METRIC_RDMA_RX] = { "rdma.rx", "bytes/s", KIB, DOMAIN_NODE, AGGREGATE_SUM, 0, 1e13,
        "Received by InfiniBand, RoCE and EFA ports" },
    [METRIC_RDMA_TX] = { "rdma.tx", "bytes/s", KIB, DOMAIN_NODE, AGGREGATE_SUM, 0, 1e13,
        "Sent by InfiniBand, RoCE and EFA ports" },
    [METRIC_RDMA_RX_PACKETS] = { "rdma.rx_packets", "packets/s", 1,
        DOMAIN_NODE, AGGREGATE_SUM, 0, 1e10,
        "Packets received by those ports" },
    [METRIC_RDMA_TX_PACKETS] = { "rdma.tx_packets", "packets/s", 1,
        DOMAIN_NODE, AGGREGATE_SUM, 0, 1e10,
        "Packets sent by those ports" },
    [METRIC_NFS_READ] = { "nfs.read", "bytes/s", KIB, DOMAIN_NODE, AGGREGATE_SUM, 0, 1e13,
        "Read from NFS servers" },
    [METRIC_NFS_WRITE] = { "nfs.write", "bytes/s", KIB, DOMAIN_NODE, AGGREGATE_SUM, 0, 1e13,
        "Written to NFS servers" },
    [METRIC_NFS_APP_READ] = { "nfs.app_read", "bytes/s", KIB, DOMAIN_NODE, AGGREGATE_SUM, 0, 1e13,
        "Read by programs from NFS files, from the cache too; mmap is not in it" },
    [METRIC_NFS_APP_WRITE] = { "nfs.app_write", "bytes/s", KIB, DOMAIN_NODE, AGGREGATE_SUM, 0, 1e13,
        "Written by programs to NFS files; mmap is not in it" },
    [METRIC_NFS_READ_OPS] = { "nfs.read_ops", "ops/s", 0.1, DOMAIN_NODE, AGGREGATE_SUM, 0, 1e10,
        "NFS reads completed" },
    [METRIC_NFS_WRITE_OPS] = { "nfs.write_ops", "ops/s", 0.1, DOMAIN_NODE, AGGREGATE_SUM, 0, 1e10,
        "NFS writes completed" },
    [METRIC_NFS_READ_LATENCY] = { "nfs.read_latency", "ms", 0.01,
        DOMAIN_NODE, AGGREGATE_MEAN, 0, 1e8,
        "Mean round trip of an NFS read; absent with no read" },
    [METRIC_NFS_WRITE_LATENCY] = { "nfs.write_latency", "ms", 0.01,
        DOMAIN_NODE, AGGREGATE_MEAN, 0, 1e8,
        "Mean round trip of an NFS write; absent with no write" },
    [METRIC_NFS_READ_WAIT] = { "nfs.read_wait", "ms", 0.01, DOMAIN_NODE, AGGREGATE_MEAN, 0, 1e8,
        "Mean time of an NFS read, with its queueing on the node" },
    [METRIC_NFS_WRITE_WAIT] = { "nfs.write_wait", "ms", 0.01, DOMAIN_NODE, AGGREGATE_MEAN, 0, 1e8,
        "Mean time of an NFS write, with its queueing on the node" },
    [METRIC_NFS_USED] = { "nfs.used", "bytes", MIB, DOMAIN_NODE, AGGREGATE_MEAN, 0, EIB,
        "Space in use on the NFS file systems that the node has mounted" },
    [METRIC_NFS_TOTAL] = { "nfs.total", "bytes", MIB, DOMAIN_NODE, AGGREGATE_MEAN, MIB, EIB,
        "Size of those NFS file systems" },
    [METRIC_LUSTRE_READ] = { "lustre.read", "bytes/s", KIB, DOMAIN_NODE, AGGREGATE_SUM, 0, 1e13,
        "Read by programs from Lustre" },
    [METRIC_LUSTRE_WRITE] = { "lustre.write", "bytes/s", KIB, DOMAIN_NODE, AGGREGATE_SUM, 0, 1e13,
        "Written by programs to Lustre" },
    [METRIC_LUSTRE_READ_OPS] = { "lustre.read_ops", "ops/s", 0.1,
        DOMAIN_NODE, AGGREGATE_SUM, 0, 1e10,
        "Calls that read from Lustre" },
    [METRIC_LUSTRE_WRITE_OPS] = { "lustre.write_ops", "ops/s", 0.1,
        DOMAIN_NODE, AGGREGATE_SUM, 0, 1e10,
        "Calls that wrote to Lustre" },
    [METRIC_LUSTRE_READ_LATENCY] = { "lustre.read_latency", "ms", 0.01,
        DOMAIN_NODE, AGGREGATE_MEAN, 0, 1e8,
        "Mean time of a call that reads; absent with none, and on Lustre 2.12" },
    [METRIC_LUSTRE_WRITE_LATENCY] = { "lustre.write_latency", "ms", 0.01,
        DOMAIN_NODE, AGGREGATE_MEAN, 0, 1e8,
        "Mean time of a call that writes; absent with none, and on Lustre 2.12" },
    [METRIC_LUSTRE_USED] = { "lustre.used", "bytes", MIB, DOMAIN_NODE, AGGREGATE_MEAN, 0, EIB,
        "Space in use on the Lustre file systems that the node has mounted" },
    [METRIC_LUSTRE_TOTAL] = { "lustre.total", "bytes", MIB, DOMAIN_NODE, AGGREGATE_MEAN, MIB, EIB,
        "Size of those Lustre file systems" },
    [METRIC_JOB_CPU_UTIL] = { "job.cpu_util", "%", 0.1, DOMAIN_JOB, AGGREGATE_MEAN, 0, 100,
        "Share of its CPUs that the job used on a node; absent unless it is confined to them" },
    [METRIC_JOB_CPU_USED] = { "job.cpu_used", "CPUs", 0.01, DOMAIN_JOB, AGGREGATE_SUM, 0, 65536,
        "CPUs' worth of time that the job used" },
    [METRIC_JOB_CPU_COUNT] = { "job.cpu_count", "count", 1, DOMAIN_JOB, AGGREGATE_SUM, 1, 65536,
        "Logical CPUs that the job is confined to" },
    [METRIC_JOB_MEM_USED] = { "job.mem_used", "bytes", MIB, DOMAIN_JOB, AGGREGATE_SUM, 0, PIB,
        "The job's host memory, without the cache that it has not touched lately" },
    [METRIC_JOB_MEM_LIMIT] = { "job.mem_limit", "bytes", MIB, DOMAIN_JOB, AGGREGATE_SUM, MIB, PIB,
        "The most host memory that the job's cgroup allows" },
    [METRIC_GPU_GAP_SHARE] = { "gpu.gap_share", "%", 1, DOMAIN_GPU, AGGREGATE_MEAN, 0, 100,
        "Share of the readings of utilisation that are 10% or less" },
    [METRIC_GPU_GAP_RATE] = { "gpu.gap_rate", "/min", 0.1, DOMAIN_GPU, AGGREGATE_MEAN, 0, 60000,
        "How often utilisation drops from 25% or more to 10% or less" },
    [METRIC_GPU_LOCKSTEP] = { "gpu.lockstep", "%", 1, DOMAIN_GPU, AGGREGATE_MEAN, -100, 100,
        "How the node's other GPUs follow a swing in utilisation: 100 with it, -100 against it" },
};
/* clang-format on */

const struct metric_info *metric_info(enum metric metric)
{
    assert(metric > METRIC_NONE && metric < METRIC_END);
    return &catalogue[metric];
}

enum metric metric_named(const char *name)
{
    metric_each (metric) {
        if (text_equal(catalogue[metric].name, name))
            return metric;
    }
    return METRIC_NONE;
}

enum metric metric_with_id(uint64_t id)
{
    return id < METRIC_END ? (enum metric)id : METRIC_NONE;
}

bool metric_accepts(enum metric metric, double value)
{
    const struct metric_info *info = metric_info(metric);

    return value >= info->low && value <= info->high;
}

bool metric_is_per_slice(enum metric metric)
{
    return metric == METRIC_GPU_MEM_USED || metric == METRIC_GPU_MEM_FREE ||
           metric == METRIC_GPU_MEM_TOTAL || metric == METRIC_GPU_PROCESSES ||
           metric == METRIC_GPU_LOST ||
           (metric >= METRIC_GPU_ENGINE_ACTIVE && metric <= METRIC_GPU_DRAM_ACTIVE);
}

bool metric_is_optional(enum metric metric)
{
    return metric_info(metric)->domain == DOMAIN_GPU && metric >= METRIC_GPU_ENGINE_ACTIVE &&
           metric != METRIC_GPU_MEM_FREE;
}

const char *metric_domain_name(enum domain domain)
{
    return domain == DOMAIN_GPU ? "gpu" : domain == DOMAIN_JOB ? "job" : "node";
}

const char *metric_aggregation_name(enum aggregation aggregation)
{
    return aggregation == AGGREGATE_SUM ? "sum" : "mean";
}
