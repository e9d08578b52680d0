#include "store/history.h"

#include "base/number.h"
#include "store/internal.h"

#define ROWS_PER_STEP 1000

#define TOPIC(topic) SQL_INT((topic).kind), SQL_TEXT((topic).name), SQL_INT((topic).slurm_index)
#define OF_TOPIC "FROM spells WHERE kind = ?1 AND name = ?2 AND slurm_index = ?3"

static struct span span_at(sqlite3_stmt *row, int column)
{
    return (struct span){ sqlite3_column_int64(row, column),
                          sqlite3_column_int64(row, column + 1) };
}

void store_find_eras(struct store *store, struct span span, struct eras *eras)
{
    sqlite3_stmt *row = sql_query(store,
                                  "SELECT id, from_ms, to_ms, node, gpu_count, gpu_type,"
                                  " partitions, down FROM eras WHERE to_ms > ? AND from_ms < ?",
                                  SQL_ARGS(SQL_INT(span.from_ms), SQL_INT(span.to_ms)));

    while (sql_row(store, row))
        *vec_push(eras) = (struct era){
            .id = sqlite3_column_int64(row, 0),
            .span = span_at(row, 1),
            .node = xstrdup(sql_text(row, 3)),
            .gpu_count = sqlite3_column_int64(row, 4),
            .gpu_type = xstrdup(sql_text(row, 5)),
            .partitions = xstrdup(sql_text(row, 6)),
            .is_down = sqlite3_column_int(row, 7),
        };
}

void eras_free(struct eras *eras)
{
    vec_each (era, eras) {
        free(era->node);
        free(era->gpu_type);
        free(era->partitions);
    }
    vec_free(eras);
}

void store_add_era(struct store *store, const struct era *era)
{
    if (!store_get_number(store, "complete_ms"))
        store_set_number(store, "complete_ms", era->span.from_ms);
    history_revise(store, era->span.from_ms);
    sql_run(store, "INSERT INTO eras VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            SQL_ARGS(SQL_INT(era->span.from_ms), SQL_INT(era->span.to_ms), SQL_TEXT(era->node),
                     SQL_INT(era->gpu_count), SQL_TEXT(era->gpu_type), SQL_TEXT(era->partitions),
                     SQL_INT(era->is_down)));
}

void store_end_era(struct store *store, int64_t id, int64_t time_ms)
{
    history_revise(store, time_ms);
    sql_run(store, "UPDATE eras SET to_ms = ? WHERE id = ?",
            SQL_ARGS(SQL_INT(time_ms), SQL_INT(id)));
}

int64_t store_history_start_ms(struct store *store)
{
    return store_get_number(store, "complete_ms");
}

void history_revise(struct store *store, int64_t from_ms)
{
    store->revised_ms = min64(store->revised_ms, from_ms);
}

int64_t store_take_revised_ms(struct store *store)
{
    const int64_t revised_ms = store->revised_ms;

    store->revised_ms = CLOCK_MAX_MS;
    return revised_ms;
}

void history_forget(struct store *store, int64_t before_ms)
{
    const int64_t start_ms = store_history_start_ms(store);

    if (start_ms && start_ms < before_ms)
        store_set_number(store, "complete_ms", before_ms);
}

bool history_expire(struct store *store, int64_t before_ms)
{
    const struct sql_value *args = SQL_ARGS(SQL_INT(before_ms), SQL_INT(ROWS_PER_STEP));
    const bool any =
        sql_run(store, "DELETE FROM eras WHERE id IN (SELECT id FROM eras WHERE to_ms < ? LIMIT ?)",
                args) ||
        sql_run(store,
                "DELETE FROM spells WHERE id IN (SELECT id FROM spells WHERE to_ms < ? LIMIT ?)",
                args);

    if (any)
        history_forget(store, before_ms);
    return any;
}

void store_add_spell(struct store *store, struct topic topic, struct span span)
{
    const struct sql_value *touching =
        SQL_ARGS(TOPIC(topic), SQL_INT(span.from_ms), SQL_INT(span.to_ms));
    sqlite3_stmt *row = sql_query(
        store, "DELETE " OF_TOPIC " AND to_ms >= ?4 AND from_ms <= ?5 RETURNING from_ms, to_ms",
        touching);

    history_revise(store, span.from_ms);
    while (sql_row(store, row)) {
        span.from_ms = min64(span.from_ms, span_at(row, 0).from_ms);
        span.to_ms = max64(span.to_ms, span_at(row, 0).to_ms);
    }
    sql_run(store, "INSERT INTO spells VALUES (NULL, ?, ?, ?, ?, ?)",
            SQL_ARGS(TOPIC(topic), SQL_INT(span.from_ms), SQL_INT(span.to_ms)));
}

struct span store_last_spell(struct store *store, struct topic topic)
{
    sqlite3_stmt *row =
        sql_query(store, "SELECT from_ms, to_ms " OF_TOPIC " ORDER BY to_ms DESC LIMIT 1",
                  SQL_ARGS(TOPIC(topic)));
    struct span span = { 0, 0 };

    while (sql_row(store, row))
        span = span_at(row, 0);
    return span;
}

void store_visit_spells(struct store *store, enum spell_kind kind, struct span span,
                        void (*visit)(void *context, struct topic topic, struct span spell),
                        void *context)
{
    sqlite3_stmt *row =
        sql_query(store,
                  "SELECT name, slurm_index, from_ms, to_ms FROM spells"
                  " WHERE kind = ? AND to_ms > ? AND from_ms < ? ORDER BY name, slurm_index, to_ms",
                  SQL_ARGS(SQL_INT(kind), SQL_INT(span.from_ms), SQL_INT(span.to_ms)));

    while (sql_row(store, row))
        visit(context, (struct topic){ kind, sql_text(row, 0), sqlite3_column_int64(row, 1) },
              span_at(row, 2));
}
