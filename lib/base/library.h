/* Vendors' libraries, which are opened on first use so that one build runs with and without them. */
#ifndef OKL_BASE_LIBRARY_H
#define OKL_BASE_LIBRARY_H

#include "okl.h"

#include <limits.h>

/* Where a vendor's toolkit may be installed. */
typedef struct okl_toolkit {
  const char *variables[3]; /* Each list in this file ends with NULL. */
  const char *usual_root;
} okl_toolkit;
extern const okl_toolkit okl_cuda_toolkit, okl_rocm_toolkit;

typedef struct okl_library {
  const char *title;          /* "the CUDA driver" */
  const char *sonames[4];     /* Newest first. */
  const okl_toolkit *toolkit; /* NULL if only the system's loader can know where it is. */
} okl_library;

typedef struct okl_import {
  const char *symbol;
  void *slot; /* The address of a pointer to a function. */
} okl_import;

/* Looks in the toolkit that a variable names, on the loader's path and in the usual toolkit. Loads nothing.
 */
bool okl_locate_library(const okl_library *library, char path[PATH_MAX]);

/* These return NULL or false after setting the message. A library is never closed. */
void *okl_open_library_at(const okl_library *library, const char *path);
/* Prefers what the application has loaded or would load. */
void *okl_open_library(const okl_library *library);
bool okl_import_all(const okl_library *library, void *handle, const okl_import *imports);

/* Where our plug-in `name` would be: beside libokl. Returns false if that cannot be told. */
bool okl_plugin_path(const char *name, char out[PATH_MAX]);

#endif
