/* Finds and opens vendors' libraries and our plug-ins. */
#include "lib/base/library.h"

#include "lib/base/error.h"
#include "lib/base/path.h"
#include "lib/base/surroundings.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Local, since several of them hold an LLVM of their own. */
enum { OPEN_FLAGS = RTLD_LAZY | RTLD_LOCAL };

const okl_toolkit okl_cuda_toolkit = {{"CUDA_HOME", "CUDA_PATH"}, "/usr/local/cuda"};
const okl_toolkit okl_rocm_toolkit = {{"ROCM_PATH", "HIP_PATH"}, "/opt/rocm"};

static bool find_in_folder(const okl_library *library, const char *folder, char path[PATH_MAX]) {
  for (const char *const *soname = library->sonames; *soname; ++soname)
    if (okl_join_path(folder, *soname, path) && access(path, R_OK) == 0) return true;
  return false;
}

static bool find_under_root(const okl_library *library, const char *root, char path[PATH_MAX]) {
  char folder[PATH_MAX];
  return root && ((okl_join_path(root, "lib64", folder) && find_in_folder(library, folder, path)) ||
                  (okl_join_path(root, "lib", folder) && find_in_folder(library, folder, path)));
}

/* The program's run path, LD_LIBRARY_PATH and the system's folders, but not those of ld.so.conf. */
static bool find_on_loader_path(const okl_library *library, char path[PATH_MAX]) {
  void *program = dlopen(NULL, OPEN_FLAGS);
  Dl_serinfo size, *list = dlinfo(program, RTLD_DI_SERINFOSIZE, &size) == 0 ? malloc(size.dls_size) : NULL;
  bool found = false;
  if (list && dlinfo(program, RTLD_DI_SERINFOSIZE, list) == 0 && dlinfo(program, RTLD_DI_SERINFO, list) == 0)
    for (const Dl_serpath *at = list->dls_serpath; !found && at < list->dls_serpath + list->dls_cnt; ++at)
      found = find_in_folder(library, at->dls_name, path);
  free(list);
  dlclose(program);
  return found;
}

bool okl_locate_library(const okl_library *library, char path[PATH_MAX]) {
  for (const char *const *variable = library->toolkit->variables; *variable; ++variable)
    if (find_under_root(library, okl_variable(*variable), path)) return true;
  return find_on_loader_path(library, path) || find_under_root(library, library->toolkit->usual_root, path);
}

void *okl_open_library_at(const okl_library *library, const char *path) {
  void *handle = dlopen(path, OPEN_FLAGS);
  if (!handle) okl_set_message("cannot load %s: %s", library->title, dlerror());
  return handle;
}

void *okl_open_library(const okl_library *library) {
  void *handle = NULL;
  for (const char *const *soname = library->sonames; !handle && *soname; ++soname)
    handle = dlopen(*soname, OPEN_FLAGS | RTLD_NOLOAD);
  for (const char *const *soname = library->sonames; !handle && *soname; ++soname)
    handle = okl_open_library_at(library, *soname);
  const okl_toolkit *toolkit = library->toolkit;
  if (handle || !toolkit) return handle;

  char path[PATH_MAX];
  if (okl_locate_library(library, path)) return okl_open_library_at(library, path);
  okl_set_message("%s (nor is it under $%s or %s)", okl_error_message(), toolkit->variables[0],
                  toolkit->usual_root);
  return NULL;
}

bool okl_import_all(const okl_library *library, void *handle, const okl_import *imports) {
  for (; imports->symbol; ++imports) {
    void *function = dlsym(handle, imports->symbol);
    if (!function) {
      okl_set_message("%s is too old: %s", library->title, dlerror());
      return false;
    }
    memcpy(imports->slot, &function, sizeof function);
  }
  return true;
}

bool okl_plugin_path(const char *name, char out[PATH_MAX]) {
  static const char in_library;
  void *library;
  char folder[PATH_MAX];
  return dladdr1(&in_library, &(Dl_info){0}, &library, RTLD_DL_LINKMAP) &&
         dlinfo(library, RTLD_DI_ORIGIN, folder) == 0 && okl_join_path(folder, name, out);
}
