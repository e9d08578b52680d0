#include "diagnose/track.h"

#include <math.h>

/* Power within this share of another's is the same. */
#define SAME_POWER 0.15

static double length_of(const struct interval *interval)
{
    return (double)span_length_ms(interval_span(interval));
}

static void set_state(struct interval *interval, enum state state, double unused)
{
    const bool is_partly_lost = state == STATE_STARVED || state == STATE_LIGHT;

    interval->state = state;
    interval->is_dormant = false;
    interval->lost_ms = length_of(interval) * (is_partly_lost ? unused : state_is_lost(state));
}

/* An interval may be cut again, so only those are joined that are even throughout. */
static void add_evenly(struct intervals *track, const struct interval *next)
{
    const struct interval *last = track->count ? vec_last(track) : NULL;
    const double length = length_of(next);

    if (length <= 0)
        return;
    if (last && fabs(last->lost_ms / length_of(last) - next->lost_ms / length) < 1e-9 &&
        fabs(last->energy_j / length_of(last) - next->energy_j / length) <=
            SAME_POWER * next->energy_j / length)
        intervals_add(track, next);
    else
        *vec_push(track) = *next;
}

void track_append(struct intervals *track, struct span span, enum state state, double power)
{
    struct interval interval = { .from_ms = span.from_ms, .to_ms = span.to_ms };

    set_state(&interval, state, 0);
    if (!isnan(power)) {
        interval.metered_ms = length_of(&interval);
        interval.energy_j = power * interval.metered_ms / SECOND_MS;
    }
    add_evenly(track, &interval);
}

/* Makes an interval start at this time, if one runs through it. */
static void cut(struct intervals *track, int64_t time_ms)
{
    for (size_t i = track->count; i-- > 0 && track->items[i].to_ms > time_ms;) {
        const struct interval whole = track->items[i];

        if (whole.from_ms >= time_ms)
            continue;
        (void)vec_push(track);
        memmove(&track->items[i + 1], &track->items[i], (track->count - 1 - i) * sizeof(whole));
        track->items[i] = interval_part(&whole, (struct span){ whole.from_ms, time_ms });
        track->items[i + 1] = interval_part(&whole, (struct span){ time_ms, whole.to_ms });
    }
}

static void cut_out(struct intervals *track, struct span span)
{
    cut(track, span.from_ms);
    cut(track, span.to_ms);
}

static bool lies_in(const struct interval *interval, struct span span)
{
    return interval->from_ms >= span.from_ms && interval->to_ms <= span.to_ms;
}

/* 0 for a state that is never painted over. */
static int gravity_of(enum state state)
{
    static const int gravities[STATE_COUNT] = {
        [STATE_WORKING] = 1, [STATE_LIGHT] = 1, [STATE_STARVED] = 2, [STATE_HUNG] = 3
    };

    return gravities[state];
}

void track_paint(struct intervals *track, struct span span, enum state state, double unused)
{
    cut_out(track, span);
    vec_each (interval, track) {
        const int gravity = gravity_of(interval->state);

        if (lies_in(interval, span) && gravity &&
            (gravity <= gravity_of(state) || !gravity_of(state)))
            set_state(interval, state, unused);
    }
}

bool track_recast_startup(struct intervals *track, struct span span, enum state state)
{
    bool found = false;

    cut_out(track, span);
    vec_each (interval, track) {
        if (!lies_in(interval, span) || interval->state != STATE_STARTUP)
            continue;
        set_state(interval, state, 0);
        interval->is_dormant = state == STATE_STARTUP;
        found = true;
    }
    return found;
}

void track_recast_dormant(struct intervals *track, enum state state)
{
    vec_each (interval, track) {
        if (interval->is_dormant)
            set_state(interval, state, 0);
    }
}

int64_t track_state_ms(const struct intervals *track, enum state state)
{
    int64_t total_ms = 0;

    vec_each (interval, track)
        total_ms += interval->state == state ? span_length_ms(interval_span(interval)) : 0;
    return total_ms;
}

void track_settle(struct intervals *track, int64_t before_ms, bool keep_startup,
                  struct intervals *settled)
{
    size_t count;

    cut(track, before_ms);
    count = track->count;
    track->count = 0;
    for (size_t i = 0; i < count; i++) {
        struct interval interval = track->items[i];

        if (interval.to_ms > before_ms || (keep_startup && interval.state == STATE_STARTUP)) {
            add_evenly(track, &interval);
        } else {
            interval.is_dormant = false;
            *vec_push(settled) = interval;
        }
    }
}
