#include "model/rhythm.h"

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
