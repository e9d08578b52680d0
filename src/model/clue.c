#include "model/clue.h"

#include <math.h>

#include "base/number.h"

struct clue clue_of(struct span span, struct clue_values values)
{
    struct clue clue = { .span = span, .length_ms = span_length_ms(span) };

    for (int i = 0; i < CLUE_VALUES; i++) {
        if (isnan(values.of[i]))
            continue;
        clue.weights[i] = (double)clue.length_ms;
        clue.sums[i] = values.of[i] * clue.weights[i];
    }
    return clue;
}

void clue_merge(struct clue *into, const struct clue *from)
{
    if (!from->length_ms)
        return;
    into->span.from_ms =
        into->length_ms ? min64(into->span.from_ms, from->span.from_ms) : from->span.from_ms;
    into->span.to_ms = max64(into->span.to_ms, from->span.to_ms);
    into->length_ms += from->length_ms;
    for (int i = 0; i < CLUE_VALUES; i++) {
        into->sums[i] += from->sums[i];
        into->weights[i] += from->weights[i];
    }
}

double clue_mean(const struct clue *clue, int value)
{
    return clue->weights[value] > 0 ? clue->sums[value] / clue->weights[value] : NAN;
}

void clue_encode(struct buf *out, unsigned type, uint64_t kind, const struct clue *clue)
{
    size_t mark;

    if (!clue->length_ms)
        return;
    mark = wire_begin_record(out, type);
    wire_put_uint(out, kind);
    wire_put_int(out, clue->span.from_ms);
    wire_put_int(out, clue->span.to_ms - clue->span.from_ms);
    wire_put_int(out, clue->length_ms);
    for (int i = 0; i < CLUE_VALUES; i++) {
        wire_put_real(out, clue->sums[i]);
        wire_put_real(out, clue->weights[i]);
    }
    wire_end_record(out, mark);
}

uint64_t clue_decode(struct wire *body, struct clue *clue)
{
    const uint64_t kind = wire_uint(body);

    clue->span.from_ms = wire_int(body);
    clue->span.to_ms = (int64_t)((uint64_t)clue->span.from_ms + (uint64_t)wire_int(body));
    clue->length_ms = wire_int(body);
    for (int i = 0; i < CLUE_VALUES; i++) {
        clue->sums[i] = wire_real(body);
        clue->weights[i] = wire_real(body);
    }
    return kind;
}
