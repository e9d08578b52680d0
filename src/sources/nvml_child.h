/* The process that talks to the driver. Any NVML call can hang for good on a sick GPU, so none is
 * made in the agent itself, and each GPU has a thread of its own here.
 *
 * It sends messages on stdout, a packet socket: one about the driver, and then one for each GPU
 * shortly before each frame ends. Both ends are the same program file, so they are plain structs.
 */
#pragma once

#include "model/frame.h"

/* As argv[0]. The one argument is the frames' length in milliseconds. */
#define NVML_CHILD_NAME "sweat-nvml"

#define NVML_MAX_GPUS 64
#define NVML_MAX_PROCESSES 128

/* The sizes differ, which is how the two kinds are told apart. */
struct driver_message {
    int status; /* an nvml_status; after a failure the child exits */
    uint32_t gpu_count;
    char note[256]; /* the cause of a failure, or what the library lacks */
};

struct gpu_message {
    int64_t frame_end_ms;
    int status;     /* the last fault within the frame */
    struct gpu gpu; /* only the index, if the GPU could not be opened */
    struct points points;
    size_t process_count;
    struct {
        uint32_t pid;
        int64_t memory_bytes;
    } processes[NVML_MAX_PROCESSES];
};

int nvml_child_main(const char *interval_ms);
