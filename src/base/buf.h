/* A growable run of bytes. A zeroed one is empty; a NUL always follows the contents. */
#pragma once

#include <stddef.h>

#include "base/error.h"

struct buf {
    char *data;
    size_t length;
    size_t capacity;
};

/* Lengthens the buffer and returns where the new, undefined bytes are. */
char *buf_extend(struct buf *buf, size_t length);
void buf_append(struct buf *buf, const void *data, size_t length);
void buf_putc(struct buf *buf, char byte);
void buf_puts(struct buf *buf, const char *text);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);

/* Appends an item to a list, after the separator unless it is the first. */
void buf_join(struct buf *buf, const char *separator, const char *item);
void buf_truncate(struct buf *buf, size_t length);

/* The contents as a string, never NULL. Borrowed until the next change. */
const char *buf_text(const struct buf *buf);

/* Hands the contents to the caller, who frees them, and leaves the buffer empty. */
char *buf_take(struct buf *buf);
void buf_free(struct buf *buf);
