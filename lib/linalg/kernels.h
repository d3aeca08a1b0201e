/* The kernels of this folder's .okl files, specialised by macros and kept with their device. */
#ifndef OKL_LINALG_KERNELS_H
#define OKL_LINALG_KERNELS_H

#include "okl.h"

typedef struct okl_kernel_text {
  const char *source, *name;
  const char *macros; /* Their names, with a space between each two. */
} okl_kernel_text;

enum { OKL_MOST_MACROS = 15 };

/* It also gets the types `number` and `real`, and what prelude.okl has. *out belongs to the device. */
okl_status okl_specialise(okl_device *device, const okl_kernel_text *text, okl_dtype dtype,
                          const int64_t values[OKL_MOST_MACROS], const okl_kernel **out);

#endif
