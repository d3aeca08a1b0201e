/* The data of `okl run`: its numbers, and fitting a file's to a parameter. */
#include "bin/run/array.h"

#include "bin/run/npy.h"

#include <limits.h>
#include <math.h>
#include <string.h>

bool measure_array(host_array *array) {
  size_t bytes = array->element.bytes;
  bool is_empty = false;
  for (int i = 0; i < array->rank; ++i) {
    is_empty |= !array->shape[i];
    if (array->shape[i] && (__builtin_mul_overflow(bytes, array->shape[i], &bytes) || bytes > PTRDIFF_MAX))
      return false;
  }
  array->bytes = is_empty ? 0 : bytes;
  return true;
}

bool allocate_array(host_array *array, const char *name) {
  if (!measure_array(array)) return fail("'%s' would be larger than any memory", name);
  array->data = calloc(array->bytes + 1, 1);
  return array->data || fail("there is no room for the %zu bytes of '%s'", array->bytes, name);
}

bool is_uniform(const okl_element *element) {
  return element->run_count == 1 &&
         element->runs->count * okl_dtype_bytes(element->runs->scalar) == element->bytes;
}

bool is_opaque(const okl_element *element) {
  return is_uniform(element) && element->runs->scalar == OKL_BYTE;
}

/* ---- Numbers ---- */

bool is_real(okl_dtype scalar) { return scalar >= OKL_FLOAT; }

okl_dtype part_of(okl_dtype scalar) {
  return scalar == OKL_COMPLEX_FLOAT ? OKL_FLOAT : scalar == OKL_COMPLEX_DOUBLE ? OKL_DOUBLE : scalar;
}

static bool is_signed(okl_dtype scalar) {
  return scalar == OKL_INT8 || scalar == OKL_INT16 || scalar == OKL_INT32 || scalar == OKL_INT64;
}

long double most_of(okl_dtype scalar) {
  return scalar == OKL_BOOLEAN ? 1
                               : UINT64_MAX >> (64 - CHAR_BIT * okl_dtype_bytes(scalar) + is_signed(scalar));
}

static long double least_of(okl_dtype scalar) { return is_signed(scalar) ? -1 - most_of(scalar) : 0; }

#define LOADED(type, at) (*(type *)memcpy(&(type){0}, at, sizeof(type)))
#define STORE(type, at, value) memcpy(at, &(type){(type)(value)}, sizeof(type))

/* On our little-endian machines, the first bytes of an integer are the same number in a narrower type. */
static long double load_integer(okl_dtype scalar, const char *at) {
  uint64_t bits = 0;
  memcpy(&bits, at, okl_dtype_bytes(scalar));
  return bits + (bits > most_of(scalar) ? 2 * least_of(scalar) : 0);
}

static bool store_integer(okl_dtype scalar, char *at, long double value) {
  if (value < 0 ? value < least_of(scalar) : !(value <= most_of(scalar))) return false;
  uint64_t bits = value < 0x1p62 ? (uint64_t)llrintl(value) : (uint64_t)value; /* A cast is slower. */
  if (value < 0 ? (int64_t)bits != value : bits != value) return false;
  memcpy(at, &bits, okl_dtype_bytes(scalar));
  return true;
}

long double load_number(okl_dtype scalar, const char *at) {
  switch (scalar) {
  case OKL_FLOAT: return LOADED(float, at);
  case OKL_DOUBLE: return LOADED(double, at);
  case OKL_HALF: return okl_half_to_real(LOADED(uint16_t, at));
  case OKL_BFLOAT16: return okl_bfloat16_to_real(LOADED(uint16_t, at));
  default: return load_integer(scalar, at);
  }
}

bool store_number(okl_dtype scalar, char *at, long double value) {
  switch (scalar) {
  case OKL_FLOAT: STORE(float, at, value); return true;
  case OKL_DOUBLE: STORE(double, at, value); return true;
  case OKL_HALF: STORE(uint16_t, at, okl_half_from_real((double)value)); return true;
  case OKL_BFLOAT16: STORE(uint16_t, at, okl_bfloat16_from_real((double)value)); return true;
  default: return store_integer(scalar, at, value);
  }
}

bool next_number(number_cursor *cursor) {
  const okl_element *element = &cursor->array->element;
  if (cursor->element_start >= cursor->array->bytes) return false;
  const okl_element_run *run = &element->runs[cursor->run];
  cursor->scalar = part_of(run->scalar);
  cursor->at = cursor->array->data + cursor->element_start + run->offset +
               cursor->index * okl_dtype_bytes(cursor->scalar);
  if (++cursor->index < run->count * (cursor->scalar == run->scalar ? 1 : 2)) return true;
  cursor->index = 0;
  cursor->run = (cursor->run + 1) % element->run_count;
  if (cursor->run == 0) cursor->element_start += element->bytes;
  return true;
}

/* ---- Fitting a parameter ---- */

/* As at a launch, the sign of an integer does not count. */
static bool is_same_scalar(okl_dtype given, okl_dtype wanted) {
  return given + is_signed(given) == wanted + is_signed(wanted);
}

static bool has_same_numbers(const okl_element *given, const okl_element *wanted) {
  const okl_element_run *a = given->runs, *b = wanted->runs;
  const okl_element_run *a_end = a + given->run_count, *b_end = b + wanted->run_count;
  while (a < a_end && b < b_end && is_same_scalar(a->scalar, b->scalar)) {
    okl_dtype scalar = a->scalar;
    size_t surplus = 0;
    for (; a < a_end && is_same_scalar(a->scalar, scalar); ++a) surplus += a->count;
    for (; b < b_end && is_same_scalar(b->scalar, scalar); ++b) surplus -= b->count;
    if (surplus) return false;
  }
  return a == a_end && b == b_end;
}

/* NumPy packs a record's fields unless it is asked to align them. */
static bool repack(host_array *array, const char *path, const okl_element *wanted) {
  host_array packed = *array;
  array->element = *wanted;
  array->data = NULL;
  bool allocated = allocate_array(array, path);
  for (number_cursor from = {.array = &packed}, to = {.array = array};
       allocated && next_number(&from) && next_number(&to);)
    memcpy(to.at, from.at, okl_dtype_bytes(to.scalar));
  free(packed.data);
  return allocated;
}

/* Whether the bytes can be used as they are: rows of numbers for vectors, or complex numbers for pairs. */
static bool fits_in_place(const okl_element *given, const okl_element *wanted) {
  if (!is_uniform(given) || !is_uniform(wanted)) return is_opaque(wanted);
  okl_dtype scalar = given->runs->scalar;
  return is_opaque(wanted) || is_same_scalar(scalar, wanted->runs->scalar) ||
         (part_of(scalar) == wanted->runs->scalar && given->bytes == wanted->bytes);
}

bool conform_array(host_array *array, const char *path, const okl_parameter_info *parameter,
                   const okl_element *wanted) {
  okl_element *given = &array->element;
  /* NumPy has no bfloat16, and its extensions save one as two bytes of no type. */
  if (is_opaque(given) && given->bytes == 2 && wanted->runs->scalar == OKL_BFLOAT16)
    okl_element_of_dtype(OKL_BFLOAT16, given);
  if (is_opaque(given) && given->bytes == wanted->bytes) *given = *wanted;
  if (fits_in_place(given, wanted))
    return array->bytes % wanted->bytes == 0 ||
           fail("'%s' has %zu bytes, which is not a whole number of the %zu-byte elements of '%s' (%s)", path,
                array->bytes, wanted->bytes, parameter->name, parameter->type);
  if (has_same_numbers(given, wanted)) return repack(array, path, wanted);
  char held[NPY_DESCR_BYTES], needed[NPY_DESCR_BYTES];
  describe_for_numpy(given, held);
  describe_for_numpy(wanted, needed);
  return fail("'%s' holds %s, but '%s' is %s; convert it with astype(%s)", path, held, parameter->name,
              parameter->type, needed);
}
