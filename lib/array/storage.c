/* The memory that stored arrays view, and the heap that recycles it.
 *
 * A loop of array code frees and allocates the same few sizes over and over, and fresh memory costs more than
 * most kernels do. So each recent size has a pool, in which nothing fragments. Spare memory goes back before
 * the heap grows by much, so it does not raise the peak; it never far exceeds what is in use; and none
 * outlives the device's last array. */
#include "lib/array/storage.h"

#include "lib/core/error.h"
#include "okl/keep.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { SIZES = 16, SMALLEST = 128, LARGE = 64 << 10, MOST_SPARES = 4, ALWAYS_KEPT = 4 << 20 };

typedef struct sized_pool {
  size_t bytes;
  okl_pool *pool;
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

/* ---- These need the heap to be locked. ---- */

static size_t spare_bytes(okl_pool *pool) {
  okl_pool_info info = okl_pool_describe(pool);
  return info.bytes - info.reserved_bytes;
}

static okl_pool *pool_of_size(const okl_heap *heap, size_t bytes) {
  for (int i = 0; i < SIZES; ++i)
    if (heap->pools[i].bytes == bytes) return heap->pools[i].pool;
  return NULL;
}

static void trim_all(okl_heap *heap) {
  for (int i = 0; i < SIZES; ++i)
    if (heap->pools[i].pool) okl_pool_resize(heap->pools[i].pool, 0);
}

static void drop_pool(sized_pool *slot) {
  okl_pool_free(slot->pool);
  *slot = (sized_pool){0};
}

static void drop_pools_if_unused(okl_heap *heap) {
  for (int i = 0; !heap->used_bytes && i < SIZES; ++i) drop_pool(&heap->pools[i]);
}

static okl_status reserve(okl_heap *heap, size_t bytes, okl_memory **out) {
  okl_pool *pool = pool_of_size(heap, bytes);
  if (bytes > LARGE && !spare_bytes(pool)) trim_all(heap);
  if (!pool) {
    sized_pool *slot = &heap->pools[heap->oldest];
    okl_status status = okl_pool_new(heap->device, NULL, &pool);
    if (status != OKL_OK) return status;
    drop_pool(slot);
    *slot = (sized_pool){bytes, pool};
    heap->oldest = (heap->oldest + 1) % SIZES;
  }
  okl_status status = okl_pool_reserve(pool, NULL, OKL_BYTE, bytes, out);
  if (status == OKL_OK) heap->used_bytes += bytes;
  drop_pools_if_unused(heap);
  return status;
}

static void give_back(okl_heap *heap, okl_memory *memory, size_t bytes) {
  okl_memory_free(memory);
  heap->used_bytes -= bytes;
  okl_pool *pool = pool_of_size(heap, bytes);
  size_t spare = spare_bytes(pool);
  if (spare > ALWAYS_KEPT && spare > heap->used_bytes) trim_all(heap);
  else if (spare > MOST_SPARES * bytes) okl_pool_resize(pool, 0);
  drop_pools_if_unused(heap);
}

/* ---- Stores ---- */

bool okl_has_opaque_addresses(const okl_device *device) {
  return strcmp(okl_device_describe(device).mode, "OpenCL") == 0;
}

static void describe(okl_store *store, okl_memory *memory) {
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
}

static size_t size_class(size_t bytes) {
  if (bytes > LARGE) return (bytes + SMALLEST - 1) / SMALLEST * SMALLEST;
  return bytes <= SMALLEST ? SMALLEST : (size_t)2 << (63 - __builtin_clzll(bytes - 1));
}

okl_status okl_store_new(okl_device *device, size_t bytes, okl_store **out) {
  okl_heap *heap;
  okl_status status = find_heap(device, &heap);
  if (status != OKL_OK) return status;
  okl_store *store = malloc(sizeof *store);
  if (!store) return okl_fail_no_memory();
  okl_memory *memory;
  pthread_mutex_lock(&heap->mutex);
  status = reserve(heap, size_class(bytes), &memory);
  pthread_mutex_unlock(&heap->mutex);
  if (status != OKL_OK) {
    free(store);
    return status;
  }
  describe(store, memory);
  store->heap = heap;
  *out = store;
  return OKL_OK;
}

okl_status okl_store_adopt(okl_memory *memory, okl_store **out) {
  if (!(*out = malloc(sizeof **out))) {
    okl_memory_free(memory);
    return okl_fail_no_memory();
  }
  describe(*out, memory);
  (*out)->is_shared = true;
  return OKL_OK;
}

static void destroy(okl_store *store) {
  okl_device *device = okl_device_retain(store->device); /* The heap goes with it. */
  if (store->heap) {
    pthread_mutex_lock(&store->heap->mutex);
    give_back(store->heap, store->memory, store->bytes);
    pthread_mutex_unlock(&store->heap->mutex);
  } else {
    if (store->release) okl_device_finish(device);
    okl_memory_free(store->memory);
    if (store->release) store->release(store->context);
  }
  okl_device_free(device);
  free(store);
}

static _Thread_local struct {
  bool is_on;
  okl_store *first;
} postponed;

void okl_store_free(okl_store *store) {
  if (!store || --store->references > 0) return;
  if (store->release && postponed.is_on) {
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
