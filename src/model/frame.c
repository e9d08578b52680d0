#include "model/frame.h"

#include "base/text.h"

void frame_clear(struct frame *frame)
{
    frame->stream = frame->sequence = frame->start_ms = frame->length_ms = 0;
    frame->node[0] = '\0';
    frame->gpus.count = frame->samples.count = frame->processes.count = frame->health.count = 0;
    if (frame->snapshot)
        snapshot_free(frame->snapshot);
    free(frame->snapshot);
    frame->snapshot = NULL;
}

void frame_free(struct frame *frame)
{
    frame_clear(frame);
    vec_free(&frame->gpus);
    vec_free(&frame->samples);
    vec_free(&frame->processes);
    vec_free(&frame->health);
}

struct span frame_span(const struct frame *frame)
{
    return (struct span){ frame->start_ms, frame->start_ms + frame->length_ms };
}

void frame_add_points(struct frame *frame, int subject, const struct points *points)
{
    metric_each (metric) {
        struct point point = points->of[metric];

        if (point.covered_ms <= 0)
            continue;
        if (point.covered_ms > (double)frame->length_ms) {
            point.sum *= (double)frame->length_ms / point.covered_ms;
            point.covered_ms = (double)frame->length_ms;
        }
        *vec_push(&frame->samples) = (struct sample){ subject, metric, point };
    }
}

void frame_add_value(struct frame *frame, int subject, enum metric metric, double value)
{
    if (metric_accepts(metric, value))
        *vec_push(&frame->samples) =
            (struct sample){ subject, metric, point_of(value, (double)frame->length_ms) };
}

void frame_get_points(const struct frame *frame, int subject, struct points *points)
{
    *points = (struct points){ 0 };
    vec_each (sample, &frame->samples) {
        if (sample->subject == subject)
            point_merge(&points->of[sample->metric], &sample->point);
    }
}

void frame_add_health(struct frame *frame, const char *source, enum health_status status,
                      const char *message)
{
    struct health *health = vec_push(&frame->health);

    text_copy(health->source, sizeof(health->source), source);
    health->status = status;
    text_copy(health->message, sizeof(health->message), status == HEALTH_OK ? "" : message);
}

const char *health_status_name(int64_t status)
{
    static const char *const names[] = { "ok", "absent", "degraded", "failed" };

    return (uint64_t)status < COUNT_OF(names) ? names[status] : "failed";
}

bool owner_is_a_job(const struct owner *owner)
{
    return owner->job_id > 0 || *owner->sluid;
}

bool owner_is(const struct owner *owner, const struct job *job)
{
    if (*owner->sluid)
        return text_equal(owner->sluid, job->sluid);
    /* A step that spans a heterogeneous job may sit in its leader's cgroup. */
    return owner->job_id > 0 && (owner->job_id == job->job_id || owner->job_id == job->het_id);
}
