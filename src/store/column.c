/* A reading drifts, scatters around a level, or climbs as a counter does, and it jumps or stands
 * still when a job ends. The writer and the reader both keep a forecast of each kind, and how far
 * each has lately been off, so that only the best one's error is stored, and no parameters.
 *
 * The arithmetic here is part of the format. */
#include "store/column.h"

#include "base/number.h"
#include "base/wire.h"

/* The level and the errors are kept in sixteenths. */
#define FRACTION_BITS 4

/* An error whose Rice code would start with this many zeros is a jump. */
#define JUMP_ZEROS 6

/* After standing still for this long, a change is likely to be a jump. */
#define LONG_RUN 6

/* The errors follow about the last 2^3 values, and the level the last 2^4. */
#define ERROR_SHIFT 3
#define LEVEL_SHIFT 4

/* Keeps the sums below from overflowing. */
#define MOST_ERROR (INT64_C(1) << 48)

enum {
    FROM_LAST,
    FROM_LEVEL,
    FROM_SLOPE,
    FORECASTS
};

struct model {
    int64_t last;
    int64_t level; /* less last */
    int64_t slope;
    int64_t errors[FORECASTS];
    int64_t before_jump;
    int changes; /* values coded so far, outside runs */
    int age;     /* those since the last jump */
    bool is_still;
};

/* How the next value is coded. */
struct guess {
    int64_t steps[FORECASTS]; /* from the last value */
    int best;
    int k;
    bool expects_jump;
    uint64_t excluded; /* the mapped error that a repeat would have, if it cannot be one */
};

static inline struct guess guess_next(const struct model *model, int64_t run)
{
    const int64_t *errors = model->errors;
    struct guess guess = {
        .steps = { 0, (model->level + 8) >> FRACTION_BITS, model->slope },
        .best = errors[FROM_LEVEL] - (errors[FROM_LEVEL] * 3 >> 4) < errors[FROM_LAST],
        .expects_jump = !model->age || run >= LONG_RUN,
    };

    guess.best = errors[FROM_SLOPE] < errors[guess.best] ? FROM_SLOPE : guess.best;
    guess.k = bits_width(errors[guess.best] * 9 >> 8);
    guess.excluded = run < 0 ? UINT64_MAX : wire_zigzag(-guess.steps[guess.best]);
    return guess;
}

static inline void learn(struct model *model, const struct guess *guess, int64_t value,
                         bool is_jump)
{
    const int64_t step = min64(max64(value - model->last, -MOST_ERROR), MOST_ERROR);
    const int64_t shift = min64(bits_width(model->changes), ERROR_SHIFT);
    /* One jump must not make all that follows dear. */
    const int64_t cap =
        model->changes ? min64((model->errors[guess->best] + 16) * 4, MOST_ERROR) : MOST_ERROR;

    for (int i = 0; i < FORECASTS; i++) {
        const int64_t error = (int64_t)wire_zigzag(step - guess->steps[i]) << FRACTION_BITS;

        model->errors[i] += (min64(error, cap) - model->errors[i]) >> shift;
    }
    if (is_jump) {
        model->before_jump = model->last;
        model->age = 0;
        model->level = 0;
        model->slope = step;
    } else {
        model->age++;
        model->level = min64(max64(model->level - step * 16, -MOST_ERROR), MOST_ERROR);
        model->level -= model->level >> min64(bits_width(model->age), LEVEL_SHIFT);
        model->slope += (step - model->slope) >> 1;
    }
    model->is_still = is_jump || !step;
    model->last = value;
    model->changes++;
}

static void learn_run(struct model *model, int64_t run)
{
    if (run > 1)
        model->level = model->slope = 0;
}

/* Elias's gamma code of value + 1, for values below 2^28. */
static void put_count(struct bit_writer *writer, uint64_t value)
{
    const int zeros = bits_width(value + 1) - 1;

    bits_put_few(writer, (value + 1) << (zeros + 1) | UINT64_C(1) << zeros, 2 * zeros + 1);
}

static uint64_t get_count(struct bit_reader *reader)
{
    const int zeros = bits_get_zeros(reader, 28);

    return (UINT64_C(1) << zeros | bits_get_few(reader, zeros)) - 1;
}

/* Its width, in fours and the rest, and then all but its top bit. */
static void put_number(struct bit_writer *writer, uint64_t value)
{
    const int width = bits_width(value);

    put_count(writer, width >> 2);
    bits_put_few(writer, width, 2);
    bits_put(writer, value, width ? width - 1 : 0);
}

static uint64_t get_of_width(struct bit_reader *reader, uint64_t width)
{
    reader->failed |= width > 64;
    if (!width || reader->failed)
        return 0;
    return UINT64_C(1) << (width - 1) | bits_get(reader, (int)width - 1);
}

static uint64_t get_number(struct bit_reader *reader)
{
    const uint64_t fours = get_count(reader);

    return get_of_width(reader, fours << 2 | bits_get_few(reader, 2));
}

/* A jump is often to zero, or back to where the last one came from. */
static void put_jump(struct bit_writer *writer, const struct model *model, int k, int64_t value,
                     uint64_t error)
{
    const bool is_known = !value || value == model->before_jump;

    bits_put_few(writer, is_known, 1);
    if (is_known) {
        bits_put_few(writer, value != 0, model->before_jump != 0);
    } else if (!model->changes) {
        put_number(writer, error);
    } else {
        put_count(writer, bits_width(error) - bits_width((uint64_t)JUMP_ZEROS << k));
        bits_put(writer, error, bits_width(error) - 1);
    }
}

static inline void put_value(struct bit_writer *writer, struct model *model, int64_t value,
                             int64_t run)
{
    const struct guess guess = guess_next(model, run);
    const uint64_t mapped = wire_zigzag(value - model->last - guess.steps[guess.best]);
    const uint64_t error = mapped - (mapped > guess.excluded);
    const uint64_t zeros = error >> guess.k;
    const bool is_jump = model->changes && zeros >= JUMP_ZEROS;

    if (is_jump)
        bits_put_few(writer, 0, guess.expects_jump ? 1 : JUMP_ZEROS);
    if (is_jump || !model->changes)
        put_jump(writer, model, guess.k, value, error);
    else
        bits_put_few(writer, (error << 1 | 1) << zeros << guess.expects_jump | guess.expects_jump,
                     (int)zeros + 1 + guess.k + guess.expects_jump);
    learn(model, &guess, value, is_jump);
}

int64_t column_move(struct bit_reader *reader, int64_t from, uint64_t zigzag)
{
    const int64_t value = (int64_t)((uint64_t)from + (uint64_t)wire_unzigzag(zigzag));

    if (value >= -COLUMN_LIMIT && value <= COLUMN_LIMIT)
        return value;
    reader->failed = true;
    return 0;
}

static inline int64_t get_value(struct bit_reader *reader, struct model *model, int64_t run)
{
    const struct guess guess = guess_next(model, run);
    const int zeros = !model->changes || (guess.expects_jump && !bits_get_few(reader, 1))
                          ? JUMP_ZEROS
                          : bits_get_zeros(reader, JUMP_ZEROS);
    uint64_t error;
    int64_t value;

    if (zeros == JUMP_ZEROS && bits_get_few(reader, 1)) {
        value = bits_get_few(reader, model->before_jump != 0) ? model->before_jump : 0;
    } else {
        if (zeros < JUMP_ZEROS)
            error = (uint64_t)zeros << guess.k | bits_get(reader, guess.k);
        else if (!model->changes)
            error = get_number(reader);
        else
            error = get_of_width(reader,
                                 get_count(reader) + bits_width((uint64_t)JUMP_ZEROS << guess.k));
        value = column_move(reader, model->last + guess.steps[guess.best],
                            error + (error >= guess.excluded));
    }
    learn(model, &guess, value, model->changes && zeros == JUMP_ZEROS);
    return value;
}

static size_t count_repeats(const int64_t *values, size_t at, size_t count)
{
    size_t end = at;

    while (end < count && values[end] == values[at - 1])
        end++;
    return end - at;
}

void column_encode(struct bit_writer *writer, const int64_t *values, size_t count, int64_t usual)
{
    struct model model = { 0 };
    bool is_constant;

    if (!count)
        return;
    is_constant = count_repeats(values, 1, count) == count - 1;
    bits_put_few(writer, (values[0] == usual) | is_constant << 1, 2);
    if (values[0] != usual)
        put_number(writer, wire_zigzag(values[0]));
    model.last = values[0];
    for (size_t at = 1; !is_constant && at < count; at++) {
        int64_t run = -1;

        if (model.is_still) {
            run = (int64_t)count_repeats(values, at, count);
            put_count(writer, run);
            learn_run(&model, run);
            at += run;
        }
        if (at < count)
            put_value(writer, &model, values[at], run);
    }
}

void column_decode(struct bit_reader *reader, int64_t *values, size_t count, int64_t usual)
{
    struct model model = { 0 };
    uint64_t flags;

    if (!count)
        return;
    flags = bits_get_few(reader, 2);
    model.last = values[0] = flags & 1 ? usual : column_move(reader, 0, get_number(reader));
    for (size_t at = 1; at < count;) {
        int64_t run = flags & 2        ? (int64_t)count - 1
                      : model.is_still ? (int64_t)get_count(reader)
                                       : -1;

        reader->failed |= run > (int64_t)(count - at);
        if (reader->failed)
            run = (int64_t)(count - at);
        for (int64_t i = 0; i < run; i++)
            values[at++] = model.last;
        learn_run(&model, run);
        if (at < count)
            values[at++] = get_value(reader, &model, run);
    }
}
