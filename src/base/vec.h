/* Growable arrays of any type. A zeroed one is empty. Growing moves the items. */
#pragma once

#include <stddef.h>
#include <string.h>

#include "base/alloc.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names. */
#define VEC_MEMBERS(type)                                                                          \
    type *items;                                                                                   \
    size_t count;                                                                                  \
    size_t capacity

#define vec_each(item, vec)                                                                        \
    for (__typeof__(*(vec)->items) *item = (vec)->items;                                           \
         item && item < (vec)->items + (vec)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Appends a zeroed item and yields a pointer to it. */
#define vec_push(vec)                                                                              \
    ((vec)->items = vec_grow((vec)->items, (vec)->count, &(vec)->capacity, sizeof(*(vec)->items)), \
     &(vec)->items[(vec)->count++])

/* Makes room for that many items in all, and no more. */
#define vec_reserve(vec, total)                                                                    \
    ((vec)->items = vec_make_room((vec)->items, total, &(vec)->capacity, sizeof(*(vec)->items)))

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define vec_sort(vec, compare)                                                                     \
    ((vec)->count ? qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare) : (void)0)

/* Frees the array, not what its items point to. */
#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

void *vec_grow(void *items, size_t count, size_t *capacity, size_t item_size) NEVER_NULL;
void *vec_make_room(void *items, size_t total, size_t *capacity, size_t item_size);

/* A list that owns its strings. */
struct strings {
    VEC_MEMBERS(char *);
};

void strings_add(struct strings *list, const char *text);

/* Adds each part of text that is not empty. */
void strings_split(struct strings *list, const char *text, const char *separators);

/* In natural order: gpu2 before gpu10. */
void strings_sort(struct strings *list);
void strings_free(struct strings *list);
