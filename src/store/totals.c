#include "store/totals.h"

#include <math.h>

#include "base/number.h"
#include "store/internal.h"

#define ROWS_PER_STEP 1000

static void add_to_window(struct store *store, enum period period, int64_t time_ms, int64_t jobs_ms,
                          const struct totals *totals)
{
    const int64_t nodes_ms = totals->has_nodes ? jobs_ms : 0;
    const int64_t *of = totals->of;

    sql_run(store,
            "INSERT INTO totals VALUES (?1, ?2, ?3, ?4, ?3 * ?5, ?3 * ?6, ?4 * ?7, ?4 * ?8,"
            " ?4 * ?9, ?4 * ?10) ON CONFLICT DO UPDATE SET jobs_ms = jobs_ms + ?3,"
            " nodes_ms = nodes_ms + ?4, running = running + excluded.running,"
            " pending = pending + excluded.pending,"
            " cpus_allocated = cpus_allocated + excluded.cpus_allocated,"
            " cpu_count = cpu_count + excluded.cpu_count,"
            " gpus_allocated = gpus_allocated + excluded.gpus_allocated,"
            " gpu_count = gpu_count + excluded.gpu_count",
            SQL_ARGS(SQL_INT(period), SQL_INT(time_ms), SQL_INT(jobs_ms), SQL_INT(nodes_ms),
                     SQL_INT(of[TOTAL_RUNNING]), SQL_INT(of[TOTAL_PENDING]),
                     SQL_INT(of[TOTAL_CPUS_ALLOCATED]), SQL_INT(of[TOTAL_CPU_COUNT]),
                     SQL_INT(of[TOTAL_GPUS_ALLOCATED]), SQL_INT(of[TOTAL_GPU_COUNT])));
}

void store_add_totals(struct store *store, struct span span, const struct totals *totals)
{
    for (enum period period = 0; span_length_ms(span) && period < PERIOD_COUNT; period++) {
        const int64_t length_ms = period_ms(period);

        for (int64_t at = round_down(span.from_ms, length_ms); at < span.to_ms; at += length_ms)
            add_to_window(store, period, at,
                          span_length_ms(span_intersect(span, (struct span){ at, at + length_ms })),
                          totals);
    }
}

void store_visit_totals(struct store *store, enum period period, struct span span, int64_t step_ms,
                        void (*visit)(void *context, int64_t time_ms, const double *means),
                        void *context)
{
    sqlite3_stmt *row = sql_query(
        store,
        "SELECT time_ms / ?4 * ?4, total(running) / total(jobs_ms), total(pending) / "
        "total(jobs_ms),"
        " total(cpus_allocated) / total(nodes_ms), total(cpu_count) / total(nodes_ms),"
        " total(gpus_allocated) / total(nodes_ms), total(gpu_count) / total(nodes_ms)"
        " FROM totals WHERE period = ?1 AND time_ms >= ?2 AND time_ms < ?3 GROUP BY 1 ORDER BY 1",
        SQL_ARGS(SQL_INT(period), SQL_INT(span.from_ms), SQL_INT(span.to_ms), SQL_INT(step_ms)));

    while (sql_row(store, row)) {
        double means[TOTAL_COUNT];

        /* SQL's division by zero gives NULL. */
        for (int i = 0; i < TOTAL_COUNT; i++)
            means[i] = sqlite3_column_type(row, i + 1) == SQLITE_NULL
                           ? NAN
                           : sqlite3_column_double(row, i + 1);
        visit(context, sqlite3_column_int64(row, 0), means);
    }
}

bool totals_expire(struct store *store, enum period period, int64_t before_ms)
{
    return sql_run(store,
                   "DELETE FROM totals WHERE period = ?1 AND time_ms IN"
                   " (SELECT time_ms FROM totals WHERE period = ?1 AND time_ms <= ?2 LIMIT ?3)",
                   SQL_ARGS(SQL_INT(period), SQL_INT(before_ms - period_ms(period)),
                            SQL_INT(ROWS_PER_STEP))) > 0;
}
