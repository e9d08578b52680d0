/* Follows a log, a whole line at a time. Memory is bounded, whatever the log holds. */
#pragma once

#include <stdint.h>

#include "model/frame.h"

/* A frame takes no more of one log than this. The rest waits for the next. */
#define LINES_MAX_BYTES ((int64_t)4 << 20)

/* Start it zeroed, with fd set. */
struct lines {
    int fd;
    int64_t offset; /* of the end of the last line given, from where reading began */
    size_t start, length;
    bool is_skipping; /* the rest of a line that is too long */
    char buffer[32768];
};

/* The next line, without its end; borrowed until the next call. NULL when there is none yet, with
 * errno 0 or the cause of a failure. */
const char *lines_next(struct lines *lines);

/* Whether more may be read for a frame whose share of the log began at first_offset, and which may
 * hold up to max_events. */
bool lines_have_room(const struct lines *lines, int64_t first_offset, const struct frame *frame,
                     size_t max_events);
