/* The limits of associations and of QOSs. */
#pragma once

#include "base/vec.h"
#include "model/fields.h"

/* Two names that are no limits. The first only says that an association exists, and gives an
 * account's parent. The second is a QOS's flag, as a limit of 0 or 1. */
#define QUOTA_ASSOCIATION "Association"
#define QUOTA_OVER_PARTITION "OverPartQOS"

/* One limit. Strings are owned, and empty where they do not apply.
 *
 * A QOS's limit for each user or account has one record without either, and one more for each that
 * Slurm keeps a count for. */
struct quota {
    char *name; /* as `scontrol show assoc_mgr` has it: GrpTRES, MaxJobsPU */
    char *tres; /* "gres/gpu" */
    char *qos;  /* empty for an association's */
    char *account;
    char *user; /* in a QOS, the uid in digits */
    char *partition;
    char *parent;
    int64_t limit; /* memory is in MiB, and time in minutes */
    int64_t used;  /* -1 where Slurm gives no count */
};

struct quotas {
    VEC_MEMBERS(struct quota);
};

extern const struct field quota_fields[];

/* One resource's amount in a list such as "cpu=2,mem=62.50G", in a quota's units; 0 if absent. */
double quota_amount(const char *list, const char *tres);
