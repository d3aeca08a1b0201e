/* Plain arithmetic on the four types of okl/linalg.h, for its tests and their stand-ins. */
#ifndef OKL_TESTS_SUPPORT_NUMBERS_H
#define OKL_TESTS_SUPPORT_NUMBERS_H

#include "okl/array.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef double _Complex number;

static inline bool is_complex(okl_dtype dtype) {
  return dtype == OKL_COMPLEX_FLOAT || dtype == OKL_COMPLEX_DOUBLE;
}
static inline bool is_single(okl_dtype dtype) { return dtype == OKL_FLOAT || dtype == OKL_COMPLEX_FLOAT; }

static inline int64_t count_of(okl_shape shape) {
  int64_t count = 1;
  for (int axis = 0; axis < shape.rank; ++axis) count *= shape.size[axis];
  return count;
}

static inline number load(okl_dtype dtype, const void *data, int64_t at) {
  if (is_complex(dtype))
    return is_single(dtype) ? ((const float _Complex *)data)[at] : ((const number *)data)[at];
  return is_single(dtype) ? ((const float *)data)[at] : ((const double *)data)[at];
}

static inline void store(okl_dtype dtype, void *data, int64_t at, number value) {
  if (dtype == OKL_FLOAT) ((float *)data)[at] = (float)creal(value);
  else if (dtype == OKL_DOUBLE) ((double *)data)[at] = creal(value);
  else if (dtype == OKL_COMPLEX_FLOAT) ((float _Complex *)data)[at] = (float _Complex)value;
  else ((number *)data)[at] = value;
}

/* The plain sums along one axis of packed values, in place. */
static inline void transform_axis(number *values, okl_shape shape, int axis, int sign) {
  int64_t n = shape.size[axis], stride = 1, count = count_of(shape);
  for (int later = axis + 1; later < shape.rank; ++later) stride *= shape.size[later];
  number *sums = calloc((size_t)count + 1, sizeof *sums);
  for (int64_t at = 0; at < count; ++at)
    for (int64_t j = 0, k = at / stride % n; j < n; ++j)
      sums[at] +=
          values[at + (j - k) * stride] * cexp(I * (sign * 2 * M_PI * (double)(j * k % n) / (double)n));
  memcpy(values, sums, (size_t)count * sizeof *sums);
  free(sums);
}

/* Frees `values`, and returns them with an axis cut short, or filled up with conjugates. */
static inline number *resize_axis(number *values, okl_shape *shape, int axis, int64_t size) {
  int64_t old = shape->size[axis], stride = 1;
  for (int later = axis + 1; later < shape->rank; ++later) stride *= shape->size[later];
  shape->size[axis] = size;
  number *resized = calloc((size_t)count_of(*shape) + 1, sizeof *resized);
  for (int64_t at = 0; at < count_of(*shape); ++at) {
    int64_t k = at / stride % size;
    number value = values[(at / stride / size * old + (k < old ? k : size - k)) * stride + at % stride];
    resized[at] = k < old ? value : conj(value);
  }
  free(values);
  return resized;
}

#endif
