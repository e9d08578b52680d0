/* A failure's description, carried up to the caller that decides what happens next. */
#pragma once

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

struct error {
    char message[512];
};

void error_format(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Puts "CONTEXT: " before the message already there. */
void error_add_context(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

static inline int error_result(void)
{
    return -1;
}

/* These yield -1. They are macros so that static analysis can see as much. */
#define error_set(...) (error_format(__VA_ARGS__), error_result())
#define error_wrap(...) (error_add_context(__VA_ARGS__), error_result())
