/* The NVML calls for one card and its MIG slices. A call that fails adds no reading. */
#pragma once

#include "model/rhythm.h"
#include "nvidia/gpm.h"
#include "sources/driver_child.h"
#include "sources/meter.h"

#define NVML_MAX_SLICES 16

struct nvml_reader {
    const struct nvml_api *api;
    uint32_t index;

    /* Start these zeroed. */
    struct nvml_device *device;
    struct gpu gpu;
    int status, lesser_status, slices_status; /* within the frame, as in struct message */
    struct points points;                     /* the card's, within the frame */
    bool has_health;                          /* its error counts have been read within the frame */
    int64_t health_due_ms;                    /* they are not read again before this */
    int health_status;                        /* the fault of their last reading */
    double util;                              /* the last one-second reading; NAN if it failed */
    struct rhythm rhythm;
    struct meters links;
    struct gpm gpm;
    struct {
        char uuid[UUID_SIZE];
        struct gpm gpm;
    } slices[NVML_MAX_SLICES];
};

/* Opens the card. Returns an nvml_status. */
int nvml_read_identity(struct nvml_reader *reader);

/* Reads the counters that the first frame is measured against. It writes over scratch. */
void nvml_read_baseline(struct nvml_reader *reader, struct beat beat, struct frame *scratch);

/* Starts a frame. */
void nvml_read_begin(struct nvml_reader *reader);

/* What changes quickly and is cheap to read. Opens the card first, if need be. */
void nvml_read_fast(struct nvml_reader *reader, int64_t covered_ms);

/* Reads the error counts, which are slow to ask for, if they are due and the frame has more ticks
 * to come. Otherwise that is left to nvml_read_slow. */
void nvml_read_early(struct nvml_reader *reader, struct tick tick, int64_t covered_ms);

/* Puts the card and what has been read of it in an empty frame, without a call to the driver. */
void nvml_read_so_far(struct nvml_reader *reader, struct frame *frame);

/* Reads the rest, and puts the card, its slices and all their readings in an empty frame. */
void nvml_read_slow(struct nvml_reader *reader, int64_t covered_ms, struct frame *frame);

/* For the reader's own files. */

/* True on success. These remember a status that means trouble: of a lesser reading, and of a call
 * that lists the slices. */
bool nvml_read_succeeded(struct nvml_reader *reader, int status);
bool nvml_read_listed(struct nvml_reader *reader, int status);

/* Sets the UUID and the model. Returns an nvml_status. */
int nvml_read_name(const struct nvml_api *api, struct nvml_device *device, struct gpu *gpu);

/* These are of a card or of a slice. */
void nvml_read_memory(struct nvml_reader *reader, struct nvml_device *device, double covered_ms,
                      struct points *points);
void nvml_read_processes(struct nvml_reader *reader, struct nvml_device *device, double covered_ms,
                         struct points *points, struct frame *frame, int subject);
void nvml_read_profile(struct nvml_reader *reader, uint32_t instance, struct gpm *gpm,
                       struct points *points, const struct frame *frame);

/* Adds the slices of a split card to the frame. */
void nvml_read_slices(struct nvml_reader *reader, double covered_ms, struct frame *frame);
