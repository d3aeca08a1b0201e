/* `okl compile`: fills the cache, for a device or for a GPU that is not here. */
#include "bin/compile.h"
#include "bin/options.h"

#include <stdio.h>

static bool compile_for_arch(const compile_order *asked, okl_input input, const char *name) {
  const char *usual = mode_of_gpu(asked->arch);
  if (!usual) return fail("--arch takes a GPU such as sm_90 or gfx90a, not '%s'", asked->arch);
  const char *mode = okl_json_text(okl_json_find(asked->device, "mode"), usual);
  if (okl_mode_named(mode) != okl_mode_named(usual))
    return fail("--arch %s is for the mode %s, not %s", asked->arch, usual, mode);

  const okl_json *defaults = okl_json_find(asked->device, "kernel");
  okl_json *properties;
  char *path = NULL;
  bool compiled = check(okl_json_new(OKL_JSON_OBJECT, &properties)) &&
                  (!defaults || check(okl_json_merge(properties, defaults))) &&
                  check(okl_json_merge(properties, asked->properties)) &&
                  check(okl_json_set_string(properties, "arch", asked->arch)) &&
                  check(okl_kernel_precompile(mode, input, name, properties, &path));
  if (compiled) puts(path);
  free(path);
  okl_json_free(properties);
  return compiled;
}

static bool compile_on_device(const compile_order *asked, okl_device *device, okl_input input,
                              const char *name) {
  okl_kernel *kernel;
  if (!check(okl_kernel_build(device, input, name, asked->properties, &kernel))) return false;
  const char *path = okl_kernel_binary_path(kernel);
  bool is_cached =
      check(okl_kernel_wait(kernel)) &&
      (*path ||
       fail("kernel '%s' compiles, but could not be kept in the cache folder (OCCA_CACHE_DIR)", name));
  if (is_cached) puts(path);
  okl_kernel_free(kernel);
  return is_cached;
}

bool compile_kernels(const compile_order *asked) {
  okl_input input = {.path = asked->path};
  okl_device *device = NULL;
  bool compiled = asked->arch || check(okl_device_open_json(asked->device, &device));
  for (char **name = asked->names; compiled && *name; ++name)
    compiled =
        device ? compile_on_device(asked, device, input, *name) : compile_for_arch(asked, input, *name);
  okl_device_free(device);
  return compiled;
}
