#include "base/wire.h"

#include <string.h>

#define VARINT_MAX_BYTES 10

static size_t encode_varint(char *bytes, uint64_t value)
{
    size_t length = 0;

    for (; value >= 0x80; value >>= 7)
        bytes[length++] = (char)(value | 0x80);
    bytes[length++] = (char)value;
    return length;
}

void wire_put_uint(struct buf *out, uint64_t value)
{
    char bytes[VARINT_MAX_BYTES];

    buf_append(out, bytes, encode_varint(bytes, value));
}

void wire_put_int(struct buf *out, int64_t value)
{
    wire_put_uint(out, wire_zigzag(value));
}

/* Round numbers end in zero bits, so with the bytes reversed they make short varints. */
void wire_put_real(struct buf *out, double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof(bits));
    wire_put_uint(out, __builtin_bswap64(bits));
}

void wire_put_text(struct buf *out, const char *text)
{
    wire_put_uint(out, strlen(text));
    buf_puts(out, text);
}

size_t wire_begin_record(struct buf *out, unsigned type)
{
    wire_put_uint(out, type);
    return out->length;
}

void wire_end_record(struct buf *out, size_t mark)
{
    const size_t body_length = out->length - mark;
    char prefix[VARINT_MAX_BYTES];
    const size_t prefix_length = encode_varint(prefix, body_length);

    buf_extend(out, prefix_length);
    memmove(out->data + mark + prefix_length, out->data + mark, body_length);
    memcpy(out->data + mark, prefix, prefix_length);
}

uint64_t wire_long_uint(struct wire *in)
{
    uint64_t value = 0;

    for (int shift = 0; shift < 64 && in->left; shift += 7) {
        const unsigned char byte = *in->at++;

        in->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    wire_fail(in);
    return 0;
}

double wire_real(struct wire *in)
{
    const uint64_t bits = __builtin_bswap64(wire_uint(in));
    double value;

    memcpy(&value, &bits, sizeof(value));
    return value;
}
