#include "logs/row.h"

struct row *rows_add(struct rows *rows, int64_t line)
{
    struct row *row;

    /* Rows are large and many, so one is not zeroed whole. */
    if (rows->count == rows->capacity) {
        rows->capacity += rows->capacity / 2 + 16;
        rows->items = xreallocarray(rows->items, rows->capacity, sizeof(*row));
    }
    row = &rows->items[rows->count++];
    memset(row, 0, offsetof(struct row, values));
    row->line = line;
    row->time_ms = ROW_NO_TIME;
    row->index = -1;
    row->follows_header = rows->saw_header;
    row->follows_damage = rows->saw_damage;
    rows->saw_header = rows->saw_damage = false;
    return row;
}

void rows_skip(struct rows *rows, int64_t line)
{
    line_count_add(&rows->skipped, line);
    rows->saw_damage = true;
}

bool row_set_bus(struct row *row, const char *address)
{
    static const char digits[] = "0123456789abcdef";
    unsigned parts[3] = { 0 };
    int colons = 0;
    const char *at = address;

    for (const char *digit; *at != '.'; at++) {
        if (*at == ':' && colons++ < 2) {
            parts[0] = parts[1];
            parts[1] = parts[2];
            parts[2] = 0;
        } else if (*at && (digit = strchr(digits, *at | ' '))) {
            parts[2] = parts[2] << 4 | (unsigned)(digit - digits);
        } else {
            return false;
        }
    }
    if (!colons || parts[1] > 0xff || parts[2] > 0xff)
        return false;
    gpu_format_bus(row->bus, parts[0], parts[1], parts[2]);
    return true;
}
