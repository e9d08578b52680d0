#include "cli/explain_merge.h"

#include <stdio.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"

/* In a log of several nodes, one's frames may come this much, or some samples, after another's. */
#define LAG_MS (3 * WINDOW_MS)
#define LAG_SAMPLES 3

/* Where files with no clock are placed if no other has one. */
#define NO_CLOCK_START_MS (1000 * DAY_MS)

#define PROGRESS_EVERY_MS 500

static void label_file(struct merged_file *file, size_t position, size_t count)
{
    const char *name = strrchr(file->path, '/') ? strrchr(file->path, '/') + 1 : file->path;

    if (count == 1)
        text_copy(file->label, sizeof(file->label), "log");
    else
        snprintf(file->label, sizeof(file->label), "%.*s", (int)min64(strcspn(name, "."), 40),
                 name);
    for (size_t i = 0; i < position && name_is_valid(file->label); i++) {
        if (text_equal((file - position + i)->label, file->label))
            file->label[0] = '\0';
    }
    if (!name_is_valid(file->label) || text_equal(file->label, "-"))
        snprintf(file->label, sizeof(file->label), "log%zu", position + 1);
}

static int read_frame(struct merge *merge, struct merged_file *file, struct error *err)
{
    struct merged_frame next = { .file = file };
    const int result = input_next(file->input, &next.frame, err);
    struct span span;

    file->has_ended = result == 0;
    if (result <= 0) {
        frame_free(&next.frame);
        return result;
    }
    frame_shift(&next.frame, file->shift_ms);
    span = frame_span(&next.frame);
    file->span.from_ms = file->span.to_ms ? min64(file->span.from_ms, span.from_ms) : span.from_ms;
    file->span.to_ms = max64(file->span.to_ms, span.to_ms);
    file->latest_ms = max64(file->latest_ms, span.from_ms);
    *vec_push(&merge->frames) = next;
    return result;
}

static void place_files(struct merge *merge)
{
    int64_t start_ms = INT64_MAX;

    vec_each (first, &merge->frames) {
        if (input_facts(first->file->input)->has_clock)
            start_ms = min64(start_ms, first->frame.start_ms);
    }
    merge->has_clock = start_ms != INT64_MAX;
    start_ms = merge->has_clock ? round_down(start_ms, WINDOW_MS) : NO_CLOCK_START_MS;
    vec_each (first, &merge->frames) {
        struct merged_file *file = first->file;

        if (input_facts(file->input)->has_clock)
            continue;
        file->shift_ms = start_ms - round_down(first->frame.start_ms, WINDOW_MS);
        frame_shift(&first->frame, file->shift_ms);
        file->span = frame_span(&first->frame);
        file->latest_ms = file->span.from_ms;
    }
}

int merge_open(struct merge *merge, const struct strings *paths,
               const struct input_options *options, struct error *err)
{
    *merge = (struct merge){ .shown_ms = clock_steady_ms() };
    vec_each (path, paths) {
        struct merged_file *file = vec_push(&merge->files);

        file->path = *path;
        label_file(file, merge->files.count - 1, paths->count);
        file->input = input_open(*path, options, err);
        if (!file->input)
            return -1;
    }
    vec_each (file, &merge->files) {
        if (read_frame(merge, file, err) < 0)
            return -1;
    }
    place_files(merge);
    return 0;
}

void merge_close(struct merge *merge)
{
    if (merge->is_showing)
        fputs("\r\033[K", stderr);
    vec_each (file, &merge->files)
        input_close(file->input);
    vec_each (waiting, &merge->frames)
        frame_free(&waiting->frame);
    vec_free(&merge->files);
    vec_free(&merge->frames);
}

static void show_progress(struct merge *merge)
{
    int64_t read = 0;
    int64_t total = 0;

    if (clock_steady_ms() < merge->shown_ms + PROGRESS_EVERY_MS)
        return;
    merge->shown_ms = clock_steady_ms();
    if (!isatty(STDERR_FILENO))
        return;
    vec_each (file, &merge->files) {
        read += input_facts(file->input)->bytes_read;
        total += input_facts(file->input)->bytes_total;
    }
    if (total)
        fprintf(stderr, "\rreading: %d%%", (int)(100 * (double)read / (double)total));
    else
        fprintf(stderr, "\rreading: %s of readings\033[K",
                clock_duration_label(span_length_ms(merge->files.items[0].span) / SECOND_MS).text);
    merge->is_showing = true;
}

/* Returns INT64_MAX if none is left. */
static int64_t drop_frames(struct merge *merge, int64_t until_ms)
{
    int64_t first_ms = INT64_MAX;
    size_t kept = 0;

    vec_each (waiting, &merge->frames) {
        if (frame_span(&waiting->frame).to_ms <= until_ms) {
            frame_free(&waiting->frame);
            continue;
        }
        first_ms = min64(first_ms, max64(waiting->frame.start_ms, until_ms));
        merge->frames.items[kept++] = *waiting;
    }
    merge->frames.count = kept;
    return first_ms;
}

int64_t merge_advance(struct merge *merge, int64_t from_ms, struct error *err)
{
    int64_t first_ms = drop_frames(merge, from_ms);

    vec_each (file, &merge->files) {
        const int64_t lag_ms = max64(LAG_MS, LAG_SAMPLES * input_facts(file->input)->interval_ms);

        while (!file->has_ended && file->latest_ms - lag_ms < first_ms) {
            struct frame *frame;

            show_progress(merge);
            if (read_frame(merge, file, err) < 0)
                return -1;
            if (file->has_ended)
                break;
            frame = &vec_last(&merge->frames)->frame;
            if (frame_span(frame).to_ms > from_ms) {
                first_ms = min64(first_ms, max64(frame->start_ms, from_ms));
                continue;
            }
            file->late_ms += frame->length_ms;
            frame_free(frame);
            merge->frames.count--;
        }
    }
    return first_ms == INT64_MAX ? 0 : first_ms;
}
