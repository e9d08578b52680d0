/* Gives each row its GPU and the time that it covers, on a timeline that only goes forward. It
 * works on a window of rows, so that it can see what comes after each. */
#pragma once

#include "logs/row.h"

/* How many rows the window should have, unless the log ends first. */
#define TIMELINE_WINDOW_ROWS 32768

struct timeline;

/* Borrows the window. interval_ms is as in input_options. */
struct timeline *timeline_create(struct rows *rows, int64_t interval_ms);

/* Accepts NULL. */
void timeline_destroy(struct timeline *timeline);

/* Takes in the rows that have been added to the window. Fails if they are in no usable order. */
int timeline_update(struct timeline *timeline, bool at_end, struct error *err);

/* Makes the next frame. False at the end, or when it has made room in the window for more rows. */
bool timeline_next(struct timeline *timeline, struct frame *frame);

int64_t timeline_interval_ms(const struct timeline *timeline);
void timeline_warn(const struct timeline *timeline, struct strings *warnings);
