/* Which device each of Slurm's GPU indices on this node means. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "model/snapshot.h"

struct slurm_devices {
    size_t count;
    int64_t minors[NODE_MAX_GPUS]; /* by Slurm's index; -1 for a MIG slice */
};

/* Reads the output of `slurmd -G`. An index is a position in that list. The lines' own "Index=" is
 * only the number that ends the file's name, and is wrong wherever the two orders differ. */
int slurm_devices_parse(const char *text, struct slurm_devices *devices, struct error *err);

/* Reads device files listed in Slurm's order: "/dev/nvidia[2-3],/dev/nvidia0". */
int slurm_devices_from_files(const char *files, struct slurm_devices *devices, struct error *err);

struct slurmd_call {
    int stop_flag;
    bool not_installed; /* a result */
    pid_t stuck;        /* a slurmd that could not be killed; none is started while it lives */
};

/* Runs `slurmd -G`, which may load the driver and so may hang for a while. */
int slurm_devices_ask(struct slurmd_call *call, const char *node, struct slurm_devices *devices,
                      struct error *err);
