/* What a run did with its GPUs. It is kept after the samples have expired. */
#pragma once

#include "base/vec.h"
#include "model/names.h"
#include "model/series.h"
#include "model/state.h"

/* The metrics that a run is judged and summarised by. */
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
    FIGURE_COUNT
};

enum metric figure_metric(enum figure figure);

/* One GPU's time, not yet weighted by the run's share of it. */
struct usage {
    int64_t state_ms[STATE_COUNT];
    struct point figures[FIGURE_COUNT]; /* without time that may be another job's */
    int64_t state_now;                  /* at the summary's end */
    int64_t quiet_ms;                   /* how long it had been near zero by then */

    /* Time with processes on it that were the run's, another job's, or no job's. */
    int64_t own_ms, other_job_ms, no_job_ms;
};

/* A GPU that the run's processes were on, though Slurm did not give it to the run. */
struct unheld {
    char node[NAME_SIZE];
    int64_t gpu_id;
    int64_t index;
    int64_t used_ms;
    int64_t slice; /* as in struct gpu */
};

struct unheld_list {
    VEC_MEMBERS(struct unheld);
};

struct summary {
    int64_t until_ms; /* it covers the run from its start to here */
    struct {
        VEC_MEMBERS(struct usage);
    } gpus; /* one for each of the run's allocations, in their order */
    struct unheld_list unheld;
};

/* Decoding needs a zeroed summary, and sets failed on damage. */
void summary_encode(struct buf *out, const struct summary *summary);
void summary_decode(struct wire *in, struct summary *summary);
void summary_free(struct summary *summary);
