#include "base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

void log_line(const char *format, ...)
{
    struct buf line = { 0 };
    char message[2048];
    va_list args;

    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    buf_printf(&line, "%s: ", program_invocation_short_name);
    text_escape(&line, message);
    buf_putc(&line, '\n');
    fputs(line.data, stderr);
    buf_free(&line);
}

void log_trouble(struct trouble *trouble, const char *subject, const char *message)
{
    /* A count of milliseconds does not make a trouble new. */
    if (text_equal_but_for_numbers(trouble->last.message, message ? message : ""))
        return;
    log_line("%s: %s", subject, message ? message : "working again");
    text_copy(trouble->last.message, sizeof(trouble->last.message), message ? message : "");
}
