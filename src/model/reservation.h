/* Nodes that the scheduler keeps for some people, or from everybody, for a time. */
#pragma once

#include "base/vec.h"
#include "model/fields.h"

/* Strings are owned. One that repeats has the times of its present or next turn. */
struct reservation {
    char *name;
    char *nodes; /* a host list; empty if it holds only licences */
    int64_t start_s, end_s;

    /* Joined by commas. A name that starts with "-" is kept out, and all others are let in. */
    char *users, *groups, *accounts;
    char *flags; /* Slurm's words, such as MAINT */
};

struct reservations {
    VEC_MEMBERS(struct reservation);
};

extern const struct field reservation_fields[];
