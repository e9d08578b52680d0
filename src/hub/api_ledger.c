/* The ledger as JSON. */
#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "hub/api.h"
#include "hub/ledger_order.h"
#include "hub/poller.h"
#include "model/choices.h"
#include "store/history.h"

#define DEFAULT_SPAN_MS (7 * DAY_MS)
#define JOBS_SHOWN 10
#define KWH_J 3.6e6

/* In the order of enum ledger_grouping. */
static const char *const grouping_names[] = { "user", "account", "partition", "node", "gpu-type" };

static double time_of(const struct amounts *amounts)
{
    double total_ms = 0;

    for (int state = 0; state < STATE_COUNT; state++)
        total_ms += amounts->state_ms[state];
    return total_ms;
}

/* Rounds to whole seconds. What that cuts off is carried to the next figure, so no sum drifts. */
static void round_times(struct amounts *amounts, double *carry_ms)
{
    for (int state = 0; state < STATE_COUNT; state++) {
        const double exact_ms = amounts->state_ms[state] + *carry_ms;

        if (amounts->state_ms[state] < 1e-3) {
            amounts->state_ms[state] = 0;
            continue;
        }
        amounts->state_ms[state] = floor(exact_ms / SECOND_MS + 0.5) * SECOND_MS;
        *carry_ms = exact_ms - amounts->state_ms[state];
    }
    amounts->lost_ms = round(amounts->lost_ms / SECOND_MS) * SECOND_MS;
    amounts->wanted_lost_ms = round(amounts->wanted_lost_ms / SECOND_MS) * SECOND_MS;
    amounts->metered_ms = round(amounts->metered_ms / SECOND_MS) * SECOND_MS;
}

static void put_amounts(json_t *item, const struct amounts *amounts, const struct prices *prices)
{
    const double kwh = amounts->metered_ms > 0 ? amounts->energy_j / KWH_J : NAN;
    const bool has_cost = time_of(amounts) > 0 && !isnan(amounts->cost);
    json_t *states;

    json_put_measure(item, "gpu_seconds", time_of(amounts) / SECOND_MS);
    states = json_put_object(item, "states");
    for (int state = 0; state < STATE_COUNT; state++)
        json_put_measure(states, state_name(state), amounts->state_ms[state] / SECOND_MS);
    json_put_measure(item, "lost_seconds", amounts->lost_ms / SECOND_MS);
    json_put_measure(item, "lost_while_queued_seconds", amounts->wanted_lost_ms / SECOND_MS);
    json_put_measure(item, "energy_kwh", kwh);
    json_put_measure(item, "metered_seconds", amounts->metered_ms / SECOND_MS);
    json_put_measure(item, "cost", has_cost ? amounts->cost : NAN);
    json_put_measure(item, "lost_cost", has_cost ? amounts->lost_cost : NAN);
    json_put_measure(item, "energy_cost", kwh * prices->kwh);
}

struct sheet {
    const struct prices *prices;
    json_t *items;
    struct amounts total;
    double carry_ms;
};

static void add_row(struct sheet *sheet, const char *kind, const char *name, struct amounts amounts)
{
    json_t *item;

    round_times(&amounts, &sheet->carry_ms);
    if (time_of(&amounts) == 0)
        return;
    item = json_append_object(sheet->items);
    json_put_text(item, "kind", kind);
    json_put_text(item, "name", name);
    put_amounts(item, &amounts, sheet->prices);
    amounts_add(&sheet->total, &amounts);
}

static void put_jobs(json_t *answer, struct ledger *ledger, const struct prices *prices)
{
    json_t *items = json_put_array(answer, "jobs");

    for (size_t i = 0; i < ledger->jobs.count && i < JOBS_SHOWN; i++) {
        struct ledger_job *job = ledger->jobs.items[i];
        json_t *item;

        round_times(&job->amounts, &(double){ 0 });
        if (job->amounts.lost_ms <= 0)
            break;
        item = json_append_object(items);
        json_object_set_new(item, "id",
                            job->family ? json_sprintf("%" PRId64, job->family)
                                        : json_text(name_of_job(&job->job).text));
        json_put_text(item, "run", job->family ? NULL : name_of_run(&job->job).text);
        json_put_text(item, "name", job->job.name);
        json_put_text(item, "user", job->job.user);
        json_put_text(item, "account", job->job.account);
        put_amounts(item, &job->amounts, prices);
    }
}

void api_ledger_note_gaps(const struct ledger *ledger, json_t *notes)
{
    if (ledger->unheard_ms >= SECOND_MS)
        json_array_append_new(
            notes, json_sprintf("The scheduler was not heard for %s. What no job is known to have "
                                "held then is unknown.",
                                clock_duration_label(ledger->unheard_ms / SECOND_MS).text));
    if (ledger->outside_ms >= MINUTE_MS)
        json_array_append_new(notes,
                              json_sprintf("Jobs held %.2f GPU-hours on nodes whose GPUs the "
                                           "scheduler did not list then. They are left out.",
                                           ledger->outside_ms / HOUR_MS));
}

static void put_notes(json_t *answer, const struct ledger *ledger, const struct amounts *total,
                      const struct prices *prices)
{
    json_t *notes = json_object_get(answer, "notes");

    api_ledger_note_gaps(ledger, notes);
    if (isnan(total->cost) && *prices->by_type)
        json_array_append_new(notes, json_text("Some types of GPU have no price, so what includes "
                                               "them has no cost: set gpu_hour_price."));
}

static void put_ledger(json_t *answer, struct ledger *ledger, const struct ledger_order *order,
                       const struct prices *prices)
{
    struct sheet sheet = { prices, .items = json_put_array(answer, "items") };

    ledger_sort(ledger);
    vec_each (row, &ledger->rows)
        add_row(&sheet, grouping_names[order->grouping], (*row)->name, (*row)->amounts);
    add_row(&sheet, "others", NULL, ledger->others);
    add_row(&sheet, "unheld", NULL, ledger->unheld);
    put_amounts(json_put_object(answer, "total"), &sheet.total, prices);
    put_jobs(answer, ledger, prices);
    put_notes(answer, ledger, &sheet.total, prices);
}

struct span api_ledger_span(struct hub *hub, int64_t now_ms, struct span asked, json_t *notes)
{
    const int64_t start_ms = round_up(store_history_start_ms(hub->store), SECOND_MS);
    /* The seconds since the last poll are no gap in what was heard. */
    const int64_t end_ms = poller_is_stale(hub, now_ms) ? now_ms : hub->schedule.polled_ms;
    struct span span = { .to_ms = round_down(min64(asked.to_ms, end_ms), SECOND_MS) };

    span.from_ms = asked.from_ms >= 0 ? round_down(asked.from_ms, SECOND_MS)
                                      : max64(span.to_ms - DEFAULT_SPAN_MS, 0);
    if (!start_ms)
        json_array_append_new(notes, json_text("The scheduler has listed no node with GPUs yet."));
    else if (span.from_ms < start_ms)
        json_array_append_new(
            notes, json_sprintf("The hub's history starts at %s, and so does the ledger.",
                                clock_time_label(start_ms / SECOND_MS, "%F %T %Z").text));
    span.from_ms = min64(start_ms ? max64(span.from_ms, start_ms) : span.to_ms, span.to_ms);
    return span;
}

static json_t *begin_answer(struct hub *hub, struct ledger_order *order)
{
    const int64_t now_ms = order->request->now_ms;
    const int64_t start_ms = store_history_start_ms(hub->store);
    json_t *answer = json_object();

    order->span = api_ledger_span(hub, now_ms, order->span, json_put_array(answer, "notes"));
    json_put_text(answer, "by", grouping_names[order->grouping]);
    json_put_int(answer, "since", order->span.from_ms / SECOND_MS);
    json_put_int(answer, "until", order->span.to_ms / SECOND_MS);
    json_put_int_if(answer, "history_start", start_ms, round_up(start_ms, SECOND_MS) / SECOND_MS);
    json_put_text(answer, "currency", hub->settings->prices.currency);
    json_object_set_new(answer, "scheduler", poller_status(hub, now_ms));
    return answer;
}

void api_ledger(struct hub *hub, struct request *request)
{
    struct span span = { -1, request->now_ms };
    int grouping = LEDGER_BY_USER;

    if (request_choice(request, "by", CHOICES_LEDGER_BY, &grouping) &&
        request_time(request, "since", &span.from_ms) &&
        request_time(request, "until", &span.to_ms) &&
        request_in_order(request, span.from_ms, span.to_ms))
        ledger_order_place(
            hub, &(struct ledger_order){ request, grouping, span, begin_answer, put_ledger });
}
