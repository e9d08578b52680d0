/* Fills a table of function pointers from a library that was opened at run time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define NOTE_SIZE 256

enum symbol_need {
    SYMBOL_REQUIRED,
    SYMBOL_EXPECTED,
    SYMBOL_OPTIONAL, /* old releases lack it */
};

/* A later entry for the same offset is a fallback for an earlier one. */
struct symbol {
    const char *name; /* NULL ends a list */
    size_t offset;
    enum symbol_need need;
};

/* table starts zeroed. note names what the library lacks, unless that is optional. False if a
 * required function is among it. */
bool symbols_load(void *library, const char *library_name, const struct symbol *symbols,
                  void *table, char note[NOTE_SIZE]);
