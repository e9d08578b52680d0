/* The node's memory, from /proc/meminfo. */
#include <math.h>

#include "sources/gauge.h"

static double bytes_of(const char *text, const char *key)
{
    return counter_value(counter_find(text, key)) * 1024;
}

static enum health_status memory_sample(void *state, struct frame *frame, struct error *err)
{
    struct gauge *gauge = state;
    const char *text = gauge_read(gauge, err, "proc/meminfo");
    double total;
    double used;

    if (!text)
        return HEALTH_FAILED;
    total = bytes_of(text, "MemTotal:");
    used = total - bytes_of(text, "MemAvailable:");
    frame_add_value(frame, SUBJECT_NODE, METRIC_MEM_TOTAL, total);
    frame_add_value(frame, SUBJECT_NODE, METRIC_MEM_USED, used);
    frame_add_value(frame, SUBJECT_NODE, METRIC_MEM_CACHED, bytes_of(text, "Cached:"));
    frame_add_value(frame, SUBJECT_NODE, METRIC_MEM_SWAP_USED,
                    bytes_of(text, "SwapTotal:") - bytes_of(text, "SwapFree:"));
    return isnan(used) ? source_fault(err, "%s/proc/meminfo lacks MemTotal or MemAvailable",
                                      gauge->config->root)
                       : HEALTH_OK;
}

const struct source_ops memory_source = {
    .name = "memory",
    .open = gauge_open,
    .sample = memory_sample,
    .close = gauge_close,
};
