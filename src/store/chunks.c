/* The tables of compacted series. A chunk's row id leads with the time, so new chunks are appended
 * and old ones go in bulk. */
#include "base/number.h"
#include "model/fields.h"
#include "store/internal.h"

#define ROWS_PER_STEP 4000
#define RECORD_USE 1

const struct id_table chunk_tables[PERIOD_COUNT] = ID_TABLES("chunks");
static const struct id_table use_table = ID_TABLE("uses");

const struct field use_fields[] = {
    FIELD(struct use, gpu_id),      FIELD(struct use, owner.job_id),
    FIELD(struct use, owner.sluid), FIELD(struct use, span.from_ms),
    FIELD(struct use, span.to_ms),  FIELDS_END,
};

void chunks_merge(struct store *store, struct wire body, struct chunk_key key, struct span span,
                  struct series *series)
{
    struct chunk chunk;

    if (chunk_decode(body, key, &chunk))
        chunk_add_to(&chunk, span, series);
    else
        store_damaged(store, "chunk", chunk_id_of(&key));
}

void chunks_read(struct store *store, enum period period, int64_t subject, enum metric metric,
                 struct span span, struct series *series)
{
    const int64_t length_ms = chunk_length_ms(period);
    struct chunk_key key = { period, round_down(span.from_ms, length_ms), subject, metric };

    for (; key.start_ms < span.to_ms; key.start_ms += length_ms) {
        const int64_t id = chunk_id_of(&key);
        sqlite3_stmt *row = sql_query(store, chunk_tables[period].select, SQL_ARGS(SQL_INT(id)));

        while (sql_row(store, row))
            chunks_merge(store, sql_wire(row, 0), key, span, series);
    }
}

int64_t chunks_first_ms(struct store *store, const struct id_table tables[PERIOD_COUNT],
                        enum period period, int64_t from_ms)
{
    const int64_t id = sql_number(store, tables[period].first,
                                  SQL_ARGS(SQL_INT(chunk_id(period, from_ms, 0, METRIC_NONE))));

    return id ? chunk_key_of(period, id).start_ms : CLOCK_MAX_MS;
}

int64_t store_first_chunk_ms(struct store *store)
{
    return min64(chunks_first_ms(store, chunk_tables, PERIOD_10S, 0),
                 chunks_first_ms(store, receipt_tables, PERIOD_10S, 0));
}

static void put(struct store *store, const struct id_table *table, int64_t id,
                const struct buf *body)
{
    sql_run(store, table->put, SQL_ARGS(SQL_INT(id), SQL_BLOB(body->data, body->length)));
}

/* Each window of more lies within one of series. */
static void merge_finer(struct series *series, const struct series *more)
{
    size_t at = (more->start_ms - series->start_ms) / series->step_ms;

    for (size_t i = 0; i < more->count; i++) {
        at += series_time_ms(more, i) >= series_time_ms(series, at + 1);
        point_merge(&series->points[at], &more->points[i]);
    }
}

void chunks_add(struct store *store, struct chunk_key key, const struct series *more)
{
    const struct span span = { key.start_ms, key.start_ms + chunk_length_ms(key.period) };
    struct series all = series_create(span.from_ms, span.to_ms, period_ms(key.period));
    struct buf body = { 0 };
    struct chunk chunk;

    chunks_read(store, key.period, key.subject, key.metric, span, &all);
    merge_finer(&all, more);
    chunk.key = key;
    for (size_t i = 0; i < all.count; i++)
        chunk.cells[i] = chunk_cell(&all.points[i], key.metric, key.period);
    chunk_encode(&body, &chunk);
    put(store, &chunk_tables[key.period], chunk_id_of(&key), &body);
    series_free(&all);
    buf_free(&body);
}

void chunks_add_hour(struct store *store, int64_t subject, enum metric metric,
                     const struct series *hour)
{
    const int64_t start_ms = hour->start_ms;
    struct series finer = { 0 };

    chunks_add(store, (struct chunk_key){ PERIOD_10S, start_ms, subject, metric }, hour);
    for (enum period period = PERIOD_60S; period < PERIOD_COUNT; period++) {
        const int64_t block_ms = round_down(start_ms, chunk_length_ms(period));
        struct series rolled = series_create(start_ms, start_ms + HOUR_MS, period_ms(period));

        merge_finer(&rolled, finer.points ? &finer : hour);
        chunks_add(store, (struct chunk_key){ period, block_ms, subject, metric }, &rolled);
        series_free(&finer);
        finer = rolled;
    }
    series_free(&finer);
}

void chunks_read_uses(struct store *store, int64_t node_id, struct span span, struct uses *uses)
{
    for (int64_t hour_ms = round_down(span.from_ms, HOUR_MS); hour_ms < span.to_ms;
         hour_ms += HOUR_MS) {
        const int64_t id = chunk_id(PERIOD_10S, hour_ms, node_id, METRIC_NONE);
        sqlite3_stmt *row = sql_query(store, use_table.select, SQL_ARGS(SQL_INT(id)));

        while (sql_row(store, row)) {
            struct wire in = sql_wire(row, 0);
            struct wire body;
            uint64_t type;

            while (wire_record(&in, &type, &body))
                fields_decode(&in, body, use_fields, vec_push(uses));
            if (in.failed)
                store_damaged(store, "list of processes", id);
        }
    }
}

void chunks_add_uses(struct store *store, int64_t node_id, int64_t hour_ms, const struct uses *uses)
{
    const int64_t id = chunk_id(PERIOD_10S, hour_ms, node_id, METRIC_NONE);
    struct buf body = { 0 };

    if (!uses->count)
        return;
    sql_bytes(store, use_table.select, SQL_ARGS(SQL_INT(id)), &body);
    vec_each (use, uses)
        fields_put_record(&body, RECORD_USE, use_fields, use);
    put(store, &use_table, id, &body);
    buf_free(&body);
}

static bool expire(struct store *store, const struct id_table *table, int64_t before_id)
{
    return sql_run(store, table->expire, SQL_ARGS(SQL_INT(before_id), SQL_INT(ROWS_PER_STEP))) > 0;
}

bool chunks_expire(struct store *store, enum period period, int64_t before_ms)
{
    const int64_t before_id = chunk_id(period, before_ms, 0, METRIC_NONE);

    return expire(store, &chunk_tables[period], before_id) ||
           expire(store, &receipt_tables[period], before_id) ||
           (period == PERIOD_10S && expire(store, &use_table, before_id));
}
