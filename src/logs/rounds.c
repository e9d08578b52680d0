#include "logs/rounds.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"

/* No tool takes longer from one GPU of a round to the next. */
#define SLOWEST_ROW_MS INT64_C(900)

/* Rounds that follow each other without a pause have rows no further apart than this. */
#define QUICK_ROW_MS 50

static int64_t pause_before(const struct row *row)
{
    if (!text_equal(row->host, row[-1].host))
        return DAY_MS;
    if (row->time_ms == ROW_NO_TIME || row[-1].time_ms == ROW_NO_TIME)
        return 0;
    return llabs(row->time_ms - row[-1].time_ms);
}

static bool starts_round(const struct rounds *rounds, const struct row *row)
{
    if (rounds->clue == ROUNDS_HEADERS)
        return row->follows_header;
    return rounds->clue == ROUNDS_TIMES && pause_before(row) > rounds->pause_ms;
}

/* The share of the rows that are in rounds of the right size. The last round may be cut short. */
static double regularity(const struct rounds *rounds, const struct rows *rows)
{
    size_t start = 0, regular = 0;

    for (size_t i = 1; i < rows->count; i++) {
        if (!starts_round(rounds, &rows->items[i]))
            continue;
        regular += i - start == rounds->size ? rounds->size : 0;
        start = i;
    }
    if (regular && rows->count - start <= rounds->size)
        regular += rows->count - start;
    return (double)regular / (double)rows->count;
}

static bool differ_in(const struct row *a, const struct row *b, enum metric metric, double by)
{
    return row_has(a, metric) && row_has(b, metric) &&
           fabs(a->values[metric] - b->values[metric]) >= by;
}

/* Only by what seldom changes between two samples of one GPU. */
static bool differ(const struct row *a, const struct row *b)
{
    return differ_in(a, b, METRIC_GPU_MEM_USED, 1) || differ_in(a, b, METRIC_GPU_MEM_FREE, 1) ||
           differ_in(a, b, METRIC_GPU_MEM_TOTAL, 1) || differ_in(a, b, METRIC_GPU_TEMPERATURE, 3) ||
           !text_equal(a->model, b->model);
}

static size_t size_by_values(const struct rows *rows)
{
    double least = 1;

    for (size_t lag = 1; lag <= ROUNDS_MAX_GPUS / 2 && 5 * lag <= rows->count; lag++) {
        size_t count = 0;
        double share;

        for (size_t i = lag; i < rows->count; i++)
            count += differ(&rows->items[i], &rows->items[i - lag]);
        share = (double)count / (double)(rows->count - lag);
        if (lag > 1 && share < least / 4)
            return lag;
        least = fmin(least, share);
        if (least < 0.2)
            break;
    }
    return 1;
}

static int compare_descending(const void *a, const void *b)
{
    return compare64(*(const int64_t *)b, *(const int64_t *)a);
}

/* With N GPUs, one pause in N is clearly longer than the rest, and they are N rows apart. */
static bool learn_from_times(struct rounds *rounds, const struct rows *rows, const int64_t *pauses)
{
    const size_t count = rows->count - 1;

    rounds->clue = ROUNDS_TIMES;
    for (rounds->size = 2; rounds->size <= ROUNDS_MAX_GPUS && rounds->size <= count;
         rounds->size++) {
        const size_t between = count / rounds->size;
        /* A pause or two prove little, unless the rows between them are very close. */
        const int64_t slowest_ms = between < 3 ? QUICK_ROW_MS : SLOWEST_ROW_MS;
        const int64_t long_ms = pauses[between * 7 / 10];
        const int64_t short_ms = pauses[min64((int64_t)(between * 13 / 10), (int64_t)count - 1)];

        rounds->pause_ms = (short_ms + min64(long_ms, 4 * SLOWEST_ROW_MS)) / 2;
        /* One GPU whose times are cut to the second, sampled faster, has runs of uneven size. */
        if (long_ms > 2 * short_ms + 1 && short_ms <= slowest_ms &&
            regularity(rounds, rows) >= (long_ms == SECOND_MS && !short_ms ? 0.9 : 0.6))
            return true;
    }
    /* A single round. */
    rounds->size = rows->count;
    rounds->pause_ms = QUICK_ROW_MS;
    return rows->count <= ROUNDS_MAX_GPUS / 2 && pauses[0] <= QUICK_ROW_MS;
}

static bool learn_from_headers(struct rounds *rounds, const struct rows *rows)
{
    rounds->clue = ROUNDS_HEADERS;
    for (rounds->size = 1; rounds->size <= ROUNDS_MAX_GPUS / 2; rounds->size++) {
        if (rows->count >= 2 * rounds->size && regularity(rounds, rows) >= 0.7)
            return true;
    }
    return false;
}

static bool is_counter(const struct rows *rows)
{
    size_t slow_count = 0, rising_count = 0;

    for (size_t i = 1; i < rows->count; i++) {
        rising_count += rows->items[i].index > rows->items[i - 1].index;
        slow_count += pause_before(&rows->items[i]) > SLOWEST_ROW_MS;
    }
    if (rows->count > NODE_MAX_GPUS && rising_count * 100 > rows->count * 99)
        return true;
    return rising_count == rows->count - 1 && (slow_count > 1 || rows->count > 16);
}

static bool are_named(struct rounds *rounds, const struct rows *rows)
{
    size_t count = 0;

    rounds->index_is_counter = is_counter(rows);
    vec_each (row, rows)
        count += (row->index >= 0 && !rounds->index_is_counter) || *row->uuid || *row->bus;
    return 2 * count > rows->count;
}

int rounds_learn(struct rounds *rounds, const struct rows *rows, bool has_times, struct error *err)
{
    const size_t count = rows->count - 1;
    int64_t *pauses;
    size_t tied_count = 0, unlike_count = 0;
    bool found, is_quick;

    assert(rows->items && rows->count);
    if (are_named(rounds, rows))
        return 0;
    pauses = xcalloc(count + 1, sizeof(*pauses));
    for (size_t i = 0; i < count; i++) {
        pauses[i] = pause_before(&rows->items[i + 1]);
        tied_count += has_times && pauses[i] <= QUICK_ROW_MS;
        unlike_count += pauses[i] <= QUICK_ROW_MS && differ(&rows->items[i], &rows->items[i + 1]);
    }
    qsort(pauses, count, sizeof(*pauses), compare_descending);
    found = count && ((has_times && learn_from_times(rounds, rows, pauses)) ||
                      learn_from_headers(rounds, rows));
    is_quick = pauses[count / 2] <= QUICK_ROW_MS;
    free(pauses);
    if (!found) {
        rounds->clue = ROUNDS_VALUES;
        rounds->size = is_quick ? size_by_values(rows) : 1;
    }
    if (rounds->size > 1)
        return 0;
    rounds->clue = ROUNDS_SINGLE;
    if (!found && 3 * tied_count > count && 2 * unlike_count > tied_count)
        return error_set(err, "its rows are of several GPUs, but come in rounds of uneven size, "
                              "and no column tells them apart; log the GPU's index too");
    return 0;
}

/* After damage, the start of a round is where the rows are most like those of the last round. */
static size_t find_by_values(const struct rounds *rounds, const struct row *row, size_t left)
{
    size_t best = 0, fewest = SIZE_MAX;

    for (size_t shift = 0; shift < rounds->size && shift + rounds->size <= left; shift++) {
        size_t count = 0;

        for (size_t i = 0; i < rounds->size; i++)
            count += differ(&row[shift + i], &rounds->last[i]);
        if (count < fewest) {
            fewest = count;
            best = shift;
        }
    }
    return best;
}

/* How many rows from this one on are not in a whole round. */
static size_t count_strays(const struct rounds *rounds, const struct row *row, size_t left)
{
    const size_t size = rounds->size;
    /* A slow query may split a round, but then the next one still starts in its place. */
    const bool ends_well = size >= left ? size == left : starts_round(rounds, &row[size]);
    size_t next = 1;

    if (rounds->clue == ROUNDS_VALUES) {
        const size_t shift =
            rounds->has_last && row->follows_damage ? find_by_values(rounds, row, left) : 0;

        while (next < size && next < left && !row[next].follows_damage)
            next++;
        return shift ? shift : next < size && next < left ? next : 0;
    }
    while (next < left && !starts_round(rounds, &row[next]) && next <= size)
        next++;
    if (next == size)
        return 0;
    for (size_t i = 0; i < size && i < left; i++) {
        if (row[i].follows_damage)
            return next < size ? next : 1;
    }
    return next >= size || next == left || ends_well ? 0 : next;
}

size_t rounds_assign(struct rounds *rounds, struct rows *rows, size_t first, size_t limit)
{
    size_t at = first;

    if (rounds->clue == ROUNDS_NAMED || rounds->clue == ROUNDS_SINGLE) {
        for (; at < limit && (rounds->index_is_counter || rounds->clue == ROUNDS_SINGLE); at++)
            rows->items[at].index = rounds->clue == ROUNDS_SINGLE ? 0 : -1;
        return limit;
    }
    while (at < limit) {
        struct row *row = &rows->items[at];
        const size_t left = rows->count - at, strays = count_strays(rounds, row, left);
        const size_t count = strays ? strays : left < rounds->size ? left : rounds->size;

        for (size_t i = 0; i < count; i++) {
            row[i].index = (int)i;
            row[i].is_dropped = strays;
            if (strays)
                line_count_add(&rounds->dropped, row[i].line);
        }
        if (!strays && rounds->clue == ROUNDS_VALUES) {
            memcpy(rounds->last, row, count * sizeof(*row));
            rounds->has_last = true;
        }
        at += count;
    }
    return at;
}

void rounds_warn(const struct rounds *rounds, bool has_times, struct strings *warnings)
{
    static const char *const clues[] = {
        [ROUNDS_TIMES] = "their times",
        [ROUNDS_HEADERS] = "the lines between them",
        [ROUNDS_VALUES] = "their memory and temperature",
    };

    if (rounds->clue == ROUNDS_SINGLE && !has_times)
        warn(warnings, "No column tells GPUs apart; assumed that every row is of one GPU.");
    if (rounds->clue > ROUNDS_SINGLE)
        warn(warnings,
             "No column tells GPUs apart; the rows come in rounds of %zu, by %s, so they are read "
             "as %zu GPUs in that order.",
             rounds->size, clues[rounds->clue], rounds->size);
    if (rounds->dropped.count)
        warn(warnings,
             "Skipped %" PRId64 " line%s in rounds with a GPU missing, first at line %" PRId64 ".",
             rounds->dropped.count, plural(rounds->dropped.count), rounds->dropped.first);
}
