/* What the fuzz targets share. They are one program, since each link would cost CI a second. */
#pragma once

#include <assert.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/frame.h"

/* 2026-03-01T12:00:00Z. */
#define FUZZ_NOW_MS INT64_C(1772366400000)

/* The input has a NUL after it, and then no more memory. A broken promise fails an assertion. */
typedef void fuzz_target(const char *data, size_t size);

fuzz_target fuzz_alerts, fuzz_chunks, fuzz_export, fuzz_frames, fuzz_hostlist, fuzz_kernel,
    fuzz_logs, fuzz_records, fuzz_request, fuzz_scrape, fuzz_settings, fuzz_sheaves, fuzz_slurm,
    fuzz_sources, fuzz_words;

/* The hub must accept the frame, and reading and writing it again must change nothing more. */
void fuzz_check_frame(const struct frame *frame);

/* A path that leads to a file with these bytes, until the next call. */
const char *fuzz_file(const char *data, size_t size);

/* Until it is called with NULL, the text stands in for all files, commands and servers, so that no
 * input can lead to a real one. A line "== NAME" starts the contents of a file, or the output of
 * the commands that start so. */
void world_set(const char *text);

/* Moves the steady clock on by 10 s. From now on, a name that is there twice gives the second. */
void world_advance(void);
