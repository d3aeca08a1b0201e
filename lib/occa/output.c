/* The memory of occa::array's results. Fresh memory costs more than most maps do, so a device has a pool. */
#include "lib/occa/status.h"
#include "okl/keep.h"

enum { MOST_POOLED_BYTES = 16 << 20, MOST_SPARE_BYTES = 4 * MOST_POOLED_BYTES };

static void free_pool(void *pool) { okl_pool_free(pool); }

static okl_status find_pool(okl_device *device, okl_pool **out) {
  static const char name[] = "occa outputs";
  okl_key key = {name, sizeof name};
  void *kept = okl_device_kept(device, key);
  okl_status status = kept ? OKL_OK : okl_pool_new(device, NULL, out);
  if (!kept && status == OKL_OK) status = okl_device_keep(device, key, *out, free_pool, &kept);
  *out = kept;
  return status;
}

okl_status okl_occa_new_output(okl_device *device, okl_dtype dtype, size_t count, okl_memory **out) {
  if (count > MOST_POOLED_BYTES || count * okl_dtype_bytes(dtype) > MOST_POOLED_BYTES)
    return okl_memory_new_typed(device, dtype, count, NULL, NULL, out);
  okl_pool *pool;
  okl_status status = find_pool(device, &pool);
  if (status != OKL_OK) return status;
  okl_pool_info info = okl_pool_describe(pool);
  if (info.bytes - info.reserved_bytes > MOST_SPARE_BYTES) status = okl_pool_resize(pool, 0);
  return status == OKL_OK ? okl_pool_reserve(pool, NULL, dtype, count, out) : status;
}
