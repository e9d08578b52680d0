/* What is seen of a job now, as far as reclaiming cares. All components of a heterogeneous job go
 * into one sighting, since scancel cannot be trusted to take one and leave the others. */
#pragma once

#include "diagnose/slice.h"
#include "model/run.h"
#include "model/settings.h"
#include "reclaim/hold.h"

/* Start it zeroed. */
struct sighting {
    enum hold hold;     /* the first in the order of the enum, of those that apply */
    enum hold reprieve; /* a sign of work that its GPUs do not show: it is only to be warned */
    size_t idle_count, hung_count, working_count, other_count; /* GPUs */
    int64_t since_ms; /* when the last of them became idle or hung */
    int64_t until_ms; /* how far the diagnosis has got, or when work was read beyond that */

    /* Grows whenever a GPU works, is not seen, or is not the job's alone. So two sightings tell
     * whether anything came between them, however long nobody looked. */
    int64_t breaks_ms;
    int64_t owner; /* its uid plus 1; 0 if that is unknown */
};

void sighting_hold(struct sighting *sighting, enum hold hold);

/* Adds a job or a component. summary is NULL while its diagnosis is catching up. */
void sighting_add_run(struct sighting *sighting, const struct settings *settings,
                      const struct run *run, const struct summary *summary);

/* Adds a window of one of its GPUs, which the diagnosis may not have reached. */
void sighting_add_reading(struct sighting *sighting, const struct settings *settings,
                          const struct gpu_slice *gpu, struct span window, int64_t now_ms);

/* Working if any GPU is. Idle if all are, hung if some are and the rest idle, and else unknown. */
enum state sighting_state(const struct sighting *sighting);

/* Whether a job as Slurm shows it now is still that run, running, with the same GPUs and terms. */
bool sighting_is_confirmed(const struct run *run, const struct job *job);
