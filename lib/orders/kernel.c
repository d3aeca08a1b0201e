/* Orders a kernel: from a bundle if one has it, and otherwise from the cache or a compiler. */
#include "lib/base/error.h"
#include "lib/bundle/attach.h"

okl_status okl_kernel_build(okl_device *device, okl_input input, const char *name, const okl_json *properties,
                            okl_kernel **out) {
  if (out) *out = NULL;
  if (!device || (!input.path && !input.text) || !name || !out)
    return okl_fail(OKL_ERROR_ARGUMENT, "cannot build a kernel: device, the source, name or out is NULL");
  okl_order order = {
      .mode = device->mode, .device = device, .input = input, .name = name, .properties = properties};
  return okl_serve_kernel(order, out);
}

static okl_status build_with_text(okl_device *device, okl_input input, const char *name,
                                  const char *properties, okl_kernel **out) {
  if (out) *out = NULL;
  okl_json *json = NULL;
  okl_status status = properties ? okl_json_parse(properties, &json) : OKL_OK;
  if (status == OKL_OK) status = okl_kernel_build(device, input, name, json, out);
  okl_json_free(json);
  return status;
}

okl_status okl_kernel_from_file(okl_device *device, const char *path, const char *name,
                                const char *properties, okl_kernel **out) {
  return build_with_text(device, (okl_input){.path = path}, name, properties, out);
}

okl_status okl_kernel_from_string(okl_device *device, const char *text, const char *name,
                                  const char *properties, okl_kernel **out) {
  return build_with_text(device, (okl_input){.text = text}, name, properties, out);
}
