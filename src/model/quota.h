/* The limits of associations and of QOSs. */
#pragma once

#include "base/vec.h"
#include "model/fields.h"

/* One limit. Strings are owned. */
struct quota {
    char *name; /* as sacctmgr has it: GrpTRES */
};

struct quotas {
    VEC_MEMBERS(struct quota);
};

extern const struct field quota_fields[];
