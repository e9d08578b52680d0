/* The clues of one run or several together, and what they say of each state that loses time: what
 * was seen, and what to change. */
#pragma once

#include "diagnose/finding.h"
#include "model/run.h"
#include "model/settings.h"
#include "model/summary.h"

/* Start it zeroed. */
struct dossier {
    size_t gpu_count;
    struct clue clues[CLUE_KIND_COUNT];
    struct strings gpus[CLUE_KIND_COUNT]; /* the names of those that have each clue */
    struct point starved_hosts[HOST_KEPT];
    double peak_power;
    enum doubt doubt;
    double gpus_per_node;
    bool is_interactive;
    size_t stopped; /* GPUs that worked before they were last idle */
    double stalled_ms;

    /* Set these from its findings. */
    bool takes_turns, falls_back_to_tcp, has_unused_gpus;
};

void dossier_add(struct dossier *dossier, const struct run *run, const struct summary *summary);
void dossier_free(struct dossier *dossier);

/* Appends clauses, as for a finding. It adds none for a state of which it knows nothing. Only
 * a run that is in the state now is told to give up its GPUs. */
void dossier_explain(const struct dossier *dossier, const struct rules *rules, enum state state,
                     bool is_now, struct buf *evidence, struct buf *advice);

/* For dossier.c: what a starved run waits for. */
void dossier_name_bottleneck(const struct dossier *dossier, struct buf *evidence,
                             struct buf *advice);
