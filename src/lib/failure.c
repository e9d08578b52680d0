#include "lib/failure.h"

#include <stdarg.h>
#include <stdio.h>

void failure_describe(struct failure *failure, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vsnprintf(failure->message, sizeof(failure->message), format, args);
    va_end(args);
}
