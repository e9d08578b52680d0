/* Messages for people, one line each on stderr, after the program's name. */
#pragma once

#include "base/error.h"

/* Control characters are spelled out, so outside text cannot forge a line. */
void log_line(const char *format, ...) PRINTF_LIKE(1, 2);

/* Remembers a lasting trouble, so that it is logged when it starts, changes and ends. */
struct trouble {
    struct error last;
};

/* message is NULL when all is well. */
void log_trouble(struct trouble *trouble, const char *subject, const char *message);
