/* A mean hides a data loader's sawtooth, so each reading of a GPU's utilisation also counts towards
 * how much of the time it is in a gap, and how often it drops into one. */
#pragma once

#include "model/series.h"

/* A reading at or below this percentage is in a gap, and one at or above the next is work. */
#define RHYTHM_GAP_UTIL 10
#define RHYTHM_WORK_UTIL 25

/* One GPU's, from one reading to the next. Start it zeroed. */
struct rhythm {
    bool was_working;
};

/* Adds a reading of gpu.util, with what it adds to gpu.gap_share and gpu.gap_rate. */
void rhythm_add(struct rhythm *rhythm, struct points *points, double util, double covered_ms);
