/* Frames as bytes, for the wire, the spool, the store and recordings. docs/formats.md gives the
 * layout. */
#pragma once

#include "model/frame.h"

#define CODEC_MAGIC "SWF"
#define CODEC_MAGIC_BYTES 3
#define CODEC_VERSION 1
#define CODEC_HEADER_BYTES 12

/* The most that a node's frame, and a scheduler's, may take. */
#define CODEC_NODE_FRAME_MAX_BYTES ((size_t)1 << 20)
#define CODEC_FRAME_MAX_BYTES ((size_t)64 << 20)

/* Appends the frame. Values are rounded to their metric's resolution. */
void codec_encode(struct buf *out, const struct frame *frame);

/* How the cause starts for a frame that the data ends within. */
#define CODEC_TORN "torn frame: "

/* Checks the header and checksum of the frame at the start of data, which may take up to limit
 * bytes. Returns its size, or 0 and the cause. */
size_t codec_check(const char *data, size_t length, size_t limit, struct error *err);

/* Decodes and validates a frame that passed codec_check, in place of what frame held. Records and
 * metrics that this release does not know, and values out of range, are left out. */
int codec_decode(const char *data, size_t size, struct frame *frame, struct error *err);

/* Likewise, but it keeps the samples of only one metric. */
int codec_decode_only(const char *data, size_t size, enum metric only, struct frame *frame,
                      struct error *err);

/* One subject's samples, for raw_sample_next. */
struct sample_record {
    int subject;
    struct wire samples;
};

struct sample_records {
    VEC_MEMBERS(struct sample_record);
};

/* For a frame that has been validated before. Its samples are not decoded, but replace records,
 * which borrow data. False if it is malformed. */
bool codec_outline(const char *data, size_t size, struct frame *frame,
                   struct sample_records *records);

/* Moves *offset to the next sound frame, past any damage. Returns its size, or 0 at the end. */
size_t codec_next(const char *data, size_t length, size_t *offset);

/* These walk the samples of the node and its GPUs, in a frame that has been decoded before. */
struct wire codec_records(const char *data, size_t size);
bool codec_next_samples(struct wire *records, struct sample_record *record);
