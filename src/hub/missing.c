#include "hub/missing.h"

#include <inttypes.h>
#include <stdio.h>

/* Slurm's GPUs may be of another make. */
static bool is_nvidias(const struct frame *frame, const struct store_node *reported)
{
    return frame->gpus.count || (reported && reported->placements.count);
}

/* A card that Slurm does not hand out, such as the display's, makes up for none that it does. But
 * where no index fits, or a slice's does not, it may be Slurm's table that is out of date. */
static bool may_be_slurms(const struct frame *frame, const struct gpu *gpu)
{
    if (gpu->slurm_index != SLURM_INDEX_NONE || gpu->slice || gpu->is_split)
        return gpu_is_handed_out(gpu);
    vec_each (other, &frame->gpus) {
        if (other->slurm_index >= 0)
            return false;
    }
    return true;
}

bool missing_is_certain(const struct frame *frame, const struct node *scheduled,
                        const struct store_node *reported)
{
    int64_t listed = 0;

    vec_each (gpu, &frame->gpus)
        listed += may_be_slurms(frame, gpu);
    return frame->listing == LISTING_COMPLETE && is_nvidias(frame, reported) &&
           listed < scheduled->gpu_count;
}

void missing_note(const struct hub *hub, struct frame *frame)
{
    const struct node *node = map_get(&hub->schedule.nodes, frame->node);
    const struct store_node *reported = store_node(hub->store, frame->node);
    const struct health *nvml = frame_health(frame, "nvml");
    const bool has_no_driver =
        nvml && frame->listing == LISTING_NO_DRIVER && is_nvidias(frame, reported);
    const int64_t end_ms = frame_span(frame).to_ms;
    const struct gpu *lost = NULL;
    int64_t present = 0;
    struct event *event;

    /* What Slurm expects now says nothing of a backlog. */
    if (!node || end_ms < hub_silent_before_ms(clock_now_ms()))
        return;
    for (size_t i = 0; i < frame->gpus.count; i++) {
        const struct gpu *gpu = &frame->gpus.items[i];

        if (!may_be_slurms(frame, gpu))
            continue;
        if (frame_value(frame, (int)i, METRIC_GPU_LOST) > 0)
            lost = lost ? lost : gpu;
        else
            present++;
    }
    if (present >= node->gpu_count ||
        !(lost || has_no_driver || missing_is_certain(frame, node, reported)))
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
