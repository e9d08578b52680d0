#include "hub/grid.h"

#include "base/alloc.h"
#include "base/number.h"

struct span grid_span(struct span span, int64_t step_ms)
{
    return (struct span){ round_down(span.from_ms, step_ms), round_up(span.to_ms, step_ms) };
}

static bool fits(struct span span, int64_t step_ms, int64_t points)
{
    return span_length_ms(grid_span(span, step_ms)) / step_ms <= points;
}

int64_t grid_step_ms(struct span span, int64_t unit_ms, int64_t points)
{
    static const int round_seconds[] = { 10,  20,   30,   60,   120,   180,   300,  600,
                                         900, 1800, 3600, 7200, 10800, 21600, 43200 };
    int64_t step_ms;

    for (size_t i = 0; i < COUNT_OF(round_seconds); i++) {
        step_ms = round_seconds[i] * SECOND_MS;
        if (step_ms % unit_ms == 0 && fits(span, step_ms, points))
            return step_ms;
    }
    step_ms = max64(round_up(span_length_ms(span) / points, DAY_MS), DAY_MS);
    while (!fits(span, step_ms, points))
        step_ms += DAY_MS;
    return step_ms;
}

enum period grid_finest_kept(const struct retention *retention, int64_t from_ms, int64_t now_ms)
{
    enum period period = 0;

    while (period < PERIOD_1D && from_ms < now_ms - retention->series_ms[period])
        period++;
    return period;
}

enum period grid_coarsest_within(int64_t step_ms)
{
    enum period period = 0;

    while (period < PERIOD_1D && step_ms % period_ms(period + 1) == 0)
        period++;
    return period;
}
