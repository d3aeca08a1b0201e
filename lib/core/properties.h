/* The layers that make an object's properties; docs/properties.md lists them. */
#ifndef OKL_CORE_PROPERTIES_H
#define OKL_CORE_PROPERTIES_H

#include "okl.h"

/* What lies under the properties of one call, apart from the settings and the environment. */
typedef struct okl_layers {
  const char *mode;       /* NULL while it is not yet known. */
  const okl_json *config; /* The file that OCCA_CONFIG names, or NULL. */
  const okl_json *device; /* NULL for a device's own properties, and when only translating. */
} okl_layers;

/* *out is NULL if no file is named, and the default one is absent. */
okl_status okl_read_config(okl_json **out);

/* `object` is "device", "kernel", "memory" or "stream". `own` may be NULL. */
okl_status okl_layer_properties(okl_layers layers, const char *object, const okl_json *own, okl_json **out);

#endif
