/* Device numbers and fills, which are alike on all GPUs. */
#include "lib/backends/gpu/gpu.h"

#include <glob.h>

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

static okl_hardware best_hardware(const okl_backend *backend) {
  okl_hardware first = {0}, next;
  for (int i = 0; i < backend->count_devices(); ++i) {
    if (backend->describe_device(i, &next) != OKL_OK) continue;
    if (next.is_gpu) return next;
    if (!i) first = next;
  }
  return first;
}

okl_status okl_find_on_platform(const okl_device *device, int platform_count, int *out) {
  const okl_backend *backend = device->backend;
  okl_hardware best = best_hardware(backend), next;
  int platform_id = best.platform_id;
  okl_status status = okl_read_id(device, "platform_id", &platform_id);
  int device_id = platform_id == best.platform_id ? best.device_id : 0, count = 0;
  if (status == OKL_OK) status = okl_read_id(device, "device_id", &device_id);
  if (status != OKL_OK) return status;
  if (platform_id < 0 || platform_id >= platform_count)
    return okl_fail(OKL_ERROR_DEVICE, "%s cannot open platform_id %d (it has %d platform%s)",
                    device->info.mode, platform_id, platform_count, platform_count == 1 ? "" : "s");
  for (*out = 0; *out < backend->count_devices(); ++*out) {
    if (backend->describe_device(*out, &next) != OKL_OK || next.platform_id != platform_id) continue;
    if (next.device_id == device_id) return OKL_OK;
    ++count;
  }
  return okl_fail(OKL_ERROR_DEVICE, "%s cannot open device_id %d (platform %d has %d device%s)",
                  device->info.mode, device_id, platform_id, count, count == 1 ? "" : "s");
}

bool okl_loses_negations(const char *platform, const okl_hardware *hardware) {
  return !hardware->is_gpu && strstr(platform, "Intel");
}

bool okl_has_gpu_file(void) {
  glob_t found;
  int result = glob("/dev/{dri/renderD*,nvidia*,kfd,dxg,mali*,kgsl*,galcore}", GLOB_BRACE, NULL, &found);
  globfree(&found);
  return result != GLOB_NOMATCH;
}

size_t okl_fill_period(const void *element, size_t bytes) {
  while (bytes % 2 == 0 && memcmp(element, (const char *)element + bytes / 2, bytes / 2) == 0) bytes /= 2;
  return bytes;
}

/* A write would have to wait, since the caller's element is gone when this returns. So an element of any
 * usual size is put there by fills, of words where those are aligned. */
static okl_status put_element(okl_queue queue, okl_buffer to, const char *element, size_t bytes) {
  enum { WORD = 4, MOST_FILLS = 32 };
  const okl_backend *backend = queue.device->backend;
  size_t step = ((uintptr_t)to.handle | to.offset | bytes) % WORD ? 1 : WORD;
  if (bytes / step > MOST_FILLS) return backend->write(queue, to, element, bytes, true);
  okl_status status = OKL_OK;
  for (size_t at = 0; at < bytes && status == OKL_OK; at += step)
    status = backend->fill(queue, (okl_buffer){to.handle, to.offset + at}, step, element + at, step);
  return status;
}

okl_status okl_fill_by_copying(okl_queue queue, okl_buffer to, size_t bytes, const void *element,
                               size_t element_bytes) {
  const okl_backend *backend = queue.device->backend;
  okl_status status = put_element(queue, to, element, element_bytes);
  for (size_t done = element_bytes; status == OKL_OK && done < bytes; done *= 2) {
    okl_buffer rest = {to.handle, to.offset + done};
    status = backend->copy(queue, rest, to, done < bytes - done ? done : bytes - done);
  }
  return status;
}
