/* What `sweat stat` can show. Headings are collectl's where it has the same figure. */
#include <ctype.h>
#include <math.h>

#include "base/text.h"
#include "cli/stat.h"

#define KB 0x1p10
#define MB 0x1p20
#define GB 0x1p30

#define ALWAYS (IN_BRIEF | IN_SUMMARY | IN_DETAIL)
#define LONG (IN_SUMMARY | IN_DETAIL)

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

static const struct stat_column cpu[] = {
    { "cpu", METRIC_CPU_UTIL, ALWAYS, 3 },
    { "sys", METRIC_CPU_SYSTEM, ALWAYS, 3 },
    { "wait", METRIC_CPU_IOWAIT, ALWAYS, 4, .spare = 4 },
    { "inter", METRIC_CPU_INTERRUPTS, IN_BRIEF | IN_SUMMARY, 6, .spare = 1 },
    { "ctxsw", METRIC_CPU_SWITCHES, IN_BRIEF | IN_SUMMARY, 7, .spare = 1 },
    { "CPUs", METRIC_CPU_COUNT, IN_SUMMARY, 4 },
    { 0 },
};

static const struct stat_column memory[] = {
    { "UsedMB", METRIC_MEM_USED, ALWAYS, 7, 0, MB },
    { "Used%", METRIC_MEM_USED, ALWAYS, 5, .whole = METRIC_MEM_TOTAL },
    { "CachMB", METRIC_MEM_CACHED, ALWAYS, 7, 0, MB },
    { "TotalMB", METRIC_MEM_TOTAL, LONG, 7, 0, MB },
    { "SwapMB", METRIC_MEM_SWAP_USED, LONG, 7, 0, MB },
    { 0 },
};

static const struct stat_column disks[] = {
    { "KBRead", METRIC_DISK_READ, ALWAYS, 7, 0, KB },
    { "Reads", METRIC_DISK_READ_OPS, ALWAYS, 6, .spare = 3 },
    { "KBWrit", METRIC_DISK_WRITE, ALWAYS, 7, 0, KB },
    { "Writes", METRIC_DISK_WRITE_OPS, ALWAYS, 6, .spare = 3 },
    { "WaitMs", METRIC_DISK_WAIT, LONG, 7, 2 },
    { "Util%", METRIC_DISK_UTIL, LONG, 5 },
    { 0 },
};

static const struct stat_column volumes[] = {
    { "UsedGB", METRIC_DISK_USED, LONG, 8, 1, GB },
    { "SizeGB", METRIC_DISK_TOTAL, LONG, 8, 1, GB },
    { "Full%", METRIC_DISK_FULLNESS, LONG, 5 },
    { 0 },
};

static const struct stat_column network[] = {
    { "KBIn", METRIC_NET_RX, ALWAYS, 7, 0, KB },
    { "PktIn", METRIC_NET_RX_PACKETS, ALWAYS, 6, .spare = 2 },
    { "KBOut", METRIC_NET_TX, ALWAYS, 7, 0, KB },
    { "PktOut", METRIC_NET_TX_PACKETS, ALWAYS, 6, .spare = 2 },
    { "Errs", METRIC_NET_ERRORS, LONG, 5 },
    { 0 },
};

static const struct stat_column rdma[] = {
    { "KBIn", METRIC_RDMA_RX, ALWAYS, 9, 0, KB },
    { "PktIn", METRIC_RDMA_RX_PACKETS, ALWAYS, 8, .spare = 2 },
    { "KBOut", METRIC_RDMA_TX, ALWAYS, 9, 0, KB },
    { "PktOut", METRIC_RDMA_TX_PACKETS, ALWAYS, 8, .spare = 2 },
    { 0 },
};

static const struct stat_column nfs[] = {
    { "KBRead", METRIC_NFS_READ, ALWAYS, 7, 0, KB },
    { "Reads", METRIC_NFS_READ_OPS, ALWAYS, 6 },
    { "ReadMs", METRIC_NFS_READ_LATENCY, ALWAYS, 7, 2 },
    { "KBWrit", METRIC_NFS_WRITE, ALWAYS, 7, 0, KB },
    { "Writes", METRIC_NFS_WRITE_OPS, ALWAYS, 6 },
    { "WritMs", METRIC_NFS_WRITE_LATENCY, LONG, 7, 2 },
    { "UsedGB", METRIC_NFS_USED, LONG, 9, 0, GB },
    { "Full%", METRIC_NFS_USED, LONG, 5, .whole = METRIC_NFS_TOTAL },
    { 0 },
};

static const struct stat_column lustre[] = {
    { "KBRead", METRIC_LUSTRE_READ, ALWAYS, 8, 0, KB },
    { "Reads", METRIC_LUSTRE_READ_OPS, ALWAYS, 6 },
    { "ReadMs", METRIC_LUSTRE_READ_LATENCY, ALWAYS, 7, 2 },
    { "KBWrit", METRIC_LUSTRE_WRITE, ALWAYS, 8, 0, KB },
    { "Writes", METRIC_LUSTRE_WRITE_OPS, ALWAYS, 6 },
    { "WritMs", METRIC_LUSTRE_WRITE_LATENCY, LONG, 7, 2 },
    { "UsedGB", METRIC_LUSTRE_USED, LONG, 9, 0, GB },
    { "Full%", METRIC_LUSTRE_USED, LONG, 5, .whole = METRIC_LUSTRE_TOTAL },
    { 0 },
};

static const struct stat_column gpus[] = {
    { "Temp", METRIC_GPU_TEMPERATURE, ALWAYS, 4 },
    { "Fan%", METRIC_GPU_FAN, ALWAYS, 4 },
    { "Gpu%", METRIC_GPU_UTIL, ALWAYS, 4 },
    { "Mem%", METRIC_GPU_MEM_ACTIVITY, ALWAYS, 4 },
    { "Full%", METRIC_GPU_MEM_USED, ALWAYS, 5, .whole = METRIC_GPU_MEM_TOTAL },
    { "UsedMB", METRIC_GPU_MEM_USED, LONG, 6, 0, MB },
    { "Watts", METRIC_GPU_POWER, LONG, 5 },
    { "MHz", METRIC_GPU_SM_CLOCK, LONG, 4 },
    { "SM%", METRIC_GPU_SM_ACTIVE, LONG, 3 },
    { "Occ%", METRIC_GPU_SM_OCCUPANCY, LONG, 4 },
    { "Tens%", METRIC_GPU_TENSOR_ACTIVE, LONG, 5 },
    { "DRAM%", METRIC_GPU_DRAM_ACTIVE, LONG, 5 },
    { "PciInMB", METRIC_GPU_PCIE_RX, LONG, 7, 0, MB },
    { "PciOutMB", METRIC_GPU_PCIE_TX, LONG, 8, 0, MB },
    { "NvlInMB", METRIC_GPU_NVLINK_RX, LONG, 7, 0, MB },
    { "NvlOutMB", METRIC_GPU_NVLINK_TX, LONG, 8, 0, MB },
    { "Procs", METRIC_GPU_PROCESSES, IN_DETAIL, 5 },
    { "MemMHz", METRIC_GPU_MEM_CLOCK, IN_FULL_DETAIL, 6 },
    { "Enc%", METRIC_GPU_ENCODER_UTIL, IN_FULL_DETAIL, 4 },
    { "Dec%", METRIC_GPU_DECODER_UTIL, IN_FULL_DETAIL, 4 },
    { "PwrCap%", METRIC_GPU_THROTTLE_POWER, IN_FULL_DETAIL, 7 },
    { "Therm%", METRIC_GPU_THROTTLE_THERMAL, IN_FULL_DETAIL, 6 },
    { "HwSlow%", METRIC_GPU_THROTTLE_HARDWARE, IN_FULL_DETAIL, 7 },
    { "EccCor", METRIC_GPU_ECC_CORRECTED, IN_FULL_DETAIL, 6 },
    { "EccUnc", METRIC_GPU_ECC_UNCORRECTED, IN_FULL_DETAIL, 6 },
    { "RowCor", METRIC_GPU_REMAPPED_CORRECTED, IN_FULL_DETAIL, 6 },
    { "RowUnc", METRIC_GPU_REMAPPED_UNCORRECTED, IN_FULL_DETAIL, 6 },
    { "RowPend", METRIC_GPU_REMAP_PENDING, IN_FULL_DETAIL, 7 },
    { "RowFail", METRIC_GPU_REMAP_FAILED, IN_FULL_DETAIL, 7 },
    { 0 },
};

static const struct stat_column jobs[] = {
    { "cpu%", METRIC_JOB_CPU_UTIL, IN_DETAIL, 4 },
    { "Busy", METRIC_JOB_CPU_USED, IN_DETAIL, 6, 2 },
    { "CPUs", METRIC_JOB_CPU_COUNT, IN_DETAIL, 4 },
    { "UsedMB", METRIC_JOB_MEM_USED, IN_DETAIL, 7, 0, MB },
    { "LimitMB", METRIC_JOB_MEM_LIMIT, IN_DETAIL, 7, 0, MB },
    { 0 },
};

const struct stat_section stat_sections[] = {
    { 'c', PART_CPU, "CPU", "CPU", "cpu.", "cpu", "CPU", cpu },
    { 'm', 0, "MEMORY", "MEM", "mem.", "memory", NULL, memory },
    { 'd', PART_DISK, "DISK", "DSK", "disk.", "disk", "Disk", disks },
    { 'd', PART_VOLUME, "FILE SYSTEM", "FS", "disk.", "capacity", "Mount", volumes },
    { 'n', PART_INTERFACE, "NETWORK", "NET", "net.", "network", "Name", network },
    { 'x', PART_RDMA_PORT, "RDMA", "IB", "rdma.", "rdma", "Port", rdma },
    { 'f', PART_NFS, "NFS", "NFS", "nfs.", "nfs,capacity", "Mount", nfs },
    { 'l', PART_LUSTRE, "LUSTRE", "CLT", "lustre.", "lustre,capacity", "Name", lustre },
    { 'g', 0, "GPU", "GPU", "gpu.", "nvml,dcgm,kernel_log", "GPU", gpus },
    { 'z', PART_JOB, "JOB", "JOB", "job.", "jobs", "Job", jobs },
    { 0 },
};

bool stat_has_summary(const char *letters, const struct stat_section *section)
{
    return strchr(letters, section->letter);
}

bool stat_has_detail(const char *letters, const struct stat_section *section)
{
    return section->device && strchr(letters, toupper(section->letter));
}

bool stat_has_either(const char *letters, const struct stat_section *section)
{
    return stat_has_summary(letters, section) || stat_has_detail(letters, section);
}

static int compare_rows(const void *a, const void *b)
{
    return text_compare_natural(((const struct stat_row *)a)->name.text,
                                ((const struct stat_row *)b)->name.text);
}

void stat_find_rows(const struct frame *frame, const struct stat_section *section,
                    struct stat_rows *rows)
{
    for (size_t i = 0; section->letter == 'g' && i < frame->gpus.count; i++) {
        const struct gpu *gpu = &frame->gpus.items[i];

        *vec_push(rows) = (struct stat_row){ (int)i, name_of_index(gpu->index, gpu->slice) };
    }
    for (size_t i = 0; section->kind && i < frame->parts.count; i++) {
        if (frame->parts.items[i].kind != section->kind)
            continue;
        vec_push(rows)->subject = SUBJECT_PART(i);
        text_copy(vec_last(rows)->name.text, sizeof(struct name), frame->parts.items[i].name);
    }
    vec_sort(rows, compare_rows);
}

static double gpu_value(const struct frame *frame, int subject, enum metric metric)
{
    const bool by_engine = metric == METRIC_GPU_UTIL && frame->gpus.items[subject].slice;

    return frame_value(frame, subject, by_engine ? METRIC_GPU_ENGINE_ACTIVE : metric);
}

/* A slice counts as its part of a card: its share in a mean, and its amount towards a card's. */
double stat_value(const struct frame *frame, int subject, enum metric metric)
{
    const struct metric_info *info = metric_info(metric);
    double sum = 0;
    double cards = 0;

    if (subject >= 0)
        return gpu_value(frame, subject, metric);
    if (info->domain != DOMAIN_GPU)
        return frame_value(frame, subject, metric);
    vec_each (gpu, &frame->gpus) {
        const double value = gpu_value(frame, (int)(gpu - frame->gpus.items), metric);
        const double weight = gpu_weight(gpu->fraction);

        /* In very short frames a slice's activity comes in every other one. A mean that took it in
         * and left it out in turn would swing. */
        if (isnan(value) && metric == METRIC_GPU_UTIL && gpu->slice && gpu->gpm == GPM_WORKS &&
            frame->length_ms < SECOND_MS / 5)
            return NAN;
        if (isnan(value))
            continue;
        sum += info->aggregation == AGGREGATE_SUM ? value : value * weight;
        cards += weight;
    }
    return cards > 0 ? sum / cards : NAN;
}

double stat_column_value(const struct frame *frame, int subject, const struct stat_column *column)
{
    const double value = stat_value(frame, subject, column->metric);

    if (column->whole)
        return 100 * value / stat_value(frame, subject, column->whole);
    return column->divisor ? value / column->divisor : value;
}
