/* The bytes of a file or of stdin, which may be compressed with gzip. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

struct stream {
    char *path;
    const char *data; /* the bytes in view, until the next fill; a NUL follows them */
    size_t length;
    bool at_end;         /* no more will come into view */
    bool is_cut;         /* the compressed data ends early, or is damaged */
    int64_t bytes_total; /* as stored; 0 if unknown */

    /* Private. */
    struct gzFile_s *file;
    struct buf bytes;
};

/* "-" is stdin. */
struct stream *stream_open(const char *path, struct error *err);

/* Accepts NULL. */
void stream_close(struct stream *stream);

/* Brings at least that many bytes into view, unless the file ends first. */
int stream_fill(struct stream *stream, size_t length, struct error *err);

/* Drops bytes from the start of the view. */
void stream_take(struct stream *stream, size_t length);

/* Of the file as it is stored; 0 for a pipe. */
int64_t stream_bytes_read(const struct stream *stream);
