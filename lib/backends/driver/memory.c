/* Memory on CUDA and HIP. The host and all devices share one space of addresses, so one call copies between
 * any two places. */
#include "lib/backends/driver/driver.h"

static int allocate(const okl_driver_api *api, const okl_json *properties, okl_allocation *allocation) {
  okl_address address = 0;
  int error;
  if (allocation->placement == OKL_PINNED) {
    error =
        api->allocate_pinned(&allocation->host, allocation->bytes, OKL_DRIVER_PORTABLE | OKL_DRIVER_MAPPED);
    address = (uintptr_t)allocation->host;
  } else if (allocation->placement == OKL_UNIFIED) {
    bool on_host = okl_json_boolean(okl_json_find(properties, "attached_host"), false);
    error = api->allocate_unified(&address, allocation->bytes,
                                  on_host ? OKL_DRIVER_ATTACH_HOST : OKL_DRIVER_ATTACH_GLOBAL);
    allocation->host = (void *)(uintptr_t)address;
  } else error = api->allocate(&address, allocation->bytes);
  allocation->buffer = (okl_buffer){.handle = (void *)(uintptr_t)address};
  return error;
}

okl_status okl_driver_allocate(okl_device *device, const okl_json *properties, okl_allocation *allocation) {
  static const char *const kinds[] = {
      [OKL_ON_DEVICE] = "device", [OKL_PINNED] = "pinned", [OKL_UNIFIED] = "unified"};
  const okl_gpu *gpu = device->state;
  int error = okl_within(gpu, allocate(gpu->api, properties, allocation));
  if (!error) return OKL_OK;
  return okl_driver_fail(gpu->vendor, error, "allocate %zu bytes of %s memory (%s has %zu)",
                         allocation->bytes, kinds[allocation->placement], device->hardware.name,
                         device->hardware.memory_bytes);
}

/* Freeing usually waits for the device by itself, but CUDA does not promise so. */
static int release(const okl_driver_api *api, okl_allocation allocation) {
  api->finish_device();
  return allocation.placement == OKL_PINNED ? api->release_pinned(allocation.host)
                                            : api->release(okl_address_of(allocation.buffer));
}

void okl_driver_release(okl_device *device, okl_allocation allocation) {
  const okl_gpu *gpu = device->state;
  okl_within(gpu, release(gpu->api, allocation));
}

static okl_status transfer(okl_queue queue, okl_address to, okl_address from, size_t bytes, bool wait) {
  const okl_gpu *gpu = queue.device->state;
  int error = okl_within(gpu, gpu->vendor->copy(to, from, bytes, queue.handle));
  if (error) return okl_blame_last_launch(okl_driver_fail(gpu->vendor, error, "copy %zu bytes", bytes));
  return wait ? okl_driver_finish(queue) : OKL_OK;
}

okl_status okl_driver_write(okl_queue queue, okl_buffer to, const void *from, size_t bytes, bool wait) {
  return transfer(queue, okl_address_of(to), (uintptr_t)from, bytes, wait);
}

okl_status okl_driver_read(okl_queue queue, void *to, okl_buffer from, size_t bytes, bool wait) {
  return transfer(queue, (uintptr_t)to, okl_address_of(from), bytes, wait);
}

okl_status okl_driver_copy(okl_queue queue, okl_buffer to, okl_buffer from, size_t bytes) {
  return transfer(queue, okl_address_of(to), okl_address_of(from), bytes, false);
}

bool okl_describe_fill(okl_address to, size_t bytes, const void *element, size_t element_bytes,
                       okl_work *out) {
  size_t period = okl_fill_period(element, element_bytes);
  *out = (okl_work){OKL_WORK_FILL, .to = to, .count = bytes / period, .value_bytes = (unsigned)period};
  if (sizeof out->value % period || to % period) return false;
  memcpy(&out->value, element, period);
  return true;
}

static int fill(const okl_driver_api *api, void *stream, const okl_work *work) {
  return work->value_bytes == 1   ? api->fill8(work->to, (uint8_t)work->value, work->count, stream)
         : work->value_bytes == 2 ? api->fill16(work->to, (uint16_t)work->value, work->count, stream)
                                  : api->fill32(work->to, work->value, work->count, stream);
}

okl_status okl_driver_fill(okl_queue queue, okl_buffer to, size_t bytes, const void *element,
                           size_t element_bytes) {
  const okl_gpu *gpu = queue.device->state;
  okl_work work;
  if (!okl_describe_fill(okl_address_of(to), bytes, element, element_bytes, &work))
    return okl_fill_by_copying(queue, to, bytes, element, element_bytes);
  int error = okl_within(gpu, fill(gpu->api, queue.handle, &work));
  return error ? okl_blame_last_launch(okl_driver_fail(gpu->vendor, error, "fill %zu bytes", bytes)) : OKL_OK;
}
