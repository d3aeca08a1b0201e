/* What the tests of okl/linalg.h share: random values in random layouts, which the host reads with no kernel.
 */
#ifndef OKL_TESTS_SUPPORT_LINALG_H
#define OKL_TESTS_SUPPORT_LINALG_H

#include "okl/linalg.h"
#include "tests/support/arrays.h"
#include "tests/support/numbers.h"

static const okl_dtype four_types[] = {OKL_DOUBLE, OKL_COMPLEX_FLOAT, OKL_COMPLEX_DOUBLE, OKL_FLOAT};

static inline int below(int limit) { return (int)(drand48() * limit); }

/* How many trials a property gets, each seeded by its number. PoCL takes seconds to compile for one, so
 * OpenCL gets none, unless TEST_LINALG_TRIALS sets the number. */
static inline int trials(const okl_device *device, int usual) {
  const char *asked = getenv("TEST_LINALG_TRIALS");
  if (asked) return (int)strtol(asked, NULL, 10);
  return strcmp(okl_device_describe(device).mode, "OpenCL") == 0 ? 0 : usual;
}

/* Skips the test, visibly, if `status` says that a library is missing. */
static inline okl_status unless_missing(okl_status status) {
  if (status == OKL_ERROR_UNSUPPORTED && strstr(okl_error_message(), "; install "))
    cr_skip_test("%s", okl_error_message());
  return status;
}

/* Where element number `index`, in C order, lies. */
static inline int64_t place_of(const okl_array_info *info, int64_t index) {
  int64_t place = info->offset;
  for (int axis = info->shape.rank; axis-- > 0; index /= info->shape.size[axis])
    place += index % info->shape.size[axis] * info->strides[axis];
  return place;
}

typedef enum layout { PACKED, PERMUTED, PADDED, SCATTERED, LAYOUTS } layout;
enum { GAP = 77 }; /* The value between the elements. */

/* `values` are in C order; if NULL, they are random. */
static inline okl_array *lay_out(okl_device *device, okl_dtype dtype, okl_shape shape, layout how,
                                 const number *values) {
  okl_array_info info = {.shape = shape, .offset = how >= PADDED ? below(4) : 0};
  int order[OKL_MAX_RANK] = {0};
  for (int i = 0; i < shape.rank; ++i) {
    int other = how == PACKED ? i : below(i + 1);
    order[i] = order[other], order[other] = i;
  }
  int64_t stride = how == SCATTERED ? 1 + below(2) : 1, total = info.offset;
  for (int i = shape.rank; i-- > 0; stride *= shape.size[order[i]] + (how >= PADDED ? 1 + below(2) : 0)) {
    bool is_reversed = how == SCATTERED && below(2) && shape.size[order[i]];
    info.strides[order[i]] = is_reversed ? -stride : stride;
    if (is_reversed) info.offset += stride * (shape.size[order[i]] - 1);
  }
  total += stride;
  void *data = malloc((size_t)(total + 1) * sizeof(number));
  for (int64_t i = 0; i < total; ++i) store(dtype, data, i, GAP);
  for (int64_t i = 0; i < count_of(shape); ++i)
    store(dtype, data, place_of(&info, i), values ? values[i] : complex_of(drand48() - 0.5, drand48() - 0.5));
  okl_memory *memory = guarded_memory(device, dtype, (size_t)total, data);
  okl_array_format format = {.dtype = dtype, .shape = shape, .strides = info.strides, .offset = info.offset};
  okl_array *array = MADE(okl_array_adapt(memory, &format, out));
  okl_memory_free(memory);
  free(data);
  return array;
}

static inline okl_array *random_array(okl_device *device, okl_dtype dtype, okl_shape shape) {
  return lay_out(device, dtype, shape, (layout)below(LAYOUTS), NULL);
}

/* The elements of a stored array, which the caller frees. If it is `whole`, checks the gaps between them. */
static inline number *values_of(const okl_array *array, bool whole) {
  okl_array_info info = okl_array_describe(array);
  size_t bytes = okl_memory_bytes(info.memory);
  void *data = malloc(bytes + 1);
  number *values = calloc((size_t)info.count + 1, sizeof *values);
  assert_ok(okl_memory_read(info.memory, 0, OKL_ALL, data));
  for (int64_t i = 0; i < info.count; ++i) values[i] = load(info.dtype, data, place_of(&info, i));
  for (int64_t i = 0; i < info.count; ++i) store(info.dtype, data, place_of(&info, i), GAP);
  for (int64_t i = 0; whole && i < (int64_t)(bytes / okl_dtype_bytes(info.dtype)); ++i)
    if (load(info.dtype, data, i) != GAP)
      cr_assert_fail("place %ld, between the elements, was written", (long)i);
  free(data);
  return values;
}

/* `scale` is how much the sums may magnify a rounding error. */
static inline void expect_near(const number *found, const number *expected, int64_t count, okl_dtype dtype,
                               double scale, const char *what) {
  double tolerance = scale * (is_single(dtype) ? 1e-6 : 2e-15);
  int64_t i = 0;
  while (i < count && cabs(found[i] - expected[i]) <= tolerance) ++i;
  if (i < count)
    cr_assert_fail("%s, %s: element %ld is %g%+gi, not %g%+gi", what, okl_array_dtype_name(dtype), (long)i,
                   creal(found[i]), cimag(found[i]), creal(expected[i]), cimag(expected[i]));
}

/* For an array from lay_out. Frees `expected`. */
static inline void expect_result(const okl_array *array, number *expected, double scale, const char *what) {
  okl_array_info info = okl_array_describe(array);
  number *found = values_of(array, true);
  expect_near(found, expected, info.count, info.dtype, scale, what);
  free(found);
  free(expected);
}

static inline const char *name_trial(const okl_device *device, int trial) {
  srand48(trial);
  return format_text("trial %d in %s mode", trial, okl_device_describe(device).mode);
}

/* ---- Products ---- */

/* alpha * a @ b + beta * c, for stored arrays of rank 3 whose batches may be 1. The caller frees it. */
static inline number *product_of(number alpha, const okl_array *a, const okl_array *b, number beta,
                                 const okl_array *c) {
  okl_shape left = okl_array_describe(a).shape, right = okl_array_describe(b).shape,
            shape = okl_array_describe(c).shape;
  int64_t m = shape.size[1], n = shape.size[2], k = left.size[2];
  number *x = values_of(a, false), *y = values_of(b, false), *z = values_of(c, false);
  for (int64_t at = 0; at < count_of(shape); ++at) {
    int64_t matrix = at / n / m, i = at / n % m, j = at % n;
    number sum = 0;
    for (int64_t l = 0; l < k; ++l)
      sum += x[(matrix % left.size[0] * m + i) * k + l] * y[(matrix % right.size[0] * k + l) * n + j];
    z[at] = alpha * sum + (beta != 0 ? beta * z[at] : 0);
  }
  free(x);
  free(y);
  return z;
}

/* ---- Fourier transforms ---- */

/* What NumPy's fftn, rfftn or their inverses put in `result`, with a given scale. The caller frees it. */
static inline number *transform_of(const okl_array *input, const okl_array *result, okl_axes axes, int sign,
                                   double scale) {
  okl_shape shape = okl_array_describe(input).shape;
  okl_array_info to = okl_array_describe(result);
  int last = axes.axis[axes.count - 1];
  number *values = values_of(input, false);
  for (int i = 0; i < axes.count - 1; ++i) transform_axis(values, shape, axes.axis[i], sign);
  if (sign > 0) values = resize_axis(values, &shape, last, to.shape.size[last]);
  transform_axis(values, shape, last, sign);
  values = resize_axis(values, &shape, last, to.shape.size[last]);
  for (int64_t i = 0; i < to.count; ++i)
    values[i] = scale * (is_complex(to.dtype) ? values[i] : creal(values[i]));
  return values;
}

#endif
