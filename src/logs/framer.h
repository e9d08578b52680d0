/* Gathers samples into frames, node by node. */
#pragma once

#include "logs/row.h"
#include "model/rhythm.h"

/* One GPU through a log. */
struct track {
    struct gpu gpu;
    struct host *host;
    int index;                /* as the rows have it; -1 if they do not */
    char uuid[ROW_NAME_SIZE]; /* likewise; empty if they do not */

    /* These are the placer's. */
    int64_t row_count;
    int64_t last_ms;
    int64_t round;
    int64_t ahead_ms[3]; /* the times of its next rows */
    int64_t steps_ms[2]; /* between its last ones */

    /* These are the framer's. */
    bool is_seen;
    int64_t fresh_ms; /* the length of a sample that has not been compared with its round yet */
    struct span rest; /* of its last sample, not yet in points */
    uint64_t known;
    double values[ROW_METRIC_END];
    struct rhythm rhythm;
    struct points points;
};

struct host {
    char name[ROW_NAME_SIZE];
    struct {
        VEC_MEMBERS(struct track *);
    } tracks;

    /* These are the placer's. */
    size_t last_track;
    int64_t round;
    int64_t shift_ms;
    int64_t latest_ms;

    /* These are the framer's. */
    int64_t framed_ms;  /* all before this is in frames */
    struct span filled; /* what the tracks' points cover */
};

/* Makes the host's next frame, if there is one that ends by the window that time_ms is in. */
bool framer_next(struct host *host, int64_t time_ms, struct frame *frame);

/* Adds a sample. Take every frame before its start first. */
void framer_add(const struct row *row, struct span span);
