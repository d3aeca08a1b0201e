/* The element types of arrays: their kinds and NumPy's rules for mixing them. */
#ifndef OKL_ARRAY_DTYPES_H
#define OKL_ARRAY_DTYPES_H

#include "okl/array.h"

typedef enum okl_number_kind {
  OKL_KIND_BOOL,
  OKL_KIND_INTEGER,
  OKL_KIND_REAL,
  OKL_KIND_COMPLEX,
  OKL_KIND_COUNT
} okl_number_kind;

typedef struct okl_element_type {
  const char *name; /* NumPy's. A kernel's is okl_dtype_name. */
  okl_number_kind kind;
  int bytes;
  bool is_unsigned;
} okl_element_type;

extern const okl_element_type okl_element_types[];

static inline bool okl_is_element_type(okl_dtype dtype) {
  return dtype > OKL_BYTE && dtype <= OKL_COMPLEX_DOUBLE;
}
okl_status okl_check_element_type(okl_dtype dtype);

/* These take only element types. */
static inline okl_number_kind okl_kind_of(okl_dtype dtype) { return okl_element_types[dtype].kind; }
static inline int64_t okl_element_bytes(okl_dtype dtype) { return okl_element_types[dtype].bytes; }
static inline bool okl_is_unsigned_type(okl_dtype dtype) { return okl_element_types[dtype].is_unsigned; }
static inline bool okl_is_16_bit_real(okl_dtype dtype) { return dtype == OKL_HALF || dtype == OKL_BFLOAT16; }
/* The type of a complex number's parts; any other type is its own. */
okl_dtype okl_part_type(okl_dtype dtype);
/* The type that a weak number of this kind has among others like it. */
okl_dtype okl_default_type(okl_number_kind kind);

/* The types that have been seen so far of an operation's terms. Start from all zeros. */
typedef struct okl_type_mix {
  okl_dtype strong, weak;
} okl_type_mix;
static inline void okl_mix_type(okl_type_mix *mix, okl_dtype dtype, bool is_weak) {
  if (!is_weak)
    mix->strong = mix->strong && mix->strong != dtype ? okl_array_promote(mix->strong, dtype) : dtype;
  else if (!mix->weak || okl_kind_of(dtype) > okl_kind_of(mix->weak)) mix->weak = dtype;
}
okl_dtype okl_mixed_type(okl_type_mix mix);

/* ---- Numbers: terms of the kind OKL_TERM_NUMBER ---- */

/* Whether an integer type can hold an integer. */
bool okl_number_fits(const okl_term *number, okl_dtype dtype);
/* Its real part. */
double okl_number_real(const okl_term *number);
_Static_assert(offsetof(okl_term, imaginary) == offsetof(okl_term, as) + sizeof(double),
               "a term holds a complex");
/* It may point into `number`. */
static inline okl_argument okl_number_argument(const okl_term *number) {
  switch (okl_kind_of(number->dtype)) {
  case OKL_KIND_REAL: return okl_arg_real(number->as.real);
  case OKL_KIND_COMPLEX:
    return okl_arg_bytes((const char *)number + offsetof(okl_term, as), 2 * sizeof(double));
  default:
    return okl_is_unsigned_type(number->dtype) ? okl_arg_unsigned(number->as.u)
                                               : okl_arg_signed(number->as.i);
  }
}
/* The element at a host address. */
okl_term okl_load_number(okl_dtype dtype, const void *address);

#endif
