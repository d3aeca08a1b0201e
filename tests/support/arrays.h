/* What the tests of okl/array.h share. */
#ifndef OKL_TESTS_SUPPORT_ARRAYS_H
#define OKL_TESTS_SUPPORT_ARRAYS_H

#include "okl/array.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>

static struct {
  okl_array *arrays[4096];
  size_t count;
} kept_arrays;

/* Keeps an array until free_arrays, which each suite runs last. */
static inline okl_array *keep_array(okl_array *array) {
  if (kept_arrays.count == COUNT_OF(kept_arrays.arrays)) cr_assert_fail("too many arrays");
  return kept_arrays.arrays[kept_arrays.count++] = array;
}

static okl_array *out[1];

static inline okl_array *keep_out(okl_status status, const char *call) {
  if (status != OKL_OK) cr_assert_fail("%s: %s", call, okl_error_message());
  return keep_array(*out);
}

/* Keeps and gives the array that `call` puts in `out`: MADE(okl_array_flip(x, OKL_ALL_AXES, out)). */
#define MADE(call) keep_out(call, #call)
#define FORMULA(text, ...) MADE(okl_formula(out, text, __VA_ARGS__))

/* Expects `call` to be refused, and to leave NULL in `out`. */
#define expect_bad(call, words)                                                                              \
  do {                                                                                                       \
    *out = (okl_array *)out;                                                                                 \
    expect_error(call, OKL_ERROR_ARGUMENT, words);                                                           \
    cr_expect_null(*out);                                                                                    \
  } while (0)

static inline void free_arrays(void) {
  while (kept_arrays.count) okl_array_free(kept_arrays.arrays[--kept_arrays.count]);
}

/* A vector of a C type: VECTOR(device, float, 1, 2, 3). */
#define VECTOR(device, type, ...)                                                                            \
  MADE(okl_array_from(device, DTYPE_OF((type)0), OKL_SHAPE(COUNT_OF(LIST(type, __VA_ARGS__))),               \
                      LIST(type, __VA_ARGS__), out))

/* The doubles 0, 1, 2, ... in C order. It takes no kernel. */
static inline okl_array *counting(okl_device *device, okl_shape shape) {
  int64_t count = 1;
  for (int axis = 0; axis < shape.rank; ++axis) count *= shape.size[axis];
  double *values = malloc((size_t)(count + 1) * sizeof *values);
  for (int64_t i = 0; i < count; ++i) values[i] = (double)i;
  okl_array *array = MADE(okl_array_from(device, OKL_DOUBLE, shape, values, out));
  free(values);
  return array;
}

static inline bool same_real(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

static inline void expect_all(const okl_array *array, const double *expected, int64_t count,
                              const char *what) {
  okl_array_info info = okl_array_describe(array);
  cr_assert_eq(info.count, count, "%s has %ld elements, not %ld", what, (long)info.count, (long)count);
  double *values = malloc((size_t)(count + 1) * sizeof *values);
  cr_assert_eq(okl_array_read(array, OKL_DOUBLE, values), OKL_OK, "%s: %s", what, okl_error_message());
  int64_t i = 0;
  while (i < count && same_real(values[i], expected[i])) ++i;
  cr_expect_eq(i, count, "%s, in %s mode: element %ld is %.17g, not %.17g", what,
               okl_device_describe(info.device).mode, (long)i, values[i], expected[i]);
  free(values);
}
/* In C order. */
#define expect_elements(array, ...)                                                                          \
  expect_all(array, LIST(double, __VA_ARGS__), COUNT_OF(LIST(double, __VA_ARGS__)), #array)

#endif
