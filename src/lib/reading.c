#include "lib/reading.h"

#include "lib/steady.h"

/* The values that this pass has had from each card. */
struct pass {
    struct machine *machine;
    double values[SIGNAL_COUNT][CARDS_MAX];
    bool known[SIGNAL_COUNT][CARDS_MAX];
};

static int read_card(struct pass *pass, int index, enum signal_id signal, struct failure *failure)
{
    struct machine *machine = pass->machine;
    double *value = &pass->values[signal][index];
    int result = 0;

    if (signal_is_activity(signal))
        result = activity_get(machine->activity, index, signal, value, failure);
    else if (!pass->known[signal][index])
        result = cards_read(&machine->cards, index, signal, value, failure);
    pass->known[signal][index] = result == 0;
    return result;
}

/* A part must not pass for the whole, so one card with no value leaves the board with none. */
static int aggregate(struct pass *pass, struct reading *reading)
{
    const enum sweat_aggregation aggregation = signal_entries[reading->signal].info.aggregation;
    const double *values = pass->values[reading->signal];
    const struct card_span span = reading->span;
    double total = 0;

    for (int index = span.first; index < span.end; index++) {
        if (read_card(pass, index, reading->signal, &reading->failure) < 0)
            return reading->failure.code;
        switch (aggregation) {
        case SWEAT_AGGREGATION_EXPECT_SAME:
            if (values[index] != values[span.first])
                return failure_set(&reading->failure, SWEAT_ERROR_FAILED,
                                   "the GPUs differ: GPU %d has %.15g, and GPU %d has %.15g",
                                   span.first, values[span.first], index, values[index]);
            total = values[index];
            break;
        case SWEAT_AGGREGATION_INTEGER_BITWISE_OR:
            total = (double)((uint64_t)total | (uint64_t)values[index]);
            break;
        default:
            total += values[index];
        }
    }
    reading->value =
        aggregation == SWEAT_AGGREGATION_AVERAGE ? total / (span.end - span.first) : total;
    return 0;
}

void reading_take(struct machine *machine, struct reading *readings, size_t count, bool patient)
{
    struct pass pass = { .machine = machine };
    bool profiled = false;
    int64_t now_us;

    for (size_t i = 0; i < count; i++) {
        if (signal_is_activity(readings[i].signal)) {
            activity_want(machine->activity, readings[i].span, readings[i].signal);
            profiled = true;
        }
    }
    /* This may wait, so the time and all else are read after it. */
    if (profiled)
        activity_update(machine->activity, patient);
    now_us = steady_now_us();
    for (size_t i = 0; i < count; i++) {
        struct reading *reading = &readings[i];

        reading->value = NAN;
        reading->failure.code = 0;
        if (reading->signal == SIGNAL_TIME)
            reading->value = (double)(now_us - machine->start_us) / 1e6;
        else if (signal_is_term(reading->signal))
            terms_get(&machine->terms, reading->signal, &reading->value, &reading->failure);
        else
            aggregate(&pass, reading);
    }
}
