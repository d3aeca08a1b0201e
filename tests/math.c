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

static void run(okl_kernel *kernel, int shift, const double *x, double *y) {
  size_t count = (size_t)FUNCTIONS * SAMPLES;
  okl_memory *in = guarded_memory(okl_kernel_device(kernel), OKL_DOUBLE, count, x);
  okl_memory *out = guarded_memory(okl_kernel_device(kernel), OKL_DOUBLE, count, NULL);
  assert_ok(okl_launch(kernel, shift, in, out));
  assert_ok(okl_memory_read(out, 0, OKL_ALL, y));
  okl_memory_free(in);
  okl_memory_free(out);
}

static double worst_error(const function *f, const double *x, const double *y, int digits) {
  double worst = 0;
  for (int i = 0; i < SAMPLES; ++i) {
    long double exact = f->unary ? f->unary(x[i]) : f->binary(x[i], x[SAMPLES - 1 - i]);
    double error = exact == y[i] ? 0 : (double)fabsl(ldexpl(y[i] - exact, digits - 1 - ilogbl(exact)));
    if (!(error <= worst)) worst = error;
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
    run(kernel, 0, x[0], y[0]);
    run(kernel, SHIFT, x[0], shifted[0]);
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
