#include "diagnose/tally.h"

/* From the kindest. */
static const enum state verdicts[] = { STATE_WORKING, STATE_LIGHT, STATE_STARVED,
                                       STATE_DOWN,    STATE_HUNG,  STATE_IDLE };
static const enum state others[] = { STATE_SUSPENDED, STATE_STARTUP, STATE_UNKNOWN };

void tally_add(struct tally *tally, const struct usage *usage, double share)
{
    for (int state = 0; state < STATE_COUNT; state++)
        tally->state_ms[state] += (double)usage->state_ms[state] * share;
    tally->unused_ms += usage->unused_ms * share;
    for (int figure = 0; figure < FIGURE_KEPT; figure++)
        point_merge_weighted(&tally->figures[figure], &usage->figures[figure], share);
}

void tally_merge(struct tally *tally, const struct tally *other)
{
    for (int state = 0; state < STATE_COUNT; state++) {
        tally->state_ms[state] += other->state_ms[state];
        tally->now[state] += other->now[state];
    }
    tally->unused_ms += other->unused_ms;
    for (int figure = 0; figure < FIGURE_KEPT; figure++)
        point_merge(&tally->figures[figure], &other->figures[figure]);
}

/* The first of the states with the greatest amount, or best if none has more than that has. */
static enum state greatest(const double *amounts, const enum state *states, size_t count,
                           enum state best)
{
    for (size_t i = 0; i < count; i++) {
        if (amounts[states[i]] > amounts[best])
            best = states[i];
    }
    return best;
}

enum state tally_verdict(const struct tally *tally)
{
    /* Nothing that is held is ever free, so that state stands for "none". */
    enum state best = greatest(tally->state_ms, verdicts, COUNT_OF(verdicts), STATE_FREE);

    if (best == STATE_FREE)
        best = greatest(tally->state_ms, others, COUNT_OF(others), STATE_FREE);
    return best == STATE_FREE ? STATE_UNKNOWN : best;
}

enum state tally_state_now(const struct tally *tally)
{
    /* Here unknown counts in full: one idle GPU says little while seven cannot be seen. */
    enum state best = greatest(tally->now, verdicts, COUNT_OF(verdicts), STATE_WORKING);

    best = greatest(tally->now, others, COUNT_OF(others), best);
    return tally->now[best] > 0 ? best : STATE_UNKNOWN;
}

double tally_held_ms(const struct tally *tally)
{
    double total = 0;

    for (int state = 0; state < STATE_COUNT; state++)
        total += tally->state_ms[state];
    return total;
}

double tally_lost_ms(const struct tally *tally)
{
    double total = tally->unused_ms;

    for (int state = 0; state < STATE_COUNT; state++)
        total += state_is_lost(state) ? tally->state_ms[state] : 0;
    return total;
}
