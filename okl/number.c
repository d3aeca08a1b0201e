/* The kinds of number, and the host's conversions of 16-bit floats. */
#include "okl/number.h"

#include <math.h>

const char *okl_number_name(okl_number number) {
  static const char *const names[] = {"_Float16", "__bf16", "float _Complex", "double _Complex"};
  return number < OKL_F16 ? okl_scalar_name((okl_scalar)number) : names[number - OKL_F16];
}

int okl_number_bytes(okl_number number) {
  if (okl_is_narrow_number(number)) return 2;
  return okl_scalar_bytes((okl_scalar)okl_part_of(number)) * (okl_is_complex_number(number) ? 2 : 1);
}

enum { SIGN = 0x8000 };

static int fraction_bits(okl_number format) { return format == OKL_F16 ? 10 : 7; }
/* That of the smallest normal number. */
static int least_exponent(okl_number format) { return format == OKL_F16 ? -14 : -126; }
static unsigned infinity_of(okl_number format) { return SIGN - (1u << fraction_bits(format)); }

uint16_t okl_narrow(double real, okl_number format) {
  int digits = fraction_bits(format), least = least_exponent(format);
  unsigned sign = signbit(real) ? SIGN : 0, infinity = infinity_of(format);
  if (isnan(real)) return (uint16_t)(infinity | 1u << (digits - 1));
  int exponent = fabs(real) < ldexp(1, least) ? least : ilogb(real);
  if (exponent > 1 - least) return (uint16_t)(sign | infinity);
  double units = ldexp(fabs(real), digits - exponent);
  /* The leading 1 adds to the exponent, as does a carry out of the fraction. */
  return (uint16_t)(sign |
                    (((unsigned)(exponent - least) << digits) + (unsigned)(units - remainder(units, 1))));
}

float okl_widen(uint16_t bits, okl_number format) {
  int digits = fraction_bits(format);
  unsigned magnitude = bits & (SIGN - 1u), infinity = infinity_of(format);
  int step = magnitude >> digits ? (int)(magnitude >> digits) - 1 : 0;
  float real = magnitude > infinity    ? NAN
               : magnitude == infinity ? INFINITY
                                       : ldexpf((float)(magnitude - ((unsigned)step << digits)),
                                                least_exponent(format) + step - digits);
  return bits & SIGN ? -real : real;
}
