/* What the answers about the whole cluster over time have in common. */
#pragma once

#include "hub/request.h"
#include "model/series.h"

struct trend_question {
    struct span span; /* it ends no later than now */
    int64_t points;
};

/* Reads since, until and points. On a bad one it refuses the request and returns false. */
bool trend_read(struct request *request, struct trend_question *question);

/* Completes the head of an answer, which has no series yet. */
void trend_put_head(json_t *answer, struct span span, int64_t step_ms);

/* Returns the new series, borrowed. */
json_t *trend_add_series(json_t *answer, const char *name);
void trend_add_point(json_t *series, int64_t time_ms, double value);
