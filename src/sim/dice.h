/* Random numbers that depend on nothing but their seed (SplitMix64). C leaves the order of a call's
 * arguments and of an expression's operands open, so roll once in a statement. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dice {
    uint64_t state;
};

static inline uint64_t dice_bits(struct dice *dice)
{
    uint64_t bits = dice->state += UINT64_C(0x9e3779b97f4a7c15);

    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* Dice of their own for each key, such as a rank or a second. */
static inline struct dice dice_for(uint64_t seed, int64_t key)
{
    struct dice mixer = { seed ^ (uint64_t)key * UINT64_C(0xd1342543de82ef95) };

    return (struct dice){ dice_bits(&mixer) };
}

static inline double dice_real(struct dice *dice, double low, double high)
{
    return low + (high - low) * (double)(dice_bits(dice) >> 11) * 0x1p-53;
}

/* Both ends are included. */
static inline int64_t dice_int(struct dice *dice, int64_t low, int64_t high)
{
    return low + (int64_t)(dice_bits(dice) % (uint64_t)(high - low + 1));
}

static inline bool dice_chance(struct dice *dice, double probability)
{
    return dice_real(dice, 0, 1) < probability;
}

/* Bell-shaped around 0, with a standard deviation of 1. */
static inline double dice_noise(struct dice *dice)
{
    const uint64_t bits = dice_bits(dice);

    return (double)((bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff)) / 32768 - 3;
}

static inline void dice_shuffle(struct dice *dice, int *items, size_t count)
{
    for (size_t left = count; left > 1; left--) {
        const int64_t at = dice_int(dice, 0, (int64_t)left - 1);
        const int item = items[at];

        items[at] = items[left - 1];
        items[left - 1] = item;
    }
}
