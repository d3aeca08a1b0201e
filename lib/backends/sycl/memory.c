/* Memory on SYCL, which is all unified shared memory: one call copies between any two places. */
#include "lib/backends/sycl/sycl.h"

okl_status okl_sycl_allocate(okl_device *device, const okl_json *properties, okl_allocation *allocation) {
  (void)properties;
  static const struct {
    okl_sycl_placement placement;
    const char *name;
  } kinds[] = {[OKL_ON_DEVICE] = {OKL_SYCL_ON_DEVICE, "device"},
               [OKL_PINNED] = {OKL_SYCL_ON_HOST, "pinned"},
               [OKL_UNIFIED] = {OKL_SYCL_SHARED, "unified"}};
  void *address;
  okl_sycl_failure failure = okl_sycl->allocate(device->handles, kinds[allocation->placement].placement,
                                                allocation->bytes, &address);
  if (okl_sycl_check(failure, "allocate %zu bytes of %s memory (%s has %zu)", allocation->bytes,
                     kinds[allocation->placement].name, device->hardware.name,
                     device->hardware.memory_bytes) != OKL_OK)
    return OKL_ERROR_NO_MEMORY;
  allocation->buffer = (okl_buffer){.handle = address};
  allocation->host = allocation->placement == OKL_ON_DEVICE ? NULL : address;
  return OKL_OK;
}

void okl_sycl_release(okl_device *device, okl_allocation allocation) {
  okl_sycl->release(device->handles, allocation.buffer.handle);
}

static okl_status transfer(okl_queue queue, void *to, const void *from, size_t bytes, bool wait) {
  okl_sycl_failure failure = okl_sycl->copy(queue.handle, to, from, bytes);
  if (!failure && wait) failure = okl_sycl->finish(queue.handle);
  return okl_blame_last_launch(okl_sycl_check(failure, "copy %zu bytes", bytes));
}

okl_status okl_sycl_write(okl_queue queue, okl_buffer to, const void *from, size_t bytes, bool wait) {
  return transfer(queue, okl_buffer_address(to), from, bytes, wait);
}

okl_status okl_sycl_read(okl_queue queue, void *to, okl_buffer from, size_t bytes, bool wait) {
  return transfer(queue, to, okl_buffer_address(from), bytes, wait);
}

okl_status okl_sycl_copy(okl_queue queue, okl_buffer to, okl_buffer from, size_t bytes) {
  return transfer(queue, okl_buffer_address(to), okl_buffer_address(from), bytes, false);
}

okl_status okl_sycl_fill(okl_queue queue, okl_buffer to, size_t bytes, const void *element,
                         size_t element_bytes) {
  void *address = okl_buffer_address(to);
  size_t period = okl_fill_period(element, element_bytes);
  if (sizeof(uint64_t) % period || (uintptr_t)address % period)
    return okl_fill_by_copying(queue, to, bytes, element, element_bytes);
  okl_sycl_failure failure = okl_sycl->fill(queue.handle, address, bytes / period, element, period);
  return okl_blame_last_launch(okl_sycl_check(failure, "fill %zu bytes", bytes));
}
