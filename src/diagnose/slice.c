#include "diagnose/slice.h"

#include <math.h>

#include "model/rhythm.h"

double slice_mean(const struct gpu_slice *gpu, enum figure figure)
{
    return point_mean(&gpu->figures[figure]);
}

double slice_counter(const struct gpu_slice *gpu, enum figure figure)
{
    if (slice_mean(gpu, FIGURE_SM_ACTIVE) == 0 && slice_mean(gpu, FIGURE_UTIL) > RHYTHM_GAP_UTIL)
        return NAN;
    return slice_mean(gpu, figure);
}

struct point slice_util(const struct gpu_slice *gpu)
{
    struct point util = gpu->figures[FIGURE_UTIL];
    const double video = fmax(slice_mean(gpu, FIGURE_ENCODER), slice_mean(gpu, FIGURE_DECODER));

    if (video > point_mean(&util)) {
        util.sum = video * util.covered_ms;
        util.min = fmax(util.min, video);
        util.max = fmax(util.max, video);
    }
    return util;
}

/* A file system that is not mounted moves nothing. */
static double rate_of(const struct host_slice *host, enum host_figure figure)
{
    return fmax(point_mean(&host->figures[figure]), 0);
}

double slice_exchange(const struct host_slice *host, enum host_figure rx, enum host_figure tx)
{
    const double in = point_mean(&host->figures[rx]) - rate_of(host, HOST_NFS_READ) -
                      rate_of(host, HOST_LUSTRE_READ);
    const double out = point_mean(&host->figures[tx]) - rate_of(host, HOST_NFS_WRITE) -
                       rate_of(host, HOST_LUSTRE_WRITE);

    return isnan(in) || isnan(out) ? NAN : fmax(fmin(in, out), 0);
}
