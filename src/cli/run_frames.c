#include "cli/run_frames.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/number.h"

void run_frames_note(struct frame *frame, const char *format, ...)
{
    char message[sizeof(frame->health.items->message)];
    va_list args;

    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    frame_add_health(frame, RUN_SOURCE, HEALTH_DEGRADED, message);
}

static bool concerns(const struct event *event, const struct frame *frame)
{
    vec_each (gpu, &frame->gpus) {
        if (event_is_about(event, gpu))
            return true;
    }
    return !*event->uuid && !*event->bus;
}

void run_frames_keep(struct frame *frame, const bool kept[NODE_MAX_GPUS], const struct owner *owner)
{
    int moved[NODE_MAX_GPUS];
    int job = SUBJECT_NONE;
    size_t count = 0;

    for (size_t i = 0; i < frame->gpus.count; i++) {
        moved[i] = kept[i] ? (int)count : SUBJECT_NONE;
        if (kept[i])
            frame->gpus.items[count++] = frame->gpus.items[i];
    }
    frame->gpus.count = count;
    for (size_t i = 0; owner && i < frame->parts.count && job == SUBJECT_NONE; i++) {
        const struct part part = frame->parts.items[i];

        if (part.kind == PART_JOB && owner_equal(&part.owner, owner)) {
            job = SUBJECT_PART(i);
            frame->parts.items[0] = part;
        }
    }
    frame->parts.count = job != SUBJECT_NONE;
    count = 0;
    vec_each (sample, &frame->samples) {
        if (sample->subject >= 0)
            sample->subject = moved[sample->subject];
        else if (sample->subject != SUBJECT_NODE)
            sample->subject = sample->subject == job ? SUBJECT_PART(0) : SUBJECT_NONE;
        if (sample->subject != SUBJECT_NONE)
            frame->samples.items[count++] = *sample;
    }
    frame->samples.count = count;
    count = 0;
    vec_each (process, &frame->processes) {
        process->gpu = moved[process->gpu];
        if (process->gpu != SUBJECT_NONE)
            frame->processes.items[count++] = *process;
    }
    frame->processes.count = count;
    count = 0;
    vec_each (event, &frame->events) {
        if (concerns(event, frame))
            frame->events.items[count++] = *event;
    }
    frame->events.count = count;
}

static int take_gpu(struct frame *whole, const struct gpu *gpu)
{
    const int at = frame_find_gpu(whole, gpu->uuid);

    if (at < 0 && whole->gpus.count == NODE_MAX_GPUS)
        return SUBJECT_NONE;
    *(at < 0 ? vec_push(&whole->gpus) : &whole->gpus.items[at]) = *gpu;
    return at < 0 ? (int)whole->gpus.count - 1 : at;
}

static void take_sample(struct frame *whole, struct sample sample, double most_ms)
{
    if (sample.point.covered_ms > most_ms) {
        sample.point.sum *= most_ms / sample.point.covered_ms;
        sample.point.covered_ms = most_ms;
    }
    vec_each (known, &whole->samples) {
        if (known->subject == sample.subject && known->metric == sample.metric) {
            point_merge(&known->point, &sample.point);
            return;
        }
    }
    *vec_push(&whole->samples) = sample;
}

static void take_process(struct frame *whole, struct process process)
{
    vec_each (known, &whole->processes) {
        if (known->gpu == process.gpu && known->pid == process.pid) {
            if (process.owner.job_id != OWNER_UNKNOWN)
                *known = process;
            return;
        }
    }
    *vec_push(&whole->processes) = process;
}

void run_frames_extend(struct frame *whole, const struct frame *next, int64_t end_ms)
{
    const int64_t length_ms = max64(min64(next->length_ms, end_ms - next->start_ms), 1);
    int gpus[NODE_MAX_GPUS];
    int part = SUBJECT_NONE;

    if (!whole->length_ms)
        whole->start_ms = next->start_ms;
    whole->length_ms += length_ms;
    for (size_t i = 0; i < next->gpus.count; i++)
        gpus[i] = take_gpu(whole, &next->gpus.items[i]);
    if (next->parts.count) {
        part = frame_part(whole, PART_JOB, next->parts.items[0].name);
        whole->parts.items[SUBJECT_PART(part)] = next->parts.items[0];
    }
    vec_each (sample, &next->samples) {
        const int from = sample->subject;
        const int to = from >= 0 ? gpus[from] : from == SUBJECT_NODE ? from : part;

        if (to != SUBJECT_NONE)
            take_sample(whole, (struct sample){ to, sample->metric, sample->point },
                        (double)length_ms);
    }
    vec_each (process, &next->processes) {
        struct process moved = *process;

        moved.gpu = gpus[process->gpu];
        if (moved.gpu != SUBJECT_NONE)
            take_process(whole, moved);
    }
    vec_each (event, &next->events)
        events_add(&whole->events, event);
    whole->events.count = min64((int64_t)whole->events.count, FRAME_MAX_EVENTS);
    whole->health.count = 0;
    vec_each (health, &next->health)
        *vec_push(&whole->health) = *health;
}
