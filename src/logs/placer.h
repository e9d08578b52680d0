/* Gives each row its GPU and the time that it covers, on a timeline that only goes forward. It
 * works on a window of rows, so that it can see what comes after each. */
#pragma once

#include "logs/row.h"

/* How many rows the window should have, unless the log ends first. */
#define TIMELINE_WINDOW_ROWS 32768

struct placer;

/* Borrows the window. interval_ms is as in input_options. */
struct placer *placer_create(struct rows *rows, int64_t interval_ms);

/* Accepts NULL. */
void placer_destroy(struct placer *placer);

/* Takes in the rows that have been added to the window. Fails if they are in no usable order. */
int placer_update(struct placer *placer, bool at_end, struct error *err);

/* Makes the next frame. False at the end, or when it has made room in the window for more rows. */
bool placer_next(struct placer *placer, struct frame *frame);

int64_t placer_interval_ms(const struct placer *placer);
void placer_warn(const struct placer *placer, struct strings *warnings);
