/* The kinds of number: the scalars, and after them the 16-bit floats and complex numbers, which are records
 * to everything but the parser and a launch. */
#ifndef OKL_NUMBER_H
#define OKL_NUMBER_H

#include "okl/value.h"

/* An okl_scalar, or one of these. */
typedef int okl_number;
enum { OKL_F16 = OKL_SCALAR_COUNT, OKL_BF16, OKL_C32, OKL_C64 };

static inline bool okl_is_narrow_number(okl_number number) { return number == OKL_F16 || number == OKL_BF16; }
static inline bool okl_is_complex_number(okl_number number) { return number >= OKL_C32; }
/* The type of a complex number's two parts; any other number is its own one part. */
static inline okl_number okl_part_of(okl_number number) {
  return okl_is_complex_number(number) ? number - OKL_C32 + OKL_F32 : number;
}

/* The C spelling: "unsigned int", "_Float16", "double _Complex". */
const char *okl_number_name(okl_number number);
int okl_number_bytes(okl_number number);

/* Between reals and the bits of an OKL_F16 or OKL_BF16, as in a kernel: to nearest even, and every NaN to the
 * same bits. */
uint16_t okl_narrow(double real, okl_number format);
float okl_widen(uint16_t bits, okl_number format);

#endif
