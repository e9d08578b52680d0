#include "logs/cell.h"

#include <math.h>
#include <strings.h>

#define MIB 1048576.0

static bool separates(const char *at, char separator)
{
    if (separator == CELLS_BLANKS)
        return is_blank(*at);
    if (separator == CELLS_COMMA_SPACE)
        return *at == ',' && !is_digit(at[1]);
    return *at == separator;
}

void cells_split(struct cells *cells, const char *line, char separator)
{
    char *to;

    cells->count = 0;
    buf_truncate(&cells->text, 0);
    to = buf_extend(&cells->text, strlen(line) + 1);
    do {
        char *start = to;

        while (is_blank(*line) && (separator != '\t' || *line != '\t'))
            line++;
        if (!*line && separator == CELLS_BLANKS)
            return;
        if (*line == '"') {
            for (line++; *line && (*line != '"' || *++line == '"'); line++) {
                if (to > start || !is_blank(*line))
                    *to++ = *line;
            }
        }
        while (*line && !separates(line, separator))
            *to++ = *line++;
        while (to > start && is_blank(to[-1]))
            to--;
        *to++ = '\0';
        if (cells->count < cells->capacity)
            cells->items[cells->count++] = start;
        else
            *vec_push(cells) = start;
    } while (*line++);
}

void cells_join(struct cells *cells, size_t at, size_t more)
{
    for (size_t i = 1; i <= more; i++)
        cells->items[at + i][-1] = ' ';
    cells->count -= more;
    memmove(cells->items + at + 1, cells->items + at + 1 + more,
            (cells->count - at - 1) * sizeof(*cells->items));
}

void cells_free(struct cells *cells)
{
    vec_free(cells);
    buf_free(&cells->text);
}

const struct unit *unit_named(const char *name)
{
    /* NVIDIA's tools, and the scripts around them, write MB for MiB. */
    /* clang-format off */
    static const struct unit units[] = {
        { "%", "%", 1 }, { "MiB", "bytes", MIB }, { "W", "W", 1 }, { "MHz", "MHz", 1 },
        { "C", "°C", 1 }, { "°C", "°C", 1 }, { "\xb0" "C", "°C", 1 }, { "celsius", "°C", 1 },
        { "degC", "°C", 1 }, { "F", "°F", 1 }, { "°F", "°F", 1 }, { "pct", "%", 1 },
        { "percent", "%", 1 }, { "percentage", "%", 1 }, { "perc", "%", 1 }, { "ratio", "%", 100 },
        { "fraction", "%", 100 }, { "frac", "%", 100 }, { "B", "bytes", 1 },
        { "bytes", "bytes", 1 }, { "KiB", "bytes", 1024 }, { "KB", "bytes", 1024 },
        { "MB", "bytes", MIB }, { "GiB", "bytes", 1024 * MIB }, { "GB", "bytes", 1024 * MIB },
        { "watt", "W", 1 }, { "watts", "W", 1 }, { "mW", "W", 1e-3 }, { "kW", "W", 1e3 },
        { "GHz", "MHz", 1e3 }, { "s", "ms", 1e3 }, { "sec", "ms", 1e3 }, { "secs", "ms", 1e3 },
        { "seconds", "ms", 1e3 }, { "ms", "ms", 1 }, { "us", "ms", 1e-3 }, { "ns", "ms", 1e-6 },
        { "min", "ms", 6e4 }, { "minutes", "ms", 6e4 }, { "h", "ms", 36e5 },
        { "hours", "ms", 36e5 },
    };
    /* clang-format on */

    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if ((*units[i].name | ' ') == (*name | ' ') && strcasecmp(units[i].name, name) == 0)
            return &units[i];
    }
    return NULL;
}

static size_t count_digits(const char *at)
{
    size_t count = 0;

    while (is_digit(at[count]))
        count++;
    return count;
}

/* The length of a mark between groups of thousands, or 0. */
static size_t group_mark(const char *at, char group, char earlier)
{
    const char *digits = at;

    if (*at == ',' || *at == '.' || *at == ' ' || *at == '\'')
        digits++;
    else
        return 0;
    if (count_digits(digits) != 3)
        return 0;
    if (*at != ',' && *at != '.')
        return digits - at;
    if (earlier)
        return *at == earlier;
    return ((digits[3] == ',' || digits[3] == '.') && is_digit(digits[4])) || *at == group;
}

bool cell_quantity(const char *cell, char group, struct quantity *quantity)
{
    const char *at = cell + (*cell == '-' || *cell == '+');
    const bool may_group = count_digits(at) <= 3 && *at != '0';
    double value = 0, divisor = 1;
    char earlier = 0;

    if (!is_digit(*at) && (*at != '.' || !is_digit(at[1])))
        return false;
    for (size_t mark = 1; mark; at += mark) {
        for (; is_digit(*at); at++)
            value = value * 10 + (*at - '0');
        mark = may_group && value > 0 ? group_mark(at, group, earlier) : 0;
        earlier = *at;
    }
    quantity->decimal_mark = 0;
    if ((*at == '.' || *at == ',') && is_digit(at[1])) {
        quantity->decimal_mark = *at;
        for (at++; is_digit(*at); at++) {
            value = value * 10 + (*at - '0');
            divisor *= 10;
        }
    }
    if ((*at | ' ') == 'e' && is_digit(at[1 + (at[1] == '-' || at[1] == '+')])) {
        char *end;

        value *= pow(10, (double)strtol(at + 1, &end, 10));
        at = end;
    }
    while (*at == ' ')
        at++;

    quantity->value = (*cell == '-' ? -value : value) / divisor;
    quantity->unit = *at ? unit_named(at) : NULL;
    return (!*at || quantity->unit) && isfinite(quantity->value);
}

bool cell_is_unknown(const char *cell)
{
    static const char *const words[] = {
        "",
        "-",
        "--",
        "N/A",
        "NA",
        "#N/A",
        "NaN",
        "null",
        "None",
        "Not Supported",
        "Unknown Error",
        "ERR!",
        "#VALUE!",
        "#DIV/0!",
    };

    if (*cell == '[')
        return cell[strlen(cell) - 1] == ']';
    for (size_t i = 0; !is_digit(*cell) && i < COUNT_OF(words); i++) {
        if (strcasecmp(cell, words[i]) == 0)
            return true;
    }
    return false;
}
