#include "hub/missing.h"

#include <inttypes.h>
#include <stdio.h>

bool missing_is_certain(const struct frame *frame)
{
    const struct health *nvml = frame_health(frame, "nvml");

    return nvml ? nvml->status == HEALTH_OK : frame->gpus.count > 0;
}

void missing_note(const struct hub *hub, struct frame *frame)
{
    const struct node *node = map_get(&hub->schedule.nodes, frame->node);
    const struct health *nvml = frame_health(frame, "nvml");
    const bool has_no_driver = nvml && nvml->status == HEALTH_ABSENT;
    const int64_t end_ms = frame_span(frame).to_ms;
    const struct gpu *lost = NULL;
    int64_t present = 0;
    struct event *event;

    /* What Slurm expects now says nothing of a backlog. */
    if (!node || end_ms < hub_silent_before_ms(clock_now_ms()))
        return;
    for (size_t i = 0; i < frame->gpus.count; i++) {
        const struct gpu *gpu = &frame->gpus.items[i];

        if (!gpu_is_handed_out(gpu))
            continue;
        if (nvml && nvml->status != HEALTH_OK && frame_value(frame, (int)i, METRIC_GPU_LOST) > 0)
            lost = lost ? lost : gpu;
        else
            present++;
    }
    if (present >= node->gpu_count || !(lost || has_no_driver || missing_is_certain(frame)))
        return;
    event = vec_push(&frame->events);
    *event = (struct event){ EVENT_GPU_MISSING, frame->start_ms, .last_ms = end_ms };
    snprintf(event->text, sizeof(event->text),
             "Slurm expects %" PRId64 " GPU%s, and NVIDIA's driver has %" PRId64 "%s%s",
             node->gpu_count, node->gpu_count == 1 ? "" : "s", present, has_no_driver ? ": " : "",
             has_no_driver ? nvml->message : "");
    if (lost)
        snprintf(event->uuid, sizeof(event->uuid), "%s", lost->slice ? lost->parent : lost->uuid);
}
