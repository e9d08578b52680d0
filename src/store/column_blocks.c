/* Reads the columns of stores before version 5, which are blocks with a mode each. */
#include "store/column.h"

#define BLOCK 32
#define MODE_BITS 2
#define WIDTH_BITS 6

/* A Rice code's unary part stops here, and the number is written out instead. */
#define ESCAPE 16

enum mode {
    MODE_REPEAT, /* every value is the one before */
    MODE_DELTA,  /* differences from the one before */
    MODE_LEVEL,  /* differences from the block's median */
    MODE_SPARSE, /* a bit for "changed", and then the difference */
};

static uint64_t get_number(struct bit_reader *reader)
{
    return bits_get(reader, (int)bits_get(reader, WIDTH_BITS));
}

static uint64_t get_rice(struct bit_reader *reader, int k)
{
    const int zeros = bits_get_zeros(reader, ESCAPE);

    return zeros == ESCAPE ? get_number(reader) : (uint64_t)zeros << k | bits_get(reader, k);
}

void column_decode_blocks(struct bit_reader *reader, int64_t *values, size_t count)
{
    int64_t previous = count ? column_move(reader, 0, get_number(reader)) : 0;

    for (size_t at = 0; at < count;) {
        const size_t end = count - at < BLOCK ? count : at + BLOCK;
        const enum mode mode = (enum mode)bits_get(reader, MODE_BITS);
        const int k = mode == MODE_REPEAT ? 0 : (int)bits_get(reader, WIDTH_BITS);
        const int64_t median =
            mode == MODE_LEVEL ? column_move(reader, previous, get_number(reader)) : 0;

        for (; at < end; at++) {
            if (mode == MODE_DELTA)
                previous = column_move(reader, previous, get_rice(reader, k));
            else if (mode == MODE_LEVEL)
                previous = column_move(reader, median, get_rice(reader, k));
            else if (mode == MODE_SPARSE && bits_get(reader, 1))
                previous = column_move(reader, previous, get_rice(reader, k) + 1);
            values[at] = previous;
        }
    }
}
