/* Until a strip is finished, each window holds how much more it has than the one before it. */
#include "diagnose/strip.h"

#include "base/number.h"

static size_t position_of(const struct strip *strip, int64_t time_ms)
{
    return (size_t)(time_ms / strip->window_ms - strip->span.from_ms / strip->window_ms);
}

static size_t count_of(const struct strip *strip)
{
    return span_length_ms(strip->span) ? position_of(strip, strip->span.to_ms - 1) + 1 : 0;
}

void strip_begin(struct strip *strip, struct span span, int64_t window_ms)
{
    *strip = (struct strip){ span, window_ms, NULL };
    strip->windows = xcalloc(count_of(strip) + 2, sizeof(*strip->windows));
}

static void add_from(struct strip *strip, int kind, int64_t time_ms, double gpus)
{
    struct strip_window *window = &strip->windows[position_of(strip, time_ms)];
    const int64_t before_ms = time_ms % strip->window_ms;

    window[0].amount_ms[kind] += gpus * (double)(strip->window_ms - before_ms);
    window[1].amount_ms[kind] += gpus * (double)before_ms;
}

void strip_add(struct strip *strip, int kind, struct span span, double gpus)
{
    if (!strip)
        return;
    span = span_intersect(span, strip->span);
    if (!span_length_ms(span))
        return;
    add_from(strip, kind, span.from_ms, gpus);
    add_from(strip, kind, span.to_ms, -gpus);
}

static void add_window(struct strip_window *to, const struct strip_window *from)
{
    for (int kind = 0; kind <= STRIP_LOST; kind++)
        to->amount_ms[kind] += from->amount_ms[kind];
}

void strip_finish(struct strip *strip)
{
    for (size_t i = 1; i < count_of(strip); i++)
        add_window(&strip->windows[i], &strip->windows[i - 1]);
}

void strip_free(struct strip *strip)
{
    free(strip->windows);
    *strip = (struct strip){ 0 };
}

struct strip_window strip_sum(const struct strip *strip, struct span span)
{
    struct strip_window sum = { 0 };

    span = span_intersect(span, strip->span);
    if (!span_length_ms(span))
        return sum;
    for (size_t i = position_of(strip, span.from_ms); i <= position_of(strip, span.to_ms - 1); i++)
        add_window(&sum, &strip->windows[i]);
    return sum;
}

void strip_cut(struct strip *strip, struct span span)
{
    size_t first;

    span = span_intersect(span, strip->span);
    if (!span_length_ms(span)) {
        strip_free(strip);
        return;
    }
    first = position_of(strip, span.from_ms);
    strip->span = span;
    memmove(strip->windows, strip->windows + first, count_of(strip) * sizeof(*strip->windows));
}

void strip_join(struct strip *strip, const struct strip *next)
{
    const size_t count = count_of(strip);
    const size_t more = count_of(next);

    if (!more)
        return;
    strip->windows = xreallocarray(strip->windows, count + more, sizeof(*strip->windows));
    memcpy(strip->windows + count, next->windows, more * sizeof(*strip->windows));
    strip->span = (struct span){ (count ? strip : next)->span.from_ms, next->span.to_ms };
    strip->window_ms = next->window_ms;
}
