#include "model/summary.h"

#include "model/fields.h"

/* States, figures, clues and a trace are those of the last RECORD_GPU. */
enum {
    RECORD_FIELDS = 1,
    RECORD_GPU = 2,
    RECORD_STATES = 3,
    RECORD_FIGURES = 4,
    RECORD_UNHELD = 5,
    RECORD_CLUE = 6,
    RECORD_TRACE = 7,
    RECORD_TIMELINE = 8,
    RECORD_HOSTS = 9,
    RECORD_STARVED_HOSTS = 10,
};

static const struct field summary_fields[] = {
    FIELD(struct summary, until_ms),
    FIELD(struct summary, began_ms),
    FIELD(struct summary, waited_ms),
    FIELD(struct summary, waited_to_ms),
    FIELDS_END,
};

static const struct field usage_fields[] = {
    FIELD(struct usage, state_now),  FIELD(struct usage, quiet_ms),
    FIELD(struct usage, own_ms),     FIELD(struct usage, other_job_ms),
    FIELD(struct usage, no_job_ms),  FIELD(struct usage, unused_ms),
    FIELD(struct usage, peak_power), FIELD(struct usage, doubt),
    FIELD(struct usage, stalled_ms), FIELDS_END,
};

static const struct field unheld_fields[] = {
    FIELD(struct unheld, node),    FIELD(struct unheld, gpu_id), FIELD(struct unheld, index),
    FIELD(struct unheld, used_ms), FIELD(struct unheld, slice),  FIELDS_END,
};

static void put_points(struct buf *out, unsigned type, const struct points *points)
{
    const size_t mark = wire_begin_record(out, type);

    points_encode(out, points);
    wire_end_record(out, mark);
}

static void encode_hosts(struct buf *out, unsigned type, const struct point *hosts)
{
    struct points points = { 0 };

    for (enum host_figure figure = 0; figure < HOST_KEPT; figure++)
        points.of[host_figure_metric(figure)] = hosts[figure];
    put_points(out, type, &points);
}

static void decode_hosts(struct wire *in, struct point *hosts)
{
    struct points points = { 0 };

    points_decode(in, &points);
    for (enum host_figure figure = 0; figure < HOST_KEPT; figure++)
        hosts[figure] = points.of[host_figure_metric(figure)];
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
    for (enum figure figure = 0; figure < FIGURE_KEPT; figure++)
        points.of[figure_metric(figure, false)] = usage->figures[figure];
    put_points(out, RECORD_FIGURES, &points);
    for (enum clue_kind kind = 0; kind < CLUE_KIND_COUNT; kind++)
        clue_encode(out, RECORD_CLUE, kind, usage_clue(usage, kind));
    mark = wire_begin_record(out, RECORD_TRACE);
    trace_encode(out, &usage->trace);
    wire_end_record(out, mark);
}

void summary_encode(struct buf *out, const struct summary *summary)
{
    size_t mark;

    fields_put_record(out, RECORD_FIELDS, summary_fields, summary);
    if (summary->timeline.step_ms) {
        mark = wire_begin_record(out, RECORD_TIMELINE);
        timeline_encode(out, &summary->timeline);
        wire_end_record(out, mark);
        encode_hosts(out, RECORD_HOSTS, summary->hosts);
        encode_hosts(out, RECORD_STARVED_HOSTS, summary->starved_hosts);
    }
    vec_each (usage, &summary->gpus)
        encode_usage(out, usage);
    vec_each (unheld, &summary->unheld)
        fields_put_record(out, RECORD_UNHELD, unheld_fields, unheld);
}

static void decode_figures(struct wire *in, struct usage *usage)
{
    struct points points = { 0 };

    points_decode(in, &points);
    for (enum figure figure = 0; figure < FIGURE_KEPT; figure++)
        usage->figures[figure] = points.of[figure_metric(figure, false)];
}

/* One of a kind that is not known is a later release's. */
static void decode_clue(struct wire *in, struct usage *usage)
{
    struct clue clue;
    const uint64_t kind = clue_decode(in, &clue);

    if (kind < CLUE_KIND_COUNT)
        *usage_add_clue(usage, (enum clue_kind)kind) = clue;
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
        } else if (type == RECORD_CLUE && usage) {
            decode_clue(&body, usage);
        } else if (type == RECORD_TRACE && usage) {
            trace_decode(&body, &usage->trace);
        } else if (type == RECORD_TIMELINE) {
            timeline_decode(&body, &summary->timeline);
        } else if (type == RECORD_HOSTS || type == RECORD_STARVED_HOSTS) {
            decode_hosts(&body, type == RECORD_HOSTS ? summary->hosts : summary->starved_hosts);
        } else if (type == RECORD_UNHELD) {
            fields_decode(in, body, unheld_fields, vec_push(&summary->unheld));
        }
        in->failed |= body.failed;
    }
}

const struct clue *usage_clue(const struct usage *usage, enum clue_kind kind)
{
    static const struct clue none;

    vec_each (kept, &usage->clues) {
        if (kept->kind == kind)
            return &kept->clue;
    }
    return &none;
}

struct clue *usage_add_clue(struct usage *usage, enum clue_kind kind)
{
    vec_each (kept, &usage->clues) {
        if (kept->kind == kind)
            return &kept->clue;
    }
    vec_reserve(&usage->clues, usage->clues.count + 1);
    vec_push(&usage->clues)->kind = kind;
    return &vec_last(&usage->clues)->clue;
}

struct usage usage_copy(const struct usage *usage)
{
    struct usage copy = *usage;

    memset(&copy.clues, 0, sizeof(copy.clues));
    vec_each (kept, &usage->clues)
        *vec_push(&copy.clues) = *kept;
    return copy;
}

void usage_free(struct usage *usage)
{
    vec_free(&usage->clues);
}

void summary_free(struct summary *summary)
{
    vec_each (usage, &summary->gpus)
        usage_free(usage);
    vec_free(&summary->gpus);
    vec_free(&summary->unheld);
    timeline_free(&summary->timeline);
    *summary = (struct summary){ 0 };
}
