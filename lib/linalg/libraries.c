/* Tells which libraries a device takes, and opens them. */
#include "lib/linalg/libraries.h"

#include "lib/base/error.h"

#include <pthread.h>
#include <string.h>

okl_family okl_family_of(const okl_device *device) {
  okl_device_info info = okl_device_describe(device);
  if (!info.separate_memory) return OKL_FAMILY_CPU;
  if (strcmp(info.mode, "CUDA") == 0) return OKL_FAMILY_CUDA;
  if (strcmp(info.mode, "HIP") == 0) return OKL_FAMILY_HIP;
  return strcmp(info.mode, "OpenCL") == 0 ? OKL_FAMILY_OPENCL : OKL_FAMILY_NONE;
}

static bool load(const okl_provider *provider) {
  void *handle = okl_open_library(&provider->library);
  return handle && okl_import_all(&provider->library, handle, provider->imports) &&
         (!provider->start || provider->start(handle));
}

okl_status okl_open_provider(okl_provider *provider) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  if (provider->is_open) return OKL_OK;
  pthread_mutex_lock(&mutex);
  bool is_open = provider->is_open || load(provider);
  provider->is_open = is_open;
  pthread_mutex_unlock(&mutex);
  return is_open ? OKL_OK
                 : okl_fail(OKL_ERROR_UNSUPPORTED, "%s; install %s", okl_error_message(), provider->packages);
}
