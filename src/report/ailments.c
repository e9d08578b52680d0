#include "report/ailments.h"

#include "base/text.h"

/* The worst first. Each holds while its metric is above 0. */
static const struct sign {
    enum metric metric;
    enum health_status status;
    const char *text, *advice;
} signs[] = {
    { METRIC_GPU_REMAP_FAILED, HEALTH_FAILED, "a failed row remap",
      "have the node drained, and tell the GPU's vendor" },
    { METRIC_GPU_ECC_UNCORRECTED, HEALTH_FAILED, "uncorrected ECC errors",
      "have the node drained and the GPU reset" },
    { METRIC_GPU_REMAP_PENDING, HEALTH_DEGRADED, "a pending row remap",
      "have the GPU reset when it is free" },
    { METRIC_GPU_THROTTLE_HARDWARE, HEALTH_DEGRADED, "hardware slowdown",
      "check its cooling and its power supply" },
    { METRIC_GPU_THROTTLE_BRAKE, HEALTH_DEGRADED, "the power brake on", "check its power supply" },
    { METRIC_GPU_THROTTLE_THERMAL, HEALTH_DEGRADED, "thermal slowdown", "check its cooling" },
};

struct ailments ailments_of(const struct points *points)
{
    struct ailments found = { .status = HEALTH_ABSENT };
    struct buf text = { 0 };

    for (const struct sign *sign = signs; sign < signs + COUNT_OF(signs); sign++) {
        const struct point *point = &points->of[sign->metric];
        const bool holds = point_mean(point) > 0;

        if (point->covered_ms > 0 && !found.advice) {
            found.status = holds ? sign->status : HEALTH_OK;
            found.advice = holds ? sign->advice : NULL;
        }
        if (holds)
            buf_join(&text, ", ", sign->text);
    }
    text_copy(found.text, sizeof(found.text), buf_text(&text));
    buf_free(&text);
    return found;
}

struct ailments ailments_find(const json_t *metrics)
{
    struct points points = { 0 };

    for (const struct sign *sign = signs; sign < signs + COUNT_OF(signs); sign++) {
        const json_t *value = json_object_get(metrics, metric_info(sign->metric)->name);

        if (json_is_number(value))
            points.of[sign->metric] =
                (struct point){ .covered_ms = 1, .sum = json_number_value(value) };
    }
    return ailments_of(&points);
}

bool ailments_source_is_at_fault(const json_t *node, const json_t *source)
{
    const char *status = json_text_at(source, "status");

    if (text_equal(status, "absent"))
        return text_list_has("nvml,slurm_index", json_text_at(source, "name")) &&
               json_int_at(node, "gpu_count") && *json_text_at(node, "state");
    return !text_equal(status, "ok");
}
