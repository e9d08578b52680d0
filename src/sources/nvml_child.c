/* The process that talks to NVML. Each GPU has a thread for its readings and one for its Xids, so
 * that a GPU that hangs costs only its own readings, and its last Xid still gets out. */
#include <stdio.h>
#include <unistd.h>

#include "base/number.h"
#include "base/thread.h"
#include "sources/lockstep.h"

#define XID_MAX_KINDS 16

struct watcher {
    const struct nvml_api *api;
    uint32_t index;
    struct beat beat;
    struct lockstep *lockstep;
};

static void send_readings(const struct nvml_reader *reader, int kind, const struct frame *frame)
{
    driver_child_send(&(struct message){ .kind = kind,
                                         .status = reader->status,
                                         .lesser_status = reader->lesser_status,
                                         .slices_status = reader->slices_status,
                                         .number = reader->index,
                                         .frame_end_ms = frame_span(frame).to_ms },
                      frame);
}

/* A tick that is missed is left uncovered. */
static void *watch_readings(void *context)
{
    const struct watcher *watcher = context;
    struct nvml_reader reader = { .api = watcher->api, .index = watcher->index };
    struct frame frame = { 0 };
    int64_t frame_end_ms = 0;
    int64_t covered_ms = 0;

    nvml_read_baseline(&reader, watcher->beat, &frame);
    for (;;) {
        const struct tick tick = beat_await_tick(watcher->beat);

        if (frame_end_ms != tick.frame_end_ms) {
            frame_end_ms = tick.frame_end_ms;
            covered_ms = tick.left_ms;
            nvml_read_begin(&reader);
        }
        nvml_read_fast(&reader, tick.length_ms);
        lockstep_post(watcher->lockstep, &reader, tick);
        nvml_read_early(&reader, tick, covered_ms);
        if (!beat_frame_is_over(tick))
            continue;
        driver_child_begin(&frame, watcher->beat, tick.frame_end_ms);
        nvml_read_so_far(&reader, &frame);
        send_readings(&reader, MESSAGE_FIRST_READINGS, &frame);
        driver_child_begin(&frame, watcher->beat, tick.frame_end_ms);
        nvml_read_slow(&reader, covered_ms, &frame);
        send_readings(&reader, MESSAGE_READINGS, &frame);
    }
    return NULL;
}

static void add_xid(struct frame *frame, const struct gpu *card, const struct nvml_event *notice)
{
    struct event event = { EVENT_XID, clock_now_ms(), .notices = 1 };

    event.last_ms = event.first_ms;
    event.code = notice->data == NVML_XID_UNKNOWN ? 0 : (int64_t)(notice->data & INT32_MAX);
    event.instance =
        notice->gpu_instance == NVML_NO_INSTANCE ? 0 : (int64_t)notice->gpu_instance + 1;
    memcpy(event.uuid, card->uuid, sizeof(event.uuid));
    memcpy(event.bus, card->bus, sizeof(event.bus));
    events_add(&frame->events, &event);
    frame->events.count = min64((int64_t)frame->events.count, XID_MAX_KINDS);
}

/* The first Xid is sent at once. A storm is sent once a frame, so that it cannot fill the socket.
 */
static void *watch_xids(void *context)
{
    const struct watcher *watcher = context;
    const struct nvml_api *api = watcher->api;
    struct nvml_reader reader = { .api = api, .index = watcher->index };
    struct nvml_event_set *set = NULL;
    struct frame frame = { 0 };
    int64_t quiet_until_ms = 0;

    if (!api->wait_for_event || nvml_read_identity(&reader) != NVML_SUCCESS ||
        nvml_call(api->create_event_set, &set) != NVML_SUCCESS ||
        nvml_call(api->register_events, reader.device, NVML_EVENT_XID, set) != NVML_SUCCESS)
        return NULL;
    driver_child_begin(&frame, watcher->beat, clock_now_ms());
    for (;;) {
        const uint32_t timeout_ms = frame.events.count ? 200 : 5000;
        const int64_t began_ms = clock_steady_ms();
        struct nvml_event notice = { .gpu_instance = NVML_NO_INSTANCE };

        if (api->wait_for_event(set, &notice, timeout_ms) != NVML_SUCCESS)
            clock_sleep_ms(began_ms + 200 - clock_steady_ms());
        else if (notice.type == NVML_EVENT_XID)
            add_xid(&frame, &reader.gpu, &notice);
        if (frame.events.count && clock_steady_ms() >= quiet_until_ms) {
            driver_child_send(&(struct message){ .kind = MESSAGE_EVENTS }, &frame);
            frame.events.count = 0;
            quiet_until_ms = clock_steady_ms() + watcher->beat.interval_ms;
        }
    }
}

static int start_driver(struct nvml_api *api, struct message *greeting)
{
    int status = nvml_api_load(api, greeting->note);

    if (status != NVML_SUCCESS)
        return status;
    status = api->init();
    if (status == NVML_SUCCESS)
        status = api->get_count(&greeting->number);
    if (status == NVML_SUCCESS && !greeting->number)
        status = NVML_GPU_NOT_FOUND;
    if (status != NVML_SUCCESS)
        snprintf(greeting->note, sizeof(greeting->note), "%s (NVML error %d)",
                 nvml_status_text(status), status);
    greeting->number = status == NVML_SUCCESS ? min64(greeting->number, NVML_MAX_GPUS) : 0;
    return status;
}

void nvml_child_main(struct beat beat, const char *unused)
{
    static struct watcher watchers[NVML_MAX_GPUS];
    static struct nvml_api api;
    static struct lockstep lockstep;
    struct message greeting = { .kind = MESSAGE_DRIVER };

    (void)unused;
    greeting.status = start_driver(&api, &greeting);
    driver_child_send(&greeting, NULL);
    for (uint32_t i = 0; i < greeting.number; i++) {
        watchers[i] = (struct watcher){ &api, i, beat, &lockstep };
        thread_start(watch_readings, &watchers[i]);
        thread_start(watch_xids, &watchers[i]);
    }
    while (greeting.status == NVML_SUCCESS)
        pause();
}
