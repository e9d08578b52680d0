/* A hash table from strings to pointers. A zeroed one is empty. It copies its keys. */
#pragma once

#include <stddef.h>

struct map {
    struct map_entry **buckets;
    size_t bucket_count;
    size_t count;
};

/* NULL when the key is absent. */
void *map_get(const struct map *map, const char *key);
void map_put(struct map *map, const char *key, void *value);
void map_remove(struct map *map, const char *key);

/* Empties the map. release, unless NULL, is called on each value. */
void map_free(struct map *map, void (*release)(void *value));
