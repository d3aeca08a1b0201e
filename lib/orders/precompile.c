/* Builds that only fill the cache. */
#include "lib/base/error.h"
#include "lib/bundle/attach.h"
#include "lib/core/binary.h"

#include <stdlib.h>

static okl_status check_cached(const char *name, const char *path) {
  if (*path) return OKL_OK;
  return okl_fail(OKL_ERROR_FILE,
                  "kernel '%s' compiles, but the cache folder (OCCA_CACHE_DIR) cannot be written", name);
}

static okl_status fill_cache(okl_build *build, void *path) {
  okl_binary binary;
  okl_status status = okl_show_messages(build);
  if (status == OKL_OK) status = okl_obtain_binary(build, &binary);
  if (status != OKL_OK) return status;
  free(binary.bytes.bytes);
  status = check_cached(build->order.name, build->cached->path);
  if (status != OKL_OK || !path) return status;
  return (*(char **)path = strdup(build->cached->path)) ? OKL_OK : okl_fail_no_memory();
}

okl_status okl_kernel_precompile(const char *mode, okl_input input, const char *name,
                                 const okl_json *properties, char **path) {
  if (path) *path = NULL;
  if (!mode || (!input.path && !input.text) || !name) return okl_fail_null("mode, the source or name");
  okl_order order = {.input = input, .name = name, .properties = properties};
  okl_status status = okl_find_mode(mode, &order.mode);
  return status == OKL_OK ? okl_run_build(order, fill_cache, path) : status;
}

/* All are started before any is waited for, so that they compile side by side. */
static okl_status build_all(okl_order order, const okl_translation *listing, okl_kernel **kernels) {
  okl_status status = OKL_OK;
  for (int i = 0; i < listing->kernel_count && status == OKL_OK; ++i) {
    order.name = listing->kernels[i].name;
    status = okl_build_kernel(order, &kernels[i]);
  }
  for (int i = 0; i < listing->kernel_count; ++i) {
    if (status == OKL_OK) status = okl_kernel_wait(kernels[i]);
    if (status == OKL_OK) status = check_cached(listing->kernels[i].name, okl_kernel_binary_path(kernels[i]));
    okl_kernel_free(kernels[i]);
  }
  return status;
}

static okl_status build_listed(okl_build *listing, void *hash) {
  if (hash) stpcpy(hash, listing->hash);
  okl_order order = listing->order;
  order.is_listing = false;
  if (!order.name) order.name = "";
  if (listing->is_native) return okl_run_build(order, fill_cache, NULL);
  const okl_translation *translation = listing->translation;
  return build_all(order, translation,
                   okl_arena_array(&listing->arena, okl_kernel *, translation->kernel_count));
}

/* What a bundle serves needs no entry in the cache, and may have no file. */
static okl_status build_with_bundles(okl_order order, char *hash) {
  okl_kernel *kernel = NULL;
  order.is_listing = false;
  okl_status status = okl_serve_kernel(order, &kernel);
  if (status == OKL_OK) status = okl_kernel_wait(kernel);
  if (status == OKL_OK && hash) stpcpy(hash, kernel->hash);
  okl_kernel_free(kernel);
  return status;
}

okl_status okl_device_precompile(okl_device *device, okl_input input, const char *name,
                                 const okl_json *properties, char *hash) {
  if (!device || (!input.path && !input.text)) return okl_fail_null("device or the source");
  okl_order order = {.mode = device->mode,
                     .device = device,
                     .is_listing = true,
                     .input = input,
                     .name = name && *name ? name : NULL,
                     .properties = properties};
  if (order.name && okl_are_bundles_in_use()) return build_with_bundles(order, hash);
  return okl_run_build(order, build_listed, hash);
}
