#include "report/table.h"

#include <ctype.h>
#include <libsmartcols/libsmartcols.h>
#include <math.h>
#include <unistd.h>

#include "base/text.h"
#include "model/state.h"
#include "report/units.h"

/* Also where there is no terminal to fit: one long name must not pad every line. */
#define NAME_MAX_BYTES 60

bool table_wants_colour(void)
{
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");

    return isatty(STDOUT_FILENO) && !(no_colour && *no_colour) && terminal &&
           !text_equal(terminal, "dumb");
}

const char *table_state_colour(const char *state)
{
    switch (state_named(state)) {
    case STATE_WORKING:
        return "\033[32m";
    case STATE_STARTUP:
        return "\033[36m";
    case STATE_IDLE:
        return "\033[1;33m";
    case STATE_DOWN:
        return "\033[1;31m";
    default:
        return NULL;
    }
}

/* A string, a number, or a list of them joined by commas. */
static void write_plain(struct buf *cell, const json_t *value)
{
    const size_t count = json_is_array(value) ? json_array_size(value) : 1;

    for (size_t i = 0; i < count; i++) {
        const json_t *part = json_is_array(value) ? json_array_get(value, i) : value;

        if (i)
            buf_putc(cell, ',');
        if (json_is_string(part))
            buf_puts(cell, json_string_value(part));
        else if (part && !json_is_null(part))
            json_write(cell, part, JSON_COMPACT);
    }
}

static void shorten(struct buf *cell)
{
    size_t length = NAME_MAX_BYTES - 3;

    if (cell->length <= NAME_MAX_BYTES)
        return;
    while (length && (cell->data[length] & 0xc0) == 0x80)
        length--;
    buf_truncate(cell, length);
    buf_puts(cell, "...");
}

static void write_cell(struct buf *cell, const struct column *column, const json_t *item)
{
    const double number = json_number_at(item, column->key);
    const char *unit = column->unit ? column->unit : "count";

    if (column->write)
        column->write(cell, item);
    else if (column->kind == COLUMN_NUMBER && column->whole_key)
        buf_puts(cell,
                 units_ratio_label(number, json_number_at(item, column->whole_key), unit).text);
    else if (column->kind == COLUMN_NUMBER)
        buf_puts(cell, units_label(number, unit).text);
    else if (column->kind == COLUMN_DURATION && !isnan(number))
        buf_puts(cell, clock_duration_label(json_int_at(item, column->key)).text);
    else if (column->kind == COLUMN_TIME && !isnan(number))
        buf_puts(cell, clock_time_label(json_int_at(item, column->key), "%F %T").text);
    else
        write_plain(cell, json_at(item, column->key));
    for (size_t i = 0; column->kind == COLUMN_STATE && i < cell->length; i++)
        cell->data[i] = (char)tolower((unsigned char)cell->data[i]);
    if (column->kind == COLUMN_NAME)
        shorten(cell);
}

static void add_column(struct libscols_table *table, const struct column *column)
{
    const bool right = column->kind == COLUMN_NUMBER || column->kind == COLUMN_DURATION;
    struct buf heading = { 0 };

    buf_puts(&heading, column->heading);
    if (column->kind == COLUMN_TIME)
        buf_printf(&heading, " (%s)", clock_time_label(clock_now_ms() / SECOND_MS, "%Z").text);
    if (column->kind == COLUMN_NAME)
        scols_table_new_column(table, heading.data, 0.1, SCOLS_FL_TRUNC);
    else
        scols_table_new_column(table, heading.data, 0, right ? SCOLS_FL_RIGHT : 0);
    buf_free(&heading);
}

static void add_row(struct libscols_table *table, const struct column *columns, const json_t *item)
{
    struct libscols_line *line = scols_table_new_line(table, NULL);
    struct buf cell = { 0 };
    struct buf safe = { 0 };

    for (size_t at = 0; line && columns->key; columns++) {
        if (!columns->heading)
            continue;
        buf_truncate(&cell, 0);
        buf_truncate(&safe, 0);
        write_cell(&cell, columns, item);
        text_escape(&safe, cell.length ? cell.data : "-");
        scols_line_set_data(line, at, safe.data);
        if (columns->kind == COLUMN_STATE && table_state_colour(safe.data))
            scols_cell_set_color(scols_line_get_cell(line, at), table_state_colour(safe.data));
        at++;
    }
    buf_free(&cell);
    buf_free(&safe);
}

void table_print(const struct column *columns, const json_t *items)
{
    struct libscols_table *table = scols_new_table();
    const json_t *item;
    size_t i;

    if (!table)
        abort();
    scols_table_enable_colors(table, table_wants_colour());
    scols_table_set_column_separator(table, "  ");
    for (const struct column *column = columns; column->key; column++) {
        if (column->heading)
            add_column(table, column);
    }
    json_array_foreach (items, i, item)
        add_row(table, columns, item);
    scols_print_table(table);
    scols_unref_table(table);
}

void table_print_csv(const struct column *columns, const json_t *items)
{
    struct buf line = { 0 };
    struct buf cell = { 0 };
    const json_t *item;
    size_t i;

    for (const struct column *column = columns; column->key; column++)
        buf_join(&line, ",", column->key);
    puts(buf_text(&line));
    json_array_foreach (items, i, item) {
        buf_truncate(&line, 0);
        for (const struct column *column = columns; column->key; column++) {
            const json_t *value = json_at(item, column->key);

            if (column > columns)
                buf_putc(&line, ',');
            buf_truncate(&cell, 0);
            write_plain(&cell, value);
            if (json_is_number(value))
                buf_puts(&line, buf_text(&cell));
            else
                text_csv_cell(&line, buf_text(&cell));
        }
        puts(buf_text(&line));
    }
    buf_free(&line);
    buf_free(&cell);
}
