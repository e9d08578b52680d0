/* The processes on a card or on a slice. */
#include "sources/nvml_read.h"

/* More than this are counted but not listed. */
#define MAX_LISTED 128

/* A GPU is never asked about more processes than this. */
#define MAX_ASKED 65536

struct listing {
    struct nvml_reader *reader;
    struct nvml_device *device;
    struct frame *frame;
    int subject;
    size_t first; /* its first process in the frame */
    size_t total;
};

/* A process may be in several of NVML's lists. */
static void keep(struct listing *listing, const struct nvml_process *found, bool is_mps_client)
{
    struct frame *frame = listing->frame;

    for (size_t i = listing->first; i < frame->processes.count; i++) {
        if (frame->processes.items[i].pid == found->pid) {
            frame->processes.items[i].is_mps_client |= is_mps_client;
            return;
        }
    }
    if (listing->total++ < MAX_LISTED)
        *vec_push(&frame->processes) = (struct process){
            .gpu = listing->subject,
            .pid = found->pid,
            .memory_bytes = found->memory_bytes > INT64_MAX ? -1 : (int64_t)found->memory_bytes,
            .is_mps_client = is_mps_client,
        };
}

static bool list(struct listing *listing, nvml_get_processes_fn *get, bool are_mps_clients)
{
    int status = NVML_INSUFFICIENT_SIZE;

    for (uint32_t room = 64; status == NVML_INSUFFICIENT_SIZE && room <= MAX_ASKED; room *= 4) {
        struct nvml_process *found = xcalloc(room, sizeof(*found));
        uint32_t count = room;

        status = nvml_call(get, listing->device, &count, found);
        for (uint32_t i = 0; status == NVML_SUCCESS && count <= room && i < count; i++)
            keep(listing, &found[i], are_mps_clients);
        free(found);
    }
    return nvml_read_succeeded(listing->reader, status);
}

void nvml_read_processes(struct nvml_reader *reader, struct nvml_device *device, double covered_ms,
                         struct points *points, struct frame *frame, int subject)
{
    struct listing listing = { reader, device, frame, subject, frame->processes.count, 0 };

    if (!list(&listing, reader->api->get_compute_processes, false))
        return;
    list(&listing, reader->api->get_graphics_processes, false);
    list(&listing, reader->api->get_mps_processes, true);
    points_add(points, METRIC_GPU_PROCESSES, (double)listing.total, covered_ms);
}
