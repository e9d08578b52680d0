#include "model/hostlist.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "model/job.h"

#define NAME_MAX_BYTES 512

/* Extends every stem by every number of the bracket at *cursor, and moves past it. */
static bool apply_bracket(const char **cursor, struct strings *stems)
{
    struct strings longer = { 0 };
    const char *at = *cursor;
    bool good = true;

    vec_each (stem, stems) {
        at = *cursor;
        do {
            const int width = (int)strspn(at, "0123456789");
            int64_t first = 0;
            int64_t last;

            good = good && number_scan(&at, &first);
            last = first;
            if (text_skip(&at, "-"))
                good = good && number_scan(&at, &last);
            good = good && first <= last && last - first + longer.count < JOB_MAX_SIZE &&
                   strlen(*stem) < NAME_MAX_BYTES;
            for (; good && first <= last; first++)
                *vec_push(&longer) = xasprintf("%s%0*" PRId64, *stem, width, first);
        } while (good && text_skip(&at, ","));
    }
    *cursor = at;
    strings_free(stems);
    *stems = longer;
    return good && text_skip(cursor, "]");
}

/* Expands the entry at *cursor, up to a comma outside brackets. */
static bool expand_entry(const char **cursor, struct strings *stems)
{
    strings_add(stems, "");
    for (;;) {
        const size_t length = strcspn(*cursor, "[],");

        if (length > NAME_MAX_BYTES)
            return false;
        vec_each (stem, stems) {
            char *longer = xasprintf("%s%.*s", *stem, (int)length, *cursor);

            free(*stem);
            *stem = longer;
        }
        *cursor += length;
        if (!text_skip(cursor, "["))
            return **cursor != ']';
        if (!apply_bracket(cursor, stems))
            return false;
    }
}

int hostlist_expand(const char *list, struct strings *names, struct error *err)
{
    const size_t before = names->count;
    bool good = true;

    for (const char *at = list + strspn(list, ","); good && *at; at += strspn(at, ",")) {
        struct strings entry = { 0 };

        good = expand_entry(&at, &entry) && names->count - before + entry.count <= JOB_MAX_SIZE;
        for (size_t i = 0; good && i < entry.count; i++)
            strings_add(names, entry.items[i]);
        strings_free(&entry);
    }
    if (good)
        return 0;
    while (names->count > before)
        free(names->items[--names->count]);
    return error_set(err, "'%.80s' is not a host list, or names more than %d hosts", list,
                     JOB_MAX_SIZE);
}
