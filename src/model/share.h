/* The fair-share tree, as sshare has it. */
#pragma once

#include "base/vec.h"
#include "model/fields.h"

/* An account, or a user in one. Strings are owned. */
struct share {
    char *account;
    char *user; /* empty for the account itself */
};

struct shares {
    VEC_MEMBERS(struct share);
};

extern const struct field share_fields[];
