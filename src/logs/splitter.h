/* A stream as lines of text, whatever its line endings, and in UTF-8 or UTF-16. */
#pragma once

#include "base/vec.h"
#include "model/stream.h"

struct line {
    const char *text; /* without its ending; borrowed until the next line */
    size_t length;
    int64_t number;
    bool may_lack_start; /* it follows a run of NULs */
    bool may_lack_end;   /* no line ending follows it */
};

struct splitter;

/* Borrows the stream. */
struct splitter *splitter_open(struct stream *stream, struct error *err);

/* Accepts NULL. */
void splitter_close(struct splitter *lines);

/* Copies the lines of the first megabyte or so that are not empty. They are still to be read. */
void splitter_head(const struct splitter *lines, struct strings *head);

/* Returns 1 with the next line that is not empty, or 0 at the end, or -1. */
int splitter_next(struct splitter *lines, struct line *line, struct error *err);
