/* A frame as the text of /metrics. docs/prometheus.md lists the series. */
#pragma once

#include "model/exposition.h"
#include "model/frame.h"
#include "model/settings.h"

struct page {
    const char *node; /* borrowed */
    enum metrics_names names;
    struct frame frame;
    struct events xids; /* the last of each card */
    struct exposition out;
};

/* Replaces out. Of a frame that is not fresh, only its time is told. */
void page_write(struct page *page, bool is_fresh);
void page_free(struct page *page);

/* NULL if the card has had none. */
const struct event *page_last_xid(const struct page *page, const struct gpu *card);

/* These two are in page_dcgm.c. The second adds the labels by which dcgm-exporter's series of the
 * GPU are told from all others. */
void page_write_dcgm(struct page *page);
void page_label_as_dcgm(struct exposition *out, const struct gpu *gpu);
