#include "logs/framer.h"

#include "base/number.h"
#include "base/text.h"
#include "logs/input.h"

/* Moves the part of the track's last sample that is before a time into its points. */
static void settle(struct track *track, int64_t to_ms)
{
    struct span *filled = &track->host->filled;
    const struct span part = { track->rest.from_ms, min64(track->rest.to_ms, to_ms) };
    const double covered_ms = (double)(part.to_ms - part.from_ms);

    if (covered_ms <= 0)
        return;
    for (uint64_t left = track->known; left; left &= left - 1) {
        const enum metric metric = (enum metric)__builtin_ctzll(left);

        if (metric == METRIC_GPU_UTIL)
            rhythm_add(&track->rhythm, &track->points, track->values[metric], covered_ms);
        else
            points_add(&track->points, metric, track->values[metric], covered_ms);
    }
    if (filled->to_ms > filled->from_ms)
        *filled =
            (struct span){ min64(filled->from_ms, part.from_ms), max64(filled->to_ms, part.to_ms) };
    else
        *filled = part;
    track->rest.from_ms = part.to_ms;
    track->is_seen = true;
}

/* Where the next frame ends: after one window, or after all those in which nothing changes. */
static int64_t find_end(const struct host *host, int64_t limit_ms)
{
    int64_t start_ms = INT64_MAX, change_ms = limit_ms;

    if (host->filled.to_ms > host->filled.from_ms)
        return host->framed_ms + WINDOW_MS;
    vec_each (track, &host->tracks) {
        const struct span rest = (*track)->rest;

        if (rest.to_ms > rest.from_ms) {
            start_ms = min64(start_ms, rest.from_ms);
            change_ms = min64(change_ms, rest.from_ms > host->framed_ms ? 0 : rest.to_ms);
        }
    }
    if (start_ms == INT64_MAX)
        return limit_ms;
    return max64(round_down(change_ms, WINDOW_MS), host->framed_ms + WINDOW_MS);
}

static int compare_tracks(const void *a, const void *b)
{
    return gpu_compare(&(*(struct track *const *)a)->gpu, &(*(struct track *const *)b)->gpu);
}

static void make_frame(struct host *host, struct frame *frame)
{
    struct track *seen[NODE_MAX_GPUS];
    size_t count = 0;

    frame_clear(frame);
    frame->start_ms = host->filled.from_ms;
    frame->length_ms = span_length_ms(host->filled);
    text_copy(frame->node, sizeof(frame->node), *host->name ? host->name : INPUT_UNNAMED);
    vec_each (track, &host->tracks) {
        if ((*track)->is_seen)
            seen[count++] = *track;
    }
    qsort(seen, count, sizeof(*seen), compare_tracks);
    for (size_t i = 0; i < count; i++) {
        *vec_push(&frame->gpus) = seen[i]->gpu;
        frame_add_points(frame, (int)i, &seen[i]->points);
        seen[i]->points = (struct points){ 0 };
        seen[i]->is_seen = false;
    }
    host->filled = (struct span){ 0 };
}

bool framer_next(struct host *host, int64_t time_ms, struct frame *frame)
{
    while (host->framed_ms + WINDOW_MS <= time_ms) {
        host->framed_ms = find_end(host, round_down(time_ms, WINDOW_MS));
        vec_each (track, &host->tracks)
            settle(*track, host->framed_ms);
        if (span_length_ms(host->filled)) {
            make_frame(host, frame);
            return true;
        }
    }
    return false;
}

static bool is_fresh(const struct track *track)
{
    return track->fresh_ms > 0 && track->known >> METRIC_GPU_UTIL & 1;
}

/* A round is over when one of its GPUs has its next sample. */
static void compare_round(struct host *host)
{
    double sum = 0;
    size_t count = 0;

    vec_each (track, &host->tracks) {
        sum += is_fresh(*track) ? (*track)->values[METRIC_GPU_UTIL] : 0;
        count += is_fresh(*track);
    }
    vec_each (item, &host->tracks) {
        struct track *track = *item;
        const double util = track->values[METRIC_GPU_UTIL];

        if (count > 1 && is_fresh(track))
            rhythm_compare(&track->rhythm, &track->points, util, sum - util,
                           (double)track->fresh_ms);
        track->fresh_ms = 0;
    }
}

void framer_add(const struct row *row, struct span span)
{
    struct track *track = row->track;

    if (track->fresh_ms)
        compare_round(track->host);
    track->fresh_ms = span_length_ms(span);
    settle(track, span.from_ms);
    /* A row may be a little behind another GPU's, which has closed the window. */
    track->rest = (struct span){ max64(span.from_ms, track->host->framed_ms), span.to_ms };
    track->known = row->known;
    for (uint64_t left = row->known; left; left &= left - 1)
        track->values[__builtin_ctzll(left)] = row->values[__builtin_ctzll(left)];
}
