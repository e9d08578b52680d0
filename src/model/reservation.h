/* Nodes that the scheduler keeps for some people, or from everybody, for a time. */
#pragma once

#include "base/vec.h"
#include "model/fields.h"

/* Strings are owned. */
struct reservation {
    char *name;
    char *nodes; /* a host list */
    int64_t start_s, end_s;
};

struct reservations {
    VEC_MEMBERS(struct reservation);
};

extern const struct field reservation_fields[];
