/* The process that talks to nv-hostengine. In its frames a card has its UUID, and a MIG instance
 * has its card's as the parent. */
#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "nvidia/dcgm_watch.h"
#include "sources/driver_child.h"

#define SHORTEST_PERIOD_MS 100

/* One card or instance. */
struct track {
    struct gpu gpu;
    int64_t times_us[PROFILE_COUNT]; /* of the last values taken */
    struct points points;            /* within the frame */
};

struct tracks {
    VEC_MEMBERS(struct track);
};

static struct track *track_of(struct tracks *tracks, const struct dcgm_target *target)
{
    struct gpu gpu = { .slice = target->instance >= 0, .instance = max64(target->instance, 0) };

    snprintf(gpu.uuid, sizeof(gpu.uuid), gpu.slice ? "%s.%" PRId64 : "%s", target->uuid,
             gpu.instance);
    if (gpu.slice)
        text_copy(gpu.parent, sizeof(gpu.parent), target->uuid);
    vec_each (track, tracks) {
        if (text_equal(track->gpu.uuid, gpu.uuid))
            return track;
    }
    if (!name_is_valid(gpu.uuid) || tracks->count == NODE_MAX_GPUS)
        return NULL;
    vec_push(tracks)->gpu = gpu;
    return vec_last(tracks);
}

/* Returns a dcgm_status: the engine's, or that of a card that cannot be watched. */
static int read_tick(struct dcgm_watch *watch, struct tracks *tracks, int64_t covered_ms)
{
    const struct dcgm_target *targets;
    size_t count;
    int status = dcgm_watch_read(watch, &targets, &count);

    for (const struct dcgm_target *target = targets; target < targets + count; target++) {
        struct track *track = track_of(tracks, target);

        status = status ? status : target->status;
        for (enum profile_counter counter = 0; track && counter < PROFILE_COUNT; counter++) {
            if (target->times_us[counter] != track->times_us[counter])
                driver_child_add_counter(&track->points, counter, target->values[counter],
                                         covered_ms);
            track->times_us[counter] = target->times_us[counter];
        }
    }
    return status;
}

static void send_frame(struct message *message, const struct tracks *tracks, struct frame *frame)
{
    vec_each (track, tracks) {
        *vec_push(&frame->gpus) = track->gpu;
        frame_add_points(frame, (int)frame->gpus.count - 1, &track->points);
    }
    message->note[0] = '\0';
    if (message->status != DCGM_OK)
        snprintf(message->note, sizeof(message->note), "%s (DCGM error %d)",
                 dcgm_status_text(message->status), message->status);
    driver_child_send(message, frame);
}

void dcgm_child_main(struct beat beat, const char *address)
{
    /* The engine keeps its own time. Where a frame has only a tick or two, it reads twice as
     * often, or some frames would find no new value. */
    const int64_t period_ms = min64(max64(beat.interval_ms / 2, SHORTEST_PERIOD_MS), SECOND_MS);
    const struct dcgm_terms terms = { period_ms * 1000, 5, 0 };
    static struct dcgm_api api;
    struct message message = { .kind = MESSAGE_DRIVER };
    struct dcgm_watch *watch = dcgm_watch_create(&api, address, terms);
    struct tracks tracks = { 0 };
    struct frame frame = { 0 };

    message.status = dcgm_api_load(&api, message.note);
    driver_child_send(&message, NULL);
    if (!watch || message.status != DCGM_OK)
        return;
    read_tick(watch, &tracks, 0);
    for (message.kind = MESSAGE_READINGS;;) {
        const struct tick tick = beat_await_tick(beat);

        if (message.frame_end_ms != tick.frame_end_ms) {
            message.frame_end_ms = tick.frame_end_ms;
            vec_each (track, &tracks)
                track->points = (struct points){ 0 };
        }
        message.status = read_tick(watch, &tracks, tick.length_ms);
        if (beat_frame_is_over(tick)) {
            driver_child_begin(&frame, beat, tick.frame_end_ms);
            send_frame(&message, &tracks, &frame);
        }
    }
}
