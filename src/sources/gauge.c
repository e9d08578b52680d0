#include "sources/gauge.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

/* The statistics of a thousand NFS mounts. */
#define FILE_MAX_BYTES ((size_t)16 << 20)

void *gauge_open(const struct source_config *config)
{
    struct gauge *gauge = xcalloc(1, sizeof(*gauge));

    gauge->config = config;
    return gauge;
}

void gauge_close(void *state)
{
    struct gauge *gauge = state;

    meters_free(&gauge->meters);
    buf_free(&gauge->text);
    free(gauge);
}

void gauge_begin(struct gauge *gauge, const struct frame *frame)
{
    meters_begin(&gauge->meters, clock_steady_ms(), frame->length_ms);
}

const char *gauge_read(struct gauge *gauge, struct error *err, const char *format, ...)
{
    struct error ignored;
    char path[PATH_MAX];
    va_list args;
    int cause;

    va_start(args, format);
    vsnprintf(path, sizeof(path), format, args);
    va_end(args);
    if (file_read(gauge->config->root_fd, path, FILE_MAX_BYTES, &gauge->text, &ignored) == 0)
        return buf_text(&gauge->text);
    cause = errno;
    if (err)
        error_format(err, "cannot read %s/%s: %s", gauge->config->root, path, strerror(cause));
    errno = cause;
    return NULL;
}

uint64_t gauge_counter(struct gauge *gauge, const char *folder, const char *name)
{
    const char *text = gauge_read(gauge, NULL, "%s/%s", folder, name);

    return text ? counter_scan(&text) : COUNTER_UNKNOWN;
}

bool gauge_exists(const struct gauge *gauge, const char *format, ...)
{
    char path[PATH_MAX];
    va_list args;

    va_start(args, format);
    vsnprintf(path, sizeof(path), format, args);
    va_end(args);
    return faccessat(gauge->config->root_fd, path, F_OK, 0) == 0;
}
