/* The files that `sweat explain` takes. */
#include "base/map.h"
#include "fuzz.h"
#include "logs/input.h"

/* A few lines may stand for days. */
#define MOST_FRAMES 200

static void check_order(const struct frame *frame, struct map *ends)
{
    const struct span span = frame_span(frame);
    int64_t *end_ms = map_get(ends, frame->node);

    if (!end_ms) {
        end_ms = xcalloc(1, sizeof(*end_ms));
        map_put(ends, frame->node, end_ms);
    }
    assert(span.from_ms >= *end_ms && span.to_ms > span.from_ms && span.to_ms <= CLOCK_MAX_MS);
    assert(span.from_ms / WINDOW_MS == (span.to_ms - 1) / WINDOW_MS ||
           (span.from_ms % WINDOW_MS == 0 && span.to_ms % WINDOW_MS == 0));
    *end_ms = span.to_ms;
}

/* A first line of "columns=NAMES" stands for --columns. */
void fuzz_logs(const char *data, size_t size)
{
    const char *log = data;
    char *columns = text_skip(&log, "columns=") ? xstrndup(log, strcspn(log, "\n")) : NULL;
    const struct input_options options = { columns, columns ? SECOND_MS : 0 };
    struct frame frame = { 0 };
    struct map ends = { 0 };
    struct input *input;
    struct error err;

    log = columns ? text_next_line(log) : log;
    input = input_open(fuzz_file(log, size - (log - data)), &options, &err);
    for (int i = 0; input && i < MOST_FRAMES && input_next(input, &frame, &err) > 0; i++) {
        if (!text_equal(input_facts(input)->format, "recording"))
            check_order(&frame, &ends);
        assert(name_is_valid(frame.node) && frame.gpus.count <= NODE_MAX_GPUS);
        vec_each (sample, &frame.samples)
            assert(sample->subject < (int)frame.gpus.count &&
                   metric_accepts(sample->metric, sample->point.min) &&
                   metric_accepts(sample->metric, sample->point.max));
    }
    input_close(input);
    map_free(&ends, free);
    frame_free(&frame);
    free(columns);
}
