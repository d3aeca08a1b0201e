/* A hash table from addresses to addresses, with linear probing. */
#include "okl/base/map.h"

#include <stdint.h>

struct okl_map_entry {
  const void *key, *value;
};

static struct okl_map_entry *find(const okl_map *map, const void *key) {
  size_t at = (size_t)(((uint64_t)(uintptr_t)key * 0x9E3779B97F4A7C15U) >> 32);
  for (;; ++at) {
    struct okl_map_entry *entry = &map->entries[at & (map->capacity - 1)];
    if (!entry->key || entry->key == key) return entry;
  }
}

static void grow(okl_arena *arena, okl_map *map) {
  okl_map old = *map;
  map->capacity = old.capacity ? 2 * old.capacity : 8;
  map->entries = okl_arena_array(arena, struct okl_map_entry, map->capacity);
  for (size_t i = 0; i < old.capacity; ++i)
    if (old.entries[i].key) *find(map, old.entries[i].key) = old.entries[i];
}

void *okl_map_get(const okl_map *map, const void *key) {
  return map->count ? (void *)find(map, key)->value : NULL;
}

void okl_map_put(okl_arena *arena, okl_map *map, const void *key, const void *value) {
  if (4 * map->count >= 3 * map->capacity) grow(arena, map);
  struct okl_map_entry *entry = find(map, key);
  map->count += !entry->key;
  *entry = (struct okl_map_entry){key, value};
}

void *okl_map_record(okl_arena *arena, okl_map *map, const void *key, size_t bytes) {
  void *record = okl_map_get(map, key);
  if (!record) okl_map_put(arena, map, key, record = okl_arena_alloc(arena, bytes));
  return record;
}
