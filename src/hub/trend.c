#include "hub/trend.h"

#include "base/number.h"

#define DEFAULT_POINTS 1000

bool trend_read(struct request *request, struct trend_question *question)
{
    struct span *span = &question->span;

    *question = (struct trend_question){ { 0, request->now_ms }, DEFAULT_POINTS };
    if (!request_time(request, "until", &span->to_ms))
        return false;
    span->from_ms = max64(min64(span->to_ms, request->now_ms) - HOUR_MS, 0);
    if (!request_time(request, "since", &span->from_ms) ||
        !request_in_order(request, span->from_ms, span->to_ms))
        return false;
    span->to_ms = min64(span->to_ms, request->now_ms);
    span->from_ms = min64(span->from_ms, span->to_ms);
    return request_points(request, &question->points);
}

void trend_put_head(json_t *answer, struct span span, int64_t step_ms)
{
    json_put_int(answer, "period", step_ms / SECOND_MS);
    json_put_int(answer, "since", span.from_ms / SECOND_MS);
    json_put_int(answer, "until", span.to_ms / SECOND_MS);
    json_put_array(answer, "items");
    json_put_text(answer, "next", NULL);
}

json_t *trend_add_series(json_t *answer, const char *name)
{
    json_t *series = json_append_object(json_object_get(answer, "items"));

    json_put_text(json_put_object(series, "labels"), "name", name);
    json_put_array(series, "times");
    json_put_array(series, "values");
    return series;
}

void trend_add_point(json_t *series, int64_t time_ms, double value)
{
    json_array_append_new(json_object_get(series, "times"), json_integer(time_ms / SECOND_MS));
    json_array_append_new(json_object_get(series, "values"), json_measure(value));
}
