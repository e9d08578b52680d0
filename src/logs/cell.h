/* The cells of a line, and the numbers and units in them. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"
#include "base/vec.h"

/* Separators that are not a character. */
#define CELLS_BLANKS ' '    /* any run of spaces and tabs */
#define CELLS_COMMA_SPACE 1 /* a comma, unless a digit follows */

/* Start it zeroed. */
struct cells {
    VEC_MEMBERS(char *);
    struct buf text;
};

/* Cells come without their quotes and outer blanks. */
void cells_split(struct cells *cells, const char *line, char separator);

/* Makes one cell of the one at a position and the next few. They were split at blanks. */
void cells_join(struct cells *cells, size_t at, size_t more);
void cells_free(struct cells *cells);

struct unit {
    const char *name;
    const char *base; /* as the catalogue spells it */
    double scale;
};

/* In any case. NULL if it is not known. */
const struct unit *unit_named(const char *name);

struct quantity {
    double value;
    const struct unit *unit; /* NULL if there is none */
    char decimal_mark;       /* 0 if there is no fraction */
};

/* Reads a number and its unit, if any. A lone comma or point is the decimal mark, unless it is
 * group, which may be 0, and three digits follow. */
bool cell_quantity(const char *cell, char group, struct quantity *quantity);

/* Whether it is empty, or stands for a reading that failed: [N/A], -, ERR!... */
bool cell_is_unknown(const char *cell);

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
    return (c | ' ') >= 'a' && (c | ' ') <= 'z';
}

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}
