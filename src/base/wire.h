/* The building blocks of every binary format here: varints, strings and typed records. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

static inline uint64_t wire_zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t wire_unzigzag(uint64_t value)
{
    return (int64_t)(value >> 1 ^ -(value & 1));
}

void wire_put_uint(struct buf *out, uint64_t value);
void wire_put_int(struct buf *out, int64_t value);
void wire_put_real(struct buf *out, double value);
void wire_put_text(struct buf *out, const char *text);

/* What is appended between these two becomes the record's body. Records may nest. */
size_t wire_begin_record(struct buf *out, unsigned type);
void wire_end_record(struct buf *out, size_t mark);

/* Reads borrowed bytes. Reading past the end yields zeros and sets failed: check it once, last. */
struct wire {
    const unsigned char *at;
    size_t left;
    bool failed;
};

static inline struct wire wire_over(const void *data, size_t length)
{
    return (struct wire){ .at = data ? data : "", .left = length };
}

static inline void wire_fail(struct wire *in)
{
    in->failed = true;
    in->left = 0;
}

/* The slow way of wire_uint. */
uint64_t wire_long_uint(struct wire *in);

static inline uint64_t wire_uint(struct wire *in)
{
    const unsigned char *at = in->at;
    size_t length;

    if (in->left < 2 || at[0] & at[1] & 0x80)
        return wire_long_uint(in);
    length = 1 + (at[0] >> 7);
    in->at += length;
    in->left -= length;
    return (at[0] & 0x7fU) | (at[1] << 7) * (length - 1);
}

static inline int64_t wire_int(struct wire *in)
{
    return wire_unzigzag(wire_uint(in));
}

double wire_real(struct wire *in);

/* A length and that many bytes. */
static inline struct wire wire_bytes(struct wire *in)
{
    const uint64_t length = wire_uint(in);
    const unsigned char *at = in->at;

    if (length > in->left) {
        wire_fail(in);
        return wire_over(NULL, 0);
    }
    in->at += length;
    in->left -= length;
    return (struct wire){ .at = at, .left = length };
}

/* False at the end of the input, or when it is damaged. */
static inline bool wire_record(struct wire *in, uint64_t *type, struct wire *body)
{
    if (!in->left || in->failed)
        return false;
    *type = wire_uint(in);
    *body = wire_bytes(in);
    return !in->failed;
}
