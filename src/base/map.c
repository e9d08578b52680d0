#include "base/map.h"

#include <stdint.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

struct map_entry {
    struct map_entry *next;
    void *value;
    char key[];
};

static size_t hash(const char *key)
{
    const uint64_t sum = text_hash(key);

    return sum ^ sum >> 32;
}

/* The link that points, or would point, to the key's entry. */
static struct map_entry **find(const struct map *map, const char *key)
{
    struct map_entry **link = &map->buckets[hash(key) & (map->bucket_count - 1)];

    while (*link && strcmp((*link)->key, key) != 0)
        link = &(*link)->next;
    return link;
}

static void grow(struct map *map)
{
    const struct map old = *map;

    map->bucket_count = old.bucket_count ? old.bucket_count * 2 : 16;
    map->buckets = xcalloc(map->bucket_count, sizeof(*map->buckets));
    for (size_t i = 0; i < old.bucket_count; i++) {
        for (struct map_entry *entry = old.buckets[i], *next; entry; entry = next) {
            next = entry->next;
            entry->next = NULL;
            *find(map, entry->key) = entry;
        }
    }
    free(old.buckets);
}

void *map_get(const struct map *map, const char *key)
{
    const struct map_entry *entry = map->count ? *find(map, key) : NULL;

    return entry ? entry->value : NULL;
}

void map_put(struct map *map, const char *key, void *value)
{
    struct map_entry **link;

    if (map->count >= map->bucket_count)
        grow(map);
    link = find(map, key);
    if (!*link) {
        const size_t size = strlen(key) + 1;

        *link = xcalloc(1, sizeof(**link) + size);
        memcpy((*link)->key, key, size);
        map->count++;
    }
    (*link)->value = value;
}

void map_remove(struct map *map, const char *key)
{
    struct map_entry **link = map->count ? find(map, key) : NULL;

    if (link && *link) {
        struct map_entry *entry = *link;

        *link = entry->next;
        free(entry);
        map->count--;
    }
}

void map_free(struct map *map, void (*release)(void *value))
{
    for (size_t i = 0; i < map->bucket_count; i++) {
        for (struct map_entry *entry = map->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            if (release)
                release(entry->value);
            free(entry);
        }
    }
    free(map->buckets);
    *map = (struct map){ 0 };
}
