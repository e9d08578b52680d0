/* A request of Prometheus's remote write 1.0. A zeroed one is empty. */
#pragma once

#include "ship/labels.h"
#include "ship/link.h"

struct write {
    struct buf message;
    int64_t sample_count;

    /* Of the series at hand. */
    struct buf samples;
};

/* A series is its samples, in the order of their times, and then its labels. */
void write_sample(struct write *write, int64_t time_ms, double value);

/* Tells Prometheus not to repeat the value of the window that starts then. The marker stands in
 * that window's last millisecond, so the next one may still follow. */
void write_end_of_window(struct write *write, int64_t window_ms);

/* A series without samples is left out. */
void write_labels(struct write *write, const struct labels *labels);

/* Appends the request's body. */
void write_pack(const struct write *write, struct buf *body);

/* Fills in the post, for the caller to look at. */
int write_send(const struct write *write, struct link *link, struct post *post, struct error *err);
void write_free(struct write *write);
