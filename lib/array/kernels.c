/* The kernels that this layer writes, found again by their structure. */
#include "lib/array/kernels.h"

#include "lib/core/error.h"

#include <stdlib.h>

atomic_size_t okl_freed_kernels;

static void free_kernel(void *kernel) {
  ++okl_freed_kernels;
  okl_kernel_free(kernel);
}

static __attribute__((cold)) okl_status build(okl_device *device, okl_source_writer *write,
                                              const void *context, okl_kernel **out) {
  char *text = NULL;
  size_t size;
  FILE *source = open_memstream(&text, &size);
  if (!source) return okl_fail_no_memory();
  const char *name = write(source, context);
  bool failed = ferror(source);
  failed |= fclose(source) != 0 || !text;
  /* Its launch comes at once, so a worker would gain nothing. */
  okl_status status = failed ? okl_fail_no_memory()
                             : okl_kernel_from_string(device, text, name, "okl: {background: false}", out);
  if (status == OKL_OK && okl_json_boolean(okl_json_find(okl_kernel_properties(*out), "verbose"), false))
    okl_log("okl: its source is\n%s", text);
  free(text);
  return status;
}

okl_status okl_obtain_kernel(okl_device *device, okl_key key, okl_source_writer *write, const void *context,
                             const okl_kernel **out) {
  if ((*out = okl_device_kept(device, key))) return OKL_OK;
  okl_kernel *kernel;
  void *kept = NULL;
  okl_status status = build(device, write, context, &kernel);
  if (status == OKL_OK) status = okl_device_keep(device, key, kernel, free_kernel, &kept);
  *out = kept;
  return status;
}
