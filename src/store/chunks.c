/* Compacted series. A chunk holds one metric of one node, GPU or job, at one period, for a fixed
 * stretch of time. Its row id leads with the time, so new chunks are appended and old ones go in
 * bulk. */
#include <math.h>

#include "base/number.h"
#include "model/fields.h"
#include "store/column.h"
#include "store/internal.h"

#define METRIC_BITS 11
#define TIME_SHIFT 42
#define MAX_POINTS 360
#define ROWS_PER_STEP 4000
#define RECORD_USE 1

_Static_assert(METRIC_END <= 1 << METRIC_BITS, "a metric's id must fit in a chunk's");

struct table {
    int64_t length_ms; /* of one chunk */
    const char *select, *put, *expire;
};

#define TABLE(name, length_ms)                                                                     \
    {                                                                                              \
        length_ms, "SELECT body FROM " name " WHERE id = ?",                                       \
            "INSERT OR REPLACE INTO " name " VALUES (?, ?)",                                       \
            "DELETE FROM " name " WHERE id IN (SELECT id FROM " name " WHERE id < ? LIMIT ?)"      \
    }

/* Frames are compacted an hour at a time, so the first three are normally written just once. */
static const struct table tables[PERIOD_COUNT] = {
    [PERIOD_10S] = TABLE("chunks_10s", HOUR_MS),   [PERIOD_60S] = TABLE("chunks_60s", HOUR_MS),
    [PERIOD_300S] = TABLE("chunks_300s", HOUR_MS), [PERIOD_1H] = TABLE("chunks_1h", DAY_MS),
    [PERIOD_1D] = TABLE("chunks_1d", 16 * DAY_MS),
};

static const struct table use_table = TABLE("uses", HOUR_MS);

static const struct field use_fields[] = {
    FIELD(struct use, gpu_id),      FIELD(struct use, owner.job_id),
    FIELD(struct use, owner.sluid), FIELD(struct use, span.from_ms),
    FIELD(struct use, span.to_ms),  FIELDS_END,
};

/* The first has an entry for every window, and the rest only for those with any time covered. */
enum {
    COVERED,
    MEAN,
    BELOW,
    ABOVE,
    COLUMNS
};

static int64_t chunk_id(const struct table *table, int64_t time_ms, int64_t subject,
                        enum metric metric)
{
    return time_ms / table->length_ms << TIME_SHIFT | subject << METRIC_BITS | metric;
}

static void encode(struct buf *out, const struct series *chunk, enum metric metric, int precision)
{
    const double resolution = metric_info(metric)->resolution;
    struct bit_writer writer = { .out = out };
    int64_t columns[COLUMNS][MAX_POINTS];
    size_t known = 0;

    for (size_t i = 0; i < chunk->count; i++) {
        const struct point *point = &chunk->points[i];

        columns[COVERED][i] = llround(point->covered_ms);
        if (!columns[COVERED][i])
            continue;
        columns[MEAN][known] = llround(point_mean(point) / resolution * precision);
        columns[BELOW][known] = columns[MEAN][known] / precision - llround(point->min / resolution);
        columns[ABOVE][known] = llround(point->max / resolution) - columns[MEAN][known] / precision;
        known++;
    }
    for (int column = 0; column < COLUMNS; column++)
        column_encode(&writer, columns[column], column == COVERED ? chunk->count : known);
    column_finish(&writer);
}

static bool decode(struct wire body, enum period period, enum metric metric, int64_t start_ms,
                   struct span clip, struct series *series)
{
    const double resolution = metric_info(metric)->resolution;
    const int precision = period_precision(period);
    const int64_t step_ms = period_ms(period);
    const size_t count = tables[period].length_ms / step_ms;
    struct bit_reader reader = { .at = body.at, .end = body.at + body.left };
    int64_t columns[COLUMNS][MAX_POINTS];
    size_t known = 0;

    column_decode(&reader, columns[COVERED], count);
    for (size_t i = 0; i < count; i++)
        known += columns[COVERED][i] > 0;
    for (int column = MEAN; column < COLUMNS; column++)
        column_decode(&reader, columns[column], known);
    for (size_t i = 0, at = 0; !reader.failed && i < count; i++, start_ms += step_ms) {
        struct point point;
        int64_t middle;

        if (columns[COVERED][i] <= 0)
            continue;
        middle = columns[MEAN][at] / precision;
        point = point_of((double)columns[MEAN][at] * resolution / precision,
                         (double)columns[COVERED][i]);
        point.min = (double)(middle - columns[BELOW][at]) * resolution;
        point.max = (double)(middle + columns[ABOVE][at]) * resolution;
        series_add(series, &point, (struct span){ start_ms, start_ms + step_ms }, clip);
        at++;
    }
    return !reader.failed;
}

void chunks_read(struct store *store, enum period period, int64_t subject, enum metric metric,
                 struct span span, struct series *series)
{
    const struct table *table = &tables[period];

    for (int64_t start_ms = round_down(span.from_ms, table->length_ms); start_ms < span.to_ms;
         start_ms += table->length_ms) {
        const int64_t id = chunk_id(table, start_ms, subject, metric);
        sqlite3_stmt *row = sql_query(store, table->select, SQL_ARGS(SQL_INT(id)));

        while (sql_row(store, row)) {
            if (!decode(sql_wire(row, 0), period, metric, start_ms, span, series))
                store_damaged(store, "chunk", id);
        }
    }
}

int64_t store_first_chunk_ms(struct store *store)
{
    const int64_t id = sql_number(store, "SELECT min(id) FROM chunks_10s", NULL);

    return id ? (id >> TIME_SHIFT) * tables[PERIOD_10S].length_ms : CLOCK_MAX_MS;
}

static void put(struct store *store, const struct table *table, int64_t id, const struct buf *body)
{
    sql_run(store, table->put, SQL_ARGS(SQL_INT(id), SQL_BLOB(body->data, body->length)));
}

void chunks_add_hour(struct store *store, int64_t subject, enum metric metric,
                     const struct series *hour)
{
    struct buf body = { 0 };

    for (enum period period = 0; period < PERIOD_COUNT; period++) {
        const struct table *table = &tables[period];
        const int64_t start_ms = round_down(hour->start_ms, table->length_ms);
        const struct span span = { start_ms, start_ms + table->length_ms };
        struct series chunk = series_create(span.from_ms, span.to_ms, period_ms(period));

        chunks_read(store, period, subject, metric, span, &chunk);
        for (size_t i = 0; i < hour->count; i++)
            point_merge(&chunk.points[(series_time_ms(hour, i) - start_ms) / chunk.step_ms],
                        &hour->points[i]);
        buf_truncate(&body, 0);
        encode(&body, &chunk, metric, period_precision(period));
        put(store, table, chunk_id(table, start_ms, subject, metric), &body);
        series_free(&chunk);
    }
    buf_free(&body);
}

void chunks_read_uses(struct store *store, int64_t node_id, struct span span, struct uses *uses)
{
    for (int64_t hour_ms = round_down(span.from_ms, HOUR_MS); hour_ms < span.to_ms;
         hour_ms += HOUR_MS) {
        const int64_t id = chunk_id(&use_table, hour_ms, node_id, METRIC_NONE);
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
    const int64_t id = chunk_id(&use_table, hour_ms, node_id, METRIC_NONE);
    struct buf body = { 0 };

    if (!uses->count)
        return;
    sql_bytes(store, use_table.select, SQL_ARGS(SQL_INT(id)), &body);
    vec_each (use, uses)
        fields_put_record(&body, RECORD_USE, use_fields, use);
    put(store, &use_table, id, &body);
    buf_free(&body);
}

static bool expire(struct store *store, const struct table *table, int64_t before_ms)
{
    return sql_run(store, table->expire,
                   SQL_ARGS(SQL_INT(chunk_id(table, before_ms, 0, METRIC_NONE)),
                            SQL_INT(ROWS_PER_STEP))) > 0;
}

bool chunks_expire(struct store *store, enum period period, int64_t before_ms)
{
    return expire(store, &tables[period], before_ms) ||
           (period == PERIOD_10S && expire(store, &use_table, before_ms));
}
