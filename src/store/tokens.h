/* Long-lived tokens and signing keys. Only a hash of each secret is kept. */
#pragma once

#include "base/vec.h"
#include "model/names.h"
#include "model/role.h"
#include "store/store.h"

struct token {
    char name[NAME_SIZE];
    enum role role;
    char user[NAME_SIZE]; /* whose jobs it shows, with ROLE_USER */
    int64_t created_s;
    char secret_id[NAME_SIZE]; /* empty unless it is a signing key */
};

struct tokens {
    VEC_MEMBERS(struct token);
};

/* False if the name is taken. */
bool store_add_token(struct store *store, const struct token *token, const char *hash);

/* The logins that it made go with it. False if there was none. */
bool store_remove_token(struct store *store, const char *name);
bool store_find_token(struct store *store, const char *hash, struct token *token);
bool store_find_token_named(struct store *store, const char *name, struct token *token);

/* Appends up to limit of those whose names sort after the given one. */
void store_list_tokens(struct store *store, const char *after, int64_t limit,
                       struct tokens *tokens);
