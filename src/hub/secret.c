#include "hub/secret.h"

#include <gnutls/crypto.h>
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/number.h"

struct hex secret_hex(const void *data, size_t length)
{
    static const char digits[] = "0123456789abcdef";
    const unsigned char *bytes = data;
    struct hex hex = { "" };

    for (size_t i = 0; i < length && i < NAME_SIZE; i++) {
        hex.text[2 * i] = digits[bytes[i] >> 4];
        hex.text[2 * i + 1] = digits[bytes[i] & 15];
    }
    return hex;
}

char *secret_create(const char *prefix)
{
    return xasprintf("%s%016" PRIx64 "%016" PRIx64 "%016" PRIx64, prefix, number_random(),
                     number_random(), number_random());
}

struct hex secret_hash(const char *secret)
{
    return secret_hash_bytes(secret, strlen(secret));
}

struct hex secret_hash_bytes(const void *data, size_t length)
{
    unsigned char hash[32];

    if (gnutls_hash_fast(GNUTLS_DIG_SHA256, data, length, hash) < 0)
        abort();
    return secret_hex(hash, sizeof(hash));
}

struct mac secret_mac(const void *key, size_t key_length, const void *data, size_t length)
{
    struct mac mac;

    if (gnutls_hmac_fast(GNUTLS_MAC_SHA256, key, key_length, data, length, mac.bytes) < 0)
        abort();
    return mac;
}
