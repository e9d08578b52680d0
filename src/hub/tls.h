/* The hub's key and certificate. */
#pragma once

#include "base/buf.h"
#include "hub/secret.h"
#include "model/settings.h"

struct tls {
    struct buf key, certificate; /* PEM */
    char *fingerprint;           /* of the public key, as curl's --pinnedpubkey takes it */
    struct hex certificate_hash; /* the fingerprint that a browser shows */
};

/* Reads the pair that the settings name. With none named, it reads the hub's own from the data
 * folder, and makes that if it is not there. Free tls even on failure. */
int tls_load(struct tls *tls, const struct hub_settings *settings, struct error *err);
void tls_free(struct tls *tls);
