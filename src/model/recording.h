/* A recording: a file of frames, end to end. It is written by appending whole frames, so whatever
 * cuts it off costs only the last one. */
#pragma once

#include "model/frame.h"
#include "model/stream.h"

/* Opens a new file, or an earlier recording to add to. Any other file is refused. Returns a
 * descriptor for file_write_all, or -1. */
int recording_open_to_write(const char *path, struct error *err);

struct recording;

/* The file may be compressed with gzip. "-" is stdin. */
struct recording *recording_open(const char *path, struct error *err);

/* Reads on from a stream, which it then owns. */
struct recording *recording_over(struct stream *stream);

/* Accepts NULL. */
void recording_close(struct recording *recording);

/* Reads the next sound frame of a node, past any damage. Returns 1, or 0 at the end, or -1 if the
 * file cannot be read or is no recording. */
int recording_next(struct recording *recording, struct frame *frame, struct error *err);

/* What has been passed over so far. */
struct recording_losses {
    int64_t damaged_bytes;
    bool is_cut; /* it ends within a frame */
};

struct recording_losses recording_losses(const struct recording *recording);
