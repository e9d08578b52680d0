/* A list of JSON objects as a table for the terminal, or as CSV. */
#pragma once

#include "base/json.h"

enum column_kind {
    COLUMN_TEXT,
    COLUMN_NAME,     /* somebody's free text, cut to fit the terminal */
    COLUMN_STATE,    /* in lower case, and coloured if it is a GPU's */
    COLUMN_NUMBER,   /* in the column's unit */
    COLUMN_FIGURE,   /* a number that is written out already */
    COLUMN_DURATION, /* from seconds */
    COLUMN_TIME,     /* from Unix seconds; the heading names the zone */
};

struct column {
    const char *key;     /* a path in the item, and its name in CSV unless ""; NULL ends a list */
    const char *heading; /* NULL for a column that only CSV has */
    enum column_kind kind;
    const char *unit;
    const char *whole_key; /* makes a number "part/whole" in the terminal */
    unsigned spare;   /* where the terminal is too narrow, columns above 0 go, the highest first */
    bool is_optional; /* the terminal leaves it out if no item has a value */

    /* Writes the terminal's cell, in place of what the kind would. */
    void (*write)(struct buf *cell, const json_t *item);
};

/* These print on stdout. Control characters in the items are spelled out. */
void table_print(const struct column *columns, const json_t *items);
void table_print_csv(const struct column *columns, const json_t *items);

/* In characters; very large if stdout is no terminal. */
size_t table_terminal_width(void);

/* Whether stdout is a terminal that takes colours, and NO_COLOR is not set. */
bool table_wants_colour(void);

/* The escape sequence for a GPU's state, or NULL. */
const char *table_state_colour(const char *state);
