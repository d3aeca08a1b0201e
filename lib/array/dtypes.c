/* The element types of arrays: their kinds and NumPy's rules for mixing them. */
#include "lib/array/dtypes.h"

#include "lib/base/error.h"

const okl_element_type okl_element_types[] = {
    [OKL_BOOLEAN] = {"bool", OKL_KIND_BOOL, 1, true},
    [OKL_INT8] = {"int8", OKL_KIND_INTEGER, 1, false},
    [OKL_UINT8] = {"uint8", OKL_KIND_INTEGER, 1, true},
    [OKL_INT16] = {"int16", OKL_KIND_INTEGER, 2, false},
    [OKL_UINT16] = {"uint16", OKL_KIND_INTEGER, 2, true},
    [OKL_INT32] = {"int32", OKL_KIND_INTEGER, 4, false},
    [OKL_UINT32] = {"uint32", OKL_KIND_INTEGER, 4, true},
    [OKL_INT64] = {"int64", OKL_KIND_INTEGER, 8, false},
    [OKL_UINT64] = {"uint64", OKL_KIND_INTEGER, 8, true},
    [OKL_FLOAT] = {"float32", OKL_KIND_REAL, 4, false},
    [OKL_DOUBLE] = {"float64", OKL_KIND_REAL, 8, false},
    [OKL_HALF] = {"float16", OKL_KIND_REAL, 2, false},
    [OKL_BFLOAT16] = {"bfloat16", OKL_KIND_REAL, 2, false},
    [OKL_COMPLEX_FLOAT] = {"complex64", OKL_KIND_COMPLEX, 8, false},
    [OKL_COMPLEX_DOUBLE] = {"complex128", OKL_KIND_COMPLEX, 16, false},
};

const char *okl_array_dtype_name(okl_dtype dtype) {
  return okl_is_element_type(dtype) ? okl_element_types[dtype].name : NULL;
}

okl_status okl_check_element_type(okl_dtype dtype) {
  if (okl_is_element_type(dtype)) return OKL_OK;
  const char *scalar = okl_dtype_name(dtype);
  if (!scalar) return okl_fail(OKL_ERROR_ARGUMENT, "the element type is not an okl_dtype");
  return okl_fail(OKL_ERROR_ARGUMENT, "an array's element is one bool or number, not %s[%zu]", scalar,
                  okl_dtype_count(dtype));
}

okl_dtype okl_part_type(okl_dtype dtype) {
  return dtype == OKL_COMPLEX_FLOAT ? OKL_FLOAT : dtype == OKL_COMPLEX_DOUBLE ? OKL_DOUBLE : dtype;
}

okl_dtype okl_default_type(okl_number_kind kind) {
  return (const okl_dtype[]){OKL_BOOLEAN, OKL_INT64, OKL_DOUBLE, OKL_COMPLEX_DOUBLE}[kind];
}

static okl_dtype wider(okl_dtype a, okl_dtype b) {
  return okl_element_bytes(a) >= okl_element_bytes(b) ? a : b;
}

static okl_dtype promote_integers(okl_dtype a, okl_dtype b) {
  if (okl_is_unsigned_type(a) == okl_is_unsigned_type(b)) return wider(a, b);
  if (okl_is_unsigned_type(a)) return promote_integers(b, a);
  return b == OKL_UINT64 ? OKL_DOUBLE
                         : wider(a, b == OKL_UINT8    ? OKL_INT16
                                    : b == OKL_UINT16 ? OKL_INT32
                                                      : OKL_INT64);
}

okl_dtype okl_array_promote(okl_dtype a, okl_dtype b) {
  if (!okl_is_element_type(a) || !okl_is_element_type(b)) return OKL_BYTE;
  if (okl_kind_of(a) < okl_kind_of(b)) return okl_array_promote(b, a);
  if (a == b || b == OKL_BOOLEAN) return a;
  if (okl_kind_of(a) == OKL_KIND_INTEGER) return promote_integers(a, b);
  if (okl_kind_of(a) == OKL_KIND_COMPLEX)
    return okl_array_promote(okl_part_type(a), okl_part_type(b)) == OKL_FLOAT ? OKL_COMPLEX_FLOAT
                                                                              : OKL_COMPLEX_DOUBLE;
  if (okl_kind_of(b) == OKL_KIND_REAL) return wider(wider(a, b), OKL_FLOAT);
  return okl_element_bytes(b) == 1 ? a : wider(a, okl_element_bytes(b) == 2 ? OKL_FLOAT : OKL_DOUBLE);
}

okl_dtype okl_mixed_type(okl_type_mix mix) {
  if (!mix.weak || (mix.strong && okl_kind_of(mix.strong) >= okl_kind_of(mix.weak))) return mix.strong;
  if (mix.strong && okl_kind_of(mix.strong) == OKL_KIND_REAL)
    return okl_array_promote(mix.strong, OKL_COMPLEX_FLOAT);
  return okl_default_type(okl_kind_of(mix.weak));
}

bool okl_number_fits(const okl_term *number, okl_dtype dtype) {
  bool is_negative = !okl_is_unsigned_type(number->dtype) && number->as.i < 0;
  uint64_t most = UINT64_MAX >> (64 - 8 * okl_element_bytes(dtype) + !okl_is_unsigned_type(dtype));
  return is_negative ? !okl_is_unsigned_type(dtype) && ~number->as.u <= most : number->as.u <= most;
}

double okl_number_real(const okl_term *number) {
  if (okl_kind_of(number->dtype) >= OKL_KIND_REAL) return number->as.real;
  return okl_is_unsigned_type(number->dtype) ? (double)number->as.u : (double)number->as.i;
}

okl_term okl_load_number(okl_dtype dtype, const void *address) {
  const float *floats = address;
  const double *doubles = address;
  switch (dtype) {
  case OKL_BOOLEAN: return okl_term_bool(*(const uint8_t *)address);
  case OKL_INT8: return okl_term_int8(*(const int8_t *)address);
  case OKL_UINT8: return okl_term_uint8(*(const uint8_t *)address);
  case OKL_INT16: return okl_term_int16(*(const int16_t *)address);
  case OKL_UINT16: return okl_term_uint16(*(const uint16_t *)address);
  case OKL_INT32: return okl_term_int32(*(const int32_t *)address);
  case OKL_UINT32: return okl_term_uint32(*(const uint32_t *)address);
  case OKL_INT64: return okl_term_int64(*(const int64_t *)address);
  case OKL_UINT64: return okl_term_uint64(*(const uint64_t *)address);
  case OKL_HALF: return okl_term_float(okl_half_to_real(*(const uint16_t *)address));
  case OKL_BFLOAT16: return okl_term_float(okl_bfloat16_to_real(*(const uint16_t *)address));
  case OKL_FLOAT: return okl_term_float(*floats);
  case OKL_DOUBLE: return okl_term_double(*doubles);
  case OKL_COMPLEX_FLOAT: return okl_term_complex(dtype, floats[0], floats[1]);
  default: return okl_term_complex(dtype, doubles[0], doubles[1]);
  }
}
