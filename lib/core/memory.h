/* What copies and pools need of memory, and memory of pools. */
#ifndef OKL_CORE_MEMORY_H
#define OKL_CORE_MEMORY_H

#include "lib/core/objects.h"

typedef struct okl_piece okl_piece;

/* The bytes of `count` elements, or an error if they cannot be addressed. */
okl_status okl_measure(okl_dtype dtype, size_t count, size_t *bytes);
/* Makes *out a view, with no references of its own, of a checked range. `verb` completes "cannot ...". */
okl_status okl_find_range(const char *verb, const okl_memory *memory, size_t offset, size_t count,
                          okl_memory *out);

/* For a view that is not a handle: gives up the references of `from`, and takes them for `to`. Either may be
 * NULL. */
void okl_move_references(const okl_memory *from, const okl_memory *to);

/* These are done when they return, and are never recorded. The first waits for no other work. */
okl_status okl_zero_new_memory(const okl_memory *memory);
okl_status okl_write_new_memory(const okl_memory *memory, const void *initial);

/* Makes a memory at byte `offset` of `chunk`. When its last view is freed, it calls okl_return_piece. */
okl_status okl_memory_of_piece(okl_piece *piece, const okl_memory *chunk, size_t offset, okl_dtype dtype,
                               size_t count, okl_memory **out);
void okl_return_piece(okl_piece *piece);

#endif
