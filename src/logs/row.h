/* What every format is read into: one row for one GPU at one moment. */
#pragma once

#include "model/frame.h"

#define ROW_NO_TIME INT64_MIN
#define ROW_METRIC_END (METRIC_GPU_PCIE_REPLAYS + 1)
#define ROW_NAME_SIZE 64

struct row {
    int64_t line;
    int64_t time_ms;
    int index;           /* -1 if unknown */
    bool follows_header; /* or a line with only a date */
    bool follows_damage; /* rows may be missing before it */
    bool is_dropped;
    uint64_t known; /* a bit for each metric in values */

    /* These are the placer's. */
    struct track *track;
    int64_t step_ms; /* up to the GPU's next row; 0 if there is none */
    int64_t pace_ms; /* the shorter of the two steps after that */

    /* Empty if unknown. */
    char bus[BUS_SIZE], host[ROW_NAME_SIZE], uuid[ROW_NAME_SIZE], model[ROW_NAME_SIZE];
    double values[ROW_METRIC_END]; /* in the catalogue's units */
};

/* A count of lines, and where the first of them is. */
struct line_count {
    int64_t count, first;
};

/* Rows in the order of the file. Start it zeroed. */
struct rows {
    VEC_MEMBERS(struct row);
    struct line_count skipped;
    bool saw_header, saw_damage; /* since the last row */
};

/* Appends a row with nothing known. */
struct row *rows_add(struct rows *rows, int64_t line);

/* Counts a line that could not be read. */
void rows_skip(struct rows *rows, int64_t line);

static inline void line_count_add(struct line_count *tally, int64_t line)
{
    if (!tally->count++ || line < tally->first)
        tally->first = line;
}

static inline bool row_has(const struct row *row, enum metric metric)
{
    return row->known >> metric & 1;
}

static inline void row_set(struct row *row, enum metric metric, double value)
{
    row->known |= UINT64_C(1) << metric;
    row->values[metric] = value;
}

/* Takes a PCI address such as 00000000:3B:00.0. */
bool row_set_bus(struct row *row, const char *address);

/* Adds a sentence to a list of warnings. */
#define warn(warnings, ...) (*vec_push(warnings) = xasprintf(__VA_ARGS__))

static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
