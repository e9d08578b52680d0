/* Timestamps, as logs write them. One with no zone is in the reader's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum stamp_kind {
    STAMP_NONE,
    STAMP_DATE,    /* with a time of day */
    STAMP_EPOCH,   /* in s, ms, us or ns, by its size */
    STAMP_ELAPSED, /* a smaller number */
    STAMP_OF_DAY,  /* counted on past midnight */
    STAMP_KIND_END
};

/* What one log's timestamps have shown so far. Start it zeroed. */
struct stamps {
    /* Of dates such as 01/02/2026. */
    enum {
        ORDER_UNKNOWN,
        ORDER_MONTH_FIRST,
        ORDER_DAY_FIRST
    } order;
    bool order_was_assumed;
    int first, second;
    int64_t year_first_lead; /* how many more dates have had the year first than last */

    int64_t last_ms, days;
    int64_t hour;       /* a number for the last one read */
    int64_t hour_ms[2]; /* its start; they differ where clocks go back */
};

/* Reads the whole text. unit_ms is that of an elapsed time. */
enum stamp_kind stamp_parse(struct stamps *stamps, const char *text, double unit_ms,
                            int64_t *time_ms);

/* Reads a date and time, or a time of day, at the start of a text, and moves past it. */
enum stamp_kind stamp_scan(struct stamps *stamps, const char **cursor, int64_t *time_ms);

/* Goes back to the start of the log, and keeps what is known of its dates. */
void stamps_rewind(struct stamps *stamps);
