/* Loads the SYCL plug-in, and lists and opens its devices. */
#include "lib/backends/sycl/sycl.h"
#include "lib/base/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ENTRY(name) .name = okl_sycl_##name,

const okl_sycl_api *okl_sycl;
const okl_backend okl_sycl_backend = {.may_have_gpu = okl_has_gpu_file, OKL_SYCL_ENTRIES(ENTRY)};

okl_status okl_sycl_check(okl_sycl_failure failure, const char *what, ...) {
  if (!failure) return OKL_OK;
  char task[2 * OKL_NAME_BYTES];
  va_list arguments;
  va_start(arguments, what);
  vsnprintf(task, sizeof task, what, arguments);
  va_end(arguments);
  return okl_fail(OKL_ERROR_DEVICE, "SYCL cannot %s: %s", task, failure);
}

/* ---- Listing ---- */

static int device_count, platform_count;

static bool load_plugin(void) {
  char path[PATH_MAX];
  if (!okl_plugin_path("libokl-sycl.so", path) || access(path, F_OK) != 0) {
    okl_set_message("libokl was built without the dpcpp mode; build it with oneAPI's icpx on the PATH");
    return false;
  }
  void *plugin = okl_open_library_at(&(okl_library){.title = "the SYCL plug-in"}, path);
  if (plugin && !(okl_sycl = dlsym(plugin, "okl_sycl_plugin")))
    okl_set_message("cannot load the SYCL plug-in: %s", dlerror());
  return okl_sycl;
}

static void list_devices(void) {
  if (!okl_sycl && !load_plugin()) return;
  okl_status status = okl_sycl_check(okl_sycl->count(&device_count, &platform_count), "list its devices");
  if (status == OKL_OK && !device_count) okl_set_message("SYCL finds no device");
}

int okl_sycl_count_devices(void) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&mutex);
  if (!device_count) list_devices();
  int count = device_count;
  pthread_mutex_unlock(&mutex);
  return count;
}

static okl_status describe(okl_sycl_device *state) {
  return okl_sycl_check(okl_sycl->describe(&state->handles, &state->facts), "describe a device");
}

okl_status okl_sycl_describe_device(int index, okl_hardware *out) {
  okl_sycl_device state = {.handles = okl_sycl->listed(index)};
  okl_status status = describe(&state);
  *out = state.facts.hardware;
  return status;
}

/* ---- Opening ---- */

static okl_status find_handles(const okl_device *device, const okl_handles *wrapped, okl_handles *out) {
  if (wrapped && !wrapped->device)
    return okl_fail(OKL_ERROR_ARGUMENT, "cannot wrap a SYCL device: the sycl::device * is NULL");
  int index = 0;
  okl_status status = wrapped ? OKL_OK : okl_find_on_platform(device, platform_count, &index);
  if (status == OKL_OK) *out = wrapped ? *wrapped : okl_sycl->listed(index);
  return status;
}

static okl_sycl_failure make_lock(okl_sycl_device *state) {
  static const int unlocked = 0;
  void *queue;
  okl_sycl_failure failure = okl_sycl->create_queue(state->handles, NULL, &queue);
  if (failure) return failure;
  failure = okl_sycl->allocate(state->handles, OKL_SYCL_ON_DEVICE, sizeof unlocked, &state->lock);
  if (!failure) failure = okl_sycl->copy(queue, state->lock, &unlocked, sizeof unlocked);
  if (!failure) failure = okl_sycl->finish(queue);
  okl_sycl->release_queue(queue);
  return failure;
}

static void free_state(okl_sycl_device *state) {
  if (state->lock) okl_sycl->release(state->handles, state->lock);
  free(state);
}

okl_status okl_sycl_open(okl_device *device, const okl_handles *wrapped) {
  if (!okl_sycl_count_devices()) return OKL_ERROR_DEVICE;
  okl_sycl_device *state = calloc(1, sizeof *state);
  if (!state) return okl_fail_no_memory();
  const okl_sycl_facts *facts = &state->facts;
  okl_status status = find_handles(device, wrapped, &state->handles);
  if (status == OKL_OK) status = describe(state);
  if (status == OKL_OK) status = okl_sycl_check(make_lock(state), "open %s", facts->hardware.name);
  if (status != OKL_OK) {
    free_state(state);
    return status;
  }
  state->limits = okl_usual_limits(facts->lanes, facts->block_lanes, facts->shared_bytes);
  device->state = state;
  device->hardware = facts->hardware;
  device->handles = state->handles;
  device->info.separate_memory = true;
  return OKL_OK;
}

void okl_sycl_close(okl_device *device) { free_state(device->state); }
