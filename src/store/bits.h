/* Streams of bits, lowest first. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/buf.h"

/* Both start zeroed, but for the bytes. */
struct bit_writer {
    struct buf *out;
    uint64_t bits;
    int count;
    size_t held;
    unsigned char bytes[256]; /* on their way to out */
};

struct bit_reader {
    const unsigned char *at, *end;
    uint64_t bits;
    int count;
    bool failed; /* the bytes ran out, or make no sense */
};

static inline int bits_width(uint64_t value)
{
    return 64 - __builtin_clzll(value | 1) - !value;
}

/* The low bits of value, up to 56 of them. */
static inline void bits_put_few(struct bit_writer *writer, uint64_t value, int count)
{
    uint64_t bytes;

    writer->bits |= (value & ((UINT64_C(1) << count) - 1)) << writer->count;
    writer->count += count;
    bytes = htole64(writer->bits);
    memcpy(writer->bytes + writer->held, &bytes, sizeof(bytes));
    writer->held += writer->count >> 3;
    writer->bits >>= writer->count & ~7;
    writer->count &= 7;
    if (writer->held > sizeof(writer->bytes) - sizeof(bytes)) {
        buf_append(writer->out, writer->bytes, writer->held);
        writer->held = 0;
    }
}

static inline void bits_put(struct bit_writer *writer, uint64_t value, int count)
{
    if (count > 32) {
        bits_put_few(writer, value, 32);
        value >>= 32;
        count -= 32;
    }
    bits_put_few(writer, value, count);
}

/* Pads the last byte, and writes out what is held. */
static inline void bits_finish(struct bit_writer *writer)
{
    bits_put_few(writer, 0, -writer->count & 7);
    buf_append(writer->out, writer->bytes, writer->held);
    writer->held = 0;
}

static inline void bits_refill(struct bit_reader *reader)
{
    if (reader->count >= 32)
        return;
    for (; reader->count <= 56 && reader->at < reader->end; reader->count += 8)
        reader->bits |= (uint64_t)*reader->at++ << reader->count;
}

/* Of up to 32 bits. */
static inline uint64_t bits_get_few(struct bit_reader *reader, int count)
{
    uint64_t value;

    bits_refill(reader);
    if (reader->count < count) {
        reader->failed = true;
        return 0;
    }
    value = reader->bits & ((UINT64_C(1) << count) - 1);
    reader->bits >>= count;
    reader->count -= count;
    return value;
}

static inline uint64_t bits_get(struct bit_reader *reader, int count)
{
    const uint64_t low = bits_get_few(reader, count < 32 ? count : 32);

    return count > 32 ? low | bits_get_few(reader, count - 32) << 32 : low;
}

/* Counts zeros up to a one, which is read too, or until there are most of them (31 at most). */
static inline int bits_get_zeros(struct bit_reader *reader, int most)
{
    int zeros;

    bits_refill(reader);
    zeros = __builtin_ctzll(reader->bits | UINT64_C(1) << most);
    bits_get_few(reader, zeros + (zeros < most));
    return zeros;
}
