/* The processes that talk to NVIDIA's libraries. Any call into those can hang for good on a sick
 * GPU, so none is made in the sampler's own process.
 *
 * A child is the same program, run again under another name. It sends messages on stdout, a packet
 * socket: each is this head, and perhaps an encoded frame. */
#pragma once

#include "model/frame.h"
#include "nvidia/profile.h"
#include "nvidia/symbols.h"
#include "sources/beat.h"

/* As argv[0]. */
#define NVML_CHILD_NAME "sweat-nvml"
#define DCGM_CHILD_NAME "sweat-dcgm"

#define NVML_MAX_GPUS 64
#define MESSAGE_MAX_BYTES 65536

struct message {
    enum {
        MESSAGE_DRIVER,   /* the first; after a failure the child exits */
        MESSAGE_READINGS, /* shortly before each frame ends */
        MESSAGE_EVENTS,
        MESSAGE_FIRST_READINGS, /* a part of those, sent ahead in case the rest are late */
    } kind;
    int status;        /* the library's: of its start, or the last fault within the frame */
    int lesser_status; /* likewise, of a reading that the others can do without */
    int slices_status; /* why a card's slices could not be listed */
    uint32_t number;   /* how many GPUs the driver has, or which of them the readings are of */
    int64_t frame_end_ms;
    char note[NOTE_SIZE]; /* the cause of a failure, or what is lacking */
};

/* Runs the child that argv names, and returns its exit status; -1 if it names none. */
int driver_child_run(int argc, char **argv);

/* The children's own parts. They return only on failure. */
void nvml_child_main(struct beat beat, const char *unused);
void dcgm_child_main(struct beat beat, const char *address);

/* Empties the frame for readings that end with the tick's frame. */
void driver_child_begin(struct frame *frame, struct beat beat, int64_t end_ms);

/* frame may be NULL. Ends the process if the sampler has gone. */
void driver_child_send(const struct message *message, const struct frame *frame);

/* Adds one profiling counter, in its metric's unit. */
void driver_child_add_counter(struct points *points, enum profile_counter counter, double value,
                              int64_t covered_ms);
