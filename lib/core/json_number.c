/* Numbers as C spells them, whatever the program's locale. */
#include "lib/core/json.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static locale_t enter_c_locale(void) { return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0)); }
static void leave_c_locale(locale_t previous) { freelocale(uselocale(previous)); }

static bool read_integer(const char *digits, bool negative, okl_value *value, okl_scalar *scalar) {
  bool binary = strncasecmp(digits, "0b", 2) == 0 && isdigit((unsigned char)digits[2]);
  char *suffix;
  errno = 0;
  uint64_t magnitude = strtoull(digits + (binary ? 2 : 0), &suffix, binary ? 2 : 0);
  if (errno || strlen(suffix) > 3 || suffix[strspn(suffix, "uUlL")]) return false;
  if (negative && magnitude > (uint64_t)INT64_MAX + 1) return false;

  bool is_unsigned = strpbrk(suffix, "uU") || (!negative && magnitude > INT64_MAX);
  bool is_long = strpbrk(suffix, "lL") || magnitude > (is_unsigned ? UINT32_MAX : (uint32_t)INT32_MAX);
  *scalar = is_long ? (is_unsigned ? OKL_U64 : OKL_I64) : (is_unsigned ? OKL_U32 : OKL_I32);
  *value = okl_convert((okl_value){.u = negative ? -magnitude : magnitude}, OKL_U64, *scalar);
  return true;
}

static bool read_real(const char *spelling, okl_value *value, okl_scalar *scalar) {
  char *suffix;
  locale_t previous = enter_c_locale();
  value->f64 = strtod(spelling, &suffix);
  *scalar = strcasecmp(suffix, "f") == 0 ? OKL_F32 : OKL_F64;
  if (*scalar == OKL_F32) *value = (okl_value){.f32 = strtof(spelling, NULL)};
  leave_c_locale(previous);
  return !*suffix || *scalar == OKL_F32 || strcasecmp(suffix, "l") == 0;
}

bool okl_read_number(const char *spelling, okl_value *value, okl_scalar *scalar) {
  const char *digits = spelling + (*spelling == '-' || *spelling == '+');
  if (strcmp(digits, "INFINITY") == 0 || strcmp(digits, "NAN") == 0)
    return read_real(spelling, value, scalar);
  if (!isdigit((unsigned char)digits[*digits == '.'])) return false;
  if (strpbrk(digits, strncasecmp(digits, "0x", 2) == 0 ? ".pP" : ".eEfF"))
    return read_real(spelling, value, scalar);
  return read_integer(digits, *spelling == '-', value, scalar);
}

static void spell_real(double real, bool is_float, char out[OKL_SPELLING_BYTES]) {
  locale_t previous = enter_c_locale();
  if (isfinite(real)) snprintf(out, OKL_SPELLING_BYTES, is_float ? "%.8ef" : "%.16e", real);
  else snprintf(out, OKL_SPELLING_BYTES, "%s", isnan(real) ? "NAN" : real < 0 ? "-INFINITY" : "INFINITY");
  leave_c_locale(previous);
}

void okl_spell_number(okl_value value, okl_scalar scalar, char out[OKL_SPELLING_BYTES]) {
  if (okl_is_real(scalar)) spell_real(okl_convert(value, scalar, OKL_F64).f64, scalar == OKL_F32, out);
  else if (scalar == OKL_U64 && value.i < 0) snprintf(out, OKL_SPELLING_BYTES, "%" PRIu64 "UL", value.u);
  else snprintf(out, OKL_SPELLING_BYTES, "%" PRId64 "%s", value.i, okl_scalar_bytes(scalar) == 8 ? "L" : "");
}
