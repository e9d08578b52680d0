/* The fair-share tree, as sshare has it. */
#pragma once

#include "base/vec.h"
#include "model/fields.h"

#define SHARE_ROOT "root"

/* In place of a number of shares. */
#define SHARES_UNKNOWN (-1)
#define SHARES_OF_PARENT (-2)

/* An account, or a user in one. Strings are owned. A figure that sshare leaves blank is NAN. */
struct share {
    char *account;
    char *user;      /* empty for the account itself */
    char *partition; /* empty unless a user's association is for that one alone */
    char *parent;    /* of an account; empty for the root, and where Slurm does not show it */
    int64_t raw_shares;

    /* These two are of the level under Fair Tree, and otherwise of the cluster. */
    double norm_shares, effective_usage;

    /* This grows as jobs run. The other figures of use follow once each PriorityCalcPeriod. */
    double raw_usage;
    double norm_usage; /* of the cluster */
    double fair_share;
    double level_fs; /* may be infinite */
};

/* An account comes before all that is in it. */
struct shares {
    VEC_MEMBERS(struct share);
};

extern const struct field share_fields[];
