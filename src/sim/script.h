/* What one simulated job does, second by second, and what a diagnosis should say of it. */
#pragma once

#include "model/state.h"
#include "sim/card.h"

#define MINUTE_S INT64_C(60)
#define HOUR_S (60 * MINUTE_S)

/* What a node has for each of its GPUs. */
#define CPUS_PER_GPU 16
#define RAM_GIB_PER_GPU 128

/* The share of a GPU's memory that a process takes before it has put anything there. */
#define CONTEXT_MEMORY 0.008

/* The randomised parameters of one job. Its ranks count its GPUs, node by node. */
struct script {
    const struct pattern *pattern;
    uint64_t seed;

    /* The request. */
    int64_t nodes, gpus, cpus, ram_gib; /* all but the first are for each node */

    /* Seconds, from the job's start. */
    int64_t length_s, startup_s;
    int64_t onset_s, spell_s; /* when its fault or oddity starts, and how long that takes */
    double period_s, pause_s; /* of whatever it does again and again */

    /* At full work. See struct load. */
    double util, noise, drive, mem_activity, sm, tensor, memory, traffic;
    double cpu_share, resting_cpus, ram_share;
    double tcp_rate, rdma_rate, nfs_rate, disk_rate; /* bytes a second on each node */
    double nfs_latency_ms, disk_wait_ms;

    /* These mean what the pattern says. */
    int64_t variant, odd_rank, xid;
    double severity;

    /* The truth, which starts as the pattern's. */
    enum state state; /* STATE_UNKNOWN where only idle and hung would be wrong */
    unsigned also;    /* a bit for each state that is as good an answer */
};

enum trait {
    TRAIT_HEALTHY = 1 << 0, /* it must never be called idle or hung */
    TRAIT_MULTI_NODE = 1 << 1,
    TRAIT_WHOLE_NODE = 1 << 2,
    TRAIT_NEEDS_RDMA = 1 << 3,
    TRAIT_BRIEF = 1 << 4, /* it keeps its own length, whatever the order */
    TRAIT_SHOWN = 1 << 5, /* it has a place in the showcase */
    TRAIT_INTERACTIVE = 1 << 6,
    TRAIT_SUSPENDED = 1 << 7,   /* for its spell */
    TRAIT_SILENT = 1 << 8,      /* its agents send nothing for its spell */
    TRAIT_LOSES_GPU = 1 << 9,   /* the odd rank's, at the onset, for its spell */
    TRAIT_STRAY = 1 << 10,      /* it leaves a process on the odd rank's GPU, for its spell */
    TRAIT_FAILS = 1 << 11,      /* and so do the next few jobs on its node */
    TRAIT_SAME_OWNER = 1 << 12, /* those jobs are this one, submitted again */
    TRAIT_ARRAY = 1 << 13,
    TRAIT_STRANDS = 1 << 14, /* it has one GPU, and all of the node's cores or memory */
};

struct pattern {
    const char *name;
    int weight; /* how common it is in a mixed workload */
    int least_gpus;
    unsigned traits;
    enum state state;

    /* The kinds of finding that must be made, and those that may be; joined by commas. */
    const char *findings, *allowed;

    /* These change what a plain healthy job would have. Either may be NULL. */
    void (*draw)(struct script *script, struct dice *dice);
    void (*shape)(const struct script *script, int64_t rank, int64_t age_s, struct load *load);
};

extern const struct pattern patterns[];
extern const int pattern_count;

/* The name must be a pattern's. */
const struct pattern *pattern_named(const char *name);

/* Where a job is to run, and how it is to be cut. */
struct order {
    const struct card_type *type;
    int64_t partition_nodes, node_gpus;
    int64_t most_gpus; /* on one node, unless the pattern needs more */
    int64_t length_s;
};

bool pattern_suits(const struct pattern *pattern, const struct order *order);
struct script script_draw(const struct pattern *pattern, const struct order *order,
                          struct dice *dice);

static inline bool script_has(const struct script *script, unsigned traits)
{
    return script->pattern->traits & traits;
}

static inline bool script_in_spell(const struct script *script, int64_t age_s)
{
    return age_s >= script->onset_s && age_s < script->onset_s + script->spell_s;
}

/* Whether it is copying its weights to the GPU, at the end of its start-up. */
bool script_is_loading(const struct script *script, int64_t age_s);
struct load script_load(const struct script *script, int64_t rank, int64_t age_s);

/* For shapes: do only this share of the work, do none, or wait for the other ranks. */
void load_scale(struct load *load, double share);
void load_rest(struct load *load);
void load_spin(struct load *load, const struct script *script);
