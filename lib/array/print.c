/* Prints an array as NumPy does. */
#include "lib/array/handle.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_SHOWN = 1000, EDGE = 3, LINE_WIDTH = 75, NUMBER_BYTES = 80 };

typedef struct printer {
  okl_array_info info;
  FILE *text; /* NULL while `width` is being found. */
  int width;
} printer;

static int spell_real(char *text, double value, okl_dtype dtype, bool with_sign) {
  int digits = okl_is_16_bit_real(dtype) ? 4 : okl_part_type(dtype) == OKL_FLOAT ? 7 : 9;
  int length = sprintf(text, with_sign ? "%+.*g" : "%.*g", digits, isnan(value) ? NAN : value);
  return strspn(text, "+-0123456789") < (size_t)length ? length : length + sprintf(text + length, ".");
}

static int spell(char text[NUMBER_BYTES], okl_dtype dtype, const void *address) {
  okl_term number = okl_load_number(dtype, address);
  if (dtype == OKL_BOOLEAN) return sprintf(text, number.as.i ? "True" : "False");
  if (okl_kind_of(dtype) == OKL_KIND_INTEGER)
    return okl_is_unsigned_type(dtype) ? sprintf(text, "%" PRIu64, number.as.u)
                                       : sprintf(text, "%" PRId64, number.as.i);
  int length = spell_real(text, number.as.real, dtype, false);
  if (okl_kind_of(dtype) == OKL_KIND_REAL) return length;
  length += spell_real(text + length, number.imaginary, dtype, true);
  return length + sprintf(text + length, "j");
}

static void put(const printer *to, const char *text) {
  if (to->text) fputs(text, to->text);
}

static void put_element(printer *to, const char *address) {
  char text[NUMBER_BYTES];
  int length = spell(text, to->info.dtype, address);
  if (length > to->width) to->width = length;
  if (to->text) fprintf(to->text, "%*s", to->width, text);
}

/* What goes before item number `item` of an axis. */
static void separate(const printer *to, int axis, int64_t item) {
  if (!item || !to->text) return;
  int breaks = to->info.shape.rank - 1 - axis, in_line = (LINE_WIDTH - axis - 1) / (to->width + 1);
  if (!breaks && item % (in_line ? in_line : 1) == 0) breaks = 1;
  for (int i = 0; i < breaks; ++i) put(to, "\n");
  fprintf(to->text, "%*s", breaks ? axis + 1 : 1, "");
}

static void put_axis(printer *to, int axis, const char *address) {
  if (axis == to->info.shape.rank) {
    put_element(to, address);
    return;
  }
  int64_t size = to->info.shape.size[axis],
          stride = to->info.strides[axis] * okl_element_bytes(to->info.dtype);
  bool is_cut = to->info.count > MOST_SHOWN && size > 2 * EDGE;
  put(to, "[");
  for (int64_t i = 0, item = 0; i < size; ++i, ++item) {
    separate(to, axis, item);
    if (is_cut && i == EDGE) {
      put(to, "...");
      i = size - EDGE - 1;
    } else {
      put_axis(to, axis + 1, address + i * stride);
    }
  }
  put(to, "]");
}

static okl_status print_mirror(const okl_array *mirror, char **out) {
  printer to = {.info = okl_array_describe(mirror)};
  if (to.info.count) put_axis(&to, 0, to.info.host);
  size_t size;
  if (!(to.text = open_memstream(out, &size))) return okl_fail_no_memory();
  if (to.info.count) put_axis(&to, 0, to.info.host);
  else put(&to, "[]");
  bool failed = ferror(to.text);
  if (fclose(to.text) == 0 && !failed && *out) return OKL_OK;
  free(*out);
  *out = NULL;
  return okl_fail_no_memory();
}

okl_status okl_array_print(const okl_array *array, char **out) {
  if (!out) return okl_fail_null("out");
  *out = NULL;
  okl_array *mirror;
  okl_status status = okl_array_mirror(array, &mirror);
  if (status == OKL_OK) status = print_mirror(mirror, out);
  okl_array_free(mirror);
  return status;
}
