/* Packs a column of integers into few bits. docs/formats.md gives the layout. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

/* Values must lie within plus or minus this. */
#define COLUMN_LIMIT (INT64_C(1) << 60)

/* Both start zeroed, but for the bytes. Columns follow each other with no padding. */
struct bit_writer {
    struct buf *out;
    uint64_t bits;
    int count;
};

struct bit_reader {
    const unsigned char *at, *end;
    uint64_t bits;
    int count;
    bool failed; /* the bytes ran out, or make no sense */
};

void column_encode(struct bit_writer *writer, const int64_t *values, size_t count);

/* Writes out the last byte. */
void column_finish(struct bit_writer *writer);
void column_decode(struct bit_reader *reader, int64_t *values, size_t count);
