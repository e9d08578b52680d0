#include "cli/explain_run.h"

#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "cli/run_frames.h"

/* More than any one job has. */
#define MAX_GPUS 16384
#define MAX_INCIDENTS 1024
#define MAX_NOTES 32

struct told_gpu {
    struct gpu gpu;
    size_t node;
    const struct merged_file *file; /* the last that had it */
    int64_t listed_ms;              /* where the last frame that had it ends */
};

/* Its position in a list, which is next if the key is new. */
static size_t position_of(struct told_run *told, const char *key, size_t next)
{
    size_t *position = map_get(&told->positions, key);

    if (!position) {
        position = xcalloc(1, sizeof(*position));
        *position = next;
        map_put(&told->positions, key, position);
    }
    return *position;
}

static const char *node_name(const struct merged_frame *merged)
{
    return text_equal(merged->frame.node, INPUT_UNNAMED) ? merged->file->label : merged->frame.node;
}

static size_t find_node(struct told_run *told, const struct merged_frame *merged)
{
    const char *name = node_name(merged);
    const size_t node = position_of(told, name, told->nodes.count);

    if (node == told->nodes.count) {
        strings_add(&told->nodes, name);
        (void)vec_push(&told->host_slices);
    }
    return node;
}

static size_t find_gpu(struct told_run *told, size_t node, const struct gpu *gpu)
{
    const char *uuid = gpu->uuid;
    char key[UUID_SIZE + 32];
    struct allocation *allocation;
    size_t position;

    snprintf(key, sizeof(key), "%zu %s", node, gpu->uuid);
    position = position_of(told, key, told->gpus.count);
    if (position < told->gpus.count)
        return position;
    *vec_push(&told->gpus) = (struct told_gpu){ *gpu, .node = node };
    (void)vec_push(&told->gpu_slices);
    diagnose_add_gpu(told->diagnosis);
    allocation = run_allocate(&told->run, told->nodes.items[node], -1, 1);
    allocation->basis = BASIS_FILE;
    allocation->index = gpu->index;
    allocation->slice = gpu->slice;
    allocation->fraction = gpu->fraction;
    xreplace(&allocation->model, gpu->model);
    xreplace(&allocation->uuid, text_skip(&uuid, INPUT_UNNAMED) ? "" : gpu->uuid);
    return position;
}

static void add_part(struct point *into, const struct point *point, double share)
{
    struct point part = *point;

    part.covered_ms *= share;
    part.sum *= share;
    point_merge(into, &part);
}

/* A job's own metrics count only where it is known which job is meant. */
static bool is_of_host(const struct frame *frame, int subject)
{
    const struct part *part;

    if (subject == SUBJECT_NODE)
        return true;
    part = &frame->parts.items[SUBJECT_PART(subject)];
    return part->kind == PART_JOB && frame->job &&
           (!frame->job->job_id || owner_is(&part->owner, frame->job));
}

static void take_sample(struct gpu_slice *gpu, struct host_slice *host, const struct sample *sample,
                        double share)
{
    for (enum figure figure = 0; gpu && figure < FIGURE_COUNT; figure++) {
        if (figure_metric(figure, gpu->is_mig) == sample->metric)
            add_part(&gpu->figures[figure], &sample->point, share);
    }
    for (enum host_figure figure = 0; host && figure < HOST_COUNT; figure++) {
        if (host_figure_metric(figure) == sample->metric)
            add_part(&host->figures[figure], &sample->point, share);
    }
}

static void take_process(struct gpu_slice *gpu, const struct owner *owner, const struct job *job)
{
    if (!job || !job->job_id || owner->job_id == OWNER_UNKNOWN || (*owner->sluid && !*job->sluid))
        return;
    gpu->own |= owner_is(owner, job);
    gpu->other_job |= !owner_is(owner, job) && owner_is_a_job(owner);
    gpu->intruder = gpu->other_job;
    gpu->no_job |= !owner_is_a_job(owner);
}

/* What a frame says once, however many windows it covers. */
static void take_news(struct told_run *told, const struct merged_frame *merged)
{
    const struct frame *frame = &merged->frame;
    const char *node = node_name(merged);
    const bool is_last =
        merged->file->has_ended && frame_span(frame).to_ms == merged->file->span.to_ms;

    vec_each (health, &frame->health) {
        if (is_last && text_equal(health->source, RUN_SOURCE) && told->notes.count < MAX_NOTES)
            *vec_push(&told->notes) = xasprintf("%s: %s.", node, health->message);
    }
    if (frame->job && !told->run.job.end_s) {
        /* Not every node is told the limit. */
        const int64_t limit_s = told->run.job.time_limit_s;

        job_free(&told->run.job);
        job_copy(&told->run.job, frame->job);
        told->run.job.time_limit_s = frame->job->time_limit_s ? frame->job->time_limit_s : limit_s;
    }
    vec_each (event, &frame->events) {
        struct incident *incident = told->incidents.count ? vec_last(&told->incidents) : NULL;

        if (event->kind != EVENT_XID || told->incidents.count == MAX_INCIDENTS ||
            (incident && text_equal(incident->node, node) && event_fold(&incident->event, event)))
            continue;
        incident = vec_push(&told->incidents);
        text_copy(incident->node, sizeof(incident->node), node);
        incident->event = *event;
    }
}

static void take_frame(struct told_run *told, const struct merged_frame *merged, struct span span)
{
    const struct frame *frame = &merged->frame;
    const double share =
        (double)span_length_ms(span_intersect(frame_span(frame), span)) / (double)frame->length_ms;
    const size_t node = find_node(told, merged);
    size_t gpus[NODE_MAX_GPUS];

    for (size_t i = 0; i < frame->gpus.count; i++) {
        const struct gpu *gpu = &frame->gpus.items[i];

        gpus[i] = gpu->is_split ? SIZE_MAX : find_gpu(told, node, gpu);
        if (gpu->is_split)
            continue;
        told->gpus.items[gpus[i]].file = merged->file;
        told->gpus.items[gpus[i]].listed_ms = frame_span(frame).to_ms;
        told->gpu_slices.items[gpus[i]].released = false;
        told->gpu_slices.items[gpus[i]].is_mig = gpu->slice;
    }
    vec_each (sample, &frame->samples) {
        if (sample->subject >= 0 && gpus[sample->subject] != SIZE_MAX)
            take_sample(&told->gpu_slices.items[gpus[sample->subject]], NULL, sample, share);
        else if (sample->subject < 0 && is_of_host(frame, sample->subject))
            take_sample(NULL, &told->host_slices.items[node], sample, share);
    }
    vec_each (process, &frame->processes) {
        if (gpus[process->gpu] != SIZE_MAX)
            take_process(&told->gpu_slices.items[gpus[process->gpu]], &process->owner, frame->job);
    }
}

static bool is_same_run(const struct job *a, const struct job *b)
{
    return a->job_id == b->job_id &&
           (a->job_id || (a->start_s == b->start_s && text_equal(a->name, b->name)));
}

/* One report on two jobs would be wrong about both. */
static int check_one_run(struct told_run *told, const struct merge *merge, struct error *err)
{
    vec_each (merged, &merge->frames) {
        const struct job *job = merged->frame.gpus.count ? merged->frame.job : NULL;

        if (job && !told->first_path) {
            told->first_path = merged->file->path;
            job_copy(&told->first_job, job);
        } else if (job && !is_same_run(job, &told->first_job)) {
            return error_set(err,
                             "%s and %s are of different jobs or commands; explain each by itself",
                             told->first_path, merged->file->path);
        }
    }
    return 0;
}

static void step(struct told_run *told, const struct merge *merge, struct span span)
{
    struct intervals unwanted = { 0 };

    /* A GPU is held for as long as its file goes on. */
    for (size_t i = 0; i < told->gpus.count; i++) {
        const struct merged_file *file = told->gpus.items[i].file;

        told->gpu_slices.items[i] =
            (struct gpu_slice){ .released = file->has_ended && file->span.to_ms <= span.from_ms };
    }
    vec_each (host, &told->host_slices)
        *host = (struct host_slice){ 0 };
    vec_each (merged, &merge->frames) {
        const struct frame *frame = &merged->frame;

        if (!span_length_ms(span_intersect(frame_span(frame), span)))
            continue;
        /* A login node's frames tell only of the job. */
        if (frame->gpus.count || frame->samples.count)
            take_frame(told, merged, span);
        if (frame->start_ms >= span.from_ms)
            take_news(told, merged);
    }
    for (size_t i = 0; i < told->gpus.count; i++) {
        struct gpu_slice *gpu = &told->gpu_slices.items[i];

        gpu->host = &told->host_slices.items[told->gpus.items[i].node];
        told->has_util |= gpu->figures[FIGURE_UTIL].covered_ms > 0 || gpu->is_mig;
    }
    diagnose_step(told->diagnosis,
                  &(struct slice){ span.to_ms, SLICE_RUNNING, told->gpu_slices.items, NULL,
                                   told->host_slices.items, told->host_slices.count,
                                   told->run.job.is_interactive });
    diagnose_drain(told->diagnosis, &unwanted);
    vec_free(&unwanted);
    told->span.to_ms = span.to_ms;
}

int told_run_read(struct told_run *told, struct merge *merge, struct error *err)
{
    int64_t from_ms;

    while ((from_ms = merge_advance(merge, told->span.to_ms, err)) > 0) {
        const int64_t window_ms = round_down(from_ms, WINDOW_MS);
        int64_t last_ms = 0;

        if (check_one_run(told, merge, err) < 0)
            return -1;
        if (!told->diagnosis) {
            told->span = (struct span){ from_ms, from_ms };
            told->diagnosis = diagnose_create(told->rules, from_ms, 0);
        }
        if (window_ms > told->span.to_ms)
            step(told, merge, (struct span){ told->span.to_ms, window_ms });
        vec_each (file, &merge->files)
            last_ms = max64(last_ms, file->span.to_ms);
        step(told, merge, (struct span){ told->span.to_ms, min64(window_ms + WINDOW_MS, last_ms) });
        if (told->gpus.count > MAX_GPUS || told->nodes.count > MAX_GPUS)
            return error_set(err, "the files name more than %d GPUs or nodes", MAX_GPUS);
    }
    return from_ms < 0 ? -1 : 0;
}

/* `sweat run` stops watching a GPU once its command has shown that it uses others. */
static bool was_given_up(const struct told_run *told, size_t at, const struct usage *usage)
{
    const struct told_gpu *gpu = &told->gpus.items[at];

    if (!told->first_path || usage_work_ms(usage) || usage->own_ms || usage->state_ms[STATE_DOWN])
        return false;
    vec_each (other, &told->gpus) {
        if (other->file == gpu->file && other->listed_ms > gpu->listed_ms + WINDOW_MS)
            return true;
    }
    return false;
}

static void drop_given_up(struct told_run *told, struct summary *summary)
{
    struct run gone = { 0 };

    for (size_t i = told->gpus.count; i-- > 0;) {
        if (!was_given_up(told, i, &summary->gpus.items[i]))
            continue;
        *vec_push(&gone.allocations) = told->run.allocations.items[i];
        told->run.allocations.items[i] = told->run.allocations.items[--told->run.allocations.count];
        usage_free(&summary->gpus.items[i]);
        summary->gpus.items[i] = summary->gpus.items[--summary->gpus.count];
        told->gpus.items[i] = told->gpus.items[--told->gpus.count];
    }
    run_drop_allocations(&gone);
}

struct summary told_run_finish(struct told_run *told)
{
    struct summary summary = diagnose_summary(told->diagnosis, told->span.to_ms);
    struct job *job = &told->run.job;
    bool is_one_model = true;

    drop_given_up(told, &summary);
    vec_each (incident, &told->incidents) {
        for (size_t i = 0; i < told->gpus.count; i++) {
            if (text_equal(incident->node, told->run.allocations.items[i].node) &&
                event_is_about(&incident->event, &told->gpus.items[i].gpu))
                incident->allocation = &told->run.allocations.items[i];
        }
    }
    if (!job->state)
        job->uid = job->exit_code = -1;
    job_fill(job);
    if (!job->end_s)
        xreplace(&job->state, "ENDED");
    job->start_s = told->span.from_ms / SECOND_MS;
    job->end_s = job->start_s + (span_length_ms(told->span) + SECOND_MS / 2) / SECOND_MS;
    job->gpu_count = (int64_t)told->gpus.count;
    job->node_count = max64(job->node_count, (int64_t)told->nodes.count);
    vec_each (each, &told->gpus)
        is_one_model &= text_equal(each->gpu.model, told->gpus.items[0].gpu.model);
    xreplace(&job->gpu_type, is_one_model ? told->gpus.items[0].gpu.model : "mixed");
    return summary;
}

void told_run_free(struct told_run *told)
{
    run_free(&told->run);
    job_free(&told->first_job);
    diagnose_destroy(told->diagnosis);
    strings_free(&told->nodes);
    strings_free(&told->notes);
    vec_free(&told->incidents);
    vec_free(&told->gpus);
    vec_free(&told->gpu_slices);
    vec_free(&told->host_slices);
    map_free(&told->positions, free);
}
