/* dump-input FILE [COLUMNS [INTERVAL_MS]]: prints what src/logs makes of a file, as JSON. It aborts
 * if a log's frames break the promises of input.h. */
#include <assert.h>
#include <stdio.h>

#include "base/json.h"
#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "logs/input.h"

struct total {
    struct gpu gpu;
    char node[NAME_SIZE];
    struct span span;
    struct points points;
};

struct totals {
    VEC_MEMBERS(struct total *);
    struct map by_uuid;
};

static void add_frame(struct totals *totals, const struct frame *frame, bool is_log)
{
    const struct span span = frame_span(frame);
    struct total *of[NODE_MAX_GPUS];

    assert(!is_log || (span.to_ms > span.from_ms &&
                       (span.from_ms / WINDOW_MS == (span.to_ms - 1) / WINDOW_MS ||
                        (span.from_ms % WINDOW_MS == 0 && span.to_ms % WINDOW_MS == 0))));
    for (size_t i = 0; i < frame->gpus.count; i++) {
        of[i] = map_get(&totals->by_uuid, frame->gpus.items[i].uuid);
        if (!of[i]) {
            of[i] = *vec_push(totals) = xcalloc(1, sizeof(**of));
            of[i]->gpu = frame->gpus.items[i];
            of[i]->span.from_ms = span.from_ms;
            text_copy(of[i]->node, sizeof(of[i]->node), frame->node);
            map_put(&totals->by_uuid, of[i]->gpu.uuid, of[i]);
        }
        assert(!is_log || span.from_ms >= of[i]->span.to_ms);
        of[i]->span.to_ms = span.to_ms;
    }
    vec_each (sample, &frame->samples) {
        if (sample->subject >= 0 && (size_t)sample->subject < frame->gpus.count)
            point_merge(&of[sample->subject]->points.of[sample->metric], &sample->point);
    }
}

static int compare_totals(const void *a, const void *b)
{
    const struct total *x = *(struct total *const *)a, *y = *(struct total *const *)b;

    return text_equal(x->node, y->node) ? gpu_compare(&x->gpu, &y->gpu) : strcmp(x->node, y->node);
}

static void put_total(json_t *object, const struct total *total)
{
    json_put_text(object, "node", total->node);
    json_put_int(object, "index", total->gpu.index);
    json_put_text(object, "uuid", total->gpu.uuid);
    json_put_text(object, "model", total->gpu.model);
    json_put_text(object, "bus", total->gpu.bus);
    json_put_measure(object, "start", (double)total->span.from_ms / 1000);
    json_put_measure(object, "end", (double)total->span.to_ms / 1000);
    json_put_measure(object, "seconds", total->points.of[METRIC_GPU_UTIL].covered_ms / 1000);
    metric_each (metric) {
        if (total->points.of[metric].covered_ms > 0)
            json_put_measure(object, metric_info(metric)->name,
                             point_mean(&total->points.of[metric]));
    }
}

static void print(const struct input_facts *facts, struct totals *totals)
{
    json_t *root = json_object(), *gpus = json_put_array(root, "gpus");
    json_t *warnings = json_put_array(root, "warnings");

    json_put_text(root, "format", facts->format);
    json_put_bool(root, "has_clock", facts->has_clock);
    json_put_int(root, "interval_ms", facts->interval_ms);
    json_put_bool(root, "is_all_read", facts->bytes_read == facts->bytes_total);
    vec_sort(totals, compare_totals);
    vec_each (total, totals)
        put_total(json_append_object(gpus), *total);
    vec_each (warning, &facts->warnings)
        json_array_append_new(warnings, json_text(*warning));
    json_dumpf(root, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    json_decref(root);
}

int main(int argc, char **argv)
{
    struct input_options options = { .columns = argc > 2 && *argv[2] ? argv[2] : NULL };
    struct totals totals = { 0 };
    struct frame frame = { 0 };
    struct input *input;
    struct error err;
    bool is_log;
    int got = -1;

    if (argc < 2 || (argc > 3 && !number_parse(argv[3], 1, DAY_MS, &options.interval_ms)))
        return 2;
    input = input_open(argv[1], &options, &err);
    is_log = input && !text_equal(input_facts(input)->format, "recording");
    while (input && (got = input_next(input, &frame, &err)) > 0)
        add_frame(&totals, &frame, is_log);
    if (got < 0)
        fprintf(stderr, "%s\n", err.message);
    else
        print(input_facts(input), &totals);
    map_free(&totals.by_uuid, free);
    vec_free(&totals);
    frame_free(&frame);
    input_close(input);
    return got < 0;
}
