#include "model/frame.h"

#include <math.h>

#include "base/text.h"

void frame_clear(struct frame *frame)
{
    frame->stream = frame->sequence = frame->start_ms = frame->length_ms = 0;
    frame->node[0] = '\0';
    frame->listing = LISTING_UNSURE;
    frame->gpus.count = frame->samples.count = frame->processes.count = frame->health.count = 0;
    frame->parts.count = frame->events.count = 0;
    frame->display = (struct display){ 0 };
    if (frame->snapshot)
        snapshot_free(frame->snapshot);
    free(frame->snapshot);
    frame->snapshot = NULL;
    if (frame->job)
        job_free(frame->job);
    free(frame->job);
    frame->job = NULL;
}

void frame_free(struct frame *frame)
{
    frame_clear(frame);
    vec_free(&frame->gpus);
    vec_free(&frame->samples);
    vec_free(&frame->processes);
    vec_free(&frame->health);
    vec_free(&frame->parts);
    vec_free(&frame->events);
}

struct span frame_span(const struct frame *frame)
{
    return (struct span){ frame->start_ms, frame->start_ms + frame->length_ms };
}

void frame_shift(struct frame *frame, int64_t shift_ms)
{
    frame->start_ms += shift_ms;
    vec_each (event, &frame->events) {
        event->first_ms += shift_ms;
        event->last_ms += shift_ms;
    }
}

int frame_find_gpu(const struct frame *frame, const char *uuid)
{
    for (size_t i = 0; i < frame->gpus.count; i++) {
        if (text_equal(frame->gpus.items[i].uuid, uuid))
            return (int)i;
    }
    return -1;
}

int frame_part(struct frame *frame, enum part_kind kind, const char *name)
{
    struct part wanted = { .kind = kind };

    text_copy(wanted.name, sizeof(wanted.name), name);
    for (size_t i = frame->parts.count; i-- > 0;) {
        if (frame->parts.items[i].kind == kind &&
            text_equal(frame->parts.items[i].name, wanted.name))
            return SUBJECT_PART(i);
    }
    *vec_push(&frame->parts) = wanted;
    return SUBJECT_PART(frame->parts.count - 1);
}

enum domain frame_domain(const struct frame *frame, int subject)
{
    if (subject >= 0)
        return DOMAIN_GPU;
    return subject != SUBJECT_NODE && frame->parts.items[SUBJECT_PART(subject)].kind == PART_JOB
               ? DOMAIN_JOB
               : DOMAIN_NODE;
}

static void add_point(struct frame *frame, int subject, enum metric metric, struct point point)
{
    if (point.covered_ms > (double)frame->length_ms) {
        point.sum *= (double)frame->length_ms / point.covered_ms;
        point.covered_ms = (double)frame->length_ms;
    }
    *vec_push(&frame->samples) = (struct sample){ subject, metric, point };
}

void frame_merge(struct frame *into, const struct frame *from)
{
    int *gpus = xcalloc(from->gpus.count, sizeof(*gpus));
    int *parts = xcalloc(from->parts.count, sizeof(*parts));

    for (size_t i = 0; i < from->gpus.count; i++) {
        const struct gpu *gpu = &from->gpus.items[i];
        const bool fits = into->gpus.count < NODE_MAX_GPUS && frame_find_gpu(into, gpu->uuid) < 0;

        gpus[i] = fits ? (int)into->gpus.count : -1;
        if (fits)
            *vec_push(&into->gpus) = *gpu;
    }
    for (size_t i = 0; i < from->parts.count; i++) {
        parts[i] = frame_part(into, from->parts.items[i].kind, from->parts.items[i].name);
        into->parts.items[SUBJECT_PART(parts[i])] = from->parts.items[i];
    }
    vec_each (sample, &from->samples) {
        const int subject = sample->subject;

        if (subject < 0 || gpus[subject] >= 0)
            add_point(into,
                      subject >= 0              ? gpus[subject]
                      : subject == SUBJECT_NODE ? subject
                                                : parts[SUBJECT_PART(subject)],
                      sample->metric, sample->point);
    }
    vec_each (process, &from->processes) {
        if (gpus[process->gpu] >= 0) {
            *vec_push(&into->processes) = *process;
            vec_last(&into->processes)->gpu = gpus[process->gpu];
        }
    }
    vec_each (event, &from->events)
        events_add(&into->events, event);
    free(gpus);
    free(parts);
}

void frame_add_points(struct frame *frame, int subject, const struct points *points)
{
    metric_each (metric) {
        if (points->of[metric].covered_ms > 0)
            add_point(frame, subject, metric, points->of[metric]);
    }
}

void frame_add_value(struct frame *frame, int subject, enum metric metric, double value)
{
    if (subject != SUBJECT_NONE && metric_accepts(metric, value))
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

double frame_value(const struct frame *frame, int subject, enum metric metric)
{
    vec_each (sample, &frame->samples) {
        if (sample->subject == subject && sample->metric == metric)
            return point_mean(&sample->point);
    }
    return NAN;
}

bool frame_gpu_is_shared(const struct frame *frame, int subject)
{
    const struct owner *first = NULL;

    vec_each (process, &frame->processes) {
        const struct owner *owner = &process->owner;

        if (process->gpu != subject)
            continue;
        if (!first && owner_is_a_job(owner))
            first = owner;
        if (process->is_mps_client || (owner_is_a_job(owner) && !owner_equal(owner, first)))
            return true;
    }
    return false;
}

const struct health *frame_health(const struct frame *frame, const char *source)
{
    vec_each (health, &frame->health) {
        if (text_equal(health->source, source))
            return health;
    }
    return NULL;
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

bool owner_equal(const struct owner *a, const struct owner *b)
{
    return a->job_id == b->job_id && text_equal(a->sluid, b->sluid);
}

bool owner_is(const struct owner *owner, const struct job *job)
{
    if (*owner->sluid)
        return text_equal(owner->sluid, job->sluid);
    /* A step that spans a heterogeneous job may sit in its leader's cgroup. */
    return owner->job_id > 0 && (owner->job_id == job->job_id || owner->job_id == job->het_id);
}
