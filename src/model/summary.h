/* What a run did with its GPUs. It is kept after the samples have expired. */
#pragma once

#include "base/vec.h"
#include "model/clue.h"
#include "model/figure.h"
#include "model/names.h"
#include "model/timeline.h"

/* What may be noted of a GPU, and which values each clue has. Stored; append only. */
enum clue_kind {
    CLUE_IDLE,         /* holding */
    CLUE_LIGHT,        /* load */
    CLUE_STARVED,      /* swing */
    CLUE_HUNG,         /* spin */
    CLUE_MAYBE_HUNG,   /* spin */
    CLUE_ODD,          /* load, while most of its peers were hung */
    CLUE_BEHIND_UTIL,  /* versus */
    CLUE_BEHIND_POWER, /* versus */
    CLUE_BEHIND_CLOCK, /* versus */
    CLUE_TURNS,        /* turns */
    CLUE_TCP,          /* traffic of its node */
    CLUE_THROTTLED,    /* throttle */
    CLUE_WARMING,      /* warmth */
    CLUE_LOST,
    CLUE_OTHER_JOB,
    CLUE_NO_JOB,
    CLUE_FLOPS, /* the estimate, as a percentage */
    CLUE_KIND_COUNT
};

/* clang-format off */
enum { HOLDING_PROCESSES, HOLDING_MEMORY };
enum { LOAD_UTIL, LOAD_POWER, LOAD_POWER_LIMIT, LOAD_SM_ACTIVE };
enum { SWING_UTIL, SWING_GAP_SHARE, SWING_GAP_RATE, SWING_PEAK };
enum { SPIN_POWER, SPIN_PEAK_POWER, SPIN_MEM_ACTIVITY, SPIN_LINKS };
enum { VERSUS_OWN, VERSUS_PEERS, VERSUS_UTIL };
enum { TURNS_UTIL_SUM, TURNS_LOCKSTEP };
enum { TRAFFIC_TCP, TRAFFIC_RDMA };
enum { THROTTLE_THERMAL, THROTTLE_HARDWARE, THROTTLE_BRAKE, THROTTLE_CLOCK };
enum { WARMTH_UTIL, WARMTH_POWER, WARMTH_TEMPERATURE, WARMTH_BEFORE };
/* clang-format on */

/* Why what looks like a hang is not called one. Stored. */
enum doubt {
    DOUBT_NONE,
    DOUBT_NO_MEMORY_READINGS,
    DOUBT_NO_POWER_READINGS,
    DOUBT_SOME_ACTIVITY, /* a trace of it, or power that is not low enough */
    DOUBT_NETWORK,
    DOUBT_WORKING_RANK,
    DOUBT_OTHER_PROCESSES,
    DOUBT_COUNT
};

struct kept_clue {
    enum clue_kind kind;
    struct clue clue;
};

/* One GPU's time, not yet weighted by the run's share of it. */
struct usage {
    int64_t state_ms[STATE_COUNT];
    struct point figures[FIGURE_KEPT]; /* without time that may be another job's */
    int64_t state_now;                 /* at the summary's end */
    int64_t quiet_ms;                  /* how long it had been near zero by then */

    /* Time with processes on it that were the run's, another job's, or no job's. */
    int64_t own_ms, other_job_ms, no_job_ms;

    double unused_ms;  /* the lost share of its starved and light time */
    double peak_power; /* the most that it kept up for two windows; 0 if unknown */
    double stalled_ms; /* of its gaps, in which it spun at full utilisation */
    int64_t doubt;     /* the latest, with CLUE_MAYBE_HUNG */
    struct {
        VEC_MEMBERS(struct kept_clue);
    } clues; /* most GPUs have one or two of the kinds */
    struct trace trace;
};

/* An empty one if it has none of the kind. Both are valid until one is added. */
const struct clue *usage_clue(const struct usage *usage, enum clue_kind kind);
struct clue *usage_add_clue(struct usage *usage, enum clue_kind kind);

/* A usage owns its clues, and a summary its usages. */
struct usage usage_copy(const struct usage *usage);
void usage_free(struct usage *usage);

static inline int64_t usage_work_ms(const struct usage *usage)
{
    return usage->state_ms[STATE_WORKING] + usage->state_ms[STATE_LIGHT] +
           usage->state_ms[STATE_STARVED];
}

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

    int64_t began_ms;     /* when its first sustained work did; 0 if none has */
    int64_t waited_ms;    /* how long before that its GPUs were seen to be quiet */
    int64_t waited_to_ms; /* how far into its running time they were last seen so */
    struct timeline timeline;

    /* Over all of its nodes: all the time, and while a GPU of the node was starved. */
    struct point hosts[HOST_KEPT], starved_hosts[HOST_KEPT];
};

/* Decoding needs a zeroed summary, and sets failed on damage. */
void summary_encode(struct buf *out, const struct summary *summary);
void summary_decode(struct wire *in, struct summary *summary);
void summary_free(struct summary *summary);
