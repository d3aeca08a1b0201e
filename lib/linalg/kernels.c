/* Puts a kernel's types and macros before its text. */
#include "lib/linalg/kernels.h"

#include "lib/array/kernels.h"
#include "lib/linalg/operands.h"
#include "lib/linalg/sources.h"

#include <inttypes.h>
#include <string.h>

/* What a device's properties say for the application's kernels must not reach these: its macros may have our
 * names. Nor has check mode anything of the user's to find here. */
static const char properties[] =
    "{defines: null, includes: null, headers: null, okl: {add_barriers: true, check: false}}";

typedef struct variant {
  char layer[8];
  const okl_kernel_text *text;
  okl_dtype dtype;
  int64_t values[OKL_MOST_MACROS];
} variant;

static const char *write_variant(FILE *source, const void *context) {
  const variant *wanted = context;
  fprintf(source, "typedef %s number;\ntypedef %s real;\n#define IS_COMPLEX %d\n",
          okl_dtype_name(wanted->dtype), okl_is_double_dtype(wanted->dtype) ? "double" : "float",
          okl_is_complex_dtype(wanted->dtype));
  const int64_t *value = wanted->values;
  for (const char *name = wanted->text->macros; *name; name += strspn(name, " ")) {
    int length = (int)strcspn(name, " ");
    fprintf(source, "#define %.*s (%" PRId64 ")\n", length, name, *value++);
    name += length;
  }
  fputs(OKL_SOURCE_PRELUDE, source);
  fputs(wanted->text->source, source);
  return wanted->text->name;
}

okl_status okl_specialise(okl_device *device, const okl_kernel_text *text, okl_dtype dtype,
                          const int64_t values[OKL_MOST_MACROS], const okl_kernel **out) {
  variant wanted = {"linalg", text, dtype, {0}};
  memcpy(wanted.values, values, sizeof wanted.values);
  okl_key key = {&wanted, sizeof wanted};
  *out = okl_device_kept(device, key);
  return *out ? OKL_OK : okl_write_kernel(device, key, write_variant, &wanted, properties, out);
}
