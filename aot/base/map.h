/* A hash map from strings to pointers. It cannot be iterated, so no output depends on its order. */
#ifndef AOT_BASE_MAP_H
#define AOT_BASE_MAP_H

#include <stdint.h>

#include "aot/base/context.h"

/* A zeroed map is empty. Keys are not copied. */
typedef struct Map {
    struct MapEntry *entries;
    size_t count;
    size_t capacity;
} Map;

/* NULL if the key is absent. */
void *map_get(const Map *map, const char *key);
void map_put(Context *ctx, Map *map, const char *key, const void *value);

uint64_t hash_bytes(const void *bytes, size_t size);

#endif
