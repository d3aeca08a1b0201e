/* The recipes of recipes.h. Those of one family start alike, so the compiler shares that work. */
#include "okl/emit/vector/recipes.h"

#include <string.h>

/* The polynomials are minimax fits, whose coefficients were rounded from the lowest up, refitting the rest
 * each time. Errors are relative to the left side, for float and for double. */
static const okl_math_numbers numbers[] = {
    /* expm1(r) = r + r^2 P(r) for |r| <= 1.001 ln(2) / 2, within 2^-26.1 and 2^-55.6. */
    {"exp_series", "0.49999997 0.16666546 0.041667435 0.008366273 0.0013870705",
     "0.5000000000000006 0.1666666666666664 0.04166666666657571 0.008333333333364643 0.0013888888931633183 "
     "0.0001984126976202551 2.480150528419928e-05 2.7557375703577146e-06 2.762602627987776e-07 "
     "2.5062372774846433e-08"},
    /* 2 atanh(s) = 2 s + s^3 P(s^2) for |s| <= 3 - 2 sqrt(2), within 2^-35.2 and 2^-66.6. */
    {"log_series", "0.6666666 0.40000972 0.28498766 0.24280009",
     "0.6666666666666666 0.40000000000004926 0.2857142856940985 0.22222222607214967 0.18181778332757184 "
     "0.15386989921079106 0.1325212288009027 0.13235011736264277"},
    /* sin(r) = r + r^3 P(r^2) for |r| <= 1.01 pi / 4, within 2^-27.8 and 2^-57.7. */
    {"sin_series", "-0.16666654 0.008332106 -0.00019507846",
     "-0.16666666666666627 0.008333333333321067 -0.00019841269828696273 2.755731329781022e-06 "
     "-2.5050695344795428e-08 1.5893105225830258e-10"},
    /* cos(r) = 1 + r^2 P(r^2) on the same interval, within 2^-32.7 and 2^-63.7. */
    {"cos_series", "-0.5 0.041666646 -0.0013887298 2.4430088e-05",
     "-0.5 0.04166666666666658 -0.001388888888887097 2.4801587287527978e-05 -2.755731379157829e-07 "
     "2.087564749291305e-09 -1.1355744208502689e-11"},

    {"fraction_bits", "23", "52"},
    {"sign_bit", "31", "63"},
    {"bias", "127", "1023"},
    {"least_normal", "0x1p-126", "0x1p-1022"},
    /* Adding this rounds to an integer, and leaves it in the lowest bits. */
    {"rounder", "0x1.8p23", "0x1.8p52"},

    /* A `_high` times any exponent is exact. A `_low` or `_rest` is what the number before it lacks. */
    {"ln2_high", "0x1.62e4p-1", "0x1.62e42fefa4p-1"},
    {"ln2_low", "0x1.7f7d1cp-20", "-0x1.8432a1b0e2634p-43"},
    {"log10_2_high", "0x1.344p-2", "0x1.34413509f8p-2"},
    {"log10_2_low", "0x1.3509f8p-18", "-0x1.80433b83b532ap-44"},
    {"ln10", "0x1.26bb1cp1", "0x1.26bb1bbb55516p1"},
    {"log2_10", "0x1.a934fp1", "0x1.a934f0979a371p1"},
    {"log2_e", "0x1.715476p0", "0x1.71547652b82fep0"},
    {"log2_e_rest", "0x1.4ae0cp-26", "0x1.777d0ffda0d24p-56"},
    {"log10_e", "0x1.bcb7b2p-2", "0x1.bcb7b1526e50ep-2"},
    {"log10_e_rest", "-0x1.5b235ep-27", "0x1.95355baaafad3p-57"},
    {"half_pi", "0x1.921fb6p0", "0x1.921fb54442d18p0"},
    {"half_pi_rest", "-0x1.777a5cp-25", "0x1.1a62633145c07p-54"},
    {"half_pi_last", "-0x1.ee59dap-50", "-0x1.f1976b7ed8fbcp-110"},
    {"root_half", "0.70710677", "0.7071067811865476"},

    {"exp_limit", "87", "708"}, /* Up to here exp(x) and exp(-x) are normal. */
    {"tail_weight", "256", "2048"},
    {"angle_limit", "1e5", "1e12"}};

/* These keep NaN. */
#define AT_LEAST(low) "  x = x < " low " ? ($real)(" low ") : x;\n"
#define AT_MOST(high) "  x = x > " high " ? ($real)(" high ") : x;\n"

/* n is the integer nearest to `value * factor`, and the lowest bits of `rounded` hold `n + offset`. */
#define ROUND(value, factor, offset)                                                                         \
  "  $real rounded = $mad(" value ", " factor ", $rounder + " offset ");\n"                                  \
  "  $real n = rounded - ($rounder + " offset ");\n"

/* x = n ln(2) + r, and p = expm1(r). */
#define REDUCE_EXP(offset)                                                                                   \
  ROUND("x", "$log2_e", offset)                                                                              \
  "  $real r = $mad(n, -$ln2_low, $mad(n, -$ln2_high, x));\n"                                                \
  "  $real p = $mad(r * r, $exp_series(r), r);\n"

#define SCALE "  $real scale = ($real)(($bits)rounded << $fraction_bits);\n"

/* 2^n (1 + p), by two factors, so that it overflows and underflows as it should. Both are zero for the lowest
 * n, which spares far smaller arguments the time that an underflow takes on some CPUs. */
#define SCALE_TWICE                                                                                          \
  "  $bits half = ($bits)rounded >> 1, rest = ($bits)rounded - half;\n"                                      \
  "  $real result = (1 + p) * ($real)(half << $fraction_bits) * ($real)(rest << $fraction_bits);\n"

/* e = expm1(x), for |x| up to exp_limit. */
#define EXPM1 REDUCE_EXP("$bias") SCALE "  $real e = $mad(p, scale, scale - 1);\n"

/* value = 2^k m with m in [sqrt(1/2), sqrt(2)), and the bits of 2^k are `power`. */
#define SPLIT(value)                                                                                         \
  "  $bits one = ($bits)($real)1;\n"                                                                         \
  "  $bits exponent = (($bits)(" value ") + (one - ($bits)($real)$root_half)) >> $fraction_bits;\n"          \
  "  $bits power = exponent << $fraction_bits;\n"                                                            \
  "  $real k = ($real)(exponent | ($bits)($real)$rounder) - ($rounder + $bias);\n"

/* log(1 + f) = 2 atanh(s) = 2 s + s z series = f - s gap. */
#define ATANH "  $real s = f / (2 + f), z = s * s, series = $log_series(z);\n"
#define GAP "  $real gap = $mad(-z, series, f);\n"

#define REDUCE_LOG                                                                                           \
  SPLIT("x")                                                                                                 \
  "  $real f = ($real)(($bits)x + one - power) - 1;\n" ATANH                                                 \
  "  $bits covered = ($bits)(x >= $least_normal & x < 1 / $least_normal);\n"

#define NATURAL_LOG "$mad(k, $ln2_high, f + $mad(-s, gap, k * $ln2_low))"

/* |x| = n pi/2 + r. */
#define REDUCE_ANGLE                                                                                         \
  "  $real size = __builtin_elementwise_abs(x);\n"                                                           \
  "  $bits covered = ($bits)(size < $angle_limit);\n"                                                        \
  "  $real rounded = $mad(size, 1 / $half_pi, $rounder), n = rounded - $rounder;\n"                          \
  "  $real r = $mad(n, -$half_pi_last, $mad(n, -$half_pi_rest, $mad(n, -$half_pi, size))), z = r * r;\n"     \
  "  $real sine = $mad(r * z, $sin_series(z), r), cosine = $mad(z, $cos_series(z), 1);\n"                    \
  "  $bits odd = ($bits)rounded << $sign_bit, opposite = ($bits)rounded << ($sign_bit - 1);\n"               \
  "  $bits sign = ($bits)1 << $sign_bit;\n"

#define IF_ODD(then, otherwise) "(odd >= sign ? " then " : " otherwise ")"
#define FLIPPED(value, flip) "  $real result = ($real)(($bits)" value " ^ ((" flip ") & sign));\n"

/* clang-format off */
static const okl_math_recipe recipes[] = {
    {"exp",
     AT_LEAST("-2 * $bias / $log2_e") AT_MOST("$exp_limit + 2")
     REDUCE_EXP("2 * $bias")
     SCALE_TWICE,
     .instructions = 24, .beats_library = true, .needed_for = OKL_F64},
    {"exp2",
     AT_LEAST("-2 * $bias") AT_MOST("$bias + 1")
     ROUND("x", "1", "2 * $bias")
     "  $real f = x - n, r = f * ($ln2_high + $ln2_low);\n"
     "  $real p = $mad(f, $ln2_high + $ln2_low, r * r * $exp_series(r));\n"
     SCALE_TWICE,
     .instructions = 24, .beats_library = true},
    {"exp10",
     AT_LEAST("-2 * $bias / $log2_10") AT_MOST("($bias + 2) / $log2_10")
     ROUND("x", "$log2_10", "2 * $bias")
     "  $real f = $mad(n, -$log10_2_low, $mad(n, -$log10_2_high, x)), r = f * $ln10;\n"
     "  $real p = $mad(f, $ln10, r * r * $exp_series(r));\n"
     SCALE_TWICE,
     .instructions = 26, .needed_for = OKL_F32},
    {"expm1",
     "  $bits covered = ($bits)(x <= $exp_limit);\n"
     AT_LEAST("-$exp_limit") EXPM1
     "  $real result = __builtin_elementwise_copysign(e, x);\n",
     .instructions = 28, .beats_library = true, .has_domain = true},
    {"tanh",
     "  $real argument = x;\n"
     "  x = 2 * __builtin_elementwise_abs(x);\n"
     AT_MOST("$exp_limit") EXPM1
     "  $real result = __builtin_elementwise_copysign(e / (e + 2), argument);\n",
     .instructions = 36, .beats_library = true},

    {"log",
     REDUCE_LOG GAP
     "  $real result = " NATURAL_LOG ";\n",
     .instructions = 34, .beats_library = true, .needed_for = OKL_F32, .has_domain = true},
    {"log2",
     REDUCE_LOG GAP
     "  $real result = k + $mad(f, $log2_e, $mad(s * gap, -$log2_e, f * $log2_e_rest));\n",
     .instructions = 36, .has_domain = true},
    {"log10",
     REDUCE_LOG GAP
     "  $real low = $mad(s * gap, -$log10_e, $mad(f, $log10_e_rest, k * $log10_2_low));\n"
     "  $real result = $mad(k, $log10_2_high, $mad(f, $log10_e, low));\n",
     .instructions = 36, .needed_for = OKL_F32, .has_domain = true},
    {"log1p",
     "  $bits covered = ($bits)(x > -1 & x < 0.5f / $least_normal);\n"
     SPLIT("1 + x")
     "  $real inverse = ($real)(2 * one - power), f = $mad(x, inverse, inverse - 1);\n"
     ATANH GAP
     "  $real result = __builtin_elementwise_copysign(" NATURAL_LOG ", x);\n",
     .instructions = 38, .needed_for = OKL_F32, .has_domain = true},

    /* log(x) = high + low, and y log(x) = n ln(2) + r_high + r_low. Only `tail` is rounded as a single number
     * is, so lanes in which y magnifies it are not covered. The last sum is compensated, which keeps powers
     * such as pow(10, 2) exact. */
    {"pow",
     REDUCE_LOG
     "  $real tail = s * z * series, s_error = $mad(-s, f, $mad(s, -2, f));\n"
     "  $real high = $mad(k, $ln2_high, s + s), high_error = $mad(s, 2, $mad(k, $ln2_high, -high));\n"
     "  $real low = $mad(s_error, 1 - s + z, $mad(k, $ln2_low, high_error)) + tail;\n"
     "  $real reach = $mad(__builtin_elementwise_abs(tail), $tail_weight, __builtin_elementwise_abs(high));\n"
     "  covered &= ($bits)(__builtin_elementwise_abs(y) * reach < $exp_limit);\n"
     ROUND("y", "(high + low) * $log2_e", "$bias")
     "  $real r_high = $mad(y, high, n * -$ln2_high), r_low = $mad(y, low, n * -$ln2_low);\n"
     "  $real r = r_high + r_low, sum = 1 + r, sum_error = 1 - sum + r_high + r_low;\n"
     SCALE
     "  $real result = (sum + $mad(r * r, $exp_series(r), sum_error)) * scale;\n",
     .instructions = 70, .beats_library = true, .needs_fma = true, .has_domain = true},

    {"sin",
     REDUCE_ANGLE
     FLIPPED(IF_ODD("cosine", "sine"), "opposite ^ ($bits)x"),
     .instructions = 32, .needs_fma = true, .has_domain = true},
    {"cos",
     REDUCE_ANGLE
     FLIPPED(IF_ODD("sine", "cosine"), "opposite ^ odd"),
     .instructions = 32, .needs_fma = true, .has_domain = true},
    {"tan",
     REDUCE_ANGLE
     "  $real ratio = " IF_ODD("cosine", "sine") " / " IF_ODD("sine", "cosine") ";\n"
     FLIPPED("ratio", "odd ^ ($bits)x"),
     .instructions = 42, .needs_fma = true, .has_domain = true}};
/* clang-format on */

const okl_math_recipe *okl_math_recipe_named(const char *name) {
  for (size_t i = 0; i < sizeof recipes / sizeof *recipes; ++i)
    if (strcmp(recipes[i].name, name) == 0) return &recipes[i];
  return NULL;
}

const okl_math_numbers *okl_math_numbers_named(const char *name) {
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; ++i)
    if (*numbers[i].name == *name && strcmp(numbers[i].name, name) == 0) return &numbers[i];
  return NULL;
}
