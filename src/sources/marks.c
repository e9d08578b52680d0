#include "sources/marks.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

int64_t marks_position(const struct marks *marks, int64_t origin)
{
    for (size_t i = 0; origin && i < COUNT_OF(marks->of); i++) {
        if (marks->of[i].origin == origin)
            return marks->of[i].position;
    }
    return 0;
}

bool marks_note(struct marks *marks, const struct events *events)
{
    bool changed = false;

    vec_each (event, events) {
        size_t at = 0;

        if (!event->origin || event->last_position <= marks_position(marks, event->origin))
            continue;
        while (at + 1 < COUNT_OF(marks->of) && marks->of[at].origin != event->origin)
            at++;
        memmove(&marks->of[1], &marks->of[0], at * sizeof(marks->of[0]));
        marks->of[0] = (struct mark){ event->origin, event->last_position };
        changed = true;
    }
    return changed;
}

void marks_load(struct marks *marks, const char *path)
{
    struct buf text = { 0 };
    struct error ignored;
    struct mark mark;
    const char *at;

    *marks = (struct marks){ 0 };
    file_read(AT_FDCWD, path, 4096, &text, &ignored);
    at = buf_text(&text);
    for (size_t i = 0;
         i < COUNT_OF(marks->of) && number_scan(&at, &mark.origin) && text_skip(&at, " ") &&
         number_scan(&at, &mark.position) && text_skip(&at, "\n");
         i++)
        marks->of[i] = mark;
    buf_free(&text);
}

int marks_save(const struct marks *marks, const char *path, struct error *err)
{
    struct buf text = { 0 };
    int result;

    for (size_t i = 0; i < COUNT_OF(marks->of) && marks->of[i].origin; i++)
        buf_printf(&text, "%" PRId64 " %" PRId64 "\n", marks->of[i].origin, marks->of[i].position);
    result = file_write_private(path, buf_text(&text), text.length, err);
    buf_free(&text);
    return result;
}

int64_t marks_origin(const char *identity)
{
    /* Few enough digits for number_scan, and never 0. */
    return (int64_t)(text_hash(identity) >> 8) | 1;
}
