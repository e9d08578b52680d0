#include "model/summary.h"

#include "model/fields.h"

/* The records after RECORD_GPU, up to the next one, are about that GPU. */
enum {
    RECORD_FIELDS = 1,
    RECORD_GPU = 2,
    RECORD_STATES = 3,
    RECORD_FIGURES = 4,
    RECORD_UNHELD = 5,
};

static const struct field summary_fields[] = { FIELD(struct summary, until_ms), FIELDS_END };

static const struct field usage_fields[] = {
    FIELD(struct usage, state_now),    FIELD(struct usage, quiet_ms),  FIELD(struct usage, own_ms),
    FIELD(struct usage, other_job_ms), FIELD(struct usage, no_job_ms), FIELDS_END,
};

static const struct field unheld_fields[] = {
    FIELD(struct unheld, node),    FIELD(struct unheld, gpu_id), FIELD(struct unheld, index),
    FIELD(struct unheld, used_ms), FIELD(struct unheld, slice),  FIELDS_END,
};

enum metric figure_metric(enum figure figure)
{
    static const enum metric metrics[FIGURE_COUNT] = {
        [FIGURE_UTIL] = METRIC_GPU_UTIL,
        [FIGURE_MEM_ACTIVITY] = METRIC_GPU_MEM_ACTIVITY,
        [FIGURE_MEM_USED] = METRIC_GPU_MEM_USED,
        [FIGURE_MEM_TOTAL] = METRIC_GPU_MEM_TOTAL,
        [FIGURE_POWER] = METRIC_GPU_POWER,
        [FIGURE_POWER_LIMIT] = METRIC_GPU_POWER_LIMIT,
        [FIGURE_TEMPERATURE] = METRIC_GPU_TEMPERATURE,
        [FIGURE_PROCESSES] = METRIC_GPU_PROCESSES,
        [FIGURE_LOST] = METRIC_GPU_LOST,
    };

    return metrics[figure];
}

static void encode_usage(struct buf *out, const struct usage *usage)
{
    struct points points = { 0 };
    size_t mark;

    fields_put_record(out, RECORD_GPU, usage_fields, usage);
    mark = wire_begin_record(out, RECORD_STATES);
    for (int state = 0; state < STATE_COUNT; state++)
        wire_put_int(out, usage->state_ms[state]);
    wire_end_record(out, mark);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        points.of[figure_metric(figure)] = usage->figures[figure];
    mark = wire_begin_record(out, RECORD_FIGURES);
    points_encode(out, &points);
    wire_end_record(out, mark);
}

void summary_encode(struct buf *out, const struct summary *summary)
{
    fields_put_record(out, RECORD_FIELDS, summary_fields, summary);
    vec_each (usage, &summary->gpus)
        encode_usage(out, usage);
    vec_each (unheld, &summary->unheld)
        fields_put_record(out, RECORD_UNHELD, unheld_fields, unheld);
}

static void decode_figures(struct wire *in, struct usage *usage)
{
    struct points points = { 0 };

    points_decode(in, &points);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        usage->figures[figure] = points.of[figure_metric(figure)];
}

void summary_decode(struct wire *in, struct summary *summary)
{
    struct usage *usage = NULL;
    struct wire body;
    uint64_t type;

    while (wire_record(in, &type, &body)) {
        if (type == RECORD_FIELDS) {
            fields_decode(in, body, summary_fields, summary);
        } else if (type == RECORD_GPU) {
            usage = vec_push(&summary->gpus);
            fields_decode(in, body, usage_fields, usage);
            in->failed |= (uint64_t)usage->state_now >= STATE_COUNT;
        } else if (type == RECORD_STATES && usage) {
            for (int state = 0; state < STATE_COUNT && body.left; state++)
                usage->state_ms[state] = wire_int(&body);
        } else if (type == RECORD_FIGURES && usage) {
            decode_figures(&body, usage);
        } else if (type == RECORD_UNHELD) {
            fields_decode(in, body, unheld_fields, vec_push(&summary->unheld));
        }
        in->failed |= body.failed;
    }
}

void summary_free(struct summary *summary)
{
    vec_free(&summary->gpus);
    vec_free(&summary->unheld);
    summary->until_ms = 0;
}
