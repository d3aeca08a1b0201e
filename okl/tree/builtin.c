/* The table of built-in functions, and their values on the host.
 *
 * A signature has one letter for the result and one for each parameter:
 *   r  one real type, common to all such arguments; integers count as double
 *   a  one arithmetic type, by the usual conversions
 *   n  like a, but an integer type
 *   R, A, N  a pointer to that type, which then decides it;  C  like A, but only read
 *   I  int *    v  void    i  int    u  unsigned    l  long    q  unsigned long    f  float    d  double
 *
 * printf has its own rules. */
#include "okl/tree/builtin.h"

#include "okl/number.h"

#include <math.h>
#include <string.h>

typedef struct entry {
  okl_builtin builtin; /* First, so that a built-in leads back to its entry. */
  bool is_exact;
  /* One of these computes OKL_BUILTIN_MATH. A float's result is the double's, rounded. */
  double (*unary)(double);
  double (*binary)(double, double);
} entry;

static double power_of_ten(double x) { return pow(10, x); }
static double scale(double x, double exponent) { return ldexp(x, (int)exponent); }
static double integer_exponent(double x) { return ilogb(x); }

#define UNARY(name, exact) {{#name, OKL_BUILTIN_MATH, "rr"}, exact, name, NULL}
#define BINARY(name, exact) {{#name, OKL_BUILTIN_MATH, "rrr"}, exact, NULL, name}
#define EXACT(name, kind, signature) {{#name, OKL_BUILTIN_##kind, signature}, true, NULL, NULL}
#define OTHER(name, kind, signature) {{#name, OKL_BUILTIN_##kind, signature}, false, NULL, NULL}

static const entry entries[] = {EXACT(fma, FMA, "rrrr"),
                                EXACT(sqrt, SQRT, "rr"),
                                EXACT(fabs, ABS, "rr"),
                                EXACT(abs, ABS, "aa"),
                                EXACT(labs, ABS, "ll"),
                                EXACT(min, MIN, "aaa"),
                                EXACT(max, MAX, "aaa"),
                                EXACT(fmin, MIN, "rrr"),
                                EXACT(fmax, MAX, "rrr"),
                                EXACT(isnan, CLASSIFY, "ir"),
                                EXACT(isinf, CLASSIFY, "ir"),
                                EXACT(isfinite, CLASSIFY, "ir"),
                                EXACT(signbit, CLASSIFY, "ir"),

                                UNARY(floor, true),
                                UNARY(ceil, true),
                                UNARY(trunc, true),
                                UNARY(round, true),
                                UNARY(rint, true),
                                UNARY(logb, true),
                                BINARY(copysign, true),
                                BINARY(fmod, true),
                                BINARY(remainder, true),
                                BINARY(fdim, true),
                                BINARY(nextafter, true),
                                {{"ldexp", OKL_BUILTIN_MATH, "rri"}, true, NULL, scale},

                                UNARY(exp, false),
                                UNARY(exp2, false),
                                UNARY(expm1, false),
                                UNARY(log, false),
                                UNARY(log2, false),
                                UNARY(log10, false),
                                UNARY(log1p, false),
                                UNARY(cbrt, false),
                                UNARY(sin, false),
                                UNARY(cos, false),
                                UNARY(tan, false),
                                UNARY(asin, false),
                                UNARY(acos, false),
                                UNARY(atan, false),
                                UNARY(sinh, false),
                                UNARY(cosh, false),
                                UNARY(tanh, false),
                                UNARY(asinh, false),
                                UNARY(acosh, false),
                                UNARY(atanh, false),
                                UNARY(erf, false),
                                UNARY(erfc, false),
                                UNARY(tgamma, false),
                                UNARY(lgamma, false),
                                BINARY(pow, false),
                                BINARY(atan2, false),
                                BINARY(hypot, false),
                                {{"exp10", OKL_BUILTIN_MATH, "rr"}, false, power_of_ten, NULL},
                                {{"ilogb", OKL_BUILTIN_MATH, "ir"}, false, integer_exponent, NULL},

                                OTHER(sincos, MATH_OUT, "vrRR"),
                                OTHER(frexp, MATH_OUT, "rrI"),
                                OTHER(modf, MATH_OUT, "rrR"),
                                OTHER(remquo, MATH_OUT, "rrrI"),

                                OTHER(atomicAdd, ATOMIC, "aAa"),
                                OTHER(atomicSub, ATOMIC, "aAa"),
                                OTHER(atomicMin, ATOMIC, "aAa"),
                                OTHER(atomicMax, ATOMIC, "aAa"),
                                OTHER(atomicExch, ATOMIC, "aAa"),
                                OTHER(atomicAnd, ATOMIC, "nNn"),
                                OTHER(atomicOr, ATOMIC, "nNn"),
                                OTHER(atomicXor, ATOMIC, "nNn"),
                                OTHER(atomicCAS, ATOMIC, "nNnn"),

                                OTHER(printf, PRINTF, ""),

                                OTHER(__builtin_amdgcn_mfma_f64_4x4x4f64, VENDOR, "ddddiii"),
                                OTHER(__builtin_nontemporal_store, VENDOR, "vaA"),
                                OTHER(__builtin_nontemporal_load, VENDOR, "aC"),
                                OTHER(__builtin_expect, VENDOR, "lll"),
                                OTHER(__builtin_popcount, VENDOR, "iu"),
                                OTHER(__builtin_popcountll, VENDOR, "iq"),
                                OTHER(__builtin_clz, VENDOR, "iu"),
                                OTHER(__builtin_clzll, VENDOR, "iq"),
                                OTHER(__builtin_ctz, VENDOR, "iu"),
                                OTHER(__builtin_ctzll, VENDOR, "iq"),
                                OTHER(__ldg, VENDOR, "aC"),
                                OTHER(__popc, VENDOR, "iu"),
                                OTHER(__popcll, VENDOR, "iq"),
                                OTHER(__ballot_sync, VENDOR, "uui"),
                                OTHER(__shfl_sync, VENDOR, "auai"),
                                OTHER(__shfl_up_sync, VENDOR, "auau"),
                                OTHER(__shfl_down_sync, VENDOR, "auau"),
                                OTHER(__shfl_xor_sync, VENDOR, "auai"),
                                OTHER(__float_as_int, VENDOR, "if"),
                                OTHER(__int_as_float, VENDOR, "fi"),
                                OTHER(__double_as_longlong, VENDOR, "ld"),
                                OTHER(__longlong_as_double, VENDOR, "dl"),

                                /* Last, and in the order of okl_recoding. */
                                EXACT(__okl_float_to_bits, RECODE, "uf"),
                                EXACT(__okl_bits_to_float, RECODE, "fu"),
                                EXACT(__okl_float_to_half, RECODE, "uf"),
                                EXACT(__okl_half_to_float, RECODE, "fu")};

enum { ENTRY_COUNT = sizeof entries / sizeof *entries };

const okl_builtin *okl_builtin_at(int index) { return index < ENTRY_COUNT ? &entries[index].builtin : NULL; }

const okl_builtin *okl_find_builtin(const char *name) {
  for (const entry *at = entries; at < entries + ENTRY_COUNT; ++at)
    if (*at->builtin.name == *name && strcmp(at->builtin.name, name) == 0) return &at->builtin;
  return NULL;
}

/* Only pure built-ins are sure to come from the table. */
static const entry *entry_of(const okl_builtin *builtin) { return (const entry *)builtin; }

bool okl_is_exact_builtin(const okl_builtin *builtin) {
  return okl_is_pure_builtin(builtin) && entry_of(builtin)->is_exact;
}

okl_recoding okl_recoding_of(const okl_builtin *builtin) {
  return (okl_recoding)(entry_of(builtin) - entries - (ENTRY_COUNT - OKL_RECODING_COUNT));
}

static okl_value recode(okl_recoding recoding, okl_value value) {
  if (recoding == OKL_FLOAT_TO_HALF) return (okl_value){.u = okl_narrow(value.f32, OKL_F16)};
  if (recoding == OKL_HALF_TO_FLOAT) value.f32 = okl_widen((uint16_t)value.u, OKL_F16);
  return (okl_value){.u = (uint32_t)value.u};
}

static bool holds(okl_operator comparison, okl_scalar scalar, okl_value left, okl_value right) {
  okl_value result;
  return okl_operate(comparison, scalar, left, right, &result) && result.i;
}

static okl_value extreme(okl_operator beats, okl_scalar scalar, okl_value a, okl_value b) {
  return holds(beats, scalar, b, a) || holds(OKL_NOT_EQUAL, scalar, a, a) ? b : a;
}

static okl_value integer_magnitude(okl_scalar scalar, okl_value value) {
  if (okl_is_signed(scalar) && value.i < 0) okl_operate(OKL_NEGATE, scalar, value, value, &value);
  return value;
}

static bool classify(const char *name, double x) {
  if (strcmp(name, "isnan") == 0) return isnan(x);
  if (strcmp(name, "isinf") == 0) return isinf(x);
  return strcmp(name, "isfinite") == 0 ? isfinite(x) : signbit(x);
}

static double real_result(const okl_builtin *builtin, okl_scalar scalar, const okl_value *arguments) {
  double x[3] = {0};
  for (int i = 0; builtin->signature[i + 1]; ++i)
    x[i] = okl_convert(arguments[i], builtin->signature[i + 1] == 'i' ? OKL_I32 : scalar, OKL_F64).f64;
  switch (builtin->kind) {
  case OKL_BUILTIN_FMA:
    return scalar == OKL_F32 ? fmaf((float)x[0], (float)x[1], (float)x[2]) : fma(x[0], x[1], x[2]);
  case OKL_BUILTIN_SQRT: return sqrt(x[0]);
  case OKL_BUILTIN_ABS: return fabs(x[0]);
  case OKL_BUILTIN_CLASSIFY: return classify(builtin->name, x[0]);
  default: break;
  }
  const entry *math = entry_of(builtin);
  if (math->binary == nextafter && scalar == OKL_F32) return nextafterf((float)x[0], (float)x[1]);
  return math->unary ? math->unary(x[0]) : math->binary(x[0], x[1]);
}

bool okl_call_builtin(const okl_builtin *builtin, okl_scalar scalar, const okl_value *arguments,
                      okl_value *out) {
  if (!okl_is_pure_builtin(builtin)) return false;
  if (builtin->kind == OKL_BUILTIN_MIN) *out = extreme(OKL_LESS, scalar, arguments[0], arguments[1]);
  else if (builtin->kind == OKL_BUILTIN_MAX) *out = extreme(OKL_GREATER, scalar, arguments[0], arguments[1]);
  else if (builtin->kind == OKL_BUILTIN_RECODE) *out = recode(okl_recoding_of(builtin), arguments[0]);
  else if (!okl_is_real(scalar)) *out = integer_magnitude(scalar, arguments[0]);
  else
    *out = okl_convert((okl_value){.f64 = real_result(builtin, scalar, arguments)}, OKL_F64,
                       *builtin->signature == 'i' ? OKL_I32 : scalar);
  return true;
}
