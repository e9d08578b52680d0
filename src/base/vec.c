#include "base/vec.h"

#include "base/text.h"

void *vec_grow(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count == *capacity) {
        *capacity = count ? count * 2 : 2;
        items = xreallocarray(items, *capacity, item_size);
    }
    memset((char *)items + count * item_size, 0, item_size);
    return items;
}

void *vec_make_room(void *items, size_t total, size_t *capacity, size_t item_size)
{
    if (total <= *capacity)
        return items;
    *capacity = total;
    return xreallocarray(items, total, item_size);
}

void strings_add(struct strings *list, const char *text)
{
    *vec_push(list) = xstrdup(text);
}

void strings_split(struct strings *list, const char *text, const char *separators)
{
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        const size_t length = strcspn(text, separators);

        *vec_push(list) = xstrndup(text, length);
        text += length;
    }
}

static int compare_strings(const void *a, const void *b)
{
    return text_compare_natural(*(char *const *)a, *(char *const *)b);
}

void strings_sort(struct strings *list)
{
    vec_sort(list, compare_strings);
}

void strings_free(struct strings *list)
{
    vec_each (item, list)
        free(*item);
    vec_free(list);
}
