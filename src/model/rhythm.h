/* A mean hides a data loader's sawtooth, and GPUs that take turns. So each reading of a GPU's
 * utilisation also counts towards how much of the time it is in a gap, how often it drops into one,
 * and how it moves against the node's other GPUs. */
#pragma once

#include "model/series.h"

/* A reading at or below this percentage is in a gap, and one at or above the next is work. */
#define RHYTHM_GAP_UTIL 10
#define RHYTHM_WORK_UTIL 25

/* One GPU's, from one reading to the next. Start it zeroed. */
struct rhythm {
    bool was_working;

    /* Running means: of its readings, of the others', and of the products of their deviations. */
    bool has_means;
    double own, others, variance, covariance;
};

/* Adds a reading of gpu.util, with what it adds to gpu.gap_share and gpu.gap_rate. */
void rhythm_add(struct rhythm *rhythm, struct points *points, double util, double covered_ms);

/* Adds to gpu.lockstep. others is the sum of the readings that the node's other GPUs had at the
 * same moment; there must be at least one. */
void rhythm_compare(struct rhythm *rhythm, struct points *points, double util, double others,
                    double covered_ms);
