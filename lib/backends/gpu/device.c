/* Device numbers and fills, which are alike on all GPUs. */
#include "lib/backends/gpu/gpu.h"

okl_status okl_read_id(const okl_device *device, const char *key, int *out) {
  const okl_json *value = okl_json_find(device->properties, key);
  okl_json_kind kind = okl_json_kind_of(value);
  if (kind == OKL_JSON_UNSET || kind == OKL_JSON_NULL) return OKL_OK;
  double number = okl_json_real(value, 0);
  if (kind != OKL_JSON_NUMBER || !(number >= INT_MIN && number <= INT_MAX) || number != (int)number)
    return okl_fail(OKL_ERROR_PROPERTY, "the property '%s' must be an integer", key);
  *out = (int)number;
  return OKL_OK;
}

size_t okl_fill_period(const void *element, size_t bytes) {
  while (bytes % 2 == 0 && memcmp(element, (const char *)element + bytes / 2, bytes / 2) == 0) bytes /= 2;
  return bytes;
}

okl_status okl_fill_by_copying(okl_queue queue, okl_buffer to, size_t bytes, const void *element,
                               size_t element_bytes) {
  const okl_backend *backend = queue.device->backend;
  okl_status status = backend->write(queue, to, element, element_bytes, true);
  for (size_t done = element_bytes; status == OKL_OK && done < bytes; done *= 2) {
    okl_buffer rest = {to.handle, to.offset + done};
    status = backend->copy(queue, rest, to, done < bytes - done ? done : bytes - done);
  }
  return status;
}
