/* Each block of 32 values takes whichever mode makes it smallest. GPU readings are steady for long
 * stretches, drift, or scatter around a level, and each of those has a mode. */
#include "store/column.h"

#include <endian.h>

#include "base/wire.h"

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

static int width_of(uint64_t value)
{
    return 64 - __builtin_clzll(value | 1) - !value;
}

static void flush_bytes(struct bit_writer *writer, int count)
{
    const uint64_t bytes = htole64(writer->bits);

    buf_append(writer->out, &bytes, count);
    writer->bits >>= count * 8;
    writer->count -= count * 8;
}

/* Of up to 32 bits, with none set above them. */
static inline void put_few(struct bit_writer *writer, uint64_t value, int count)
{
    writer->bits |= value << writer->count;
    writer->count += count;
    if (writer->count >= 32)
        flush_bytes(writer, 4);
}

static void put_bits(struct bit_writer *writer, uint64_t value, int count)
{
    for (; count > 32; count -= 32, value >>= 32)
        put_few(writer, value & UINT32_MAX, 32);
    put_few(writer, value & ((UINT64_C(1) << count) - 1), count);
}

static void put_number(struct bit_writer *writer, uint64_t value)
{
    put_bits(writer, width_of(value), WIDTH_BITS);
    put_bits(writer, value, width_of(value));
}

static void put_rice(struct bit_writer *writer, uint64_t value, int k)
{
    if (value >> k >= ESCAPE) {
        put_bits(writer, 0, ESCAPE);
        put_number(writer, value);
    } else {
        put_few(writer, UINT64_C(1) << (value >> k), (int)(value >> k) + 1);
        put_bits(writer, value, k);
    }
}

/* Numbers to be Rice coded, and the cheapest parameter for them. */
struct plan {
    uint64_t numbers[BLOCK];
    size_t count;
    int k;
    int bits;
};

static void choose_k(struct plan *plan, int overhead_bits)
{
    int widths = 0;
    int typical;

    for (size_t i = 0; i < plan->count; i++)
        widths += width_of(plan->numbers[i]);
    /* The mean width, unlike the mean, is not thrown off by one spike. */
    typical = plan->count ? widths / (int)plan->count : 0;
    plan->bits = INT32_MAX;
    plan->k = 0;
    for (int k = typical ? typical - 1 : 0; k <= typical + 1 && k < 64; k++) {
        int bits = overhead_bits;

        for (size_t i = 0; i < plan->count; i++) {
            const uint64_t high = plan->numbers[i] >> k;

            bits += high < ESCAPE ? (int)high + 1 + k
                                  : ESCAPE + WIDTH_BITS + width_of(plan->numbers[i]);
        }
        if (bits < plan->bits) {
            plan->bits = bits;
            plan->k = k;
        }
    }
}

/* By selection, with no branch on a value in its inner loop. */
static int64_t median_of(const int64_t *values, size_t count)
{
    int64_t sides[2][BLOCK] = { 0 };
    size_t rank = count / 2;

    for (;;) {
        const int64_t pivot = values[count / 2];
        size_t lower = 0;
        size_t higher = 0;

        for (size_t i = 0; i < count; i++) {
            const int64_t value = values[i];

            sides[0][lower] = sides[1][higher] = value;
            lower += value < pivot;
            higher += value > pivot;
        }
        if (rank >= lower && rank < count - higher)
            return pivot;
        values = sides[rank >= lower];
        if (rank >= lower) {
            rank -= count - higher;
            count = higher;
        } else {
            count = lower;
        }
    }
}

static void encode_block(struct bit_writer *writer, const int64_t *values, size_t count,
                         int64_t previous)
{
    struct plan delta, level, sparse;
    const struct plan *best = &delta;
    int64_t median;

    delta.count = level.count = count;
    sparse.count = 0;
    for (size_t i = 0; i < count; i++) {
        delta.numbers[i] = wire_zigzag(values[i] - (i ? values[i - 1] : previous));
        sparse.numbers[sparse.count] = delta.numbers[i] - 1;
        sparse.count += delta.numbers[i] != 0;
    }
    if (!sparse.count) {
        put_bits(writer, MODE_REPEAT, MODE_BITS);
        return;
    }
    median = median_of(values, count);
    for (size_t i = 0; i < count; i++)
        level.numbers[i] = wire_zigzag(values[i] - median);
    choose_k(&delta, 0);
    choose_k(&level, WIDTH_BITS + width_of(wire_zigzag(median - previous)));
    choose_k(&sparse, (int)count);
    best = level.bits < best->bits ? &level : best;
    best = sparse.bits < best->bits ? &sparse : best;
    put_bits(writer,
             best == &delta   ? MODE_DELTA
             : best == &level ? MODE_LEVEL
                              : MODE_SPARSE,
             MODE_BITS);
    put_bits(writer, best->k, WIDTH_BITS);
    if (best == &level)
        put_number(writer, wire_zigzag(median - previous));
    for (size_t i = 0; i < count; i++) {
        if (best != &sparse) {
            put_rice(writer, best->numbers[i], best->k);
            continue;
        }
        put_bits(writer, delta.numbers[i] != 0, 1);
        if (delta.numbers[i])
            put_rice(writer, delta.numbers[i] - 1, best->k);
    }
}

void column_encode(struct bit_writer *writer, const int64_t *values, size_t count)
{
    if (count)
        put_number(writer, wire_zigzag(values[0]));
    for (size_t at = 0; at < count; at += BLOCK)
        encode_block(writer, values + at, count - at < BLOCK ? count - at : BLOCK,
                     values[at ? at - 1 : 0]);
}

void column_finish(struct bit_writer *writer)
{
    flush_bytes(writer, (writer->count + 7) / 8);
    writer->count = 0;
}

static void refill(struct bit_reader *reader)
{
    for (; reader->count <= 56 && reader->at < reader->end; reader->count += 8)
        reader->bits |= (uint64_t)*reader->at++ << reader->count;
}

static uint64_t get_bits(struct bit_reader *reader, int count)
{
    uint64_t value = 0;

    for (int done = 0; done < count;) {
        const int now = count - done < 32 ? count - done : 32;

        refill(reader);
        if (reader->count < now) {
            reader->failed = true;
            return 0;
        }
        value |= (reader->bits & ((UINT64_C(1) << now) - 1)) << done;
        reader->bits >>= now;
        reader->count -= now;
        done += now;
    }
    return value;
}

static uint64_t get_number(struct bit_reader *reader)
{
    return get_bits(reader, (int)get_bits(reader, WIDTH_BITS));
}

static uint64_t get_rice(struct bit_reader *reader, int k)
{
    int zeros;

    refill(reader);
    zeros = __builtin_ctzll(reader->bits | UINT64_C(1) << ESCAPE);
    get_bits(reader, zeros + (zeros < ESCAPE));
    return zeros == ESCAPE ? get_number(reader) : (uint64_t)zeros << k | get_bits(reader, k);
}

static int64_t moved(struct bit_reader *reader, int64_t from, uint64_t zigzag)
{
    const int64_t value = (int64_t)((uint64_t)from + (uint64_t)wire_unzigzag(zigzag));

    if (value >= -COLUMN_LIMIT && value <= COLUMN_LIMIT)
        return value;
    reader->failed = true;
    return 0;
}

void column_decode(struct bit_reader *reader, int64_t *values, size_t count)
{
    int64_t previous = count ? moved(reader, 0, get_number(reader)) : 0;

    for (size_t at = 0; at < count;) {
        const size_t end = count - at < BLOCK ? count : at + BLOCK;
        const enum mode mode = (enum mode)get_bits(reader, MODE_BITS);
        const int k = mode == MODE_REPEAT ? 0 : (int)get_bits(reader, WIDTH_BITS);
        const int64_t median = mode == MODE_LEVEL ? moved(reader, previous, get_number(reader)) : 0;

        for (; at < end; at++) {
            if (mode == MODE_DELTA)
                previous = moved(reader, previous, get_rice(reader, k));
            else if (mode == MODE_LEVEL)
                previous = moved(reader, median, get_rice(reader, k));
            else if (mode == MODE_SPARSE && get_bits(reader, 1))
                previous = moved(reader, previous, get_rice(reader, k) + 1);
            values[at] = previous;
        }
    }
}
