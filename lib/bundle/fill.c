/* Puts kernels and binaries into a bundle. */
#include "lib/base/error.h"
#include "lib/bundle/attach.h"
#include "lib/bundle/binaries.h"
#include "lib/bundle/bundle.h"
#include "lib/bundle/source.h"

#include <stdlib.h>

/* ---- Sources ---- */

static okl_status capture(okl_build *build, void *context) {
  okl_lookup *found = context;
  okl_status status = okl_capture_source(build, &found->set, &found->kernel);
  return status == OKL_OK ? okl_show_messages(build) : status;
}

okl_status okl_bundle_add_source(okl_bundle *bundle, const char *mode, okl_input input, const char *name,
                                 const okl_json *properties) {
  if (!bundle || !mode || (!input.path && !input.text) || !name)
    return okl_fail_null("bundle, mode, the source or name");
  okl_order order = {.input = input, .name = name, .properties = properties, .stops_at_request = true};
  okl_lookup found = {0};
  okl_status status = okl_find_mode(mode, &order.mode);
  if (status == OKL_OK) status = okl_run_build(order, capture, &found);
  return okl_grow_bundle(status, bundle, &found.set);
}

/* ---- Binaries ---- */

static void plan_compile(okl_order order, const okl_records *set, const okl_record *kernel,
                         okl_compile *out) {
  out->order = okl_with_source_of(order, set, kernel);
  out->name = out->order.name = okl_get(kernel, OKL_KERNEL_NAME);
  out->essence = okl_get(kernel, OKL_KERNEL_ESSENCE);
}

/* Each back end reads its own of the two properties. `target` is NULL for the order's device. */
static okl_status read_properties(const okl_record *kernel, const char *target, okl_json **out) {
  okl_status status = okl_json_parse(okl_get(kernel, OKL_KERNEL_PROPERTIES), out);
  if (status == OKL_OK && target) status = okl_json_set_string(*out, "okl/cpu", target);
  if (status == OKL_OK && target) status = okl_json_set_string(*out, "arch", target);
  return status;
}

static bool is_for_cpu(const okl_record *kernel) {
  const okl_mode_entry *mode;
  return okl_find_mode(okl_get(kernel, OKL_KERNEL_MODE), &mode) == OKL_OK && okl_is_for_host(mode);
}

/* As in the record of a run with both a host and a GPU device, where some kernels suit only one of the two.
 */
static bool has_cpu_and_gpu(okl_run kernels) {
  okl_each (kernel, &kernels)
    if (is_for_cpu(*kernel) != is_for_cpu(*kernels.items)) return true;
  return false;
}

static okl_status compile_set(okl_order order, const char *target, const okl_records *set, okl_records *out) {
  okl_run kernels = okl_find_records(set, OKL_KERNEL_RECORD, NULL, NULL);
  okl_compile *compiles = calloc(kernels.count + 1, sizeof *compiles);
  if (!compiles) return okl_fail_no_memory();
  okl_status status = OKL_OK;
  size_t count = 0;
  bool is_mixed = has_cpu_and_gpu(kernels);
  okl_each (kernel, &kernels) {
    if (status != OKL_OK || !okl_stands_for_mode(set, *kernel, order.mode->name)) continue;
    if (is_mixed && is_for_cpu(*kernel) != okl_is_for_host(order.mode) && !okl_fits_mode(*kernel, order.mode))
      continue;
    okl_compile *compile = &compiles[count++];
    plan_compile(order, set, *kernel, compile);
    status = okl_check_mode(*kernel, order.mode);
    if (status == OKL_OK) status = read_properties(*kernel, target, &compile->properties);
  }
  return okl_run_compiles(status, compiles, count, out);
}

static okl_status compile_bundle(okl_bundle *bundle, okl_order order, const char *target) {
  okl_records set = {0}, binaries = {0};
  okl_status status = okl_snapshot_bundle(bundle, &set);
  if (status == OKL_OK) status = compile_set(order, target, &set, &binaries);
  okl_clear_records(&set);
  return okl_grow_bundle(status, bundle, &binaries);
}

okl_status okl_bundle_compile(okl_bundle *bundle, const char *mode, const char *target) {
  if (!bundle || !mode || !target) return okl_fail_null("bundle, mode or target");
  okl_order order = {0};
  okl_status status = okl_find_mode(mode, &order.mode);
  return status == OKL_OK ? compile_bundle(bundle, order, target) : status;
}

okl_status okl_bundle_compile_on(okl_bundle *bundle, okl_device *device) {
  if (!bundle || !device) return okl_fail_null("bundle or device");
  return compile_bundle(bundle, (okl_order){.mode = device->mode, .device = device}, NULL);
}

/* ---- Built kernels ---- */

typedef struct export {
  const okl_kernel *kernel;
  okl_lookup found;
} export;

static okl_status capture_again(okl_build *build, void *context) {
  export *job = context;
  okl_status status = okl_capture_source(build, &job->found.set, &job->found.kernel);
  if (status != OKL_OK || build->order.input.text || strcmp(build->hash, job->kernel->hash) == 0)
    return status;
  return okl_fail(OKL_ERROR_FILE, "cannot bundle kernel '%s': '%s' has changed since it was built",
                  build->order.name, build->request.path);
}

static okl_status add_own_binary(okl_order order, okl_lookup *found) {
  okl_compile *compile = calloc(1, sizeof *compile);
  if (!compile) return okl_fail_no_memory();
  plan_compile(order, &found->set, found->kernel, compile);
  return okl_run_compiles(okl_json_copy(order.properties, &compile->properties), compile, 1, &found->set);
}

/* A native kernel's code changes as its headers are pasted in, and a bundle's may be for another target. */
static okl_status check_same_code(const okl_kernel *kernel, const okl_records *set) {
  const okl_record *binary = okl_find_record(set, OKL_BINARY_RECORD, NULL);
  if (!kernel->translation || kernel->is_prepared ||
      okl_says(binary, OKL_BINARY_CODE, okl_digest_of_hash(kernel->code).digits))
    return OKL_OK;
  return okl_fail(OKL_ERROR_FILE, "cannot bundle kernel '%s': a header has changed since it was built",
                  kernel->signature.name);
}

okl_status okl_bundle_add(okl_bundle *bundle, const okl_kernel *kernel) {
  if (!bundle || !kernel) return okl_fail_null("bundle or kernel");
  okl_order order = {.mode = kernel->device->mode,
                     .device = kernel->device,
                     .input = kernel->input,
                     .name = kernel->signature.name,
                     .properties = kernel->properties,
                     .is_layered = true,
                     .is_prepared = kernel->is_prepared,
                     .is_quiet = true,
                     .stops_at_request = true};
  export job = {.kernel = kernel};
  okl_status status = okl_run_build(order, capture_again, &job);
  order.stops_at_request = false;
  if (status == OKL_OK) status = add_own_binary(order, &job.found);
  if (status == OKL_OK) status = check_same_code(kernel, &job.found.set);
  return okl_grow_bundle(status, bundle, &job.found.set);
}
