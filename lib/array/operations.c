/* The element-wise operations: their rules of type, and their OKL. Results are NumPy's, special values
 * included, and none is left undefined. */
#include "lib/array/operations.h"

#include <inttypes.h>
#include <math.h>

static const char integer_power[] =
    "template <class T> T array_power(T base, T exponent) {\n"
    "  if (exponent < 0 && base != 1 && base != -1) return 0;\n"
    "  unsigned long power = 1, factor = base;\n"
    "  for (unsigned long n = exponent < 0 ? exponent & 1 : exponent; n; n /= 2) {\n"
    "    if (n & 1) power *= factor;\n"
    "    factor *= factor;\n"
    "  }\n"
    "  return (T)power;\n"
    "}\n";

/* Where b is -1, the division might overflow. */
static const char integer_division[] =
    "template <class T> bool array_divides(T b) {\n"
    "  return b > 0 || (b != 0 && b != (T)-1);\n"
    "}\n"
    "template <class T> T array_quotient(T a, T b) {\n"
    "  const T d = array_divides(b) ? b : (T)1, q = a / d;\n"
    "  if (d != b) return b ? (T)(0 - (unsigned long)a) : (T)0;\n"
    "  return q - (q * d != a && (a < 0) != (d < 0));\n"
    "}\n"
    "template <class T> T array_modulus(T a, T b) {\n"
    "  const T r = a % (array_divides(b) ? b : (T)1);\n"
    "  return r != 0 && (r < 0) != (b < 0) ? r + b : r;\n"
    "}\n"
    "template <class T> T array_real_quotient(T a, T b) {\n"
    "  const T r = fmod(a, b);\n"
    "  const T q = (a - r) / b - (T)(r != 0 && (r < 0) != (b < 0));\n"
    "  const T whole = floor(q) + (T)(q - floor(q) > (T)0.5);\n"
    "  return b == 0 ? a / b : q == 0 ? copysign((T)0, a / b) : whole;\n"
    "}\n"
    "template <class T> T array_real_modulus(T a, T b) {\n"
    "  const T r = fmod(a, b);\n"
    "  return r == 0 ? copysign((T)0, b) : (r < 0) != (b < 0) ? r + b : r;\n"
    "}\n";

/* clang-format off */
#define ANY(text) {text, text, text, text}
#define ORDERED(text) {text, text, text, NULL}
#define MATH(name, arity, real, complex) {name, arity, OKL_WIDENS_TO_REAL, OKL_GIVES_SAME, {NULL, NULL, real, complex}, NULL}
#define ANALYTIC(name) MATH(#name, 1, #name "($0)", "c" #name "($0)")
#define ROUNDING(name, real, complex) {name, 1, OKL_REFUSES, OKL_GIVES_SAME, {"$0", "$0", real, complex}, NULL}
#define TEST(name, whole, real, complex) {name, 1, OKL_REFUSES, OKL_GIVES_BOOL, {whole, whole, real, complex}, NULL}
#define LOGIC(name, arity, text) {name, arity, OKL_TAKES_TRUTH, OKL_GIVES_SAME, {text}, NULL}
#define BITWISE(name, text) {name, 2, OKL_REFUSES, OKL_GIVES_SAME, {text, text}, NULL}
#define COMPARISON(name, texts) {name, 2, OKL_REFUSES, OKL_GIVES_BOOL, texts, NULL}
#define PLAIN(name, arity, widening, ...) {name, arity, widening, OKL_GIVES_SAME, {__VA_ARGS__}, NULL}
#define PARTS(name, ...) {name, 1, OKL_REFUSES, OKL_GIVES_PART, {__VA_ARGS__}, NULL}
#define COMPLEX(real, imaginary) "($T)CMPLX(" real ", " imaginary ")"
#define GREATER(a, b) "((" a " > " b ") | (" a " != " a ") ? " a " : " b ")"
#define LESSER(a, b) "((" a " < " b ") | (" a " != " a ") ? " a " : " b ")"

const okl_operation okl_operations[OKL_OP_COUNT] = {
  [OKL_OP_ABS] = PARTS("abs", "$0", "$0 < 0 ? 0 - ($U)$0 : ($U)$0", "fabs($0)", "cabs($0)"),
  [OKL_OP_ACOS] = ANALYTIC(acos),
  [OKL_OP_ACOSH] = ANALYTIC(acosh),
  [OKL_OP_ASIN] = ANALYTIC(asin),
  [OKL_OP_ASINH] = ANALYTIC(asinh),
  [OKL_OP_ATAN] = ANALYTIC(atan),
  [OKL_OP_ATANH] = ANALYTIC(atanh),
  [OKL_OP_BITWISE_INVERT] = PLAIN("bitwise_invert", 1, OKL_REFUSES, "!$0", "~$0"),
  [OKL_OP_CBRT] = MATH("cbrt", 1, "cbrt($0)", NULL),
  [OKL_OP_CEIL] = ROUNDING("ceil", "ceil($0)", NULL),
  [OKL_OP_CONJ] = PLAIN("conj", 1, OKL_REFUSES, "$0", "$0", "$0", "conj($0)"),
  [OKL_OP_COS] = ANALYTIC(cos),
  [OKL_OP_COSH] = ANALYTIC(cosh),
  [OKL_OP_ERF] = MATH("erf", 1, "erf($0)", NULL),
  [OKL_OP_ERFC] = MATH("erfc", 1, "erfc($0)", NULL),
  [OKL_OP_EXP] = ANALYTIC(exp),
  [OKL_OP_EXP2] = MATH("exp2", 1, "exp2($0)", "cexp($0 * ($P)0.6931471805599453)"),
  [OKL_OP_EXPM1] = MATH("expm1", 1, "expm1($0)",
    "isinf(creal($0)) | ($0 == 0) ? cexp($0) - ($P)1 : "
    COMPLEX("expm1(creal($0)) * cos(cimag($0)) - 2 * sin(cimag($0) / 2) * sin(cimag($0) / 2)", "cimag(cexp($0))")),
  [OKL_OP_FLOOR] = ROUNDING("floor", "floor($0)", NULL),
  [OKL_OP_IMAG] = PARTS("imag", "0", "0", "0", "cimag($0)"),
  [OKL_OP_ISFINITE] = TEST("isfinite", "1", "isfinite($0)", "isfinite(creal($0)) & isfinite(cimag($0))"),
  [OKL_OP_ISINF] = TEST("isinf", "0", "isinf($0)", "isinf(creal($0)) | isinf(cimag($0))"),
  [OKL_OP_ISNAN] = TEST("isnan", "0", "isnan($0)", "isnan(creal($0)) | isnan(cimag($0))"),
  [OKL_OP_LOG] = ANALYTIC(log),
  [OKL_OP_LOG10] = MATH("log10", 1, "log10($0)", "clog($0) * ($P)0.4342944819032518"),
  [OKL_OP_LOG1P] = MATH("log1p", 1, "log1p($0)", "clog($0 + ($P)1)"),
  [OKL_OP_LOG2] = MATH("log2", 1, "log2($0)", "clog($0) * ($P)1.4426950408889634"),
  [OKL_OP_LOGICAL_NOT] = LOGIC("logical_not", 1, "!$0"),
  [OKL_OP_NEGATIVE] = PLAIN("negative", 1, OKL_REFUSES, NULL, "0 - ($U)$0", "-$0", "-$0"),
  [OKL_OP_POSITIVE] = PLAIN("positive", 1, OKL_REFUSES, NULL, "$0", "$0", "$0"),
  [OKL_OP_REAL] = PARTS("real", "$0", "$0", "$0", "creal($0)"),
  [OKL_OP_RECIPROCAL] = PLAIN("reciprocal", 1, OKL_WIDENS_TO_DOUBLE, NULL, NULL, "($T)1 / $0", "($T)1 / $0"),
  [OKL_OP_ROUND] = ROUNDING("round", "rint($0)", COMPLEX("rint(creal($0))", "rint(cimag($0))")),
  [OKL_OP_SIGN] = PLAIN("sign", 1, OKL_REFUSES, NULL, "($0 > 0) - ($0 < 0)",
    "$0 != $0 ? $0 : ($T)(($0 > 0) - ($0 < 0))", "$0 == 0 ? ($T)0 : $0 / cabs($0)"),
  [OKL_OP_SIGNBIT] = TEST("signbit", "$0 < 0", "signbit($0)", NULL),
  [OKL_OP_SIN] = ANALYTIC(sin),
  [OKL_OP_SINH] = ANALYTIC(sinh),
  [OKL_OP_SQRT] = ANALYTIC(sqrt),
  [OKL_OP_SQUARE] = PLAIN("square", 1, OKL_WIDENS_BOOL, NULL, "($U)$0 * ($U)$0", "$0 * $0", "$0 * $0"),
  [OKL_OP_TAN] = ANALYTIC(tan),
  [OKL_OP_TANH] = ANALYTIC(tanh),
  [OKL_OP_TRUNC] = ROUNDING("trunc", "trunc($0)", NULL),

  [OKL_OP_ADD] = PLAIN("add", 2, OKL_REFUSES, "$0 | $1", "($U)$0 + ($U)$1", "$0 + $1", "$0 + $1"),
  [OKL_OP_ATAN2] = MATH("atan2", 2, "atan2($0, $1)", NULL),
  [OKL_OP_BITWISE_AND] = BITWISE("bitwise_and", "$0 & $1"),
  [OKL_OP_BITWISE_LEFT_SHIFT] = PLAIN("bitwise_left_shift", 2, OKL_WIDENS_BOOL, NULL,
    "($U)$1 < $B ? ($U)$0 << ($1 & ($B - 1)) : 0"),
  [OKL_OP_BITWISE_OR] = BITWISE("bitwise_or", "$0 | $1"),
  [OKL_OP_BITWISE_RIGHT_SHIFT] = PLAIN("bitwise_right_shift", 2, OKL_WIDENS_BOOL, NULL,
    "($U)$1 < $B ? $0 >> ($1 & ($B - 1)) : -($0 < 0)"),
  [OKL_OP_BITWISE_XOR] = BITWISE("bitwise_xor", "$0 ^ $1"),
  [OKL_OP_COPYSIGN] = MATH("copysign", 2, "copysign($0, $1)", NULL),
  [OKL_OP_DIVIDE] = PLAIN("divide", 2, OKL_WIDENS_TO_DOUBLE, NULL, NULL, "$0 / $1", "$0 / $1"),
  [OKL_OP_EQUAL] = COMPARISON("equal", ANY("$0 == $1")),
  [OKL_OP_FLOOR_DIVIDE] = {"floor_divide", 2, OKL_WIDENS_BOOL, OKL_GIVES_SAME,
    {NULL, "array_quotient($0, $1)", "array_real_quotient($0, $1)"}, integer_division},
  [OKL_OP_GREATER] = COMPARISON("greater", ORDERED("$0 > $1")),
  [OKL_OP_GREATER_EQUAL] = COMPARISON("greater_equal", ORDERED("$0 >= $1")),
  [OKL_OP_HYPOT] = MATH("hypot", 2, "hypot($0, $1)", NULL),
  [OKL_OP_LESS] = COMPARISON("less", ORDERED("$0 < $1")),
  [OKL_OP_LESS_EQUAL] = COMPARISON("less_equal", ORDERED("$0 <= $1")),
  [OKL_OP_LOGADDEXP] = MATH("logaddexp", 2,
    "max($0, $1) + log1p(exp($0 == $1 ? ($T)0 : -fabs($0 - $1)))", NULL),
  [OKL_OP_LOGICAL_AND] = LOGIC("logical_and", 2, "$0 & $1"),
  [OKL_OP_LOGICAL_OR] = LOGIC("logical_or", 2, "$0 | $1"),
  [OKL_OP_LOGICAL_XOR] = LOGIC("logical_xor", 2, "$0 ^ $1"),
  [OKL_OP_MAXIMUM] = PLAIN("maximum", 2, OKL_REFUSES, "$0 | $1", "max($0, $1)", GREATER("$0", "$1")),
  [OKL_OP_MINIMUM] = PLAIN("minimum", 2, OKL_REFUSES, "$0 & $1", "min($0, $1)", LESSER("$0", "$1")),
  [OKL_OP_MULTIPLY] = PLAIN("multiply", 2, OKL_REFUSES, "$0 & $1", "($U)$0 * ($U)$1", "$0 * $1", "$0 * $1"),
  [OKL_OP_NEXTAFTER] = MATH("nextafter", 2, "nextafter($0, $1)", NULL),
  [OKL_OP_NOT_EQUAL] = COMPARISON("not_equal", ANY("$0 != $1")),
  [OKL_OP_POW] = {"pow", 2, OKL_WIDENS_BOOL, OKL_GIVES_SAME,
    {NULL, "array_power($0, $1)", "pow($0, $1)", "$1 == 0 ? ($T)1 : cpow($0, $1)"}, integer_power},
  [OKL_OP_REMAINDER] = {"remainder", 2, OKL_WIDENS_BOOL, OKL_GIVES_SAME,
    {NULL, "array_modulus($0, $1)", "array_real_modulus($0, $1)"}, integer_division},
  [OKL_OP_SUBTRACT] = PLAIN("subtract", 2, OKL_REFUSES, NULL, "($U)$0 - ($U)$1", "$0 - $1", "$0 - $1"),

  [OKL_OP_CLIP] = PLAIN("clip", 3, OKL_REFUSES, "($0 | $1) & $2", "min(max($0, $1), $2)",
    LESSER(GREATER("$0", "$1"), "$2")),
  [OKL_OP_FMA] = MATH("fma", 3, "fma($0, $1, $2)", NULL),
  [OKL_OP_WHERE] = {"where", 3, OKL_REFUSES, OKL_GIVES_SAME, ANY("$0 ? $1 : $2"), NULL},
};
/* clang-format on */

const char *okl_op_name(okl_op op) { return (unsigned)op < OKL_OP_COUNT ? okl_operations[op].name : NULL; }
int okl_op_arity(okl_op op) { return (unsigned)op < OKL_OP_COUNT ? okl_operations[op].arity : 0; }

static void expand(FILE *source, const char *text, okl_dtype dtype, const char *const *terms) {
  for (; *text; ++text) {
    if (*text != '$') fputc(*text, source);
    else if (*++text == 'T') fputs(okl_working_type(dtype), source);
    else if (*text == 'P') fputs(okl_working_type(okl_part_type(dtype)), source);
    else if (*text == 'U') fputs(okl_element_bytes(dtype) == 8 ? "unsigned long" : "unsigned", source);
    else if (*text == 'B') fprintf(source, "%d", 8 * (int)okl_element_bytes(dtype));
    else fputs(terms[*text - '0'], source);
  }
}

void okl_write_operation(FILE *source, okl_op op, okl_dtype dtype, const char *const *terms) {
  expand(source, okl_operations[op].text[okl_kind_of(dtype)], dtype, terms);
}

/* C leaves the conversion undefined outside the integer's range, and devices differ. */
static void write_saturation(FILE *source, okl_dtype to, okl_dtype dtype, const char *term) {
  char real[32];
  snprintf(real, sizeof real, okl_kind_of(dtype) == OKL_KIND_COMPLEX ? "creal(%s)" : "%s", term);
  const char *type = okl_dtype_name(to), *real_type = okl_working_type(okl_part_type(dtype));
  int bits = 8 * (int)okl_element_bytes(to) - !okl_is_unsigned_type(to);
  uint64_t most = UINT64_MAX >> (64 - bits), least = okl_is_unsigned_type(to) ? 0 : ~most;
  fprintf(source, "%s >= (%s)0x1p%d ? (%s)%" PRIu64 "ul : ", real, real_type, bits, type, most);
  fprintf(source, "%s > (%s)(long)%" PRIu64 "ul ? (%s)%s : ", real, real_type, least, type, real);
  fprintf(source, "%s < 0 ? (%s)%" PRIu64 "ul : (%s)0", real, type, least, type);
}

void okl_write_cast(FILE *source, okl_dtype to, okl_dtype dtype, const char *term) {
  okl_number_kind kind = okl_kind_of(dtype);
  if (to == OKL_BOOLEAN) fprintf(source, "%s != 0", term);
  else if (okl_kind_of(to) == OKL_KIND_INTEGER && kind >= OKL_KIND_REAL)
    write_saturation(source, to, dtype, term);
  else fprintf(source, kind == OKL_KIND_COMPLEX && okl_kind_of(to) < kind ? "creal(%s)" : "%s", term);
}

/* Without the C library's printing of reals, whose point depends on the locale. */
void okl_write_literal(FILE *source, const okl_term *number) {
  if (okl_kind_of(number->dtype) < OKL_KIND_REAL) {
    bool is_negative = !okl_is_unsigned_type(number->dtype) && number->as.i < 0;
    fprintf(source, is_negative ? "-%" PRIu64 "l - 1" : "%" PRIu64 "ul",
            is_negative ? ~number->as.u : number->as.u);
    return;
  }
  int exponent;
  double size = fabs(number->as.real), fraction = frexp(size, &exponent);
  fputs(signbit(number->as.real) ? "-" : "", source);
  if (!isfinite(size)) fputs(isnan(size) ? "NAN" : "INFINITY", source);
  else fprintf(source, "0x%" PRIx64 "p%d", (uint64_t)ldexp(fraction, 53), exponent - 53);
}
