/* The kernels that this layer writes, found again by their structure. */
#ifndef OKL_ARRAY_KERNELS_H
#define OKL_ARRAY_KERNELS_H

#include "okl/keep.h"

#include <stdatomic.h>
#include <stdio.h>

/* Prints OKL with one @kernel, and returns its name. */
typedef const char *okl_source_writer(FILE *source, const void *context);

/* Writes and builds a kernel, and keeps it in the device under `key`, which says all that decides its source.
 * `properties` is JSON text or NULL. */
__attribute__((cold)) okl_status okl_write_kernel(okl_device *device, okl_key key, okl_source_writer *write,
                                                  const void *context, const char *properties,
                                                  const okl_kernel **out);

/* How many such kernels have been freed with their devices. While it stays the same, all others are valid. */
extern atomic_size_t okl_freed_kernels;

#endif
