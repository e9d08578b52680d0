#include "hub/chronicle.h"

#include "base/number.h"
#include "store/history.h"

#define STRIPS_PER_PERIOD 4
#define MOST_WINDOWS 20000

struct kept {
    struct strip strip; /* it ends between two windows */
    int64_t used;
};

struct chronicle {
    struct kept kept[PERIOD_COUNT][STRIPS_PER_PERIOD];
    int64_t reads;
    int64_t settled_ms; /* nothing before this changes unless the store says so */
};

struct chronicle *chronicle_create(void)
{
    return xcalloc(1, sizeof(struct chronicle));
}

static void forget_from(struct chronicle *chronicle, int64_t time_ms)
{
    for (enum period period = 0; period < PERIOD_COUNT; period++) {
        for (int i = 0; i < STRIPS_PER_PERIOD; i++)
            strip_cut(&chronicle->kept[period][i].strip,
                      (struct span){ 0, round_down(time_ms, period_ms(period)) });
    }
}

void chronicle_destroy(struct chronicle *chronicle)
{
    forget_from(chronicle, 0);
    free(chronicle);
}

/* From when a run's states are not in the store. */
static int64_t open_from_ms(const struct entry *entry, const struct ledger_source *source)
{
    const struct run *run = &entry->stored.run;
    const struct intervals *open = map_get(&source->open_intervals, name_of_run(&run->job).text);
    int64_t from_ms;

    if (!open)
        return run->job.start_s * SECOND_MS;
    from_ms = diagnose_until_ms(entry->diagnosis);
    vec_each (interval, open)
        from_ms = min64(from_ms, interval->from_ms);
    return from_ms;
}

void chronicle_revise(struct chronicle *chronicle, struct hub *hub,
                      const struct ledger_source *source)
{
    chronicle->settled_ms = hub->schedule.polled_ms;
    vec_each (entry, &hub->roster.entries) {
        const struct stored_run *stored = &(*entry)->stored;

        if (!stored->judged && stored->run.allocations.count && stored->run.job.start_s)
            chronicle->settled_ms = min64(chronicle->settled_ms, open_from_ms(*entry, source));
    }
    forget_from(chronicle, min64(chronicle->settled_ms, store_take_revised_ms(hub->store)));
}

/* The strip that reaches furthest from a time on; or else an empty one, in place of the oldest. */
static struct strip *find_kept(struct chronicle *chronicle, enum period period, int64_t from_ms)
{
    struct kept *all = chronicle->kept[period];
    struct kept *best = NULL;
    struct kept *oldest = all;

    for (struct kept *kept = all; kept < all + STRIPS_PER_PERIOD; kept++) {
        const struct span span = kept->strip.span;

        if (span.from_ms <= from_ms && from_ms < span.to_ms &&
            (!best || span.to_ms > best->strip.span.to_ms))
            best = kept;
        if (!kept->strip.windows || (oldest->strip.windows && kept->used < oldest->used))
            oldest = kept;
    }
    if (!best) {
        best = oldest;
        strip_free(&best->strip);
    }
    best->used = ++chronicle->reads;
    return &best->strip;
}

static void draw_up(struct hub *view, struct ledger_source *source, struct strip *strip)
{
    /* It gets the totals without the cost of rows. */
    static const struct caller nobody = { .role = ROLE_USER, .uid = -1 };
    struct ledger ledger;

    source->strip = strip;
    ledger_draw_up(&ledger, view, source, &nobody, LEDGER_BY_USER, strip->span);
    source->strip = NULL;
    ledger_free(&ledger);
    strip_finish(strip);
}

void chronicle_read(struct chronicle *chronicle, struct hub *view, struct ledger_source *source,
                    enum period period, struct span span, struct strip *strip)
{
    const int64_t window_ms = period_ms(period);
    const int64_t whole_ms = round_down(span.to_ms, window_ms);
    struct strip *kept = find_kept(chronicle, period, span.from_ms);
    struct strip rest;

    *strip = (struct strip){ 0 };
    strip_join(strip, kept);
    strip_cut(strip, (struct span){ round_down(span.from_ms, window_ms), whole_ms });
    strip_begin(&rest, (struct span){ max64(span.from_ms, strip->span.to_ms), span.to_ms },
                window_ms);
    draw_up(view, source, &rest);
    strip_join(strip, &rest);
    strip_cut(&rest,
              (struct span){ 0, min64(whole_ms, round_down(chronicle->settled_ms, window_ms)) });
    if (!store_failed(view->store))
        strip_join(kept, &rest);
    strip_cut(kept, (struct span){ kept->span.to_ms - MOST_WINDOWS * window_ms, CLOCK_MAX_MS });
    strip_free(&rest);
}
