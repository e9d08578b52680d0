/* Integer helpers, and strict reading of numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* -1, 0 or 1, for sorting. */
static inline int compare64(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* For values that are not negative. */
static inline int64_t round_down(int64_t value, int64_t step)
{
    return value - value % step;
}

static inline int64_t round_up(int64_t value, int64_t step)
{
    return round_down(value + step - 1, step);
}

/* Reads decimal digits at *cursor and moves past them. False with none, or more than 18. */
bool number_scan(const char **cursor, int64_t *value);

/* The whole text must be an integer from low to high. */
bool number_parse(const char *text, int64_t low, int64_t high, int64_t *value);

/* A count of bytes with an optional K, M, G or T (powers of 1024), and then iB or B. */
bool number_parse_size(const char *text, int64_t *bytes);

/* Bits from the kernel's generator, fit for secrets. */
uint64_t number_random(void);

/* Sorts the values, and gives the middle one, or the higher of two. There must be at least one. */
double number_median(double *values, size_t count);
