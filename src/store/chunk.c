#include "store/chunk.h"

#include "store/column.h"

#define METRIC_BITS 11
#define TIME_SHIFT 42

/* A body starts with these bits. Before store version 5 they were a width, and never this one. */
#define LAYOUT_BITS 6
#define LAYOUT_MARK 63

_Static_assert(METRIC_END <= 1 << METRIC_BITS, "a metric's id must fit in a chunk's");

/* The first has an entry for every window, and the rest only for those with any time covered. */
enum {
    COVERED,
    MEAN,
    BELOW,
    ABOVE,
    COLUMNS
};

/* Frames are compacted an hour at a time, so the first three are normally written just once. */
int64_t chunk_length_ms(enum period period)
{
    return period == PERIOD_1D ? 16 * DAY_MS : period == PERIOD_1H ? DAY_MS : HOUR_MS;
}

size_t chunk_cell_count(enum period period)
{
    return chunk_length_ms(period) / period_ms(period);
}

int64_t chunk_id(enum period period, int64_t time_ms, int64_t subject, enum metric metric)
{
    return time_ms / chunk_length_ms(period) << TIME_SHIFT | subject << METRIC_BITS | metric;
}

struct chunk_key chunk_key_of(enum period period, int64_t id)
{
    return (struct chunk_key){ period, (id >> TIME_SHIFT) * chunk_length_ms(period),
                               (id & ((INT64_C(1) << TIME_SHIFT) - 1)) >> METRIC_BITS,
                               metric_with_id(id & ((1 << METRIC_BITS) - 1)) };
}

/* As llround, without a call for each value. */
static int64_t nearest(double value)
{
    const int64_t whole = (int64_t)value;
    const double rest = value - (double)whole;

    return whole + (rest >= 0.5) - (rest <= -0.5);
}

struct cell_of_chunk chunk_cell(const struct point *point, enum metric metric, enum period period)
{
    const double resolution = metric_info(metric)->resolution;
    const int64_t covered_ms = nearest(point->covered_ms);

    if (!covered_ms)
        return (struct cell_of_chunk){ 0 };
    return (struct cell_of_chunk){
        covered_ms, nearest(point->sum / point->covered_ms / resolution * period_precision(period)),
        nearest(point->min / resolution), nearest(point->max / resolution)
    };
}

void chunk_add_to(const struct chunk *chunk, struct span clip, struct series *series)
{
    const double resolution = metric_info(chunk->key.metric)->resolution;
    const int precision = period_precision(chunk->key.period);
    const int64_t step_ms = period_ms(chunk->key.period);
    const size_t count = chunk_cell_count(chunk->key.period);
    int64_t start_ms = chunk->key.start_ms;

    for (size_t i = 0; i < count; i++, start_ms += step_ms) {
        const struct cell_of_chunk *cell = &chunk->cells[i];
        struct point point;

        if (cell->covered_ms <= 0)
            continue;
        point = point_of((double)cell->mean * resolution / precision, (double)cell->covered_ms);
        point.min = (double)cell->min * resolution;
        point.max = (double)cell->max * resolution;
        series_add(series, &point, (struct span){ start_ms, start_ms + step_ms }, clip);
    }
}

void chunk_encode(struct buf *out, const struct chunk *chunk)
{
    const int precision = period_precision(chunk->key.period);
    const size_t count = chunk_cell_count(chunk->key.period);
    struct bit_writer writer = { .out = out };
    int64_t columns[COLUMNS][CHUNK_MAX_CELLS];
    size_t known = 0;

    for (size_t i = 0; i < count; i++) {
        const struct cell_of_chunk *cell = &chunk->cells[i];
        int64_t middle;

        columns[COVERED][i] = cell->covered_ms;
        if (cell->covered_ms <= 0)
            continue;
        columns[MEAN][known] = cell->mean;
        middle = precision == 1 ? cell->mean : cell->mean / precision;
        columns[BELOW][known] = middle - cell->min;
        columns[ABOVE][known] = cell->max - middle;
        known++;
    }
    bits_put(&writer, LAYOUT_MARK, LAYOUT_BITS);
    column_encode(&writer, columns[COVERED], count, period_ms(chunk->key.period));
    for (int column = MEAN; column < COLUMNS; column++)
        column_encode(&writer, columns[column], known, 0);
    bits_finish(&writer);
}

static void decode_column(struct bit_reader *reader, bool is_old, int64_t *values, size_t count,
                          int64_t usual)
{
    if (is_old)
        column_decode_blocks(reader, values, count);
    else
        column_decode(reader, values, count, usual);
}

bool chunk_decode(struct wire body, struct chunk_key key, struct chunk *chunk)
{
    const int precision = period_precision(key.period);
    const size_t count = chunk_cell_count(key.period);
    struct bit_reader reader = { .at = body.at, .end = body.at + body.left };
    const bool is_old = body.left && (*body.at & LAYOUT_MARK) != LAYOUT_MARK;
    int64_t columns[COLUMNS][CHUNK_MAX_CELLS];
    size_t known = 0;

    bits_get(&reader, is_old ? 0 : LAYOUT_BITS);
    decode_column(&reader, is_old, columns[COVERED], count, period_ms(key.period));
    for (size_t i = 0; i < count; i++)
        known += columns[COVERED][i] > 0;
    for (int column = MEAN; column < COLUMNS; column++)
        decode_column(&reader, is_old, columns[column], known, 0);
    chunk->key = key;
    for (size_t i = 0, at = 0; !reader.failed && i < count; i++) {
        int64_t middle;

        chunk->cells[i] = (struct cell_of_chunk){ 0 };
        if (columns[COVERED][i] <= 0)
            continue;
        middle = columns[MEAN][at] / precision;
        chunk->cells[i] =
            (struct cell_of_chunk){ columns[COVERED][i], columns[MEAN][at],
                                    middle - columns[BELOW][at], middle + columns[ABOVE][at] };
        at++;
    }
    return !reader.failed;
}

uint16_t chunk_checksum(const struct chunk *chunk)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < chunk_cell_count(chunk->key.period); i++) {
        const struct cell_of_chunk *cell = &chunk->cells[i];
        const int64_t values[] = { cell->covered_ms, cell->mean, cell->min, cell->max };

        for (size_t at = 0; at < COUNT_OF(values); at++) {
            hash = (hash + (uint64_t)values[at] + 1) * UINT64_C(0x9e3779b97f4a7c15);
            hash ^= hash >> 32;
        }
    }
    return hash >> 48;
}
