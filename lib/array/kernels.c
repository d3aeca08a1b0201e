/* The kernels that this layer writes, found again by their structure. */
#include "lib/array/kernels.h"

#include "lib/base/error.h"

#include <stdlib.h>

atomic_size_t okl_freed_kernels;

static void free_kernel(void *kernel) {
  ++okl_freed_kernels;
  okl_kernel_free(kernel);
}

okl_status okl_write_kernel(okl_device *device, okl_key key, okl_source_writer *write, const void *context,
                            const char *properties, const okl_kernel **out) {
  char *text = NULL;
  size_t size;
  FILE *source = open_memstream(&text, &size);
  if (!source) return okl_fail_no_memory();
  const char *name = write(source, context);
  bool failed = ferror(source);
  failed |= fclose(source) != 0 || !text;
  okl_json *parsed = NULL;
  okl_kernel *kernel;
  void *kept = NULL;
  okl_status status = failed ? okl_fail_no_memory() : okl_json_parse(properties ? properties : "", &parsed);
  /* Its launch comes at once, so a worker would gain nothing. */
  if (status == OKL_OK) status = okl_json_set_boolean(parsed, "okl/background", false);
  if (status == OKL_OK) status = okl_kernel_build(device, (okl_input){NULL, text}, name, parsed, &kernel);
  if (status == OKL_OK && okl_json_boolean(okl_json_find(okl_kernel_properties(kernel), "verbose"), false))
    okl_log("okl: its source is\n%s", text);
  if (status == OKL_OK) status = okl_device_keep(device, key, kernel, free_kernel, &kept);
  okl_json_free(parsed);
  free(text);
  *out = kept;
  return status;
}
