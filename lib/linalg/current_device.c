/* Makes a device current for the libraries of its vendor. */
#include "lib/base/error.h"
#include "lib/linalg/libraries.h"

static struct {
  OKL_CUDA_CONTEXT_FUNCTIONS(OKL_POINTER)
  OKL_HIP_CONTEXT_FUNCTIONS(OKL_POINTER)
} api;

static okl_provider drivers[2] = {
    {.library = {"the CUDA driver", {"libcuda.so.1"}, NULL},
     .packages = "NVIDIA's driver",
     .imports = (const okl_import[]){OKL_CUDA_CONTEXT_FUNCTIONS(OKL_IMPORT){0}}},
    {.library = {"the HIP runtime", {"libamdhip64.so.7", "libamdhip64.so.6"}, &okl_rocm_toolkit},
     .packages = "ROCm",
     .imports = (const okl_import[]){OKL_HIP_CONTEXT_FUNCTIONS(OKL_IMPORT){0}}},
};

okl_status okl_enter_device(const okl_device *device, void **previous) {
  okl_family family = okl_family_of(device);
  okl_status status = okl_open_provider(&drivers[family]);
  if (status != OKL_OK) return status;
  okl_handles handles = okl_device_unwrap(device);
  int number = 0,
      error = family == OKL_FAMILY_CUDA ? api.cuCtxGetCurrent(previous) : api.hipGetDevice(&number);
  if (family == OKL_FAMILY_HIP) *previous = (void *)(intptr_t)number;
  if (!error)
    error = family == OKL_FAMILY_CUDA ? api.cuCtxSetCurrent(handles.context)
                                      : api.hipSetDevice((int)(intptr_t)handles.device);
  if (!error) return OKL_OK;
  return okl_fail(OKL_ERROR_DEVICE, "%s cannot make a device current: error %d",
                  drivers[family].library.title, error);
}

void okl_leave_device(const okl_device *device, void *previous) {
  if (okl_family_of(device) == OKL_FAMILY_HIP) api.hipSetDevice((int)(intptr_t)previous);
  else if (previous) api.cuCtxSetCurrent(previous);
}
