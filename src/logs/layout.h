/* The columns under one header, and how a line is read by them. */
#pragma once

#include "logs/column.h"
#include "logs/row.h"
#include "logs/splitter.h"
#include "logs/stamp.h"

/* Start it zeroed. */
struct layout {
    VEC_MEMBERS(struct column);
    char *header; /* its line */
    char separator;
    enum dialect dialect;
    bool is_query;        /* it has nvidia-smi's own names */
    bool is_per_process;  /* it is pmon's */
    bool is_prefixed;     /* something has put the time before each line, the header too */
    bool has_util;        /* or what stands in for it */
    size_t known_count;   /* of columns that are understood */
    enum stamp_kind kind; /* of its times; any if STAMP_NONE */

    /* Private. */
    size_t fewest;  /* cells in a whole row */
    int time, date; /* positions, or -1 */
    int loose;      /* of the column that may have blanks in it, or -1 */
    bool has_decimal_comma;
    struct cells cells;
    struct buf stamp;
};

/* Takes a line for a header. False if it has a number or a time for a name. */
bool layout_set(struct layout *layout, const char *header, char separator);

/* Looks for a column of dates and times under a name that does not say so. */
void layout_find_time(struct layout *layout, const char *line);
void layout_free(struct layout *layout);

enum reading {
    READ_ROWS,
    READ_NOTHING, /* the line has only separators */
    READ_MISFIT,  /* it has more or fewer cells than there are columns */
    READ_BAD_TIME,
    READ_BAD_CELL,
};

struct outcome {
    enum reading reading;
    enum stamp_kind kind;
    bool is_unscaled; /* the utilisation could be a percentage or a fraction */
    const char *cell; /* the bad one; borrowed until the next line */
};

/* Adds the line's row, or one for each GPU that it has columns for; or none at all. */
struct outcome layout_read(struct layout *layout, const struct line *line, struct stamps *stamps,
                           struct rows *rows);
