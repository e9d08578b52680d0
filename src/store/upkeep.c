#include "store/upkeep.h"

#include "base/number.h"
#include "store/internal.h"

#define ROWS_PER_STEP 1000

static void advance_final(struct store *store, int64_t final_ms)
{
    store->final_ms = final_ms;
    store_set_number(store, "final_ms", final_ms);
    /* A repeat of a frame this old is refused for its age. */
    sql_run(store, "DELETE FROM received WHERE newest_ms <= ?", SQL_ARGS(SQL_INT(final_ms)));
}

static bool expire_edges(struct store *store, enum period period, int64_t before_ms)
{
    return sql_run(store,
                   "DELETE FROM edges WHERE rowid IN"
                   " (SELECT rowid FROM edges WHERE period = ? AND time_ms <= ? LIMIT ?)",
                   SQL_ARGS(SQL_INT(period), SQL_INT(before_ms - period_ms(period)),
                            SQL_INT(ROWS_PER_STEP))) > 0;
}

static bool expire_one_run(struct store *store, int64_t before_ms)
{
    const int64_t id = sql_number(
        store, "SELECT id FROM runs WHERE end_s BETWEEN 1 AND ? AND judged AND NOT listed LIMIT 1",
        SQL_ARGS(SQL_INT(before_ms / SECOND_MS)));

    if (id) {
        store_delete_run(store, id);
        reclaims_forget(store, id);
        history_forget(store, before_ms);
    }
    return id;
}

bool store_upkeep(struct store *store, const struct retention *retention, int64_t now_ms,
                  int64_t polled_ms, bool may_expire)
{
    const int64_t final_ms =
        round_down(max64(now_ms - retention->series_ms[PERIOD_10S], 0), HOUR_MS);
    int64_t oldest_ms = final_ms;
    enum sealed sealed;

    if (compact_one_node(store, now_ms))
        return true;
    if (!may_expire)
        return false;
    if (final_ms > store->final_ms)
        advance_final(store, final_ms);
    sealed = edges_seal_one_run(store, polled_ms);
    if (sealed == SEALED_NOT_YET)
        return false;
    if (sealed == SEALED_ONE || chunks_expire(store, PERIOD_10S, store->final_ms) ||
        totals_expire(store, PERIOD_10S, store->final_ms))
        return true;
    for (enum period period = PERIOD_60S; period < PERIOD_COUNT; period++) {
        const int64_t before_ms = max64(now_ms - retention->series_ms[period], 0);

        if (chunks_expire(store, period, before_ms) || expire_edges(store, period, before_ms) ||
            totals_expire(store, period, before_ms))
            return true;
        oldest_ms = min64(oldest_ms, before_ms - period_ms(period));
    }
    return tenants_expire(store, oldest_ms) || deliveries_expire(store, now_ms) ||
           events_expire(store, now_ms - retention->events_ms) ||
           alerts_expire(store, now_ms - retention->events_ms) ||
           expire_one_run(store, now_ms - retention->jobs_ms) ||
           history_expire(store, now_ms - retention->jobs_ms);
}
