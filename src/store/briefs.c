#include "store/briefs.h"

#include "store/internal.h"

#define RUNS_PER_STEP 64

struct written {
    int64_t end_s, run_id;
    struct buf body;
};

bool store_write_briefs(struct store *store,
                        void (*write)(void *context, const struct stored_run *stored,
                                      struct buf *body),
                        void *context)
{
    struct written all[RUNS_PER_STEP] = { 0 };
    sqlite3_stmt *row =
        sql_query(store,
                  "SELECT id, runs.body, judged, summary, briefs.end_s"
                  " FROM briefs INDEXED BY briefs_wanted CROSS JOIN runs ON id = run"
                  " WHERE briefs.body IS NULL AND judged LIMIT ?",
                  SQL_ARGS(SQL_INT(RUNS_PER_STEP)));
    struct written *end = all;

    for (; sql_row(store, row); end++) {
        struct stored_run stored = { 0 };

        /* A damaged run gets an empty one. It must not fail the upkeep, only those who ask for it.
         */
        if (runs_decode(row, &stored))
            write(context, &stored, &end->body);
        end->end_s = sqlite3_column_int64(row, 4);
        end->run_id = stored.run.id;
        stored_run_free(&stored);
    }
    for (struct written *one = all; one < end; one++) {
        sql_run(store, "UPDATE briefs SET body = ? WHERE end_s = ? AND run = ?",
                SQL_ARGS(SQL_BLOB(one->body.data, one->body.length), SQL_INT(one->end_s),
                         SQL_INT(one->run_id)));
        buf_free(&one->body);
    }
    return end > all;
}

void store_visit_briefs(struct store *store, int64_t since_s,
                        void (*visit)(void *context, int64_t run_id, struct wire body),
                        void *context)
{
    sqlite3_stmt *row =
        sql_query(store, "SELECT run, body FROM briefs WHERE end_s >= ? ORDER BY end_s, run",
                  SQL_ARGS(SQL_INT(since_s)));

    while (sql_row(store, row))
        visit(context, sqlite3_column_int64(row, 0), sql_wire(row, 1));
}
