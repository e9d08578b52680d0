/* How far a move of the history has got, by the time that is left in each period. */
#pragma once

#include "model/series.h"

/* A zeroed one is no move. */
struct progress {
    const char *what; /* for the log; NULL for a routine move, which is not told of */
    double whole, left;
    int64_t logged_ms; /* by the steady clock */
    int logged_percent;
};

/* Adds a period's share to a measure of what is left. */
double progress_weigh(enum period period, struct span left);

void progress_start(struct progress *progress, const char *what, double whole);
void progress_note(struct progress *progress, double left);
void progress_end(struct progress *progress);

/* -1 unless a move is told of. */
int progress_percent(const struct progress *progress);
