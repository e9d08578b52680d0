/* How many GPUs were in each state, over time. These are the ledger's totals, which anyone may see.
 */
#include <math.h>

#include "base/number.h"
#include "hub/api.h"
#include "hub/chronicle.h"
#include "hub/errands.h"
#include "hub/grid.h"
#include "hub/poller.h"
#include "hub/trend.h"

/* Less than this is what rounding leaves of nothing. */
#define LEAST_MS 0.5

struct charting {
    struct errand errand;
    struct chronicle *chronicle;
    struct span span;
    int64_t step_ms;
    struct ledger_source source;
    json_t *answer;
};

static void begin(struct errand *errand, struct hub *hub)
{
    struct charting *charting = (struct charting *)errand;
    const int64_t now_ms = errand->request->now_ms;

    charting->span =
        api_ledger_span(hub, now_ms, charting->span, json_put_array(charting->answer, "notes"));
    json_object_set_new(charting->answer, "scheduler", poller_status(hub, now_ms));
    ledger_source_take(&charting->source, hub);
    chronicle_revise(charting->chronicle, hub, &charting->source);
}

static double amount_ms(const struct strip_window *window, int kind)
{
    return window->amount_ms[kind] < LEAST_MS ? 0 : window->amount_ms[kind];
}

static void put_series(json_t *answer, const struct strip *strip, int64_t step_ms)
{
    const struct span steps = grid_span(strip->span, step_ms);
    json_t *series[STATE_COUNT];

    for (int state = 0; state < STATE_COUNT; state++)
        series[state] = trend_add_series(answer, state_name(state));
    for (int64_t at = steps.from_ms; span_length_ms(strip->span) && at < steps.to_ms;
         at += step_ms) {
        const struct span step = span_intersect((struct span){ at, at + step_ms }, strip->span);
        const struct strip_window sum = strip_sum(strip, step);

        for (int state = 0; state < STATE_COUNT; state++)
            trend_add_point(series[state], at,
                            amount_ms(&sum, state) / (double)span_length_ms(step));
    }
}

static void put_total(json_t *answer, const struct strip *strip)
{
    const struct strip_window sum = strip_sum(strip, strip->span);
    json_t *total = json_put_object(answer, "total");
    json_t *states = json_put_object(total, "states");

    for (int state = 0; state < STATE_COUNT; state++)
        json_put_measure(states, state_name(state), round(amount_ms(&sum, state) / SECOND_MS));
    json_put_measure(total, "lost_seconds", round(amount_ms(&sum, STRIP_LOST) / SECOND_MS));
}

static void draw(struct errand *errand, struct hub *view)
{
    struct charting *charting = (struct charting *)errand;
    struct strip strip = { .span = charting->span };

    if (span_length_ms(charting->span))
        chronicle_read(charting->chronicle, view, &charting->source,
                       grid_coarsest_within(charting->step_ms), charting->span, &strip);
    trend_put_head(charting->answer, strip.span, charting->step_ms);
    put_series(charting->answer, &strip, charting->step_ms);
    put_total(charting->answer, &strip);
    request_reply(errand->request, 200, json_incref(charting->answer));
    strip_free(&strip);
}

static void end(struct errand *errand, struct hub *hub, bool is_done)
{
    struct charting *charting = (struct charting *)errand;

    (void)hub, (void)is_done;
    json_decref(charting->answer);
    ledger_source_free(&charting->source);
    free(charting);
}

void api_states(struct hub *hub, struct request *request)
{
    static const struct errand_ops ops = { .begin = begin, .run = draw, .end = end };
    struct trend_question question;
    struct charting *charting;
    int64_t step_ms;

    if (!trend_read(request, &question))
        return;
    step_ms = grid_step_ms(question.span, period_ms(PERIOD_10S), question.points);
    if (span_length_ms(question.span))
        question.span.from_ms =
            round_down(question.span.from_ms, period_ms(grid_coarsest_within(step_ms)));
    charting = xcalloc(1, sizeof(*charting));
    *charting = (struct charting){
        { &ops, request }, hub->chronicle, question.span, step_ms, .answer = json_object()
    };
    errands_add(hub->charts, hub, &charting->errand);
}
