/* Brings together the readings that the GPUs' threads take at one tick, for gpu.lockstep. Nobody
 * waits: each thread compares the tick before, which the others have posted by now or have missed.
 */
#pragma once

#include "sources/nvml_read.h"

/* Start it zeroed. */
struct lockstep {
    _Atomic int64_t
        posts[NVML_MAX_GPUS][2]; /* each GPU's last two: a tick's start, and a reading */
};

/* After nvml_read_fast. */
void lockstep_post(struct lockstep *lockstep, struct nvml_reader *reader, struct tick tick);
