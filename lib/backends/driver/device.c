/* Starts a vendor's driver, and opens its devices. */
#include "lib/backends/driver/driver.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

okl_status okl_driver_fail(const okl_vendor *vendor, int error, const char *what, ...) {
  char task[2 * OKL_NAME_BYTES];
  va_list arguments;
  va_start(arguments, what);
  vsnprintf(task, sizeof task, what, arguments);
  va_end(arguments);
  const char *name = "error", *text = "unknown error";
  vendor->explain(error, &name, &text);
  return okl_fail(error == OKL_DRIVER_NO_MEMORY ? OKL_ERROR_NO_MEMORY : OKL_ERROR_DEVICE,
                  "%s cannot %s: %s (%s, %d)", vendor->name, task, text, name, error);
}

static bool load_and_initialize(const okl_vendor *vendor) {
  void *library = okl_open_library(&vendor->library);
  if (!library || !okl_import_all(&vendor->library, library, vendor->imports)) return false;
  if (vendor->optional_imports) okl_import_all(&vendor->library, library, vendor->optional_imports);
  int error = vendor->state->api.initialize(0);
  if (error) okl_driver_fail(vendor, error, "start");
  return !error;
}

static bool start(const okl_vendor *vendor) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&mutex);
  if (!vendor->state->is_started) vendor->state->is_started = load_and_initialize(vendor);
  bool is_started = vendor->state->is_started;
  pthread_mutex_unlock(&mutex);
  return is_started;
}

int okl_driver_count(const okl_vendor *vendor) {
  if (!start(vendor)) return 0;
  int count = 0, error = vendor->state->api.count_devices(&count);
  if (error) okl_driver_fail(vendor, error, "count its devices");
  else if (!count) okl_set_message("%s finds no device", vendor->library.title);
  return error ? 0 : count;
}

static okl_status find(const okl_vendor *vendor, int number, int *handle, okl_hardware *out) {
  int count = okl_driver_count(vendor);
  if (!count) return OKL_ERROR_DEVICE;
  const okl_driver_api *api = &vendor->state->api;
  *out = (okl_hardware){.device_id = number, .is_gpu = true};
  int error = api->get_device(handle, number);
  if (!error) error = api->get_name(out->name, sizeof out->name - 1, *handle);
  if (!error) error = api->get_memory_bytes(&out->memory_bytes, *handle);
  if (!error) error = vendor->get_arch(*handle, out->arch);
  if (!error) return OKL_OK;
  return okl_driver_fail(vendor, error, "open device_id %d (it has %d device%s)", number, count,
                         count == 1 ? "" : "s");
}

okl_status okl_driver_describe(const okl_vendor *vendor, int index, okl_hardware *out) {
  return find(vendor, index, &(int){0}, out);
}

static int read_limit(const okl_gpu *gpu, int handle, int attribute, int64_t *out) {
  int value = 0, error = gpu->api->get_attribute(&value, attribute, handle);
  *out = value < 0 ? INT_MAX : value; /* Some releases of HIP give UINT_MAX. */
  return error;
}

static int read_limits(okl_gpu *gpu, int handle) {
  const okl_vendor *vendor = gpu->vendor;
  okl_gpu_limits *limits = &gpu->limits;
  int64_t shared_bytes;
  int error = read_limit(gpu, handle, vendor->shared_bytes, &shared_bytes);
  if (!error) error = read_limit(gpu, handle, vendor->block_lanes, &limits->block_lanes);
  for (int axis = 0; !error && axis < 3; ++axis) {
    error = read_limit(gpu, handle, vendor->lanes_x + axis, &limits->lanes[axis]);
    if (!error) error = read_limit(gpu, handle, vendor->blocks_x + axis, &limits->blocks[axis]);
  }
  limits->shared_bytes = (size_t)shared_bytes;
  limits->span = vendor->span;
  return error;
}

static int make_lock(okl_gpu *gpu) {
  int error = gpu->api->allocate(&gpu->lock, sizeof(int));
  if (error) return error;
  error = gpu->api->fill32(gpu->lock, 0, 1, NULL);
  if (!error) error = gpu->api->finish_stream(NULL);
  if (error) gpu->api->release(gpu->lock);
  return error;
}

okl_status okl_driver_open(const okl_vendor *vendor, okl_device *device, const okl_handles *wrapped) {
  int number = wrapped ? (int)(intptr_t)wrapped->device : 0, handle;
  okl_status status = wrapped ? OKL_OK : okl_read_id(device, "device_id", &number);
  if (status == OKL_OK) status = find(vendor, number, &handle, &device->hardware);
  if (status != OKL_OK) return status;

  okl_gpu *gpu = malloc(sizeof *gpu);
  if (!gpu) return okl_fail_no_memory();
  *gpu = (okl_gpu){.vendor = vendor, .api = &vendor->state->api};
  if (wrapped && vendor->shows_contexts) gpu->context = wrapped->context;
  int error = read_limits(gpu, handle);
  if (!error && !gpu->context) error = vendor->get_context(handle, &gpu->context);
  if (!error) error = okl_within(gpu, make_lock(gpu));
  if (error) {
    free(gpu);
    return okl_driver_fail(vendor, error, "open device_id %d (%s)", number, device->hardware.name);
  }
  device->state = gpu;
  device->handles = (okl_handles){(void *)(intptr_t)handle, vendor->shows_contexts ? gpu->context : NULL};
  device->info.separate_memory = true;
  return OKL_OK;
}

/* The context stays until the process ends, as the CUDA runtime's does: it may be current on any thread, and
 * detached memory lives in it. */
void okl_driver_close(okl_device *device) {
  okl_gpu *gpu = device->state;
  okl_within(gpu, gpu->api->release(gpu->lock));
  free(gpu);
}
