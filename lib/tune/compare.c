/* Typed comparison of arrays. */
#include "okl/compare.h"

#include "lib/base/error.h"
#include "lib/core/dtype.h"
#include "lib/core/objects.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* ---- Elements ---- */

okl_status okl_element_of_dtype(okl_dtype dtype, okl_element *out) {
  if (!out) return okl_fail_null("out");
  size_t bytes = okl_dtype_bytes(dtype);
  if (!bytes) return okl_fail(OKL_ERROR_ARGUMENT, "okl_element_of_dtype: %" PRIu64 " is no dtype", dtype);
  *out = (okl_element){
      .bytes = bytes, .run_count = 1, .runs = {{okl_dtype_scalar(dtype), okl_dtype_count(dtype), 0}}};
  return OKL_OK;
}

okl_status okl_element_of_parameter(const okl_kernel *kernel, int index, okl_element *out) {
  okl_parameter_info info;
  okl_status status = out ? okl_kernel_parameter(kernel, index, &info) : okl_fail_null("out");
  if (status != OKL_OK) return status;
  const okl_parameter *parameter = &kernel->signature.parameters[index];
  if (!parameter->run_count || parameter->run_count > OKL_MOST_ELEMENT_RUNS)
    return okl_element_of_dtype(info.dtype, out);
  *out = (okl_element){.bytes = parameter->bytes,
                       .is_plain_number = parameter->passing == OKL_PASS_SCALAR,
                       .run_count = parameter->run_count};
  for (int i = 0; i < parameter->run_count; ++i) {
    okl_scalar_run run = parameter->runs[i];
    out->runs[i] = (okl_element_run){okl_dtype_of(run.scalar), (size_t)run.count, (size_t)run.offset};
  }
  return OKL_OK;
}

static bool is_sound(const okl_element *element) {
  if (!element->bytes || element->run_count < 0 || element->run_count > OKL_MOST_ELEMENT_RUNS) return false;
  for (const okl_element_run *run = element->runs; run < element->runs + element->run_count; ++run) {
    size_t bytes = okl_dtype_count(run->scalar) == 1 ? okl_dtype_bytes(run->scalar) : 0;
    if (!bytes || run->offset > element->bytes || run->count > (element->bytes - run->offset) / bytes)
      return false;
  }
  return true;
}

/* ---- Numbers ---- */

/* Half the digits of a type that sums are taken in. The 16-bit ones only store, and get four of their ulps.
 */
static const double usual_tolerances[] = {
    [OKL_FLOAT] = 3.5e-4, [OKL_DOUBLE] = 1.5e-8, [OKL_HALF] = 0x1p-8, [OKL_BFLOAT16] = 0x1p-5};

static bool is_real(okl_dtype scalar) { return scalar >= OKL_FLOAT; }
static bool is_signed(okl_dtype scalar) { return scalar != OKL_BYTE && okl_is_signed(okl_scalar_of(scalar)); }

#define LOADED(type, at) (*(type *)memcpy(&(type){0}, at, sizeof(type)))

static double real_at(okl_dtype scalar, const char *at) {
  switch (scalar) {
  case OKL_FLOAT: return LOADED(float, at);
  case OKL_DOUBLE: return LOADED(double, at);
  case OKL_HALF: return okl_half_to_real(LOADED(uint16_t, at));
  default: return okl_bfloat16_to_real(LOADED(uint16_t, at));
  }
}

static __int128 integer_at(okl_dtype scalar, const char *at) {
  okl_value value = {0};
  memcpy(&value, at, okl_dtype_bytes(scalar));
  return is_signed(scalar) ? (__int128)okl_convert(value, OKL_U64, okl_scalar_of(scalar)).i
                           : (__int128)value.u;
}

static void spell(okl_dtype scalar, const char *at, char out[OKL_NUMBER_TEXT_BYTES]) {
  int digits = scalar == OKL_DOUBLE ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG;
  if (is_real(scalar)) snprintf(out, OKL_NUMBER_TEXT_BYTES, "%.*g", digits, real_at(scalar, at));
  else if (is_signed(scalar))
    snprintf(out, OKL_NUMBER_TEXT_BYTES, "%" PRId64, (int64_t)integer_at(scalar, at));
  else snprintf(out, OKL_NUMBER_TEXT_BYTES, "%" PRIu64, (uint64_t)integer_at(scalar, at));
}

static double distance(okl_dtype scalar, const char *expected, const char *actual) {
  if (!is_real(scalar)) return fabs((double)(integer_at(scalar, expected) - integer_at(scalar, actual)));
  double a = real_at(scalar, expected), b = real_at(scalar, actual);
  if (a == b || (isnan(a) && isnan(b))) return 0;
  return isfinite(a) && isfinite(b) ? fabs(a - b) : INFINITY;
}

/* ---- Arrays ---- */

/* One run of every element of an array, in which the last element may be cut short. */
typedef struct column {
  okl_element_run run; /* Of reals, where the element's is complex. */
  size_t first_number, number_bytes, stride, bytes;
} column;

#define each_offset(at, self)                                                                                \
  for (size_t start = (self)->run.offset; start < (self)->bytes; start += (self)->stride)                    \
    for (size_t at = start; at < start + (self)->run.count * (self)->number_bytes &&                         \
                            at + (self)->number_bytes <= (self)->bytes;                                      \
         at += (self)->number_bytes)

/* The median magnitude, rounded down to a power of two: a sum that cancels errs as much as its neighbours do.
 * Zeros and repeats do not count, since padding and sentinels say nothing about the size of the terms. */
static double typical_magnitude(const column *self, const char *array) {
  enum { LEAST_EXPONENT = DBL_MIN_EXP - DBL_MANT_DIG, EXPONENTS = DBL_MAX_EXP - LEAST_EXPONENT };
  size_t counts[EXPONENTS] = {0}, total = 0;
  double previous = 0;
  each_offset(at, self) {
    double value = real_at(self->run.scalar, array + at);
    if (value == 0 || value == previous || !isfinite(value)) continue;
    ++counts[ilogb(value) - LEAST_EXPONENT];
    ++total;
    previous = value;
  }
  size_t seen = 0;
  for (int i = 0; total && i < EXPONENTS; ++i)
    if (2 * (seen += counts[i]) >= total) return ldexp(1, i + LEAST_EXPONENT);
  return 0;
}

static void compare_column(const column *self, const char *expected, const char *actual,
                           okl_tolerance tolerance, okl_difference *out) {
  okl_dtype scalar = self->run.scalar;
  if (is_real(scalar) && tolerance.relative < 0) tolerance.relative = usual_tolerances[scalar];
  double typical = is_real(scalar) ? typical_magnitude(self, expected) : 0;
  size_t worst = SIZE_MAX;
  each_offset(at, self) {
    double gap = distance(scalar, expected + at, actual + at);
    if (gap == 0) continue;
    bool agrees = is_real(scalar) && isfinite(gap) &&
                  (gap <= tolerance.absolute ||
                   gap <= tolerance.relative * fmax(typical, fabs(real_at(scalar, expected + at))));
    if (agrees ? !out->disagreements && gap > out->largest : !out->disagreements || gap > out->largest) {
      out->largest = gap;
      worst = at;
    }
    out->disagreements += !agrees;
  }
  if (worst == SIZE_MAX) return;
  out->index = worst / self->stride;
  out->number = self->first_number + (worst % self->stride - self->run.offset) / self->number_bytes;
  spell(scalar, expected + worst, out->expected);
  spell(scalar, actual + worst, out->actual);
}

static okl_element_run as_reals(okl_element_run run) {
  if (run.scalar == OKL_COMPLEX_FLOAT) return (okl_element_run){OKL_FLOAT, 2 * run.count, run.offset};
  if (run.scalar == OKL_COMPLEX_DOUBLE) return (okl_element_run){OKL_DOUBLE, 2 * run.count, run.offset};
  return run;
}

okl_status okl_compare(const okl_element *element, const void *expected, const void *actual, size_t bytes,
                       const okl_tolerance *tolerance, okl_difference *out) {
  if (!element || !out || (bytes && (!expected || !actual))) return okl_fail_null("element, an array or out");
  if (!is_sound(element))
    return okl_fail(OKL_ERROR_ARGUMENT, "okl_compare: the element's runs must be scalars that lie inside it");
  *out = (okl_difference){0};
  if (!bytes || memcmp(expected, actual, bytes) == 0) return OKL_OK;
  column each = {.stride = element->bytes, .bytes = bytes};
  for (int i = 0; i < element->run_count; ++i) {
    each.run = as_reals(element->runs[i]);
    each.number_bytes = okl_dtype_bytes(each.run.scalar);
    compare_column(&each, expected, actual, tolerance ? *tolerance : (okl_tolerance){-1, 0}, out);
    each.first_number += each.run.count;
  }
  return OKL_OK;
}
