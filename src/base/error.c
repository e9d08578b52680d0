#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_format(struct error *err, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vsnprintf(err->message, sizeof(err->message), format, args);
    va_end(args);
}

void error_add_context(struct error *err, const char *format, ...)
{
    const struct error cause = *err;
    char context[sizeof(err->message)];
    va_list args;

    va_start(args, format);
    vsnprintf(context, sizeof(context), format, args);
    va_end(args);
    error_format(err, "%s: %s", context, cause.message);
}
