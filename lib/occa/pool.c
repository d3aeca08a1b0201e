/* Memory pools. */
#include "lib/occa/handles.h"

occaMemoryPool occaDeviceCreateMemoryPool(occaDevice device, occaJson properties) {
  okl_pool *pool;
  check(__func__,
        okl_pool_new(object_of(__func__, device, OCCA_DEVICE), properties_of(__func__, properties), &pool));
  return owned(OCCA_MEMORYPOOL, pool);
}

static okl_pool_info describe(const char *call, occaMemoryPool pool) {
  return okl_pool_describe(object_or_null(call, pool, OCCA_MEMORYPOOL));
}

bool occaMemoryPoolIsInitialized(occaMemoryPool pool) { return describe(__func__, pool).device; }
occaDevice occaMemoryPoolGetDevice(occaMemoryPool pool) {
  return lent(OCCA_DEVICE, describe(__func__, pool).device);
}
const char *occaMemoryPoolMode(occaMemoryPool pool) { return occaDeviceMode(occaMemoryPoolGetDevice(pool)); }
occaJson occaMemoryPoolGetProperties(occaMemoryPool pool) {
  return lent(OCCA_JSON, describe(__func__, pool).properties);
}
occaUDim_t occaMemoryPoolSize(occaMemoryPool pool) { return describe(__func__, pool).bytes; }
occaUDim_t occaMemoryPoolReserved(occaMemoryPool pool) { return describe(__func__, pool).reserved_bytes; }
occaUDim_t occaMemoryPoolNumReservations(occaMemoryPool pool) {
  return describe(__func__, pool).reservations;
}
occaUDim_t occaMemoryPoolAlignment(occaMemoryPool pool) { return describe(__func__, pool).alignment; }

void occaMemoryPoolResize(occaMemoryPool pool, occaUDim_t bytes) {
  check(__func__, okl_pool_resize(object_of(__func__, pool, OCCA_MEMORYPOOL), bytes));
}

void occaMemoryPoolShrinkToFit(occaMemoryPool pool) {
  check(__func__, okl_pool_resize(object_of(__func__, pool, OCCA_MEMORYPOOL), 0));
}

void occaMemoryPoolSetAlignment(occaMemoryPool pool, occaUDim_t bytes) {
  check(__func__, okl_pool_set_alignment(object_of(__func__, pool, OCCA_MEMORYPOOL), bytes));
}

static occaMemory reserve(const char *call, occaMemoryPool pool, occaUDim_t entries, occaDtype dtype) {
  okl_memory *memory = NULL;
  if (entries)
    check(call, okl_pool_reserve(object_of(call, pool, OCCA_MEMORYPOOL), NULL, okl_occa_dtype(call, dtype),
                                 entries, &memory));
  return owned(OCCA_MEMORY, memory);
}

occaMemory occaMemoryPoolReserve(occaMemoryPool pool, occaUDim_t bytes) {
  return reserve(__func__, pool, bytes, occaDtypeByte);
}

occaMemory occaMemoryPoolTypedReserve(occaMemoryPool pool, occaUDim_t entries, occaDtype dtype) {
  return reserve(__func__, pool, entries, dtype);
}
