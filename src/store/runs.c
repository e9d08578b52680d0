#include "store/runs.h"

#include "base/number.h"
#include "store/internal.h"
#include "store/intervals.h"

#define SELECT_RUNS "SELECT id, body, judged, summary FROM runs "

void stored_run_free(struct stored_run *stored)
{
    run_free(&stored->run);
    summary_free(&stored->summary);
}

void stored_runs_free(struct stored_runs *runs)
{
    vec_each (stored, runs)
        stored_run_free(stored);
    vec_free(runs);
}

/* sealed_ms is 0 before the run starts, then moves along with the expiry, and is -1 when done. */
void store_save_run(struct store *store, struct run *run)
{
    const struct job *job = &run->job;
    struct buf body = { 0 };

    run_encode(&body, run);
    run->id = sql_number(
        store,
        "INSERT INTO runs (job_id, submit_s, cluster, family, end_s, listed, sealed_ms, body)"
        " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (job_id, submit_s, cluster)"
        " DO UPDATE SET family = ?4, end_s = ?5, listed = ?6, body = ?8,"
        " sealed_ms = CASE sealed_ms WHEN 0 THEN ?7 ELSE sealed_ms END RETURNING id",
        SQL_ARGS(SQL_INT(job->job_id), SQL_INT(job->submit_s), SQL_TEXT(job->cluster),
                 SQL_INT(run_family(run)), SQL_INT(job->end_s), SQL_INT(run->listed),
                 SQL_INT(job->start_s * SECOND_MS), SQL_BLOB(body.data, body.length)));
    buf_free(&body);
}

static void delete_nodes(struct store *store, int64_t id)
{
    sql_run(store, "DELETE FROM run_nodes WHERE run = ?", SQL_ARGS(SQL_INT(id)));
}

static void delete_checkpoints_after(struct store *store, int64_t id, int64_t time_ms)
{
    sql_run(store, "DELETE FROM checkpoints WHERE run = ? AND time_ms > ?",
            SQL_ARGS(SQL_INT(id), SQL_INT(time_ms)));
}

void store_delete_run(struct store *store, int64_t id)
{
    sql_run(store, "DELETE FROM runs WHERE id = ?", SQL_ARGS(SQL_INT(id)));
    store_drop_intervals_after(store, id, 0);
    runs_make_final(store, id);
}

void runs_make_final(struct store *store, int64_t id)
{
    delete_nodes(store, id);
    delete_checkpoints_after(store, id, 0);
}

bool runs_decode(sqlite3_stmt *row, struct stored_run *stored)
{
    struct wire body = sql_wire(row, 1);
    struct wire summary = sql_wire(row, 3);

    stored->run.id = sqlite3_column_int64(row, 0);
    stored->judged = sqlite3_column_int(row, 2);
    run_decode(&body, &stored->run);
    summary_decode(&summary, &stored->summary);
    return !body.failed && !summary.failed;
}

static void decode(struct store *store, sqlite3_stmt *row, struct stored_run *stored)
{
    if (!runs_decode(row, stored))
        store_damaged(store, "run", stored->run.id);
}

static void find(struct store *store, const char *sql, const struct sql_value *args,
                 struct stored_runs *runs)
{
    for (sqlite3_stmt *row = sql_query(store, sql, args); sql_row(store, row);)
        decode(store, row, vec_push(runs));
}

void store_find_run(struct store *store, int64_t id, struct stored_runs *runs)
{
    find(store, SELECT_RUNS "WHERE id = ?", SQL_ARGS(SQL_INT(id)), runs);
}

void store_find_runs(struct store *store, int64_t job_id, struct stored_runs *runs)
{
    find(store,
         SELECT_RUNS "WHERE job_id = ?1 OR (family = ?1 AND family > 0) ORDER BY submit_s, id",
         SQL_ARGS(SQL_INT(job_id)), runs);
}

void store_find_own_runs(struct store *store, int64_t job_id, struct stored_runs *runs)
{
    find(store, SELECT_RUNS "WHERE job_id = ? ORDER BY submit_s", SQL_ARGS(SQL_INT(job_id)), runs);
}

void store_find_last_of_family(struct store *store, int64_t family, struct stored_runs *runs)
{
    find(store, SELECT_RUNS "WHERE family = ? AND family > 0 ORDER BY id DESC LIMIT 1",
         SQL_ARGS(SQL_INT(family)), runs);
}

void store_find_open_runs(struct store *store, struct stored_runs *runs)
{
    find(store, SELECT_RUNS "WHERE listed OR NOT judged", NULL, runs);
}

void store_find_judged_runs(struct store *store, const char *node, int64_t after_ms,
                            struct stored_runs *runs)
{
    find(store, SELECT_RUNS "WHERE id IN (SELECT run FROM run_nodes WHERE node = ? AND end_s > ?)",
         SQL_ARGS(SQL_TEXT(node), SQL_INT(after_ms / SECOND_MS)), runs);
}

void runs_find_unsealed(struct store *store, struct stored_runs *runs)
{
    find(store, SELECT_RUNS "WHERE sealed_ms > 0 AND sealed_ms < ? LIMIT 1",
         SQL_ARGS(SQL_INT(store->final_ms)), runs);
}

#define ENDED_ON                                                                                   \
    SELECT_RUNS "WHERE id IN (SELECT run FROM run_nodes WHERE node = ? AND end_s >= ? AND end_s "  \
                "< ?"

void store_find_runs_ended_on(struct store *store, const char *node, struct span span, bool latest,
                              int64_t limit, struct stored_runs *runs)
{
    find(store,
         latest ? ENDED_ON " ORDER BY end_s DESC LIMIT ?)" : ENDED_ON " ORDER BY end_s LIMIT ?)",
         SQL_ARGS(SQL_TEXT(node), SQL_INT(span.from_ms / SECOND_MS),
                  SQL_INT(span.to_ms / SECOND_MS), SQL_INT(limit)),
         runs);
}

void store_visit_runs(struct store *store, int64_t since_s,
                      void (*visit)(void *context, const struct stored_run *stored), void *context)
{
    sqlite3_stmt *row =
        sql_query(store, SELECT_RUNS "WHERE end_s = 0 OR end_s >= ?", SQL_ARGS(SQL_INT(since_s)));

    while (sql_row(store, row)) {
        struct stored_run stored = { 0 };

        decode(store, row, &stored);
        visit(context, &stored);
        stored_run_free(&stored);
    }
}

static void visit_bare(struct store *store, const char *sql, int64_t since_s,
                       void (*visit)(void *context, struct run *run), void *context)
{
    sqlite3_stmt *row = sql_query(store, sql, SQL_ARGS(SQL_INT(since_s)));

    while (sql_row(store, row)) {
        struct stored_run stored = { 0 };

        decode(store, row, &stored);
        visit(context, &stored.run);
        stored_run_free(&stored);
    }
}

void store_visit_bare_runs(struct store *store, int64_t since_s,
                           void (*visit)(void *context, struct run *run), void *context)
{
    visit_bare(store, "SELECT id, body, judged, NULL FROM runs WHERE end_s = 0 OR end_s >= ?",
               since_s, visit, context);
}

void store_visit_ended_runs(struct store *store, int64_t since_s,
                            void (*visit)(void *context, struct run *run), void *context)
{
    visit_bare(store, "SELECT id, body, judged, NULL FROM runs WHERE end_s >= max(?, 1)", since_s,
               visit, context);
}

void store_save_summary(struct store *store, const struct run *run, const struct summary *summary)
{
    struct strings nodes = { 0 };
    struct buf body = { 0 };

    summary_encode(&body, summary);
    sql_run(store, "UPDATE runs SET judged = 1, summary = ? WHERE id = ?",
            SQL_ARGS(SQL_BLOB(body.data, body.length), SQL_INT(run->id)));
    /* So that a late frame can find the runs that it bears on. */
    if (run->allocations.count && run->job.end_s * SECOND_MS > store->final_ms)
        run_gpu_nodes(run, &nodes);
    vec_each (node, &nodes)
        sql_run(store, "INSERT OR IGNORE INTO run_nodes VALUES (?, ?, ?)",
                SQL_ARGS(SQL_TEXT(*node), SQL_INT(run->job.end_s), SQL_INT(run->id)));
    strings_free(&nodes);
    buf_free(&body);
}

void store_reopen_run(struct store *store, int64_t id, int64_t from_ms)
{
    if (sql_run(store, "UPDATE runs SET judged = 0 WHERE id = ? AND judged", SQL_ARGS(SQL_INT(id))))
        delete_nodes(store, id);
    from_ms = max64(from_ms, store->final_ms);
    delete_checkpoints_after(store, id, from_ms);
    store_drop_intervals_after(store, id, min64(from_ms, INTERVALS_LAST_MS - 1));
}

void store_save_checkpoint(struct store *store, int64_t id, int64_t time_ms, const struct buf *body)
{
    sql_run(store, "INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?)",
            SQL_ARGS(SQL_INT(id), SQL_INT(time_ms), SQL_BLOB(body->data, body->length)));
}

void store_load_checkpoint(struct store *store, int64_t id, int64_t until_ms, struct buf *body)
{
    sql_bytes(
        store,
        "SELECT body FROM checkpoints WHERE run = ? AND time_ms <= ? ORDER BY time_ms DESC LIMIT 1",
        SQL_ARGS(SQL_INT(id), SQL_INT(until_ms)), body);
}
