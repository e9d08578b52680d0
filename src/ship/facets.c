#include "ship/facets.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "model/exposed.h"

#define ABSENT INT64_MIN

/* VictoriaMetrics keeps about twelve digits. From LONG_FROM on, a facet is taken to be right only
 * to within half of LOW_PART. */
#define LONG_FROM INT64_C(10000000000)
#define LOW_PART INT64_C(1000000000)

static const char *const names[FACET_COUNT] = { "mean",     "min",     "max",    "covered",
                                                "mean_low", "min_low", "max_low" };

int facets_named(const char *name)
{
    for (int facet = 0; facet < FACET_COUNT; facet++) {
        if (text_equal(names[facet], name))
            return facet;
    }
    return -1;
}

static size_t position(const struct facets *facets, enum facet facet, size_t window)
{
    return facet * chunk_cell_count(facets->key.period) + window;
}

struct facets *facets_create(struct chunk_key key)
{
    const size_t count = FACET_COUNT * chunk_cell_count(key.period);
    struct facets *facets = xcalloc(1, sizeof(*facets) + count * sizeof(int64_t));

    facets->key = key;
    for (size_t i = 0; i < count; i++)
        facets->numbers[i] = ABSENT;
    return facets;
}

/* What one step of a facet's number is worth. */
static double unit_of(const struct chunk_key *key, enum facet facet)
{
    const double unit = metric_info(key->metric)->resolution * exposed_as(key->metric)->scale;

    if (facet >= FACET_COVERED)
        return facet == FACET_COVERED ? 1.0 / SECOND_MS : 1;
    return facet == FACET_MEAN ? unit / period_precision(key->period) : unit;
}

/* Dividing by ten gives 0.3 where multiplying by a tenth gives 0.30000000000000004. */
static double value_of(int64_t number, double unit)
{
    const double inverse = round(1 / unit);

    return fabs(inverse * unit - 1) < 1e-12 ? (double)number / inverse : (double)number * unit;
}

static void set_long(struct facets *facets, enum facet facet, size_t window, int64_t number)
{
    facets->numbers[position(facets, facet, window)] = number;
    if (llabs(number) >= LONG_FROM)
        facets->numbers[position(facets, FACET_MEAN_LOW + facet, window)] = number % LOW_PART;
}

struct facets *facets_of(const struct chunk *chunk)
{
    const enum period period = chunk->key.period;
    struct facets *facets = facets_create(chunk->key);

    for (size_t i = 0; i < chunk_cell_count(period); i++) {
        const struct cell_of_chunk *cell = &chunk->cells[i];
        const int64_t middle = cell->mean / period_precision(period);

        if (cell->covered_ms <= 0)
            continue;
        set_long(facets, FACET_MEAN, i, cell->mean);
        if (cell->min != middle)
            set_long(facets, FACET_MIN, i, cell->min);
        if (cell->max != middle)
            set_long(facets, FACET_MAX, i, cell->max);
        if (cell->covered_ms != period_ms(period))
            facets->numbers[position(facets, FACET_COVERED, i)] = cell->covered_ms;
    }
    return facets;
}

static bool agree(int64_t found, int64_t wanted)
{
    return found == wanted || (found != ABSENT && wanted != ABSENT && llabs(wanted) >= LONG_FROM &&
                               fabs((double)found - (double)wanted) < (double)LOW_PART / 4);
}

void facets_add(struct facets *facets, enum facet facet, int64_t time_ms, double value)
{
    const int64_t step_ms = period_ms(facets->key.period);
    const double number = round(value / unit_of(&facets->key, facet));
    int64_t *known =
        &facets->numbers[position(facets, facet, (time_ms - facets->key.start_ms) / step_ms)];

    if (time_ms % step_ms || !(fabs(number) < 0x1p62))
        facets->is_torn = true;
    else if (*known == ABSENT)
        *known = (int64_t)number;
    else
        facets->is_torn |= !agree((int64_t)number, *known);
}

static int64_t get(const struct facets *facets, enum facet facet, size_t window, int64_t otherwise)
{
    const int64_t number = facets->numbers[position(facets, facet, window)];

    return number == ABSENT ? otherwise : number;
}

static int64_t get_long(const struct facets *facets, enum facet facet, size_t window,
                        int64_t otherwise)
{
    const int64_t rough = get(facets, facet, window, otherwise);
    const int64_t low = get(facets, FACET_MEAN_LOW + facet, window, ABSENT);

    if (low == ABSENT || llabs(low) >= LOW_PART)
        return rough;
    return low + llround((double)(rough - low) / LOW_PART) * LOW_PART;
}

void facets_to_chunk(const struct facets *facets, struct chunk *chunk)
{
    const enum period period = facets->key.period;

    chunk->key = facets->key;
    for (size_t i = 0; i < chunk_cell_count(period); i++) {
        struct cell_of_chunk *cell = &chunk->cells[i];

        *cell = (struct cell_of_chunk){ 0 };
        if (get(facets, FACET_MEAN, i, ABSENT) == ABSENT)
            continue;
        cell->covered_ms = get(facets, FACET_COVERED, i, period_ms(period));
        cell->mean = get_long(facets, FACET_MEAN, i, 0);
        cell->min = get_long(facets, FACET_MIN, i, cell->mean / period_precision(period));
        cell->max = get_long(facets, FACET_MAX, i, cell->mean / period_precision(period));
    }
}

enum likeness facets_compare(const struct facets *found, const struct facets *wanted)
{
    const size_t count = position(wanted, FACET_COUNT, 0);
    enum likeness likeness = LIKENESS_SAME;

    if (found && found->is_torn)
        return LIKENESS_NONE;
    for (size_t i = 0; i < count; i++) {
        const int64_t number = found ? found->numbers[i] : ABSENT;

        if (agree(number, wanted->numbers[i]))
            continue;
        if (number != ABSENT)
            return LIKENESS_NONE;
        likeness = LIKENESS_PART;
    }
    return likeness;
}

void facets_write(const struct facets *found, const struct facets *wanted, int layer,
                  struct labels *labels, struct write *write)
{
    const struct chunk_key *key = &wanted->key;
    const char *name = exposed_as(key->metric)->name;
    char detail[sizeof(struct exposed) + sizeof(FACETS_SUFFIX)];

    snprintf(detail, sizeof(detail), "%s" FACETS_SUFFIX, name);
    labels->of[LABEL_LAYER] = NULL;
    if (layer)
        labels_set_number(labels, LABEL_LAYER, layer);
    for (enum facet facet = 0; facet < FACET_COUNT; facet++) {
        const bool is_plain = facet == FACET_MEAN && key->period == PERIOD_10S && !layer;
        const double unit = unit_of(key, facet);

        for (size_t i = 0; i < chunk_cell_count(key->period); i++) {
            const int64_t number = get(wanted, facet, i, ABSENT);

            if (number != ABSENT && (!found || get(found, facet, i, ABSENT) == ABSENT))
                write_sample(write, key->start_ms + (int64_t)i * period_ms(key->period),
                             value_of(number, unit));
        }
        labels->of[LABEL_NAME] = is_plain ? name : detail;
        labels->of[LABEL_PERIOD] = is_plain ? NULL : labels_period(key->period);
        labels->of[LABEL_STAT] = is_plain ? NULL : names[facet];
        write_labels(write, labels);
    }
    labels->of[LABEL_NAME] = NULL;
}

double facets_mean(const struct point *point, enum metric metric)
{
    const struct chunk_key key = { PERIOD_10S, .metric = metric };

    return value_of(chunk_cell(point, metric, PERIOD_10S).mean, unit_of(&key, FACET_MEAN));
}
