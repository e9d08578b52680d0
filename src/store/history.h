/* The cluster's past: what the scheduler said of its nodes, and for how long other things held. */
#pragma once

#include "base/vec.h"
#include "model/series.h"
#include "store/store.h"

/* A node with GPUs, for as long as these stayed the same. Strings are owned. */
struct era {
    int64_t id;
    struct span span; /* it ends at CLOCK_MAX_MS while it lasts */
    char *node;
    int64_t gpu_count;
    char *gpu_type;
    char *partitions;
    bool is_down;
};

struct eras {
    VEC_MEMBERS(struct era);
};

/* Appends those that overlap span. */
void store_find_eras(struct store *store, struct span span, struct eras *eras);
void eras_free(struct eras *eras);
void store_add_era(struct store *store, const struct era *era);
void store_end_era(struct store *store, int64_t id, int64_t time_ms);

/* From when the eras and the runs are complete; 0 if there has been no era. */
int64_t store_history_start_ms(struct store *store);

/* The earliest time whose intervals, eras, spells or sizes of GPUs have changed since the last
 * call; CLOCK_MAX_MS if none have. Expiry is no change. */
int64_t store_take_revised_ms(struct store *store);

/* Stored. */
enum spell_kind {
    SPELL_HEARD = 1,   /* the scheduler was polled without a long gap */
    SPELL_WAITING = 2, /* GPU jobs waited for their turn in a partition */
    SPELL_UNCLEAR = 3, /* it cannot be told which of a node's GPUs could be had */
    SPELL_LOST = 4,    /* a node's driver had lost one of Slurm's GPUs */
    SPELL_FINDING =
        5, /* one of the cluster's was open; the name is its kind, a space and its node */
};

/* What a spell is about. */
struct topic {
    enum spell_kind kind;
    const char *name;    /* such as the partition's or the node's, or "" */
    int64_t slurm_index; /* with SPELL_LOST, else 0 */
};

/* Notes that something held for a span, which may be a moment. Spells that touch become one. */
void store_add_spell(struct store *store, struct topic topic, struct span span);

/* The latest spell; zeroed if there is none. */
struct span store_last_spell(struct store *store, struct topic topic);

/* Calls visit for each spell of the kind that overlaps span. Those of one topic come in order. */
void store_visit_spells(struct store *store, enum spell_kind kind, struct span span,
                        void (*visit)(void *context, struct topic topic, struct span spell),
                        void *context);
