/* A GPU as its driver has it: a whole card, a card that MIG has split, or one of its slices. */
#pragma once

#include "model/fields.h"
#include "model/metric.h"

#define UUID_SIZE 96
#define MODEL_SIZE 96
#define BUS_SIZE 16

/* Values of slurm_index that are not an index. */
#define SLURM_INDEX_UNKNOWN (-1) /* Slurm's table could not be read */
#define SLURM_INDEX_NONE (-2)    /* Slurm does not hand it out */

/* Whether NVML itself gives a card's profiling counters. Stored. */
enum gpm_support {
    GPM_ABSENT = 0,
    GPM_WORKS = 1,
    GPM_FORBIDDEN = 2, /* to this user */
    GPM_FAILS = 3,
};

/* A slice has its card's index, minor, bus and gpm. */
struct gpu {
    char uuid[UUID_SIZE];
    int64_t index; /* as nvidia-smi shows it */
    int64_t minor; /* N of /dev/nvidiaN; -1 if unknown */
    int64_t slurm_index;
    char model[MODEL_SIZE];
    char bus[BUS_SIZE]; /* "0000:3b:00"; empty if unknown */
    int64_t gpm;
    int64_t is_split; /* a card in MIG mode: nothing runs on it but through its slices */

    /* These are 0 or empty for a card. */
    int64_t slice; /* 1 + the number that nvidia-smi shows for the slice */
    char parent[UUID_SIZE];
    int64_t instance, compute_instance;
    double fraction; /* of the card's compute; 0 if unknown */
};

extern const struct field gpu_fields[];

/* Sets bus from a PCI address. */
void gpu_format_bus(char bus[BUS_SIZE], unsigned domain, unsigned number, unsigned device);

/* Whether the metric is measured for this kind of device. Under MIG each is either the card's or
 * the slices', so that no sum counts anything twice. */
bool gpu_has_metric(const struct gpu *gpu, enum metric metric);

/* Whether it counts as one of the node's GPUs. A split card does not, since its slices do, unless
 * Slurm takes it for a whole one. */
static inline bool gpu_is_handed_out(const struct gpu *gpu)
{
    return !gpu->is_split || gpu->slurm_index >= 0;
}

/* What a device with this fraction counts for in a mean. */
static inline double gpu_weight(double fraction)
{
    return fraction > 0 ? fraction : 1;
}

/* In the order of nvidia-smi: each card, and then its slices. */
int gpu_compare(const struct gpu *a, const struct gpu *b);
