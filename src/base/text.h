/* Strings, and making other people's text safe to pass on. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/buf.h"

static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* Moves *cursor past prefix if it starts with it. */
bool text_skip(const char **cursor, const char *prefix);

/* Copies the word after any blanks on this line, cut to fit, and moves *cursor past it. False at
 * the line's end. */
bool text_word(const char **cursor, char *word, size_t size);

/* Where the next line starts, or the text ends. */
const char *text_next_line(const char *text);

/* Whether a list separated by commas or spaces has this item. */
bool text_list_has(const char *list, const char *item);

/* Its position there, from 0 on, or -1. */
int text_list_position(const char *list, const char *item);

/* Whether two such lists have an item in common. */
bool text_lists_meet(const char *a, const char *b);

/* Copies as much as fits, and always terminates. */
void text_copy(char *to, size_t size, const char *from);

/* Appends data as valid UTF-8: each bad byte, and NUL, becomes U+FFFD. */
void text_repair(struct buf *out, const char *data, size_t length);

/* Appends text that a terminal will show and not obey: control and direction-changing characters
 * are spelled out (\n, \u001b), and bad UTF-8 is repaired. */
void text_escape(struct buf *out, const char *text);

/* Appends one CSV cell that a spreadsheet will take as text, never as a formula. */
void text_csv_cell(struct buf *out, const char *text);

/* Whether they differ at most in their numbers, decimal or after "0x". */
bool text_equal_but_for_numbers(const char *a, const char *b);

/* FNV-1a. It is stored, so it never changes. */
uint64_t text_hash(const char *text);

/* Orders runs of digits by value: gpu2 before gpu10. */
int text_compare_natural(const char *a, const char *b);
