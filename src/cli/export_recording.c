/* `sweat export` from recordings: a row for each sample, or with a period for each window. */
#include <inttypes.h>
#include <stdio.h>

#include "base/log.h"
#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/export.h"
#include "model/hostlist.h"
#include "model/recording.h"

/* A GPU, a node or a job on a node, and what it has had in its latest window. */
struct track {
    char node[NAME_SIZE];
    struct name gpu, uuid, job;
    struct span window;
    struct points points;
};

struct reading {
    const struct export_request *request;
    struct export_csv *csv;
    struct map nodes; /* those that are wanted; empty for all */
    struct map tracks_by_labels;
    struct {
        VEC_MEMBERS(struct track *);
    } tracks;
};

static int write_window(struct reading *reading, struct track *track, struct error *err)
{
    export_csv_label(reading->csv,
                     &(struct export_labels){ track->node, track->gpu.text, track->uuid.text,
                                              track->job.text, "" });
    metric_each (metric) {
        const struct point *point = &track->points.of[metric];
        const struct export_row row = { track->window.from_ms,
                                        span_length_ms(track->window),
                                        metric,
                                        point_mean(point),
                                        point->min,
                                        point->max,
                                        point->covered_ms / SECOND_MS };

        if (point->covered_ms > 0 && reading->request->metrics[metric] &&
            export_csv_add(reading->csv, &row, err) < 0)
            return -1;
    }
    track->points = (struct points){ 0 };
    return 0;
}

/* All that `sweat run` records is its job's. `sweat stat` knows a job only by its cgroup. */
static void label_track(const struct frame *frame, int subject, struct track *track)
{
    const struct owner *owner = frame_domain(frame, subject) == DOMAIN_JOB
                                    ? &frame->parts.items[SUBJECT_PART(subject)].owner
                                    : NULL;

    text_copy(track->node, sizeof(track->node), frame->node);
    if (subject >= 0) {
        const struct gpu *gpu = &frame->gpus.items[subject];

        track->gpu = name_of_index(gpu->index, gpu->slice);
        text_copy(track->uuid.text, sizeof(track->uuid.text), gpu->uuid);
    }
    if (frame->job && frame->job->job_id) {
        track->job = name_of_job(frame->job);
    } else if (owner && owner->job_id > 0) {
        snprintf(track->job.text, sizeof(track->job.text), "%" PRId64, owner->job_id);
    } else if (owner) {
        text_copy(track->job.text, sizeof(track->job.text), owner->sluid);
    }
}

static struct track *find_track(struct reading *reading, const struct frame *frame, int subject)
{
    struct track fresh = { 0 };
    struct track *track;
    char *key;

    label_track(frame, subject, &fresh);
    key = xasprintf("%s %s %s %s", fresh.node, fresh.gpu.text, fresh.uuid.text, fresh.job.text);
    track = map_get(&reading->tracks_by_labels, key);
    if (!track) {
        track = *vec_push(&reading->tracks) = xcalloc(1, sizeof(*track));
        *track = fresh;
        map_put(&reading->tracks_by_labels, key, track);
    }
    free(key);
    return track;
}

/* A frame that crosses windows is shared out, as it is in the hub. */
static int take_subject(struct reading *reading, const struct frame *frame, int subject,
                        struct error *err)
{
    const int64_t step_ms = reading->request->period_ms;
    const struct span read = frame_span(frame);
    struct track *track = find_track(reading, frame, subject);
    struct points points = { 0 };

    frame_get_points(frame, subject, &points);
    for (int64_t at_ms = step_ms ? round_down(read.from_ms, step_ms) : read.from_ms;
         at_ms < read.to_ms; at_ms += step_ms ? step_ms : frame->length_ms) {
        const struct span window = step_ms ? (struct span){ at_ms, at_ms + step_ms } : read;
        const double share =
            (double)span_length_ms(span_intersect(read, window)) / (double)frame->length_ms;

        if (!span_length_ms(span_intersect(window, reading->request->span)))
            continue;
        if ((!step_ms || at_ms != track->window.from_ms) && write_window(reading, track, err) < 0)
            return -1;
        track->window = window;
        metric_each (metric)
            point_merge_weighted(&track->points.of[metric], &points.of[metric], share);
    }
    return 0;
}

static int take_frame(struct reading *reading, const struct frame *frame, struct error *err)
{
    if (reading->nodes.count && !map_get(&reading->nodes, frame->node))
        return 0;
    for (int subject = SUBJECT_PART(frame->parts.count - 1); subject < (int)frame->gpus.count;
         subject++) {
        const struct gpu *gpu = subject >= 0 ? &frame->gpus.items[subject] : NULL;

        if (subject < SUBJECT_NODE && frame_domain(frame, subject) != DOMAIN_JOB)
            continue;
        if (gpu && !name_list_has_gpu(reading->request->gpus, frame->node, gpu->index, gpu->slice,
                                      gpu->uuid))
            continue;
        if (take_subject(reading, frame, subject, err) < 0)
            return -1;
    }
    return 0;
}

static int read_file(struct reading *reading, const char *path, struct error *err)
{
    struct recording *recording = recording_open(path, err);
    struct recording_losses losses;
    struct frame frame = { 0 };
    int result;

    if (!recording)
        return -1;
    while ((result = recording_next(recording, &frame, err)) > 0 &&
           (result = take_frame(reading, &frame, err)) == 0)
        continue;
    losses = recording_losses(recording);
    if (losses.damaged_bytes && result == 0)
        log_line("%s is damaged: %" PRId64 " bytes were passed over", path, losses.damaged_bytes);
    if (losses.is_cut && result == 0)
        log_line("%s is cut off, and was read up to the cut", path);
    frame_free(&frame);
    recording_close(recording);
    return result;
}

int export_from_recordings(const struct export_request *request, struct export_csv *csv,
                           struct error *err)
{
    struct reading reading = { request, .csv = csv };
    struct strings nodes = { 0 };
    int result = request->nodes ? hostlist_expand(request->nodes, &nodes, err) : 0;

    vec_each (node, &nodes)
        map_put(&reading.nodes, *node, *node);
    for (size_t i = 0; result == 0 && i < request->paths->count; i++)
        result = read_file(&reading, request->paths->items[i], err);
    for (size_t i = 0; result == 0 && i < reading.tracks.count; i++)
        result = write_window(&reading, reading.tracks.items[i], err);
    vec_free(&reading.tracks);
    map_free(&reading.tracks_by_labels, free);
    map_free(&reading.nodes, NULL);
    strings_free(&nodes);
    return result;
}
