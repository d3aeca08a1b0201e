/* A table in each device, for layers that write kernels: they find one again by a key of their own, before
 * they make any text, and it is freed with the device. Any number of threads may use it. */
#ifndef OKL_KEEP_H
#define OKL_KEEP_H

#include "../okl.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Any bytes. Begin with a name for your layer. */
typedef struct okl_key {
  const void *bytes;
  size_t size;
} okl_key;

/* The value under `key`, or NULL. It takes no lock. */
OKL_API void *okl_device_kept(const okl_device *device, okl_key key);

/* Hands over `value`, which owns the device once, as a kernel or pool does. That no longer keeps the device
 * open: `release` is called when its other owners are gone. *out is the value that is now under `key`. If
 * that is another, which came first, and on failure, `value` is released at once. */
OKL_API okl_status okl_device_keep(okl_device *device, okl_key key, void *value, void (*release)(void *value),
                                   void **out);

#ifdef __cplusplus
}
#endif

#endif
