/* Kernels: making one of a build, and what they tell of themselves. */
#include "lib/base/error.h"
#include "lib/core/arguments.h"
#include "lib/core/binary.h"
#include "lib/core/dtype.h"
#include "lib/core/module.h"
#include "lib/core/variants.h"

#include <stdlib.h>

static size_t room_for(const char *text) { return text ? strlen(text) + 1 : 0; }

static const char *keep(char **room, const char *text) {
  if (!text) return NULL;
  const char *copy = *room;
  *room = stpcpy(*room, text) + 1;
  return copy;
}

/* It has no module, and so far only borrows from the build. Returns NULL if memory runs out. */
static okl_kernel *new_kernel(okl_build *build, bool check_types) {
  okl_signature signature = build->translation ? *build->translation->kernels : (okl_signature){0};
  okl_input input = build->order.input;
  bool is_file = !input.text || (build->order.is_prepared && input.path);
  const char *path = is_file ? build->request.path : "";
  const char *name = build->order.name, *warnings = okl_text_string(&build->warnings);
  okl_kernel *kernel =
      malloc(sizeof *kernel + (size_t)signature.parameter_count * sizeof *kernel->usual + room_for(path) +
             room_for(warnings) + room_for(name) + room_for(input.path) + room_for(input.text));
  if (!kernel) return NULL;
  *kernel = (okl_kernel){.device = build->order.device,
                         .signature = signature,
                         .check_types = check_types,
                         .is_prepared = build->order.is_prepared,
                         .code = build->recipe.code,
                         .translation = build->translation,
                         .properties = build->properties};
  memcpy(kernel->hash, build->hash, sizeof kernel->hash);
  for (int i = 0; i < signature.parameter_count; ++i)
    kernel->usual[i] = okl_usual_argument_of(&signature.parameters[i]);
  char *room = (char *)(kernel->usual + signature.parameter_count);
  kernel->source_path = keep(&room, path);
  kernel->warnings = keep(&room, warnings);
  kernel->signature.name = keep(&room, name);
  kernel->input.path = keep(&room, input.path);
  kernel->input.text = keep(&room, input.text);
  return kernel;
}

static okl_status load_kernel(okl_build *build, void *out) {
  bool check_types = okl_property_flag(build, "type_validation", true);
  okl_status status = build->order.binary ? okl_check_supplied_binary(build) : OKL_OK;
  if (status == OKL_OK) status = okl_show_messages(build);
  if (status != OKL_OK) return status;
  if (!build->order.binary) okl_locate_binary(build);
  okl_kernel *kernel = new_kernel(build, check_types);
  if (!kernel) return okl_fail_no_memory();
  status = okl_variants_new(build, &kernel->variants);
  if (status == OKL_OK) status = okl_module_get(build, &kernel->module);
  if (status != OKL_OK) {
    okl_variants_free(kernel->variants);
    free(kernel);
    return status;
  }
  okl_device_retain(kernel->device);
  build->translation = NULL;
  build->properties = NULL;
  *(okl_kernel **)out = kernel;
  return OKL_OK;
}

okl_status okl_build_kernel(okl_order order, okl_kernel **out) {
  return okl_run_build(order, load_kernel, out);
}

okl_status okl_kernel_wait(const okl_kernel *kernel) {
  return kernel ? okl_module_wait(kernel->module) : okl_fail_null("kernel");
}

okl_kernel *okl_kernel_retain(const okl_kernel *kernel) {
  okl_kernel *owned = (okl_kernel *)kernel;
  ++owned->other_owners;
  return owned;
}

void okl_kernel_free(okl_kernel *kernel) {
  if (!kernel || kernel->other_owners-- > 0) return;
  okl_variants_free(kernel->variants);
  okl_module_release(kernel->module);
  okl_translation_free(kernel->translation);
  okl_json_free(kernel->properties);
  okl_device_free(kernel->device);
  free(kernel);
}

okl_device *okl_kernel_device(const okl_kernel *kernel) { return kernel ? kernel->device : NULL; }
const char *okl_kernel_name(const okl_kernel *kernel) { return kernel ? kernel->signature.name : NULL; }
bool okl_kernel_is_native(const okl_kernel *kernel) { return kernel && !kernel->translation; }
const char *okl_kernel_warnings(const okl_kernel *kernel) { return kernel ? kernel->warnings : NULL; }
const okl_json *okl_kernel_properties(const okl_kernel *kernel) { return kernel ? kernel->properties : NULL; }
const char *okl_kernel_source_path(const okl_kernel *kernel) { return kernel ? kernel->source_path : NULL; }
const char *okl_kernel_hash(const okl_kernel *kernel) { return kernel ? kernel->hash : NULL; }

const char *okl_kernel_binary_path(const okl_kernel *kernel) {
  if (!kernel) return NULL;
  return okl_kernel_wait(kernel) == OKL_OK ? kernel->module->path : "";
}

int okl_kernel_parameter_count(const okl_kernel *kernel) {
  return kernel ? kernel->signature.parameter_count : 0;
}

okl_status okl_kernel_parameter(const okl_kernel *kernel, int index, okl_parameter_info *out) {
  if (!kernel || !out) return okl_fail_null("kernel or out");
  const okl_signature *signature = &kernel->signature;
  if (index < 0 || index >= signature->parameter_count)
    return okl_fail(OKL_ERROR_ARGUMENT, "kernel '%s' has no parameter at index %d; it has %d",
                    signature->name, index, signature->parameter_count);
  const okl_parameter *parameter = &signature->parameters[index];
  *out = (okl_parameter_info){.name = parameter->name,
                              .type = parameter->type_name,
                              .is_memory = parameter->passing == OKL_PASS_MEMORY,
                              .read_only = parameter->read_only,
                              .dtype = okl_parameter_dtype(parameter)};
  return OKL_OK;
}
