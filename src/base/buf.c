#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

char *buf_extend(struct buf *buf, size_t length)
{
    const size_t needed = buf->length + length + 1;

    if (!buf->data || needed > buf->capacity) {
        buf->capacity = needed + needed / 2 + 32;
        buf->data = xreallocarray(buf->data, buf->capacity, 1);
    }
    buf->length += length;
    buf->data[buf->length] = '\0';
    return buf->data + buf->length - length;
}

void buf_append(struct buf *buf, const void *data, size_t length)
{
    if (length)
        memcpy(buf_extend(buf, length), data, length);
}

void buf_putc(struct buf *buf, char byte)
{
    *buf_extend(buf, 1) = byte;
}

void buf_puts(struct buf *buf, const char *text)
{
    buf_append(buf, text, strlen(text));
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args;
    int length;

    va_start(args, format);
    length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    if (length <= 0)
        return;
    va_start(args, format);
    vsnprintf(buf_extend(buf, length), (size_t)length + 1, format, args);
    va_end(args);
}

void buf_join(struct buf *buf, const char *separator, const char *item)
{
    if (buf->length)
        buf_puts(buf, separator);
    buf_puts(buf, item);
}

void buf_truncate(struct buf *buf, size_t length)
{
    if (length < buf->length) {
        buf->length = length;
        buf->data[length] = '\0';
    }
}

const char *buf_text(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

char *buf_take(struct buf *buf)
{
    char *text = buf->data ? buf->data : xstrdup("");

    *buf = (struct buf){ 0 };
    return text;
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){ 0 };
}
