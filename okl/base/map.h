/* A hash table from addresses to addresses, in an arena: how a pass keeps its own facts about nodes,
 * symbols and names. It cannot be iterated, so output never depends on where things were allocated. */
#ifndef OKL_BASE_MAP_H
#define OKL_BASE_MAP_H

#include "okl/base/arena.h"

/* All zeros is empty. */
typedef struct okl_map {
  struct okl_map_entry *entries;
  size_t count, capacity;
} okl_map;

/* Returns NULL for a key that was never put. */
void *okl_map_get(const okl_map *map, const void *key);
/* Adds or replaces. `key` is not NULL. */
void okl_map_put(okl_arena *arena, okl_map *map, const void *key, const void *value);
/* Returns the record under `key`, first adding a zeroed one of `bytes` bytes if there is none. */
void *okl_map_record(okl_arena *arena, okl_map *map, const void *key, size_t bytes);

#endif
