#include "report/table.h"

#include <ctype.h>
#include <libsmartcols/libsmartcols.h>
#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "base/text.h"
#include "base/units.h"
#include "base/vec.h"
#include "model/state.h"

/* Also where there is no terminal to fit: one long name must not pad every line. */
#define NAME_MAX_WIDTH 60
#define NAME_MIN_WIDTH 10
#define SEPARATOR "  "

/* A column of the terminal's table, with its heading and cells ready to print. */
struct strip {
    const struct column *column;
    struct strings texts;
    size_t width; /* 0 once it is left out */
};

struct strips {
    VEC_MEMBERS(struct strip);
};

size_t table_terminal_width(void)
{
    struct winsize size;

    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col >= 40 ? size.ws_col
                                                                             : INT32_MAX;
}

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
    case STATE_STARVED:
    case STATE_LIGHT:
        return "\033[33m";
    case STATE_HUNG:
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
}

/* How many bytes of the text fit in a width. *used is the width that they take. */
static size_t fitting_bytes(const char *text, size_t width, size_t *used)
{
    const size_t length = strlen(text);
    size_t at = 0;

    for (*used = 0; at < length;) {
        wchar_t character;
        size_t size = mbrtowc(&character, text + at, length - at, &(mbstate_t){ 0 });
        int cells = size <= length ? wcwidth(character) : -1;

        /* What the locale cannot show comes out as \xNN for each byte. */
        if (cells < 0) {
            size = size <= length ? size : 1;
            cells = 4 * (int)size;
        }
        if (*used + cells > width)
            break;
        *used += cells;
        at += size;
    }
    return at;
}

static void add_text(struct strip *strip, struct buf *text)
{
    struct buf safe = { 0 };
    size_t width;

    text_escape(&safe, text->length ? text->data : "-");
    fitting_bytes(buf_text(&safe), SIZE_MAX, &width);
    strip->width = width > strip->width ? width : strip->width;
    *vec_push(&strip->texts) = buf_take(&safe);
    buf_truncate(text, 0);
}

static void fill_strip(struct strip *strip, const struct column *column, const json_t *items)
{
    struct buf text = { 0 };
    const json_t *item;
    bool has_value = false;
    size_t i;

    strip->column = column;
    buf_puts(&text, column->heading);
    if (column->kind == COLUMN_TIME)
        buf_printf(&text, " (%s)", clock_time_label(clock_now_ms() / SECOND_MS, "%Z").text);
    add_text(strip, &text);
    json_array_foreach (items, i, item) {
        write_cell(&text, column, item);
        has_value |= text.length && !text_equal(text.data, "-");
        add_text(strip, &text);
    }
    if (column->kind == COLUMN_NAME && strip->width > NAME_MAX_WIDTH)
        strip->width = NAME_MAX_WIDTH;
    if (column->is_optional && !has_value)
        strip->width = 0;
    buf_free(&text);
}

/* Names are cut first, and then spare columns go. */
static void fit(struct strips *strips, size_t width)
{
    for (;;) {
        struct strip *name = NULL;
        struct strip *spare = NULL;
        size_t total = 0;

        vec_each (strip, strips) {
            total += strip->width ? strip->width + strlen(SEPARATOR) : 0;
            if (strip->column->kind == COLUMN_NAME && strip->width > NAME_MIN_WIDTH)
                name = strip;
            if (strip->width && strip->column->spare > (spare ? spare->column->spare : 0))
                spare = strip;
        }
        if (total <= width + strlen(SEPARATOR) || (!name && !spare))
            return;
        if (name)
            name->width--;
        else
            spare->width = 0;
    }
}

static void set_cell(struct libscols_cell *cell, const struct strip *strip, const char *text)
{
    size_t used;

    if (text[fitting_bytes(text, strip->width, &used)]) {
        const int kept = (int)fitting_bytes(text, strip->width - strlen("..."), &used);

        scols_cell_refer_data(cell, xasprintf("%.*s...", kept, text));
    } else {
        scols_cell_set_data(cell, text);
    }
    if (strip->column->kind == COLUMN_STATE && table_state_colour(text))
        scols_cell_set_color(cell, table_state_colour(text));
}

static void print_strips(const struct strips *strips, size_t row_count)
{
    struct libscols_table *table = scols_new_table();

    if (!table)
        abort();
    scols_table_enable_colors(table, table_wants_colour());
    scols_table_set_column_separator(table, SEPARATOR);
    scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
    vec_each (strip, strips) {
        const enum column_kind kind = strip->column->kind;

        if (strip->width)
            scols_table_new_column(table, strip->texts.items[0], 0,
                                   kind == COLUMN_NUMBER || kind == COLUMN_FIGURE ||
                                           kind == COLUMN_DURATION
                                       ? SCOLS_FL_RIGHT
                                       : 0);
    }
    for (size_t row = 1; row <= row_count; row++) {
        struct libscols_line *line = scols_table_new_line(table, NULL);
        size_t at = 0;

        vec_each (strip, strips) {
            if (line && strip->width)
                set_cell(scols_line_get_cell(line, at++), strip, strip->texts.items[row]);
        }
    }
    scols_print_table(table);
    scols_unref_table(table);
}

void table_print(const struct column *columns, const json_t *items)
{
    struct strips strips = { 0 };

    for (const struct column *column = columns; column->key; column++) {
        if (column->heading)
            fill_strip(vec_push(&strips), column, items);
    }
    fit(&strips, table_terminal_width());
    print_strips(&strips, json_array_size(items));
    vec_each (strip, &strips)
        strings_free(&strip->texts);
    vec_free(&strips);
}

void table_print_csv(const struct column *columns, const json_t *items)
{
    struct buf line = { 0 };
    struct buf cell = { 0 };
    const json_t *item;
    size_t i;

    for (const struct column *column = columns; column->key; column++) {
        if (*column->key)
            buf_join(&line, ",", column->key);
    }
    puts(buf_text(&line));
    json_array_foreach (items, i, item) {
        buf_truncate(&line, 0);
        for (const struct column *column = columns; column->key; column++) {
            const json_t *value = json_at(item, column->key);

            if (!*column->key)
                continue;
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
