/* How far each log has been reported, so that an agent that starts again repeats no event. */
#pragma once

#include "model/event.h"

/* The latest first. Start it zeroed. */
struct marks {
    struct mark {
        int64_t origin, position;
    } of[8];
};

/* 0 if nothing of that log has been reported. */
int64_t marks_position(const struct marks *marks, int64_t origin);

/* Returns whether anything changed. */
bool marks_note(struct marks *marks, const struct events *events);

/* A file that is missing or damaged gives no marks. The hub has its own. */
void marks_load(struct marks *marks, const char *path);
int marks_save(const struct marks *marks, const char *path, struct error *err);

/* An origin for a log that the text names. */
int64_t marks_origin(const char *identity);
