#include "model/metric.h"

#include <assert.h>

#include "base/text.h"

#define MIB 1048576.0
#define PIB 1125899906842624.0

/* clang-format off */
static const struct metric_info catalogue[METRIC_END] = {
    [METRIC_GPU_UTIL] = { "gpu.util", "%", 0.1, DOMAIN_GPU, AGGREGATE_MEAN, 0, 100,
        "Share of time with a kernel running, however few SMs it uses" },
    [METRIC_GPU_MEM_ACTIVITY] = { "gpu.mem_activity", "%", 0.1, DOMAIN_GPU, AGGREGATE_MEAN, 0, 100,
        "Share of time that GPU memory was read or written; not how full it is" },
    [METRIC_GPU_MEM_USED] = { "gpu.mem_used", "bytes", MIB, DOMAIN_GPU, AGGREGATE_SUM, 0, PIB,
        "GPU memory allocated; old drivers add what they reserve" },
    [METRIC_GPU_MEM_TOTAL] = { "gpu.mem_total", "bytes", MIB, DOMAIN_GPU, AGGREGATE_SUM, MIB, PIB,
        "GPU memory installed" },
    [METRIC_GPU_TEMPERATURE] = { "gpu.temperature", "°C", 1, DOMAIN_GPU, AGGREGATE_MEAN, 1, 150,
        "Temperature of the GPU die" },
    [METRIC_GPU_FAN] = { "gpu.fan", "%", 1, DOMAIN_GPU, AGGREGATE_MEAN, 0, 200,
        "Intended fan speed; absent on boards with no fan" },
    [METRIC_GPU_POWER] = { "gpu.power", "W", 1, DOMAIN_GPU, AGGREGATE_SUM, 1, 10000,
        "Power drawn by the board" },
    [METRIC_GPU_POWER_LIMIT] = { "gpu.power_limit", "W", 1, DOMAIN_GPU, AGGREGATE_SUM, 1, 10000,
        "Power limit in force" },
    [METRIC_GPU_SM_CLOCK] = { "gpu.sm_clock", "MHz", 1, DOMAIN_GPU, AGGREGATE_MEAN, 0, 20000,
        "Clock of the streaming multiprocessors" },
    [METRIC_GPU_SM_CLOCK_MAX] = { "gpu.sm_clock_max", "MHz", 1, DOMAIN_GPU, AGGREGATE_MEAN, 1, 20000,
        "Highest clock of the streaming multiprocessors" },
    [METRIC_GPU_MEM_CLOCK] = { "gpu.mem_clock", "MHz", 1, DOMAIN_GPU, AGGREGATE_MEAN, 0, 50000,
        "Clock of the GPU's memory" },
    [METRIC_GPU_PROCESSES] = { "gpu.processes", "count", 1, DOMAIN_GPU, AGGREGATE_SUM, 0, 65535,
        "Processes with a context on the GPU" },
    [METRIC_GPU_LOST] = { "gpu.lost", "count", 1, DOMAIN_GPU, AGGREGATE_SUM, 0, 1,
        "1 while the driver has lost the GPU or wants it reset, 0 while it answers" },
    [METRIC_CPU_UTIL] = { "cpu.util", "%", 0.1, DOMAIN_NODE, AGGREGATE_MEAN, 0, 100,
        "Share of the node's CPU time spent neither idle nor waiting for I/O" },
    [METRIC_CPU_COUNT] = { "cpu.count", "count", 1, DOMAIN_NODE, AGGREGATE_SUM, 1, 1048576,
        "Logical CPUs online" },
    [METRIC_MEM_USED] = { "mem.used", "bytes", MIB, DOMAIN_NODE, AGGREGATE_SUM, 0, PIB,
        "Host memory in use, without the cache that the kernel can take back" },
    [METRIC_MEM_TOTAL] = { "mem.total", "bytes", MIB, DOMAIN_NODE, AGGREGATE_SUM, MIB, PIB,
        "Host memory that the kernel manages" },
};
/* clang-format on */

const struct metric_info *metric_info(enum metric metric)
{
    assert(metric > METRIC_NONE && metric < METRIC_END);
    return &catalogue[metric];
}

enum metric metric_named(const char *name)
{
    metric_each (metric) {
        if (text_equal(catalogue[metric].name, name))
            return metric;
    }
    return METRIC_NONE;
}

enum metric metric_with_id(uint64_t id)
{
    return id < METRIC_END ? (enum metric)id : METRIC_NONE;
}

bool metric_accepts(enum metric metric, double value)
{
    const struct metric_info *info = metric_info(metric);

    return value >= info->low && value <= info->high;
}

const char *metric_domain_name(enum domain domain)
{
    return domain == DOMAIN_GPU ? "gpu" : "node";
}

const char *metric_aggregation_name(enum aggregation aggregation)
{
    return aggregation == AGGREGATE_SUM ? "sum" : "mean";
}
