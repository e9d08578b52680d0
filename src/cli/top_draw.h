/* Drawing for `sweat top`. All text goes through here, so none of it can steer the terminal. */
#pragma once

#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS 1
#include <curses.h>
#include <wchar.h>

#include "base/json.h"
#include "base/vec.h"

/* Call it once the screen is open. */
void top_draw_start(void);
bool top_draw_is_utf8(void);

/* One of the COLOR_ constants as an attribute: plain where there are to be no colours. */
attr_t top_colour(int colour);

/* For a GPU's state by its name, or "held". */
attr_t top_state_look(const char *state);
char top_state_letter(const char *state);

struct top_glyph {
    wchar_t character;
    attr_t look;
};

struct top_glyphs {
    VEC_MEMBERS(struct top_glyph);
};

/* Appends text as characters that the locale can show. */
void top_glyphs_add(struct top_glyphs *glyphs, const char *text, attr_t look);

/* Draws those that fit between x and the screen's edge. Returns the column after them. */
int top_glyphs_draw(int y, int x, const struct top_glyph *glyphs, size_t count);

/* Likewise for text, whose end is marked if it is cut. */
int top_print(int y, int x, attr_t look, const char *format, ...) PRINTF_LIKE(4, 5);

/* Fills exactly that many columns; with a negative width, the text stands at the right. */
void top_cell(int y, int x, int width, attr_t look, const char *text);
int top_width(const char *text);

/* Text broken between words, on at most so many rows. Returns the row after it. */
int top_paragraph(int y, int rows, attr_t look, const char *text);

/* How many of the glyphs make up the next row of a paragraph, which ends at a newline. */
size_t top_glyphs_break(const struct top_glyph *glyphs, size_t count, int width);

/* "[||||    ]", in that many columns. It is empty for NAN. */
void top_meter(int y, int x, int width, attr_t look, double fraction);

/* The place in a list that scrolls. */
struct top_cursor {
    int at, first;
};

/* Moves it if the key is one that moves in a list, and says so. */
bool top_cursor_move(struct top_cursor *cursor, int key, int count, int rows);

/* Keeps it in the list, and scrolls until it is on one of the rows. */
void top_cursor_settle(struct top_cursor *cursor, int count, int rows);
