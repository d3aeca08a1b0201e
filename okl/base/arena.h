/* The memory of one compilation: allocated piece by piece, released at once. */
#ifndef OKL_BASE_ARENA_H
#define OKL_BASE_ARENA_H

#include <setjmp.h>
#include <stddef.h>

/* Start from {.escape = &buffer}. Allocation never returns NULL: when memory runs out it jumps to
 * *escape with OKL_ESCAPE_NO_MEMORY. Code that allocates from an arena holds no other resource. */
typedef struct okl_arena {
  struct okl_arena_chunk *chunks;
  char *next, *end;
  size_t reserved;
  jmp_buf *escape;
} okl_arena;

enum { OKL_ESCAPE_NO_MEMORY = 1, OKL_ESCAPE_STOPPED, OKL_ESCAPE_NEEDS_STACK };

/* Returns zeroed memory, aligned for pointers, 64-bit integers and doubles. */
void *okl_arena_alloc(okl_arena *arena, size_t bytes);
/* Returns a copy of `length` bytes with a NUL after them. */
char *okl_arena_copy(okl_arena *arena, const void *bytes, size_t length);
void okl_arena_free(okl_arena *arena);

#define okl_arena_new(arena, type) ((type *)okl_arena_alloc(arena, sizeof(type)))
#define okl_arena_array(arena, type, count) ((type *)okl_arena_alloc(arena, sizeof(type) * (size_t)(count)))

/* A growing array in an arena; all zeros is empty. okl_push evaluates `list` several times and may move
 * the items, so `item` must not push to the same list. */
#define OKL_LIST(type)                                                                                       \
  struct {                                                                                                   \
    type *items;                                                                                             \
    int count, capacity;                                                                                     \
  }
#define okl_push(arena, list, ...)                                                                           \
  do {                                                                                                       \
    if ((list)->count == (list)->capacity)                                                                   \
      (list)->items =                                                                                        \
          okl_arena_grow(arena, (list)->items, &(list)->capacity, sizeof(__typeof__(*(list)->items)));       \
    (list)->items[(list)->count] = (__VA_ARGS__);                                                            \
    (list)->count++;                                                                                         \
  } while (0)
/* Runs its body with `item` pointing at each element in turn. The body must not push to the list. */
#define okl_each(item, list)                                                                                 \
  for (__typeof__(&*(list)->items) item = (list)->items; item && item < (list)->items + (list)->count; ++item)

/* Returns a copy of the full array `items` with more room, and raises *capacity to match. */
void *okl_arena_grow(okl_arena *arena, const void *items, int *capacity, size_t item_bytes);

#endif
