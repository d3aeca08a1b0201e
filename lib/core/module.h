/* A kernel's code, loaded or still being compiled, which all kernels with the same binary and name share. */
#ifndef OKL_CORE_MODULE_H
#define OKL_CORE_MODULE_H

#include "lib/base/workers.h"
#include "lib/core/build.h"

struct okl_module {
  /* No worker loads, since a thread that waits for it may have the dynamic loader locked. */
  okl_task compiling, loading;
  okl_build *build;
  struct okl_surroundings *surroundings; /* These two are the tasks'. */

  _Atomic(okl_program *) program; /* NULL until it is loaded. */
  char *path;                     /* Then, of its cache entry, or "". */
  _Atomic okl_status failure;
  char *message;

  const okl_backend *backend;
  okl_hash key;
  okl_module *next; /* With a like key. */
  size_t references;
};

/* Takes a build that is located or has a binary, and never jumps out of its arena. A compile may go on in the
 * background with the arena, so the build's device, properties and translation must outlast the release. */
okl_status okl_module_get(okl_build *build, okl_module **out);
/* Once it has succeeded, `program` and `path` are set. */
okl_status okl_module_wait(okl_module *module);
/* Waits for the compile. */
void okl_module_release(okl_module *module);

#endif
