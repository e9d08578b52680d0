/* Which device each of Slurm's GPU indices on this node means. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "model/frame.h"

struct slurm_devices {
    size_t count;
    struct slurm_device {
        int64_t minor;   /* the card's; -1 if unknown */
        int64_t cap;     /* of a MIG slice, the minor of its compute instance's file; else -1 */
    } of[NODE_MAX_GPUS]; /* by Slurm's index */
};

/* Reads the output of `slurmd -G`. An index is a position in that list. The lines' own "Index=" is
 * only the number that ends the file's name, and is wrong wherever the two orders differ. */
int slurm_devices_parse(const char *text, struct slurm_devices *devices, struct error *err);

/* Reads device files listed in Slurm's order: "/dev/nvidia[2-3],/dev/nvidia0". */
int slurm_devices_from_files(const char *files, struct slurm_devices *devices, struct error *err);

/* Sets slurm_index for each GPU of the frame. The driver's table of MIG files is read under the
 * system root, if there are slices. */
void slurm_devices_apply(const struct slurm_devices *devices, const char *sysroot,
                         struct frame *frame);

struct slurmd_call {
    int stop_flag;
    bool not_installed; /* a result */
    pid_t stuck;        /* a slurmd that could not be killed; none is started while it lives */
};

/* Runs `slurmd -G`, which may load the driver and so may hang for a while. */
int slurm_devices_ask(struct slurmd_call *call, const char *node, struct slurm_devices *devices,
                      struct error *err);
