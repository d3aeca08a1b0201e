/* The libraries that do the large work, each opened on its first use. */
#ifndef OKL_LINALG_LIBRARIES_H
#define OKL_LINALG_LIBRARIES_H

#include "lib/base/library.h"
#include "lib/linalg/api.h"

#include <stdatomic.h>

typedef enum okl_family {
  OKL_FAMILY_CUDA,
  OKL_FAMILY_HIP,
  OKL_FAMILY_OPENCL,
  OKL_FAMILY_CPU,
  OKL_FAMILY_NONE /* We call no library on such a device. */
} okl_family;
okl_family okl_family_of(const okl_device *device);

typedef struct okl_provider {
  okl_library library;
  const char *packages; /* What to install. */
  const okl_import *imports;
  bool (*start)(void *handle); /* Unless NULL, runs after the imports. If it fails it sets the message. */
  atomic_bool is_open;
} okl_provider;

okl_status okl_open_provider(okl_provider *provider);

/* Makes a CUDA or HIP device the calling thread's current one, and then the earlier one again. */
okl_status okl_enter_device(const okl_device *device, void **previous);
void okl_leave_device(const okl_device *device, void *previous);

#endif
