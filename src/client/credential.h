/* MUNGE credentials. socket may be "" for the library's default. */
#pragma once

#include <stdint.h>

#include "base/json.h"

/* Vouches for a JSON payload as this process's user, so that only reader_uid can open it, and only
 * within a minute. The caller frees the result. */
char *credential_seal(const char *socket, const json_t *payload, int64_t reader_uid,
                      struct error *err);

/* Opens a credential made by credential_seal, and tells who made it. Credentials that anyone could
 * open are refused: those may have been meant for some other service. The caller owns the result.
 */
json_t *credential_open(const char *socket, const char *credential, int64_t *author_uid,
                        struct error *err);
