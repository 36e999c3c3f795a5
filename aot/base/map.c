#include "aot/base/map.h"

#include <string.h>

struct MapEntry {
    const char *key;
    const void *value;
    uint64_t hash; /* spares a visit to the key, which in a large map is seldom in the cache */
};

/* FNV-1a. */
uint64_t hash_bytes(const void *bytes, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3U;
    return hash;
}

static struct MapEntry *find(const Map *map, const char *key, uint64_t hash)
{
    for (size_t at = (size_t)(hash ^ hash >> 32);; at++) {
        struct MapEntry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->key || (entry->hash == hash && strcmp(entry->key, key) == 0))
            return entry;
    }
}

static void grow(Context *ctx, Map *map)
{
    Map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->entries = NEW_ARRAY(ctx, struct MapEntry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *find(map, old.entries[i].key, old.entries[i].hash) = old.entries[i];
}

void *map_get(const Map *map, const char *key)
{
    return map->count ? (void *)find(map, key, hash_bytes(key, strlen(key)))->value : NULL;
}

void map_put(Context *ctx, Map *map, const char *key, const void *value)
{
    if (2 * map->count >= map->capacity)
        grow(ctx, map);
    uint64_t hash = hash_bytes(key, strlen(key));
    struct MapEntry *entry = find(map, key, hash);
    map->count += !entry->key;
    *entry = (struct MapEntry){key, value, hash};
}
