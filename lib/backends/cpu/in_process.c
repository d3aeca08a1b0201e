/* Compiles with the Clang plug-in, which lies beside libokl and is loaded on the first cache miss. */
#include "lib/backends/clang/plugin.h"
#include "lib/backends/cpu/cpu.h"
#include "lib/base/error.h"
#include "lib/base/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>

static char plugin_path[PATH_MAX];
static okl_cpu_compiler plugin;

static void look_for_plugin(void) {
  struct stat status;
  if (!okl_plugin_path("libokl-clang.so", plugin_path) || stat(plugin_path, &status) != 0) return;
  plugin = (okl_cpu_compiler){.toolchain = OKL_PLUGIN, .path = plugin_path, .takes_vectors = true};
  /* Not its path or date, so that copies of an installation share their cache entries. */
  okl_hash_add_string(&plugin.identity, OKL_LIBRARY_VERSION " " OKL_CLANG_VERSION);
  okl_hash_add(&plugin.identity, &status.st_size, sizeof status.st_size);
}

bool okl_find_plugin(okl_cpu_compiler *out) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, look_for_plugin);
  *out = plugin;
  return plugin.path != NULL;
}

/* Only until it succeeds, so that later compiles do not lock the loader. The plug-in is never closed. It is
 * local, so that it can share the process with an OpenCL driver's own LLVM. */
static okl_clang_function *load_plugin(void) {
  static okl_clang_function *_Atomic loaded;
  void *library = loaded ? NULL : dlopen(plugin_path, RTLD_LAZY | RTLD_LOCAL);
  if (library) loaded = (okl_clang_function *)dlsym(library, "okl_clang_compile");
  return loaded;
}

okl_status okl_compile_in_process(okl_build *build, okl_words flags, okl_bytes *out) {
  okl_clang_function *compile = load_plugin();
  if (!compile)
    return okl_fail(OKL_ERROR_COMPILER,
                    "cannot load the Clang plug-in: %s; OKL_COMPILER=cc would do without it", dlerror());

  const okl_cpu_target *target = build->target;
  okl_clang_job job = {build->translation->source,
                       build->translation->source_length,
                       flags.items,
                       flags.count,
                       target->native,
                       target->passes};
  okl_bytes result;
  if (compile(&job, &result.bytes, &result.length)) {
    *out = result;
    return OKL_OK;
  }
  if (!result.bytes) return okl_fail_no_memory();
  okl_set_message("Clang cannot compile kernel '%s' of %s:\n%s", build->order.name, build->request.path,
                  result.bytes);
  free(result.bytes);
  return OKL_ERROR_COMPILER;
}
