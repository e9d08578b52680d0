/* Shared by the files of the stand-in for NVML. */
#pragma once

#include <stdint.h>

#include "keys.h"
#include "replay.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define MAX_GPUS 16
#define MAX_SLICES 7
#define MIB 1048576.0

enum {
    SUCCESS,
    INVALID_ARGUMENT = 2,
    NOT_SUPPORTED = 3,
    NOT_FOUND = 6,
    INSUFFICIENT_SIZE = 7,
    TIMEOUT = 10,
    BAD_VERSION = 25
};

struct device {
    const char *stem; /* of its file: "gpu" or "slice" */
    unsigned index;
    struct replay replay;
};

bool get_text(const struct device *device, const char *key, char *value);
double get_number(const struct device *device, const char *key, double otherwise);
int fault_of(const struct device *device);

/* column is the key's name in a log, or NULL. */
int measure(struct device *device, const char *key, const char *column, double *value);
int measure_u32(struct device *device, const char *key, const char *column, double scale,
                uint32_t *out);
