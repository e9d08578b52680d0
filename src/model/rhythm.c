#include "model/rhythm.h"

#include <math.h>

/* How far back the running means reach. */
#define MEMORY_MS (15.0 * SECOND_MS)

/* Utilisation that strays less than 3 points from its mean is steady, and moves with nothing. */
#define STEADY_VARIANCE 9

void rhythm_add(struct rhythm *rhythm, struct points *points, double util, double covered_ms)
{
    const bool in_gap = util <= RHYTHM_GAP_UTIL;

    if (!metric_accepts(METRIC_GPU_UTIL, util) || covered_ms <= 0)
        return;
    points_add(points, METRIC_GPU_UTIL, util, covered_ms);
    points_add(points, METRIC_GPU_GAP_SHARE, in_gap ? 100 : 0, covered_ms);
    points_add(points, METRIC_GPU_GAP_RATE,
               in_gap && rhythm->was_working ? MINUTE_MS / covered_ms : 0, covered_ms);
    if (in_gap || util >= RHYTHM_WORK_UTIL)
        rhythm->was_working = !in_gap;
}

void rhythm_compare(struct rhythm *rhythm, struct points *points, double util, double others,
                    double covered_ms)
{
    const double weight = rhythm->has_means ? fmin(covered_ms / MEMORY_MS, 0.25) : 1;
    const double own_step = rhythm->has_means ? util - rhythm->own : 0;
    const double others_step = rhythm->has_means ? others - rhythm->others : 0;

    if (!metric_accepts(METRIC_GPU_UTIL, util) || !(others >= 0) || covered_ms <= 0)
        return;
    rhythm->has_means = true;
    rhythm->own += weight * (util - rhythm->own);
    rhythm->others += weight * (others - rhythm->others);
    rhythm->variance += weight * (own_step * own_step - rhythm->variance);
    rhythm->covariance += weight * (own_step * others_step - rhythm->covariance);
    if (rhythm->variance >= STEADY_VARIANCE)
        points_add(points, METRIC_GPU_LOCKSTEP,
                   100 * fmax(-1, fmin(rhythm->covariance / rhythm->variance, 1)), covered_ms);
}
