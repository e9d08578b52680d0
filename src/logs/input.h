/* Any file that `sweat explain` takes, as frames: a recording, or another tool's log of GPUs. It is
 * streamed, in bounded memory. */
#pragma once

#include "model/frame.h"

struct input_options {
    const char *columns; /* names for a log with no header, joined by commas; NULL if not given */
    int64_t interval_ms; /* between samples, for a log with no timestamps; 0 if not given */
};

struct input;

/* The file may be compressed with gzip. "-" is stdin. Borrows options. */
struct input *input_open(const char *path, const struct input_options *options, struct error *err);

/* Accepts NULL. */
void input_close(struct input *input);

/* Returns 1 with the next frame, or 0 at the end, or -1 with the cause: the file cannot be read, is
 * empty, or has no utilisation in it.
 *
 * A log's frames never go back in time and never overlap. Each lies within one window of WINDOW_MS,
 * or is whole windows where samples are further apart than that. A sample covers the time up to the
 * next one, unless that is a gap in the log. A GPU that the log gives no UUID has a made-up one
 * that starts with INPUT_UNNAMED, and the node is INPUT_UNNAMED unless the log names it. Where it
 * names several, all this holds for each node's frames apart. */
int input_next(struct input *input, struct frame *frame, struct error *err);

#define INPUT_UNNAMED "unnamed"

/* What is known of the file so far. Borrowed until the next call. */
struct input_facts {
    const char *format;  /* "recording", "nvidia-smi CSV"... */
    bool has_clock;      /* its times are real ones, and not counted from an arbitrary start */
    int64_t interval_ms; /* the usual time between one GPU's samples; 0 for a recording */
    int64_t bytes_read, bytes_total; /* of the file as it is stored; the total is 0 if unknown */

    /* Sentences on what was assumed, skipped or odd. They are complete once it has ended. */
    struct strings warnings;
};

const struct input_facts *input_facts(struct input *input);
