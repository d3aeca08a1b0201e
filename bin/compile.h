/* `okl compile`. */
#ifndef OKL_BIN_COMPILE_H
#define OKL_BIN_COMPILE_H

#include "okl.h"

typedef struct compile_order {
  const char *path;
  char **names; /* Ends with NULL. */
  const okl_json *device, *properties;
  const char *arch; /* NULL for the device's. */
} compile_order;

/* Returns false after printing why. */
bool compile_kernels(const compile_order *asked);

#endif
