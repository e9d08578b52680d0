/* The state of the sources that read the kernel's counters from files. */
#pragma once

#include "sources/meter.h"
#include "sources/source.h"

struct gauge {
    const struct source_config *config;
    struct buf text; /* of the last file read */
    struct meters meters;
};

/* For a source's table. */
void *gauge_open(const struct source_config *config);
void gauge_close(void *state);

/* Starts the meters' round. */
void gauge_begin(struct gauge *gauge, const struct frame *frame);

/* Reads a file under the system root, which is borrowed until the next. NULL on failure, with errno
 * and err set; err may be NULL. */
const char *gauge_read(struct gauge *gauge, struct error *err, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* The number that such a file starts with, or COUNTER_UNKNOWN. */
uint64_t gauge_counter(struct gauge *gauge, const char *folder, const char *name);

bool gauge_exists(const struct gauge *gauge, const char *format, ...) PRINTF_LIKE(2, 3);
