/* The memory that stored arrays view. */
#ifndef OKL_ARRAY_STORAGE_H
#define OKL_ARRAY_STORAGE_H

#include "okl/array.h"

#include <stdatomic.h>

typedef struct okl_store {
  atomic_size_t references;
  okl_device *device;
  okl_memory *memory; /* Untyped, and no longer than was asked for, so that okl_graph_swap knows it. */
  /* Where its bytes are. Stores can overlap only in one `space`, which is a cl_mem or else NULL. */
  const void *space;
  uint64_t address, bytes;
  bool is_on_host;    /* Its device is a CPU. */
  atomic_int sharers; /* Exports that have not ended, and the owner of memory that is not ours. */
  _Atomic(struct okl_reader *) readers; /* The held arrays that read it. See held.c. */
  struct okl_heap *heap;                /* If we allocated it. */
  bool calls_back;                      /* Freeing it may call the user's `release`. */
  struct okl_store *next_postponed;
} okl_store;

/* Its bytes are not zeroed. */
okl_status okl_store_new(okl_device *device, size_t bytes, okl_store **out);
/* Takes over an untyped memory of the user's, on failure too. */
okl_status okl_store_adopt(okl_memory *memory, okl_store **out);
/* Has `release` called once nothing uses an adopted store's memory, which may outlive the store. */
okl_status okl_store_borrow(okl_store *store, void (*release)(void *context), void *context);
void okl_store_free(okl_store *store);

/* Between these, this thread calls no user's `release`. That may wait for a lock, such as Python's, whose
 * holder waits for one of ours. */
void okl_postpone_releases(void);
void okl_resume_releases(void);

/* Returns whether it was the last. A sole owner, which is the usual one, needs no locked instruction. */
static inline bool okl_drop_reference(atomic_size_t *count) {
  return atomic_load_explicit(count, memory_order_acquire) == 1 || --*count == 0;
}

static inline okl_store *okl_store_retain(okl_store *store) {
  if (store) ++store->references;
  return store;
}

static inline bool okl_stores_overlap(const okl_store *a, const okl_store *b) {
  return a->address < b->address + b->bytes && b->address < a->address + a->bytes && a->space == b->space;
}

/* Whether its memory is known by handles, on which there is no arithmetic. */
bool okl_has_opaque_addresses(const okl_device *device);

#endif
