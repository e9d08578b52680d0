/* What `sweat run` does to the sampler's frames before it writes them. */
#pragma once

#include "model/frame.h"

/* The source whose messages say what the recorder could not be sure of. */
#define RUN_SOURCE "run"

void run_frames_note(struct frame *frame, const char *format, ...) PRINTF_LIKE(2, 3);

/* Drops the other GPUs, with their samples, processes and events, and every part but that of the
 * job; owner is NULL to keep none. */
void run_frames_keep(struct frame *frame, const bool kept[NODE_MAX_GPUS],
                     const struct owner *owner);

/* Lengthens a frame, which may be empty, by the one that follows it. One that ends after end_ms is
 * cut short. */
void run_frames_extend(struct frame *whole, const struct frame *next, int64_t end_ms);
