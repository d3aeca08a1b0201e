/* OCCA's unwrap gives the address of a vendor's handle, so each handle that is asked for gets a home. */
#include "lib/occa/status.h"

#include <pthread.h>
#include <search.h>
#include <string.h>

static int compare_handles(const void *a, const void *b) {
  return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* A node of the tree starts with its key. */
okl_status okl_occa_address_of(void *handle, void **out) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static void *handles;
  pthread_mutex_lock(&lock);
  *out = tsearch(handle, &handles, compare_handles);
  pthread_mutex_unlock(&lock);
  return *out ? OKL_OK : fail_no_memory();
}

static bool has_objects(const okl_device *device) {
  return strcmp(okl_device_describe(device).mode, "dpcpp") == 0;
}

okl_status okl_occa_unwrap(const okl_device *device, void *handle, void **out) {
  *out = handle;
  return has_objects(device) ? OKL_OK : okl_occa_address_of(handle, out);
}

okl_status okl_occa_wrap_stream(okl_device *device, void *address, okl_stream **out) {
  return okl_stream_wrap(device, !address || has_objects(device) ? address : *(void **)address, out);
}
