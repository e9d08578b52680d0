/* A run's course over time: as JSON, and as a line of characters. */
#pragma once

#include "base/json.h"
#include "model/run.h"
#include "model/summary.h"

/* Of a time in each state. A tie goes to the kinder one. */
enum state timeline_commonest(const int64_t *state_ms);

/* Adds "timeline", with the state that had the most GPU-time in each step. summary may be NULL. */
void timeline_put(json_t *report, const struct summary *summary);

/* Adds "util_timeline", with a mean for each of those steps. */
void timeline_put_trace(json_t *gpu, const struct summary *summary, const struct trace *trace);

/* The utilisation of all of a run's GPUs in those steps, small enough to keep for each row. */
struct util_course {
    uint8_t count;
    int8_t percent[TIMELINE_BUCKETS]; /* -1 where nothing was read */
};

/* summary may be NULL. */
void timeline_find_course(struct util_course *course, const struct run *run,
                          const struct summary *summary);

/* Adds it as "util_timeline". */
void timeline_put_course(json_t *item, const struct util_course *course);

/* The character that stands for a state where there is no room for its name. */
char timeline_letter(enum state state);

/* A bar for each percentage, in ASCII unless the locale is UTF-8. */
void timeline_draw_trace(struct buf *out, const json_t *percentages);

/* A letter for each step, and then their key. */
void timeline_draw_states(struct buf *out, const json_t *timeline);
