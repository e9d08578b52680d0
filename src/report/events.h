/* An event as JSON, and as a line of text. */
#pragma once

#include "base/json.h"
#include "model/event.h"

/* gpu is the card or the slice that it is about, or NULL. The caller owns the result. */
json_t *events_json(const struct event *event, const char *node, const struct gpu *gpu);

/* Appends what happened, from such an object: "Xid 79: the GPU has fallen off the bus". */
void events_describe(struct buf *out, const json_t *event);

/* Appends that with its GPU, count and cause. */
void events_summarise(struct buf *out, const json_t *event);
