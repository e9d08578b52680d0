#include "model/interval.h"

#define INTERVAL(member) FIELD(struct interval, member)
const struct field interval_fields[] = {
    INTERVAL(gpu),        INTERVAL(from_ms),    INTERVAL(to_ms),
    INTERVAL(state),      INTERVAL(lost_ms),    INTERVAL(energy_j),
    INTERVAL(metered_ms), INTERVAL(is_dormant), FIELDS_END,
};

struct interval interval_part(const struct interval *interval, struct span span)
{
    const struct span common = span_intersect(interval_span(interval), span);
    const int64_t length_ms = span_length_ms(common);
    const double share =
        length_ms ? (double)length_ms / (double)span_length_ms(interval_span(interval)) : 0;
    struct interval part = *interval;

    part.from_ms = common.from_ms;
    part.to_ms = common.from_ms + length_ms;
    part.lost_ms *= share;
    part.energy_j *= share;
    part.metered_ms *= share;
    return part;
}

void intervals_add(struct intervals *intervals, const struct interval *interval)
{
    struct interval *last = intervals->count ? vec_last(intervals) : NULL;

    if (interval->to_ms <= interval->from_ms)
        return;
    if (!last || last->gpu != interval->gpu || last->to_ms != interval->from_ms ||
        last->state != interval->state || last->is_dormant != interval->is_dormant) {
        *vec_push(intervals) = *interval;
        return;
    }
    last->to_ms = interval->to_ms;
    last->lost_ms += interval->lost_ms;
    last->energy_j += interval->energy_j;
    last->metered_ms += interval->metered_ms;
}
