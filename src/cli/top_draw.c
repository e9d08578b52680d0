#include "cli/top_draw.h"

#include <langinfo.h>
#include <math.h>
#include <stdarg.h>

#include "base/number.h"
#include "base/text.h"
#include "model/state.h"
#include "report/table.h"
#include "report/timeline.h"

void top_draw_start(void)
{
    if (!table_wants_colour() || !has_colors() || start_color() == ERR)
        return;
    for (short colour = COLOR_RED; colour <= COLOR_WHITE; colour++)
        init_pair(colour, colour, use_default_colors() == OK ? -1 : COLOR_BLACK);
}

bool top_draw_is_utf8(void)
{
    return text_equal(nl_langinfo(CODESET), "UTF-8");
}

attr_t top_colour(int colour)
{
    return colour > COLOR_BLACK && colour < COLOR_PAIRS ? (attr_t)COLOR_PAIR(colour) : A_NORMAL;
}

attr_t top_state_look(const char *state)
{
    switch (state_named(state)) {
    case STATE_WORKING:
        return top_colour(COLOR_GREEN);
    case STATE_STARTUP:
        return top_colour(COLOR_CYAN);
    case STATE_IDLE:
        return top_colour(COLOR_YELLOW) | A_BOLD;
    case STATE_STARVED:
    case STATE_LIGHT:
        return top_colour(COLOR_YELLOW);
    case STATE_HUNG:
    case STATE_DOWN:
        return top_colour(COLOR_RED) | A_BOLD;
    default:
        return text_equal(state, "held") ? top_colour(COLOR_BLUE) : A_NORMAL;
    }
}

char top_state_letter(const char *state)
{
    if (text_equal(state, "held"))
        return 'o';
    return timeline_letter((enum state)max64(state_named(state), STATE_UNKNOWN));
}

/* Terminals disagree on the width of what these join or vary. */
static bool changes_width(wchar_t character)
{
    return (character >= 0x200b && character <= 0x200d) ||
           (character >= 0xfe00 && character <= 0xfe0f);
}

void top_glyphs_add(struct top_glyphs *glyphs, const char *text, attr_t look)
{
    const bool is_utf8 = top_draw_is_utf8();
    struct buf safe = { 0 };
    bool can_combine = false;

    text_escape(&safe, text);
    for (const char *at = buf_text(&safe); *at;) {
        wchar_t character = (unsigned char)*at;
        size_t size = 1;

        while ((at[size] & 0xc0) == 0x80)
            size++;
        if (size > 1 && (!is_utf8 || mbrtowc(&character, at, size, &(mbstate_t){ 0 }) != size ||
                         wcwidth(character) < 0))
            character = L'?';
        at += size;
        if (changes_width(character) || (!wcwidth(character) && !can_combine))
            continue;
        can_combine = wcwidth(character) > 0;
        *vec_push(glyphs) = (struct top_glyph){ character, look };
    }
    buf_free(&safe);
}

int top_glyphs_draw(int y, int x, const struct top_glyph *glyphs, size_t count)
{
    for (size_t i = 0; i < count && x + wcwidth(glyphs[i].character) <= COLS; i++) {
        wchar_t characters[3] = { glyphs[i].character };
        cchar_t cell;

        if (wcwidth(characters[0]) <= 0)
            continue;
        if (i + 1 < count && !wcwidth(glyphs[i + 1].character) && glyphs[i + 1].character)
            characters[1] = glyphs[i + 1].character;
        setcchar(&cell, characters, glyphs[i].look & ~A_COLOR,
                 (short)PAIR_NUMBER((int)glyphs[i].look), NULL);
        mvadd_wch(y, x, &cell);
        x += wcwidth(characters[0]);
    }
    return x;
}

static int width_of(const struct top_glyphs *glyphs)
{
    int width = 0;

    vec_each (glyph, glyphs)
        width += wcwidth(glyph->character);
    return width;
}

int top_width(const char *text)
{
    struct top_glyphs glyphs = { 0 };
    int width;

    top_glyphs_add(&glyphs, text, A_NORMAL);
    width = width_of(&glyphs);
    vec_free(&glyphs);
    return width;
}

/* Returns the width that is left of them. A number that is cut must not pass for a smaller one. */
static int cut(struct top_glyphs *glyphs, int room, attr_t look)
{
    int width = width_of(glyphs);

    if (width <= room)
        return width;
    while (glyphs->count && width >= room)
        width -= wcwidth(glyphs->items[--glyphs->count].character);
    if (room <= 0)
        return 0;
    top_glyphs_add(glyphs, top_draw_is_utf8() ? "…" : "~", look);
    return width + 1;
}

int top_print(int y, int x, attr_t look, const char *format, ...)
{
    struct top_glyphs glyphs = { 0 };
    char text[2048];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    top_glyphs_add(&glyphs, text, look);
    cut(&glyphs, COLS - x, look);
    x = top_glyphs_draw(y, x, glyphs.items, glyphs.count);
    vec_free(&glyphs);
    return x;
}

void top_cell(int y, int x, int width, attr_t look, const char *text)
{
    const int room = (int)min64(abs(width), COLS - x);
    struct top_glyphs glyphs = { 0 };
    int used;

    if (room <= 0)
        return;
    top_glyphs_add(&glyphs, text, look);
    used = cut(&glyphs, room, look);
    mvhline(y, x, ' ' | look, room);
    top_glyphs_draw(y, width < 0 ? x + room - used : x, glyphs.items, glyphs.count);
    vec_free(&glyphs);
}

size_t top_glyphs_break(const struct top_glyph *glyphs, size_t count, int width)
{
    size_t after_space = 0;
    bool has_word = false;

    for (size_t i = 0; i < count; i++) {
        if (glyphs[i].character == L'\n')
            return i + 1;
        width -= wcwidth(glyphs[i].character);
        if (glyphs[i].character != L' ' && width < 0)
            return after_space ? after_space : i + !i;
        if (glyphs[i].character == L' ' && has_word)
            after_space = i + 1;
        has_word |= glyphs[i].character != L' ';
    }
    return count;
}

int top_paragraph(int y, int rows, attr_t look, const char *text)
{
    struct top_glyphs glyphs = { 0 };

    top_glyphs_add(&glyphs, text, look);
    for (size_t at = 0; at < glyphs.count && rows-- > 0; y++) {
        const size_t count = top_glyphs_break(glyphs.items + at, glyphs.count - at, COLS);

        mvhline(y, 0, ' ' | look, COLS);
        top_glyphs_draw(y, 0, glyphs.items + at, count);
        at += count;
    }
    vec_free(&glyphs);
    return y;
}

void top_meter(int y, int x, int width, attr_t look, double fraction)
{
    const int inside = width - 2;

    if (inside < 1)
        return;
    top_print(y, x, A_BOLD, "[");
    if (fraction > 0)
        mvhline(y, x + 1, '|' | look, (int)lround(fmin(fraction, 1) * inside));
    top_print(y, x + width - 1, A_BOLD, "]");
}

bool top_cursor_move(struct top_cursor *cursor, int key, int count, int rows)
{
    const int leap = key == KEY_NPAGE || key == ' ' ? rows : key == KEY_PPAGE ? -rows : 0;

    if (key == KEY_UP || key == KEY_DOWN)
        cursor->at += key == KEY_UP ? -1 : 1;
    else if (key == KEY_HOME || key == KEY_END)
        cursor->at = key == KEY_HOME ? 0 : count;
    else if (!leap)
        return false;
    cursor->at += leap;
    cursor->first += leap;
    top_cursor_settle(cursor, count, rows);
    return true;
}

void top_cursor_settle(struct top_cursor *cursor, int count, int rows)
{
    cursor->at = (int)max64(min64(cursor->at, count - 1), 0);
    cursor->first = (int)max64(min64(cursor->first, count - rows), cursor->at - rows + 1);
    cursor->first = (int)max64(min64(cursor->first, cursor->at), 0);
}
