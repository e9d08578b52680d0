#include "store/intervals.h"

#include "base/number.h"
#include "store/internal.h"

#define RECORD_INTERVAL 1

void store_add_intervals(struct store *store, int64_t run_id, int64_t time_ms,
                         const struct intervals *intervals)
{
    struct span all = { CLOCK_MAX_MS, 0 };
    struct buf body = { 0 };

    vec_each (interval, intervals) {
        fields_put_record(&body, RECORD_INTERVAL, interval_fields, interval);
        all.from_ms = min64(all.from_ms, interval->from_ms);
        all.to_ms = max64(all.to_ms, interval->to_ms);
    }
    history_revise(store, all.from_ms);
    if (intervals->count)
        sql_run(store, "INSERT INTO intervals VALUES (?, ?, ?, ?, ?)",
                SQL_ARGS(SQL_INT(run_id), SQL_INT(time_ms), SQL_INT(all.from_ms),
                         SQL_INT(all.to_ms), SQL_BLOB(body.data, body.length)));
    buf_free(&body);
}

void store_drop_intervals_after(struct store *store, int64_t run_id, int64_t time_ms)
{
    sqlite3_stmt *row =
        sql_query(store, "DELETE FROM intervals WHERE run = ? AND time_ms > ? RETURNING from_ms",
                  SQL_ARGS(SQL_INT(run_id), SQL_INT(time_ms)));

    while (sql_row(store, row))
        history_revise(store, sqlite3_column_int64(row, 0));
}

void store_find_intervals(struct store *store, int64_t run_id, struct span span,
                          struct intervals *intervals)
{
    sqlite3_stmt *row =
        sql_query(store, "SELECT body FROM intervals WHERE run = ? AND to_ms > ? AND from_ms < ?",
                  SQL_ARGS(SQL_INT(run_id), SQL_INT(span.from_ms), SQL_INT(span.to_ms)));

    while (sql_row(store, row)) {
        struct wire in = sql_wire(row, 0);
        struct wire body;
        uint64_t type;

        while (wire_record(&in, &type, &body)) {
            if (type == RECORD_INTERVAL)
                fields_decode(&in, body, interval_fields, vec_push(intervals));
        }
        if (in.failed)
            store_damaged(store, "the states of run", run_id);
    }
}
