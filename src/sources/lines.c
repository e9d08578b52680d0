#include "sources/lines.h"

#include <errno.h>
#include <unistd.h>

/* /dev/kmsg gives one record for each read, and refuses a buffer that is too small for it. */
#define READ_ROOM 16384

static bool fill(struct lines *lines)
{
    ssize_t got;

    memmove(lines->buffer, lines->buffer + lines->start, lines->length);
    lines->start = 0;
    /* EPIPE: the kernel wrote over records that were not read yet. */
    do {
        got = read(lines->fd, lines->buffer + lines->length,
                   sizeof(lines->buffer) - 1 - lines->length);
    } while (got < 0 && (errno == EINTR || errno == EPIPE));
    if (got == 0 || (got < 0 && errno == EAGAIN))
        errno = 0;
    lines->length += got > 0 ? got : 0;
    return got > 0;
}

const char *lines_next(struct lines *lines)
{
    do {
        char *line = lines->buffer + lines->start;
        char *end = memchr(line, '\n', lines->length);
        const bool was_skipping = lines->is_skipping;
        size_t taken;

        if (!end && lines->length < READ_ROOM)
            continue;
        taken = end ? (size_t)(end - line) + 1 : lines->length;
        line[end ? taken - 1 : taken] = '\0';
        lines->is_skipping = !end;
        lines->start += taken;
        lines->length -= taken;
        lines->offset += (int64_t)taken;
        return was_skipping ? "" : line;
    } while (fill(lines));
    return NULL;
}

bool lines_have_room(const struct lines *lines, int64_t first_offset, const struct frame *frame,
                     size_t max_events)
{
    return lines->offset - first_offset < LINES_MAX_BYTES && frame->events.count < max_events;
}
