#include "base/number.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

bool number_scan(const char **cursor, int64_t *value)
{
    const size_t digits = strspn(*cursor, "0123456789");

    if (digits == 0 || digits > 18)
        return false;
    *value = 0;
    for (size_t i = 0; i < digits; i++)
        *value = *value * 10 + ((*cursor)[i] - '0');
    *cursor += digits;
    return true;
}

bool number_parse(const char *text, int64_t low, int64_t high, int64_t *value)
{
    const bool negative = *text == '-';
    int64_t parsed;

    text += negative;
    if (!number_scan(&text, &parsed) || *text)
        return false;
    if (negative)
        parsed = -parsed;
    if (parsed < low || parsed > high)
        return false;
    *value = parsed;
    return true;
}

bool number_parse_size(const char *text, int64_t *bytes)
{
    static const char prefixes[] = "KMGT";
    const char *prefix;
    int64_t scale = 1;

    if (!number_scan(&text, bytes))
        return false;
    text += strspn(text, " ");
    prefix = *text ? strchr(prefixes, toupper((unsigned char)*text)) : NULL;
    if (prefix) {
        scale <<= 10 * (prefix - prefixes + 1);
        text++;
    }
    if (*text && strcmp(text, "iB") != 0 && strcmp(text, "B") != 0)
        return false;
    return !__builtin_mul_overflow(*bytes, scale, bytes);
}

uint64_t number_random(void)
{
    uint64_t value;

    while (getrandom(&value, sizeof(value), 0) != sizeof(value)) {
        if (errno != EINTR) {
            perror("getrandom");
            abort();
        }
    }
    return value;
}

static int compare_values(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;

    return (a > b) - (a < b);
}

double number_median(double *values, size_t count)
{
    qsort(values, count, sizeof(*values), compare_values);
    return values[count / 2];
}
