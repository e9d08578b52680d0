/* The secrets of signing keys. A signature can only be checked with the secret itself, so each is
 * derived from its id and the file signing.key. The store has its hash, as it has a token's. */
#pragma once

#include "hub/hub.h"
#include "hub/secret.h"
#include "store/tokens.h"

/* Gives the token a new id, and derives its secret. Makes the file if there is none. */
int signing_create(const struct hub *hub, struct token *token, struct hex *secret,
                   struct error *err);

/* Returns 1 and fills token and secret if there is a key of that id, else 0. */
int signing_find(struct hub *hub, const char *id, struct token *token, struct hex *secret,
                 struct error *err);
