/* Secrets that the hub hands out, and the hashes by which it knows them again. */
#pragma once

#include "model/names.h"

struct hex {
    char text[2 * NAME_SIZE + 1];
};

/* Of NAME_SIZE bytes at most. */
struct hex secret_hex(const void *data, size_t length);

/* 192 random bits in hex, after the prefix. The caller frees it. */
char *secret_create(const char *prefix);

/* SHA-256. */
struct hex secret_hash(const char *secret);
struct hex secret_hash_bytes(const void *data, size_t length);

#define MAC_BYTES 32

struct mac {
    unsigned char bytes[MAC_BYTES];
};

/* HMAC-SHA-256. */
struct mac secret_mac(const void *key, size_t key_length, const void *data, size_t length);
