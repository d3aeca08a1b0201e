/* Library math stays within the bounds that the manual states, and ignores a lane's place in a vector. */
#include "tests/support/support.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { SAMPLES = 1001, SHIFT = 3 };

typedef struct function {
  const char *name;
  long double (*unary)(long double);
  long double (*binary)(long double, long double);
  double low, high;
  int ulps;
} function;

#define UNARY(name, low, high, ulps) {#name, name##l, NULL, low, high, ulps}
#define BINARY(name, low, high, ulps) {#name, NULL, name##l, low, high, ulps}

static const function functions[] = {
    UNARY(exp, -80, 80, 3),   UNARY(exp2, -100, 100, 3),    UNARY(exp10, -30, 30, 3),
    UNARY(expm1, -2, 2, 3),   UNARY(log, 1e-3, 9, 3),       UNARY(log2, 1e-3, 9, 3),
    UNARY(log10, 1e-3, 9, 3), UNARY(log1p, -0.9, 9, 2),     UNARY(sin, -99, 99, 4),
    UNARY(cos, -99, 99, 4),   UNARY(tan, -99, 99, 5),       UNARY(asin, -1, 1, 4),
    UNARY(acos, -1, 1, 4),    UNARY(atan, -9, 9, 5),        UNARY(sinh, -9, 9, 4),
    UNARY(cosh, -9, 9, 4),    UNARY(tanh, -9, 9, 5),        UNARY(asinh, -9, 9, 4),
    UNARY(acosh, 1, 9, 4),    UNARY(atanh, -0.99, 0.99, 5), UNARY(cbrt, -99, 99, 4),
    UNARY(erf, -4, 4, 16),    UNARY(erfc, -4, 4, 16),       UNARY(tgamma, 0.1, 9, 16),
    BINARY(pow, 0.1, 9, 16),  BINARY(atan2, -9, 9, 6),      BINARY(hypot, -9, 9, 4),
    BINARY(fmod, 0.1, 99, 0)};

enum { FUNCTIONS = COUNT_OF(functions) };

/* Lane i takes sample (i + shift) % SAMPLES of each function, and its result goes where that sample is. */
static const char *kernel_for(const char *real) {
  const char *source = format_text("@kernel void run(const int shift, const double *x, double *y) {\n"
                                   "  for (int i = 0; i < %d; ++i; @tile(64, @outer, @inner)) {\n"
                                   "    const int at = (i + shift) %% %d;\n",
                                   SAMPLES, SAMPLES);
  for (int f = 0; f < FUNCTIONS; ++f) {
    int first = f * SAMPLES;
    source = format_text(
        "%s    y[%d + at] = %s((%s)x[%d + at]%s);\n", source, first, functions[f].name, real, first,
        functions[f].binary ? format_text(", (%s)x[%d - at]", real, first + SAMPLES - 1) : "");
  }
  return format_text("%s  }\n}\n", source);
}

static void run(okl_kernel *kernel, int shift, size_t count, const double *x, double *y) {
  okl_memory *in = guarded_memory(okl_kernel_device(kernel), OKL_DOUBLE, count, x);
  okl_memory *out = guarded_memory(okl_kernel_device(kernel), OKL_DOUBLE, count, NULL);
  assert_ok(okl_launch(kernel, shift, in, out));
  assert_ok(okl_memory_read(out, 0, OKL_ALL, y));
  okl_memory_free(in);
  okl_memory_free(out);
}

/* In units in the last place. Zeros, infinities and NaNs must match. */
static double error_of(double result, long double exact, int digits) {
  bool is_float = digits == FLT_MANT_DIG;
  double nearest = is_float ? (float)exact : (double)exact;
  if (isnan(nearest)) return isnan(result) ? 0 : INFINITY;
  if (isnan(result) || !signbit(result) != !signbit(nearest)) return INFINITY;
  if (isinf(nearest) || exact == 0) return result == nearest ? 0 : INFINITY;
  int exponent = ilogbl(fmaxl(fabsl(exact), is_float ? FLT_MIN : DBL_MIN));
  return (double)fabsl(ldexpl(result - exact, digits - 1 - exponent));
}

static double worst_error(const function *f, const double *x, const double *y, int digits) {
  double worst = 0;
  for (int i = 0; i < SAMPLES; ++i) {
    long double exact = f->unary ? f->unary(x[i]) : f->binary(x[i], x[SAMPLES - 1 - i]);
    worst = fmax(worst, error_of(y[i], exact, digits));
  }
  return worst;
}

static void check(const char *real, int digits) {
  static double x[FUNCTIONS][SAMPLES], y[FUNCTIONS][SAMPLES], shifted[FUNCTIONS][SAMPLES];
  unsigned short seed[3] = {1, 2, 3};
  for (int f = 0; f < FUNCTIONS; ++f) {
    for (int i = 0; i < SAMPLES; ++i) {
      double sample = functions[f].low + (functions[f].high - functions[f].low) * erand48(seed);
      x[f][i] = digits == FLT_MANT_DIG ? (float)sample : sample;
    }
  }
  for_each_form(form) {
    okl_kernel *kernel = build_kernel(form->device, kernel_for(real), NULL);
    run(kernel, 0, (size_t)FUNCTIONS * SAMPLES, x[0], y[0]);
    run(kernel, SHIFT, (size_t)FUNCTIONS * SAMPLES, x[0], shifted[0]);
    okl_kernel_free(kernel);
    for (int f = 0; f < FUNCTIONS; ++f) {
      double error = worst_error(&functions[f], x[f], y[f], digits);
      cr_expect_leq(error, functions[f].ulps, "%s: %s is off by %g ulp", form->name, functions[f].name,
                    error);
      cr_expect_arr_eq(y[f], shifted[f], sizeof y[f], "%s: %s depends on the lane", form->name,
                       functions[f].name);
    }
  }
}

Test(math, doubles_are_within_their_bounds_in_any_lane) { check("double", DBL_MANT_DIG); }
Test(math, floats_are_within_their_bounds_in_any_lane) { check("float", FLT_MANT_DIG); }

/* ---- The vector form's own functions, over their whole domains ---- */

typedef struct own_function {
  const char *call;                  /* Of `a` and `b`. */
  long double (*exact)(long double); /* NULL for pow. */
  double exponent;                   /* NaN for `b`. */
  double ulps;
} own_function;

#define OWN(name, ulps) {#name "(a)", name##l, 0, ulps}
#define POWER(exponent, ulps) {"pow(a, (real)" #exponent ")", NULL, exponent, ulps}

static const own_function own_functions[] = {
    OWN(exp, 1.5),  OWN(exp2, 1.5),   OWN(expm1, 2.5), OWN(tanh, 3),
    OWN(log, 1.5),  OWN(log2, 2),     OWN(log10, 2),   OWN(log1p, 2),
    POWER(0, 0),    POWER(1, 0),      POWER(2, 0.51),  POWER(3, 2),
    POWER(7, 6),    POWER(-1, 0.51),  POWER(-2, 2),    POWER(-3, 3),
    POWER(-8, 7),   POWER(0.5, 0.51), POWER(2.5, 3),   POWER(-0.5, 2),
    POWER(-1.5, 3), POWER(-3.5, 5),   POWER(1.25, 2),  {"pow(a, b)", NULL, NAN, 2},
    OWN(sin, 2),    OWN(cos, 2),      OWN(tan, 4),     OWN(exp10, 1.5)};

static const double edges[] = {0,
                               0.5,
                               1,
                               2,
                               3,
                               88.7,
                               88.8,
                               103,
                               709.7,
                               709.8,
                               744,
                               1e22,
                               FLT_MIN,
                               FLT_TRUE_MIN,
                               FLT_MAX,
                               DBL_MIN,
                               DBL_TRUE_MIN,
                               DBL_MAX,
                               INFINITY,
                               NAN};

enum { OWN_FUNCTIONS = COUNT_OF(own_functions), EDGES = 2 * COUNT_OF(edges), PAIRS = 4800 };

static double edge(int i) { return i % 2 ? -edges[i / 2] : edges[i / 2]; }

/* Every pair of edges; then bases of all sizes, near 1 and near multiples of pi/2, with exponents that
 * give results of all sizes. */
static void draw_pairs(int digits, double *a, double *b) {
  unsigned short seed[3] = {4, 5, 6};
  int range = digits == FLT_MANT_DIG ? FLT_MAX_EXP : DBL_MAX_EXP;
  for (int i = 0; i < PAIRS; ++i) {
    double u = 2 * erand48(seed) - 1, v = 2 * erand48(seed) - 1;
    double kinds[] = {ldexp(u, (int)(v * (range + digits))), u * range, 4 * u,
                      1 + ldexp(u, -(int)(fabs(v) * digits)),
                      floor(ldexp(u, (int)(fabs(v) * digits))) * M_PI_2};
    a[i] = kinds[i % COUNT_OF(kinds)];
    b[i] = (2 * erand48(seed) - 1) * (i % 2 ? 9 : range / log2(fabs(a[i])));
    if (i < EDGES * EDGES) a[i] = edge(i % EDGES), b[i] = edge(i / EDGES);
    if (digits == FLT_MANT_DIG) a[i] = (float)a[i], b[i] = (float)b[i];
  }
}

static const char *own_kernel(int digits) {
  const char *source = format_text("typedef %s real;\n"
                                   "@kernel void run(const int shift, const double *x, double *y) {\n"
                                   "  for (int first = 0; first < %d; first += 16; @outer)\n"
                                   "    for (int t = 0; t < 16; ++t; @inner) {\n"
                                   "      const int at = (first + t + shift) %% %d;\n"
                                   "      const real a = x[at], b = x[%d + at];\n",
                                   digits == FLT_MANT_DIG ? "float" : "double", PAIRS, PAIRS, PAIRS);
  for (int f = 0; f < OWN_FUNCTIONS; ++f)
    source = format_text("%s      y[%d + at] = %s;\n", source, f * PAIRS, own_functions[f].call);
  return format_text("%s    }\n}\n", source);
}

/* `slack` is added to each bound. */
static void check_own(int digits, const char *shape, double slack) {
  static double x[OWN_FUNCTIONS][PAIRS], y[OWN_FUNCTIONS][PAIRS], shifted[OWN_FUNCTIONS][PAIRS];
  const double *a = x[0], *b = x[1];
  draw_pairs(digits, x[0], x[1]);
  okl_kernel *kernel = build_kernel(serial_device(), own_kernel(digits),
                                    format_text("okl: {vectorize_always: true, vector_shape: '%s'}", shape));
  run(kernel, 0, (size_t)OWN_FUNCTIONS * PAIRS, x[0], y[0]);
  run(kernel, SHIFT, (size_t)OWN_FUNCTIONS * PAIRS, x[0], shifted[0]);
  okl_kernel_free(kernel);
  for (int f = 0; f < OWN_FUNCTIONS; ++f) {
    const own_function *own = &own_functions[f];
    for (int i = 0; i < PAIRS; ++i) {
      long double exact =
          own->exact ? own->exact(a[i]) : powl(a[i], isnan(own->exponent) ? b[i] : own->exponent);
      if (error_of(y[f][i], exact, digits) <= own->ulps + slack &&
          error_of(shifted[f][i], y[f][i], digits) == 0)
        continue;
      cr_assert_fail("%s, %d digits: %s is %a, and in another lane %a, for a = %a, b = %a; it should be %La",
                     shape, digits, own->call, y[f][i], shifted[f][i], a[i], b[i], exact);
    }
  }
}

/* The shape of another architecture cannot call libmvec, so it uses every function of ours. */
Test(math, own_functions_hold_over_their_domains, .init = require_vector_form) {
#ifdef __aarch64__
  const char *foreign = "avx2";
#else
  const char *foreign = "neon";
#endif
  check_own(DBL_MANT_DIG, foreign, 0);
  check_own(FLT_MANT_DIG, foreign, 0);
}

/* These take some functions from libmvec, which is less accurate. */
Test(math, wide_vectors_and_sse2_hold_over_the_same_domains, .init = require_vector_form) {
  check_own(DBL_MANT_DIG, "avx512", 2);
  check_own(FLT_MANT_DIG, "avx512", 2);
  check_own(DBL_MANT_DIG, "sse2", 2);
  check_own(FLT_MANT_DIG, "sse2", 2);
}

/* At some width, glibc 2.36's libmvec is out of bounds for each of these. */
Test(math, arguments_that_libmvec_misses_are_within_bounds) {
  const double x[] = {0x1.257cdcp+4, 0x1.7ff666p-1, 0x1.55a556p-2, 0x1.c456bp-1, -0x1.63746456acbp+1};
  const long double exact[] = {exp10l(x[0]), log10l(x[1]), log1pl(x[2]), logl(x[3]), expl(x[4])};
  enum { CALLS = COUNT_OF(x), LANES = 64 };
  const char *source = "@kernel void run(const int step, const double *x, double *y) {\n"
                       "  for (int i = 0; i < 64; ++i; @tile(64, @outer, @inner)) {\n"
                       "    const double *own = x + i * step;\n"
                       "    y[i] = exp10((float)own[0]), y[64 + i] = log10((float)own[1]);\n"
                       "    y[128 + i] = log1p((float)own[2]), y[192 + i] = log((float)own[3]);\n"
                       "    y[256 + i] = exp(own[4]);\n"
                       "  }\n"
                       "}\n";
  static double padded[CALLS * LANES], y[CALLS * LANES];
  for (int call = 0; call < CALLS; ++call) padded[call] = x[call];
  for_each_form(form) {
    okl_kernel *kernel = build_kernel(form->device, source, NULL);
    run(kernel, 0, COUNT_OF(y), padded, y);
    okl_kernel_free(kernel);
    for (int call = 0; call < CALLS; ++call)
      cr_expect_leq(error_of(y[call * LANES], exact[call], call < 4 ? FLT_MANT_DIG : DBL_MANT_DIG),
                    call == 2 ? 2 : 3, "%s, call %d", form->name, call);
  }
}

Test(math, fast_math_keeps_the_reductions, .init = require_vector_form) {
  const double x[] = {1.1, 3.3, 55.5, 666.6};
  double y[16];
  for (int i = 0; i < 4; ++i)
    y[i] = exp(x[i]), y[4 + i] = log(x[i]), y[8 + i] = sin(x[i]), y[12 + i] = pow(x[i], 99.9);
  leave_out(GPU_MODES);
  expect_run_with(
      "@kernel void run(const double *x, double *y) {\n"
      "  for (int i = 0; i < 4; ++i; @tile(4, @outer, @inner))\n"
      "    y[i] = exp(x[i]), y[4 + i] = log(x[i]), y[8 + i] = sin(x[i]), y[12 + i] = pow(x[i], 99.9);\n"
      "}\n",
      "okl: {fast_math: true}", IN_ARRAY(x), NEAR_ARRAY(1e-15, y));
}

Test(math, small_powers_of_integers_are_exact) {
  enum { BASES = 30, EXPONENTS = 10 };
  double y[BASES * EXPONENTS];
  for (int i = 0; i < BASES * EXPONENTS; ++i) y[i] = i < BASES ? 1 : y[i - BASES] * (i % BASES);
  leave_out(GPU_MODES);
  expect_run("@kernel void run(double *y) {\n"
             "  for (int i = 0; i < 300; ++i; @tile(64, @outer, @inner))\n"
             "    y[i] = pow((double)(i % 30), (double)(i / 30));\n"
             "}\n",
             OUT_ARRAY(y));
}
