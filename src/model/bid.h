/* What decides when a pending job starts. It changes all the time, so it is no part of a run. */
#pragma once

#include "base/vec.h"
#include "model/fields.h"

/* What a pending job asks for, beyond struct job. Strings are owned. */
struct bid {
    int64_t job_id;
};

struct bids {
    VEC_MEMBERS(struct bid);
};

/* The parts of a job's priority in one partition, as sprio has them. */
struct factor {
    int64_t job_id;
};

struct factors {
    VEC_MEMBERS(struct factor);
};

extern const struct field bid_fields[], factor_fields[];
