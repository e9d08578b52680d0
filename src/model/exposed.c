#include "model/exposed.h"

#include <pthread.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/text.h"

static const struct {
    const char *unit, *suffix;
    double scale;
} units[] = {
    { "%", "_percent", 1 },
    { "bytes", "_bytes", 1 },
    { "bytes/s", "_bytes_per_second", 1 },
    { "°C", "_celsius", 1 },
    { "W", "_watts", 1 },
    { "J", "_joules", 1 },
    { "MHz", "_hertz", 1e6 },
    { "ms", "_seconds", 1e-3 },
    { "ops/s", "_per_second", 1 },
    { "packets/s", "_per_second", 1 },
    { "/min", "_per_second", 1.0 / 60 },
};

static struct exposed table[METRIC_END];
static pthread_once_t is_filled = PTHREAD_ONCE_INIT;

static bool is_counter(enum metric metric)
{
    return metric == METRIC_GPU_ENERGY || metric == METRIC_GPU_ECC_CORRECTED ||
           metric == METRIC_GPU_ECC_UNCORRECTED || metric == METRIC_GPU_PCIE_REPLAYS;
}

static void fill(void)
{
    metric_each (metric) {
        const struct metric_info *info = metric_info(metric);
        struct exposed *exposed = &table[metric];
        /* A name that ends in _count would pass for a histogram's. */
        const char *suffix = strstr(info->name, "count") ? "_logical" : "";

        *exposed = (struct exposed){ .scale = 1, .is_counter = is_counter(metric) };
        for (size_t i = 0; i < COUNT_OF(units); i++) {
            if (text_equal(units[i].unit, info->unit)) {
                suffix = units[i].suffix;
                exposed->scale = units[i].scale;
            }
        }
        snprintf(exposed->name, sizeof(exposed->name), "sweat_%s%s%s", info->name, suffix,
                 exposed->is_counter ? "_total" : "");
        *strchr(exposed->name, '.') = '_';
    }
}

const struct exposed *exposed_as(enum metric metric)
{
    pthread_once(&is_filled, fill);
    return &table[metric];
}

enum metric exposed_metric(const char *name)
{
    metric_each (metric) {
        if (text_equal(exposed_as(metric)->name, name))
            return metric;
    }
    return METRIC_NONE;
}
