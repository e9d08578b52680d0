/* What a column holds, by its name. A name that could mean two things means nothing. */
#pragma once

#include "logs/cell.h"
#include "model/metric.h"

/* The tools use some of the same names for different things. */
enum dialect {
    DIALECT_CSV,
    DIALECT_DMON,
    DIALECT_DCGMI,
};

enum column_role {
    COLUMN_IGNORED,
    COLUMN_TIME,
    COLUMN_DATE,
    COLUMN_HOST,
    COLUMN_INDEX,
    COLUMN_ENTITY, /* dcgmi's "GPU 0" */
    COLUMN_UUID,
    COLUMN_BUS,
    COLUMN_MODEL,
    COLUMN_VALUE,
    COLUMN_FLAG,    /* "Active" or "Not Active", or 1 or 0 */
    COLUMN_REASONS, /* a mask of the reasons for slow clocks */
};

struct column {
    enum column_role role;
    enum metric metric;
    double scale; /* from a bare number to the catalogue's unit, or to ms; 0 if it is not known */
    int gpu;      /* of a column for one GPU only, such as gpu0_util; else -1 */
    int rank;     /* the lowest is the best of the columns that hold one thing */

    /* What its cells have been like. */
    int64_t good_count, bad_count;
    bool had_unit, had_fraction;
};

enum dialect column_dialect(const struct cells *names);
struct column column_named(const char *name, enum dialect dialect);
