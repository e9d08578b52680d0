/* A run's course over time: as JSON, and as a line of characters. */
#pragma once

#include "base/json.h"
#include "model/summary.h"

/* Adds "timeline", with the state that had the most GPU-time in each step. summary may be NULL. */
void timeline_put(json_t *report, const struct summary *summary);

/* Adds "util_timeline", with a mean for each of those steps. */
void timeline_put_trace(json_t *gpu, const struct summary *summary, const struct trace *trace);

/* A bar for each percentage, in ASCII unless the locale is UTF-8. */
void timeline_draw_trace(struct buf *out, const json_t *percentages);

/* A letter for each step, and then their key. */
void timeline_draw_states(struct buf *out, const json_t *timeline);
