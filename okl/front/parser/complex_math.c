/* The functions of complex numbers, written in OKL over the real ones. They scale by powers of two that they
 * choose with comparisons, since exponents cannot be taken apart in vectors on every CPU. */
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/library.h"

#include <string.h>

typedef struct okl_complex_function {
  char name[16], real_name[10];
  int argument_count;
  const char *text; /* NULL for those that only put parts together or take them apart. */
} okl_complex_function;

#define BY_TYPE(name, of_float, of_double)                                                                   \
  "const E " #name " = sizeof(E) == 4 ? " #of_float " : " #of_double "; "
/* Numbers from 1 / LARGE to LARGE can be squared and divided freely, and STEP brings any other in reach of
 * that. */
#define LARGE BY_TYPE(large, 0x1p40, 0x1p300)
#define STEP BY_TYPE(step, 0x1p88, 0x1p680)
#define INVERSE(scale) "(" #scale " == 1 ? 1 : " #scale " < 1 ? step : 1 / step)"
/* exp overflows just past this. */
#define EXP_LIMIT BY_TYPE(limit, 88, 709)
#define INFINITE "(E)std::__builtin_inf()"
#define HAS_INFINITY(z) "(std::isinf(" #z ".re) | std::isinf(" #z ".im))"
#define HALF_PI "(E)1.57079632679489661923"
#define LN2 "(E)0.693147180559945309417"

/* clang-format off */
/* The factors of the hyperbolic sine and cosine. The last, `m`, is 1 unless `ch` and `sh` would overflow. Where
 * there is no angle, a part that is 0 or infinite at every angle stays so. */
#define HYPERBOLIC EXP_LIMIT \
  "const E x = std::fabs(z.re), c = std::cos(z.im), s = std::sin(z.im);" \
  "const E m = std::exp(x > limit ? x / 2 : 0), ch = x > limit ? m / 2 : std::cosh(x);" \
  "const E sh = std::copysign(x > limit ? m / 2 : std::sinh(x), z.re);" \
  "const bool keeps_x = !std::isfinite(z.im) & (x == 0 | std::isinf(x));"
/* The inverse sine and cosine from two roots, after Kahan. */
#define ROOTS LARGE \
  "const bool is_large = std::fabs(z.re) > large || std::fabs(z.im) > large;" \
  "const T a = std::csqrt(1 - z), b = std::csqrt(1 + z);" \
  "const E im = is_large ? std::copysign(std::clog(z).re + " LN2 ", z.im)" \
  "                      : std::asinh(a.re * b.im - a.im * b.re);"
/* sinh(x + iy) is sin(y + ix) with its parts exchanged, and so for the other odd functions. */
#define SWAPPED(name, other)                                                                                 \
  "T " #name "(T z) { const T w = std::" #other "(T(z.im, z.re)); return {w.im, w.re}; }"

static const okl_complex_function functions[] = {
    {"CMPLX", "", 2, NULL}, {"CMPLXF", "", 2, NULL}, {"CMPLXL", "", 2, NULL},
    {"creal", "", 1, NULL}, {"cimag", "", 1, NULL},
    {"conj", "", 1, "T conj(T z) { return {z.re, -z.im}; }"},
    {"carg", "", 1, "E carg(T z) { return std::atan2(z.im, z.re); }"},
    {"cproj", "", 1, "T cproj(T z) { return " HAS_INFINITY(z) " ? T(" INFINITE ", std::copysign((E)0, z.im)) : z; }"},
    {"", "isnan", 1, "int isnan(T z) { return std::isnan(z.re) | std::isnan(z.im); }"},
    {"", "isinf", 1, "int isinf(T z) { return " HAS_INFINITY(z) "; }"},
    {"", "isfinite", 1, "int isfinite(T z) { return std::isfinite(z.re) & std::isfinite(z.im); }"},
    {"__okl_scale", "", 1,
     "E scale(T z) {" LARGE STEP
     "  const E x = std::fabs(z.re), y = std::fabs(z.im), size = x > y ? x : y;"
     "  return size > large ? 1 / step : size < 1 / large ? step : 1; }"},
    {"__okl_ratio", "", 2,
     "T ratio(T a, T b) {"
     "  const E norm = std::fma(b.re, b.re, b.im * b.im), p = a.im * b.re, q = a.re * b.im;"
     "  return {std::fma(a.re, b.re, a.im * b.im) / norm, (p - q) / norm}; }"},
    {"__okl_quotient", "", 2,
     "T quotient(T a, T b) {" STEP
     "  const E s = std::__okl_scale(a), t = std::__okl_scale(b);"
     "  if (s == 1 & t == 1) return std::__okl_ratio(a, b);"
     "  if (b == 0) return a / b.re;"
     "  if (" HAS_INFINITY(b) ") return a * std::copysign((E)0, b.re);"
     "  return std::__okl_ratio(a * s, b * t) * (s == t ? 1 : t) * (s == t ? 1 : " INVERSE(s) "); }"},
    {"cabs", "fabs", 1,
     "E cabs(T z) {" STEP
     "  const E s = std::__okl_scale(z), x = z.re * s, y = z.im * s;"
     "  const E size = std::sqrt(std::fma(x, x, y * y)) * " INVERSE(s) ";"
     "  return " HAS_INFINITY(z) " ? " INFINITE " : size; }"},
    {"csqrt", "sqrt", 1,
     "T csqrt(T z) {" BY_TYPE(root, 0x1p44, 0x1p340)
     "  const E s = std::__okl_scale(z), x = z.re * s, y = z.im * s;"
     "  const E size = std::isinf(x) ? " INFINITE " : std::sqrt(std::fma(x, x, y * y));"
     "  const E t = std::sqrt((std::fabs(x) + size) / 2) * (s == 1 ? 1 : s < 1 ? root : 1 / root);"
     "  const E u = t == 0 ? 0 : std::fabs(z.im) / (2 * t);"
     "  if (std::isinf(y)) return {" INFINITE ", y};"
     "  return {z.re < 0 ? u : t, std::copysign(z.re < 0 ? t : u, z.im)}; }"},
    {"cexp", "exp", 1,
     "T cexp(T z) {" EXP_LIMIT
     "  const E e = std::exp(z.re > limit ? z.re / 2 : z.re), m = z.re > limit ? e : 1;"
     "  const E c = std::cos(z.im), s = std::sin(z.im);"
     "  if (std::isinf(z.re) & !std::isfinite(z.im)) return {e, z.re < 0 ? e : s};"
     "  return {e * c * m, z.im == 0 ? z.im : e * s * m}; }"},
    {"clog", "log", 1,
     "T clog(T z) {" BY_TYPE(log_step, 60.9969518892751872287, 471.340082780762810404)
     "  const E s = std::__okl_scale(z), x = std::fabs(z.re * s), y = std::fabs(z.im * s), angle = std::carg(z);"
     "  const E most = x > y ? x : y, least = x > y ? y : x;"
     "  const E norm = " HAS_INFINITY(z) " ? " INFINITE " : std::fma(most, most, least * least);"
     "  if (s == 1 && norm > 0.5f && norm < 2) return {std::log1p(std::fma(most - 1, most + 1, least * least)) / 2, angle};"
     "  const E scaled = std::log(norm) / 2;"
     "  return {scaled + (s == 1 ? 0 : s < 1 ? log_step : -log_step), angle}; }"},
    {"cpow", "pow", 2,
     "T cpow(T z, T w) { return w == 0 ? 1 : z == 0 && w.re > 0 ? 0 : std::cexp(w * std::clog(z)); }"},
    {"csinh", "sinh", 1,
     "T csinh(T z) {" HYPERBOLIC "return {keeps_x ? x : sh * c * m, z.im == 0 ? z.im : ch * s * m}; }"},
    {"ccosh", "cosh", 1,
     "T ccosh(T z) {" HYPERBOLIC
     "  if (keeps_x) return {x == 0 ? c : x, x == 0 ? x : s};"
     "  return {ch * c * m, z.im == 0 ? std::copysign((E)1, z.re) * z.im : sh * s * m}; }"},
    {"ctanh", "tanh", 1,
     "T ctanh(T z) {" BY_TYPE(limit, 10, 22)
     "  const E x = std::fabs(z.re), t = std::tan(z.im), b = std::fma(t, t, (E)1);"
     "  if (!std::isfinite(z.im)) return {std::isinf(x) ? std::copysign((E)1, z.re) : x == 0 ? z.re : t, std::isinf(x) ? 0 : t};"
     "  if (x > limit) return {std::copysign((E)1, z.re), 4 * t / b * std::exp(-2 * x)};"
     "  const E s = std::sinh(z.re), d = std::fma(b * s, s, (E)1);"
     "  return {b * std::sqrt(std::fma(s, s, (E)1)) * s / d, z.im == 0 ? z.im : t / d}; }"},
    {"csin", "sin", 1, SWAPPED(csin, csinh)},
    {"ccos", "cos", 1, "T ccos(T z) { return std::ccosh(T(-z.im, z.re)); }"},
    {"ctan", "tan", 1, SWAPPED(ctan, ctanh)},
    {"casin", "asin", 1,
     "T casin(T z) {" ROOTS
     "  return {z.re == 0 ? z.re : std::atan2(z.re, is_large ? std::fabs(z.im) : a.re * b.re - a.im * b.im), im}; }"},
    {"cacos", "acos", 1,
     "T cacos(T z) {" ROOTS
     "  const E re = std::atan2(is_large ? std::fabs(z.im) : a.re, is_large ? z.re : b.re) * (is_large ? 1 : 2);"
     "  return {z.re == 0 ? " HALF_PI " : re, -im}; }"},
    {"catanh", "atanh", 1,
     "T catanh(T z) {" LARGE
     "  const E x = std::fabs(z.re), y = std::fabs(z.im);"
     "  E re = 0, im = std::isnan(y) ? y : " HALF_PI ";"
     "  if (x > large || y > large) {"
     "    re = " HAS_INFINITY(z) " ? 0 : (1 / T(x, y)).re;"
     "  } else {"
     "    re = x == 1 && y < 1 / large ? (" LN2 " - std::log(y)) / 2 : std::log1p(4 * x / std::fma(1 - x, 1 - x, y * y)) / 4;"
     "    im = std::atan2(2 * y, x == 1 && y == 0 ? 1 : std::fma(1 - x, 1 + x, -y * y)) / 2;"
     "  }"
     "  return {std::copysign(x == 0 ? x : re, z.re), std::copysign(im, z.im)}; }"},
    {"catan", "atan", 1, SWAPPED(catan, catanh)},
    {"casinh", "asinh", 1, SWAPPED(casinh, casin)},
    {"cacosh", "acosh", 1,
     "T cacosh(T z) { const T w = std::cacos(z); return {std::fabs(w.im), std::copysign(w.re, z.im)}; }"},
};

/* Products are quicker and more exact than a logarithm. */
static const char integer_power[] =
    "T cpow(T z, long n) {"
    "  T power = 1, square = n < 0 ? 1 / z : z;"
    "  for (unsigned long left = n < 0 ? -(unsigned long)n : n; left; left >>= 1) {"
    "    if (left & 1) power *= square;"
    "    square *= square;"
    "  }"
    "  return power; }";
/* clang-format on */

enum { FUNCTION_COUNT = sizeof functions / sizeof *functions };

const okl_complex_function *okl_find_complex_function(const char *name) {
  for (int i = 0; *name && i < FUNCTION_COUNT; ++i)
    if (*functions[i].name == *name && strcmp(functions[i].name, name) == 0) return &functions[i];
  return NULL;
}

const okl_complex_function *okl_find_complex_variant(const char *name) {
  if (strcmp(name, "abs") == 0) name = "fabs";
  for (int i = 0; i < FUNCTION_COUNT; ++i)
    if (strcmp(functions[i].real_name, name) == 0) return &functions[i];
  return NULL;
}

static const okl_type *complex_of(okl_parser *parser, bool is_float) {
  return okl_number_type(parser, is_float ? OKL_C32 : OKL_C64);
}

/* creal and cimag, whose results cannot be assigned to. */
static okl_node *take_part(okl_parser *parser, const okl_type *type, okl_node *argument, int part) {
  argument = okl_convert_to(parser, type, argument, "in an argument");
  if (okl_is_wrong(argument)) return argument;
  return okl_explicit_cast(parser, okl_member_type(type), okl_complex_part(parser, argument, part),
                           argument->location);
}

okl_node *okl_call_complex(okl_parser *parser, const okl_complex_function *function, const okl_type *forced,
                           okl_node_list arguments, okl_location where) {
  const char *name = *function->name ? function->name : function->real_name;
  if (!okl_check_argument_count(parser, name, function->argument_count, arguments.count, where))
    return okl_wrong_expression(parser, where);
  if (*name == 'C')
    return okl_make_complex(parser, complex_of(parser, strcmp(name, "CMPLXF") == 0), arguments.items[0],
                            arguments.items[1]);
  const char *text = function->text;
  okl_node_list deciding = arguments;
  if (strcmp(name, "cpow") == 0 && okl_is_integer_type(arguments.items[1]->type)) {
    text = integer_power;
    deciding.count = 1;
  }
  const okl_type *type =
      forced ? complex_of(parser, forced->scalar == OKL_F32) : okl_common_complex(parser, deciding, true);
  return text ? okl_call_helper(parser, text, type, arguments, where)
              : take_part(parser, type, arguments.items[0], strcmp(name, "cimag") == 0);
}
