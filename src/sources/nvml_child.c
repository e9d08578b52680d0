#include "sources/nvml_child.h"

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "base/thread.h"
#include "sources/nvml_read.h"

struct watcher {
    const struct nvml_api *api;
    uint32_t index;
    int64_t interval_ms;
};

static void send_message(const void *message, size_t size)
{
    if (send(STDOUT_FILENO, message, size, MSG_NOSIGNAL) < 0)
        _exit(EXIT_SUCCESS);
}

/* Reads in the middle of each tick, so that a frame's message is there before the frame ends. A
 * tick that is missed is left uncovered. */
static void *watch_gpu(void *context)
{
    const struct watcher *watcher = context;
    const int64_t tick_ms = min64(watcher->interval_ms, SECOND_MS);
    struct nvml_reader reader = { .api = watcher->api, .index = watcher->index };
    struct gpu_message message = { 0 };
    int64_t first_tick_ms = 0;

    for (;;) {
        const int64_t now_ms = clock_now_ms();
        const int64_t tick_start_ms = round_down(now_ms + tick_ms / 2, tick_ms);
        const int64_t end_ms =
            round_down(tick_start_ms, watcher->interval_ms) + watcher->interval_ms;

        clock_sleep_ms(tick_start_ms + tick_ms / 2 - now_ms + 1);
        if (message.frame_end_ms != end_ms) {
            message = (struct gpu_message){ .frame_end_ms = end_ms };
            first_tick_ms = tick_start_ms;
        }
        nvml_read_fast(&reader, tick_ms, &message);
        if (clock_now_ms() + tick_ms / 2 < end_ms)
            continue;
        nvml_read_slow(&reader, end_ms - first_tick_ms, &message);
        send_message(&message, sizeof(message));
    }
    return NULL;
}

static int start_driver(struct nvml_api *api, struct driver_message *message)
{
    int status = nvml_api_load(api, message->note);

    if (status == NVML_SUCCESS) {
        status = api->init();
        if (status == NVML_SUCCESS)
            status = api->get_count(&message->gpu_count);
        if (status == NVML_SUCCESS && !message->gpu_count)
            status = NVML_GPU_NOT_FOUND;
        if (status != NVML_SUCCESS)
            snprintf(message->note, sizeof(message->note), "%s (NVML error %d)",
                     nvml_status_text(status), status);
    }
    message->gpu_count = min64(message->gpu_count, NVML_MAX_GPUS);
    return status;
}

/* Ends the process when the agent goes, even while the driver holds the other threads. */
static void *follow_parent(void *context)
{
    struct pollfd parent = { .fd = STDOUT_FILENO };

    while (poll(&parent, 1, -1) <= 0)
        continue;
    _exit(EXIT_SUCCESS);
    return context;
}

int nvml_child_main(const char *interval_ms)
{
    static struct watcher watchers[NVML_MAX_GPUS];
    static struct nvml_api api;
    struct driver_message message = { 0 };
    pthread_t follower;
    int64_t interval;

    prctl(PR_SET_NAME, NVML_CHILD_NAME);
    if (!number_parse(interval_ms, 1, HOUR_MS, &interval))
        return EXIT_FAILURE;
    follower = thread_start(follow_parent, NULL);
    message.status = start_driver(&api, &message);
    send_message(&message, sizeof(message));
    if (message.status != NVML_SUCCESS)
        _exit(EXIT_FAILURE);
    for (uint32_t i = 0; i < message.gpu_count; i++) {
        watchers[i] = (struct watcher){ &api, i, interval };
        thread_start(watch_gpu, &watchers[i]);
    }
    pthread_join(follower, NULL);
    return EXIT_SUCCESS;
}
