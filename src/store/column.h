/* Packs a column of integers into few bits. docs/formats.md gives the layouts. */
#pragma once

#include "store/bits.h"

/* Values must lie within plus or minus this. */
#define COLUMN_LIMIT (INT64_C(1) << 60)

/* Columns follow each other with no padding. One that starts with the usual value is smaller. */
void column_encode(struct bit_writer *writer, const int64_t *values, size_t count, int64_t usual);
void column_decode(struct bit_reader *reader, int64_t *values, size_t count, int64_t usual);

/* Of the layout that stores before version 5 wrote. */
void column_decode_blocks(struct bit_reader *reader, int64_t *values, size_t count);

/* For both decoders: from plus a mapped difference. The reader fails if that is past the limit. */
int64_t column_move(struct bit_reader *reader, int64_t from, uint64_t zigzag);
