#include "sources/driver_child.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "base/thread.h"
#include "model/codec.h"

/* Ends the process when the sampler goes, even while the driver holds the other threads. */
static void *follow_parent(void *context)
{
    struct pollfd parent = { .fd = STDOUT_FILENO };

    while (poll(&parent, 1, -1) <= 0)
        continue;
    _exit(EXIT_SUCCESS);
    return context;
}

int driver_child_run(int argc, char **argv)
{
    const bool is_nvml = argc == 4 && text_equal(argv[0], NVML_CHILD_NAME);
    struct beat beat;

    if (!is_nvml && !(argc == 4 && text_equal(argv[0], DCGM_CHILD_NAME)))
        return -1;
    if (!number_parse(argv[1], 0, CLOCK_MAX_MS, &beat.origin_ms) ||
        !number_parse(argv[2], 1, HOUR_MS, &beat.interval_ms))
        return EXIT_FAILURE;
    prctl(PR_SET_NAME, argv[0]);
    thread_start(follow_parent, NULL);
    (is_nvml ? nvml_child_main : dcgm_child_main)(beat, argv[3]);
    /* The libraries' own exit handlers may hang too. */
    _exit(EXIT_FAILURE);
}

void driver_child_begin(struct frame *frame, struct beat beat, int64_t end_ms)
{
    frame_clear(frame);
    frame->start_ms = end_ms - beat.interval_ms;
    frame->length_ms = beat.interval_ms;
    text_copy(frame->node, sizeof(frame->node), "child");
}

void driver_child_send(const struct message *message, const struct frame *frame)
{
    struct buf bytes = { 0 };

    buf_append(&bytes, message, sizeof(*message));
    if (frame)
        codec_encode(&bytes, frame);
    if (send(STDOUT_FILENO, bytes.data, bytes.length, MSG_NOSIGNAL) < 0)
        _exit(EXIT_SUCCESS);
    buf_free(&bytes);
}

void driver_child_add_counter(struct points *points, enum profile_counter counter, double value,
                              int64_t covered_ms)
{
    static const enum metric metrics[PROFILE_COUNT] = {
        [PROFILE_SM_ACTIVE] = METRIC_GPU_SM_ACTIVE,
        [PROFILE_ENGINE_ACTIVE] = METRIC_GPU_ENGINE_ACTIVE,
        [PROFILE_DRAM_ACTIVE] = METRIC_GPU_DRAM_ACTIVE,
        [PROFILE_SM_OCCUPANCY] = METRIC_GPU_SM_OCCUPANCY,
        [PROFILE_TENSOR_ACTIVE] = METRIC_GPU_TENSOR_ACTIVE,
        [PROFILE_PCIE_RX] = METRIC_GPU_PCIE_RX,
        [PROFILE_PCIE_TX] = METRIC_GPU_PCIE_TX,
        [PROFILE_FP32_ACTIVE] = METRIC_GPU_FP32_ACTIVE,
        [PROFILE_FP16_ACTIVE] = METRIC_GPU_FP16_ACTIVE,
        [PROFILE_NVLINK_RX] = METRIC_GPU_NVLINK_RX,
        [PROFILE_NVLINK_TX] = METRIC_GPU_NVLINK_TX,
        [PROFILE_FP64_ACTIVE] = METRIC_GPU_FP64_ACTIVE,
    };

    points_add(points, metrics[counter], profile_is_traffic(counter) ? value : 100 * value,
               (double)covered_ms);
}
