/* The memory that stored arrays view, and the heap that recycles it.
 *
 * A loop of array code frees and allocates the same few sizes over and over, and fresh memory costs more than
 * most kernels do. So each recent size has a pool, in which nothing fragments. Spare memory goes back before
 * the heap grows by much, so it does not raise the peak; it never far exceeds what is in use; and none
 * outlives the device's last array. */
#include "lib/array/storage.h"

#include "lib/base/error.h"
#include "lib/core/loans.h"
#include "okl/keep.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { SIZES = 16, SMALLEST = 128, LARGE = 64 << 10, MOST_SPARES = 4, ALWAYS_KEPT = 4 << 20 };

typedef struct sized_pool {
  size_t bytes;
  okl_pool *pool;
  okl_store
      *idle; /* On a CPU, where no work is in flight, a small store waits here whole for its next user. */
} sized_pool;

typedef struct okl_heap {
  okl_device *device;
  pthread_mutex_t mutex;
  sized_pool pools[SIZES];
  int oldest;
  size_t used_bytes;
} okl_heap;

static void free_heap(void *value) {
  okl_heap *heap = value;
  pthread_mutex_destroy(&heap->mutex);
  okl_device_free(heap->device);
  free(heap);
}

static okl_status find_heap(okl_device *device, okl_heap **out) {
  static const char name[] = "array heap";
  okl_key key = {name, sizeof name};
  if ((*out = okl_device_kept(device, key))) return OKL_OK;
  okl_heap *heap = malloc(sizeof *heap);
  if (!heap) return okl_fail_no_memory();
  *heap = (okl_heap){.device = okl_device_retain(device), .mutex = PTHREAD_MUTEX_INITIALIZER};
  void *kept;
  okl_status status = okl_device_keep(device, key, heap, free_heap, &kept);
  *out = kept;
  return status;
}

bool okl_has_opaque_addresses(const okl_device *device) {
  return strcmp(okl_device_describe(device).mode, "OpenCL") == 0;
}

/* Takes over `memory`. */
static okl_status new_store(okl_memory *memory, okl_store **out) {
  okl_store *store = *out = malloc(sizeof *store);
  if (!store) {
    okl_memory_free(memory);
    return okl_fail_no_memory();
  }
  size_t offset;
  void *handle = okl_memory_unwrap(memory, &offset);
  *store = (okl_store){.references = 1,
                       .device = okl_memory_device(memory),
                       .memory = memory,
                       .address = offset,
                       .bytes = okl_memory_count(memory)};
  store->is_on_host = !okl_device_describe(store->device).separate_memory;
  if (!store->is_on_host && okl_has_opaque_addresses(store->device)) store->space = handle;
  else store->address += (uintptr_t)handle;
  return OKL_OK;
}

static void free_store(okl_store *store) {
  if (store) okl_memory_free(store->memory);
  free(store);
}

/* ---- These need the heap to be locked. ---- */

static size_t spare_bytes(const sized_pool *slot) {
  okl_pool_info info = okl_pool_describe(slot ? slot->pool : NULL);
  return info.bytes - info.reserved_bytes;
}

static sized_pool *pool_of_size(okl_heap *heap, size_t bytes) {
  for (int i = 0; i < SIZES; ++i)
    if (heap->pools[i].bytes == bytes) return &heap->pools[i];
  return NULL;
}

static void trim_all(okl_heap *heap) {
  for (int i = 0; i < SIZES; ++i)
    if (heap->pools[i].pool) okl_pool_resize(heap->pools[i].pool, 0);
}

static void drop_pool(sized_pool *slot) {
  free_store(slot->idle);
  okl_pool_free(slot->pool);
  *slot = (sized_pool){0};
}

static okl_status add_pool(okl_heap *heap, size_t bytes, sized_pool **out) {
  sized_pool *slot = *out = &heap->pools[heap->oldest];
  heap->oldest = (heap->oldest + 1) % SIZES;
  drop_pool(slot);
  okl_status status = okl_pool_new(heap->device, NULL, &slot->pool);
  if (status == OKL_OK) slot->bytes = bytes;
  return status;
}

static okl_status reserve(okl_heap *heap, size_t bytes, okl_store **out) {
  sized_pool *slot = pool_of_size(heap, bytes);
  if (slot && (*out = slot->idle)) {
    slot->idle = NULL;
    atomic_store_explicit(&(*out)->references, 1, memory_order_relaxed);
    atomic_store_explicit(&(*out)->sharers, 0, memory_order_relaxed);
    return OKL_OK;
  }
  if (bytes > LARGE && !spare_bytes(slot)) trim_all(heap);
  okl_status status = slot ? OKL_OK : add_pool(heap, bytes, &slot);
  okl_memory *memory;
  if (status == OKL_OK) status = okl_pool_reserve(slot->pool, NULL, OKL_BYTE, bytes, &memory);
  if (status == OKL_OK) status = new_store(memory, out);
  if (status == OKL_OK) (*out)->heap = heap;
  return status;
}

static void give_back(okl_heap *heap, okl_store *store) {
  size_t bytes = store->bytes;
  sized_pool *slot = pool_of_size(heap, bytes);
  heap->used_bytes -= bytes;
  if (slot && !slot->idle && store->is_on_host && bytes <= LARGE && okl_memory_is_only_view(store->memory)) {
    slot->idle = store;
    return;
  }
  free_store(store);
  size_t spare = spare_bytes(slot);
  if (slot && spare > MOST_SPARES * bytes) okl_pool_resize(slot->pool, 0);
  else if (spare > ALWAYS_KEPT && spare > heap->used_bytes) trim_all(heap);
}

static void unlock(okl_heap *heap) {
  for (int i = 0; !heap->used_bytes && i < SIZES; ++i) drop_pool(&heap->pools[i]);
  pthread_mutex_unlock(&heap->mutex);
}

/* ---- Stores ---- */

static size_t size_class(size_t bytes) {
  if (bytes > LARGE) return (bytes + SMALLEST - 1) / SMALLEST * SMALLEST;
  return bytes <= SMALLEST ? SMALLEST : (size_t)2 << (63 - __builtin_clzll(bytes - 1));
}

okl_status okl_store_new(okl_device *device, size_t bytes, okl_store **out) {
  okl_heap *heap;
  okl_status status = find_heap(device, &heap);
  if (status != OKL_OK) return status;
  pthread_mutex_lock(&heap->mutex);
  if ((status = reserve(heap, size_class(bytes), out)) == OKL_OK) heap->used_bytes += (*out)->bytes;
  unlock(heap);
  if (status == OKL_OK) okl_resize_view((*out)->memory, bytes);
  return status;
}

okl_status okl_store_adopt(okl_memory *memory, okl_store **out) {
  okl_status status = new_store(memory, out);
  if (status == OKL_OK) (*out)->sharers = 1;
  return status;
}

okl_status okl_store_borrow(okl_store *store, void (*release)(void *context), void *context) {
  store->calls_back = true;
  return okl_borrow_memory(store->memory, release, context);
}

static void destroy(okl_store *store) {
  okl_heap *heap = store->heap;
  if (heap) {
    okl_device *device = okl_device_retain(store->device); /* The heap goes with it. */
    pthread_mutex_lock(&heap->mutex);
    give_back(heap, store);
    unlock(heap);
    okl_device_free(device);
    return;
  }
  free_store(store);
}

static _Thread_local struct {
  bool is_on;
  okl_store *first;
} postponed;

void okl_store_free(okl_store *store) {
  if (!store || !okl_drop_reference(&store->references)) return;
  if (store->calls_back && postponed.is_on) {
    store->next_postponed = postponed.first;
    postponed.first = store;
  } else {
    destroy(store);
  }
}

void okl_postpone_releases(void) { postponed.is_on = true; }

void okl_resume_releases(void) {
  postponed.is_on = false;
  for (okl_store *store; (store = postponed.first);) {
    postponed.first = store->next_postponed;
    destroy(store);
  }
}
