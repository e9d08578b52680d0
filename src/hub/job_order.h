/* The orders of the list of jobs. */
#pragma once

#include "report/digest.h"

/* As in CHOICES_JOB_SORT. */
enum sort_key {
    BY_ID,
    BY_SUBMIT,
    BY_START,
    BY_END,
    BY_ELAPSED,
    BY_GPUS,
    BY_UTIL,
    BY_LOST,
    BY_NAME,
    BY_USER,
    BY_ACCOUNT,
    BY_PARTITION,
    BY_STATE,
    BY_VERDICT,
    BY_NOW
};

/* Where a row sorts. A cursor is one of these, so pages stay in step while jobs come and go. */
struct position {
    int64_t number;
    int64_t tie;
    char text[64];
};

struct position job_order_position(const struct digest *digest, enum sort_key key);
int job_order_compare(const struct position *a, const struct position *b);

/* The caller owns it. */
json_t *job_order_cursor(const struct position *position);
bool job_order_parse_cursor(const char *text, struct position *position);

/* "" where it has none. */
const char *job_order_verdict(const struct digest *digest);
const char *job_order_state_now(const struct digest *digest);
