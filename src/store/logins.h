/* The dashboard's login links, and the sessions that they open. Only a hash of each secret is kept.
 * There is no role here: it is whatever the maker's is at the time. */
#pragma once

#include "model/names.h"
#include "store/store.h"

/* Stored. */
enum login_kind {
    LOGIN_LINK,
    LOGIN_SESSION,
};

struct login {
    enum login_kind kind;
    char token[NAME_SIZE]; /* the name of the one that made it; empty for MUNGE */
    int64_t uid;           /* -1 for a token */
    char user[NAME_SIZE];
    int64_t created_ms;
};

/* Of this kind and maker, only the newest `most` stay. */
void store_add_login(struct store *store, const struct login *login, const char *hash,
                     int64_t most);
bool store_find_login(struct store *store, enum login_kind kind, const char *hash,
                      struct login *login);
void store_remove_login(struct store *store, enum login_kind kind, const char *hash);
void store_expire_logins(struct store *store, enum login_kind kind, int64_t before_ms);
