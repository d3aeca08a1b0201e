/* The memory of one compilation. */
#include "okl/base/arena.h"

#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct okl_arena_chunk {
  struct okl_arena_chunk *previous;
};

enum { ALIGNMENT = 8, SMALLEST_CHUNK = 60 << 10, LARGEST_CHUNK = 16 << 20 };

static char *add_chunk(okl_arena *arena, size_t bytes) {
  struct okl_arena_chunk *chunk = malloc(sizeof *chunk + bytes);
  if (!chunk) longjmp(*arena->escape, OKL_ESCAPE_NO_MEMORY);
  chunk->previous = arena->chunks;
  arena->chunks = chunk;
  arena->reserved += bytes;
  return (char *)(chunk + 1);
}

/* Leaves the memory untouched, so that pages nobody uses are never faulted in. */
static void *take(okl_arena *arena, size_t bytes) {
  if (bytes > SIZE_MAX / 2) longjmp(*arena->escape, OKL_ESCAPE_NO_MEMORY);
  bytes = (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
  if (!arena->next || bytes > (size_t)(arena->end - arena->next)) {
    size_t size = arena->reserved / 4;
    if (size < SMALLEST_CHUNK) size = SMALLEST_CHUNK;
    if (size > LARGEST_CHUNK) size = LARGEST_CHUNK;
    if (bytes > size / 4) return add_chunk(arena, bytes);
    arena->next = add_chunk(arena, size);
    arena->end = arena->next + size;
  }
  arena->next += bytes;
  return arena->next - bytes;
}

void *okl_arena_alloc(okl_arena *arena, size_t bytes) { return memset(take(arena, bytes), 0, bytes); }

char *okl_arena_copy(okl_arena *arena, const void *bytes, size_t length) {
  char *copy = take(arena, length + 1);
  if (length) memcpy(copy, bytes, length);
  copy[length] = '\0';
  return copy;
}

void *okl_arena_grow(okl_arena *arena, const void *items, int *capacity, size_t item_bytes) {
  if (*capacity > INT_MAX / 2) longjmp(*arena->escape, OKL_ESCAPE_NO_MEMORY);
  int larger = *capacity ? 2 * *capacity : 4;
  void *copy = take(arena, (size_t)larger * item_bytes);
  if (*capacity) memcpy(copy, items, (size_t)*capacity * item_bytes);
  *capacity = larger;
  return copy;
}

void okl_arena_free(okl_arena *arena) {
  for (struct okl_arena_chunk *chunk = arena->chunks, *previous; chunk; chunk = previous) {
    previous = chunk->previous;
    free(chunk);
  }
  *arena = (okl_arena){.escape = arena->escape};
}
