/* Complex functions against the C library's in long double. TEST_COMPLEX_ARGUMENTS sets how many arguments
 * each gets, prints the errors, and adds the other type and the other forms. */
#include "tests/support/support.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef long double complex exact;

/* Each is called with the same z and w. */
static exact quotient(exact z, exact w) { return z / w; }
static exact product(exact z, exact w) { return z * w; }
static exact magnitude(exact z) { return cabsl(z); }
static exact angle(exact z) { return cargl(z); }

typedef struct function {
  const char *call;
  double bound;          /* On the distance from the result, in ulp of its magnitude. */
  exact (*unary)(exact); /* Infinite and NaN arguments of these give what Annex G says. */
  exact (*binary)(exact, exact);
} function;

static const function functions[] = {
    {"z * w", 3, NULL, product},     {"z / w", 5, NULL, quotient},    {"abs(z)", 2, magnitude, NULL},
    {"carg(z)", 6, angle, NULL},     {"cproj(z)", 0, cprojl, NULL},   {"sqrt(z)", 3, csqrtl, NULL},
    {"exp(z)", 8, cexpl, NULL},      {"log(z)", 8, clogl, NULL},      {"csinh(z)", 8, csinhl, NULL},
    {"ccosh(z)", 8, ccoshl, NULL},   {"tanh(z)", 16, ctanhl, NULL},   {"sin(z)", 8, csinl, NULL},
    {"ccos(z)", 8, ccosl, NULL},     {"ctan(z)", 16, ctanl, NULL},    {"casin(z)", 8, casinl, NULL},
    {"acos(z)", 8, cacosl, NULL},    {"catan(z)", 8, catanl, NULL},   {"casinh(z)", 8, casinhl, NULL},
    {"cacosh(z)", 8, cacoshl, NULL}, {"catanh(z)", 8, catanhl, NULL}, {"pow(z, w)", 8, NULL, cpowl}};
enum { FUNCTION_COUNT = COUNT_OF(functions) };

typedef struct precision {
  const char *name;
  int digits, least_exponent, most_exponent;
  double largest;
} precision;
static const precision singles = {"float", FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX_EXP, FLT_MAX};
static const precision doubles = {"double", DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX_EXP, DBL_MAX};

static const char *source_for(const precision *type) {
  const char *body = "";
  for (int f = 0; f < FUNCTION_COUNT; ++f)
    body = format_text("%s    if (f == %d) r = %s;\n", body, f, functions[f].call);
  return format_text("@kernel void run(int f, int n, const double _Complex *x, double _Complex *y) {\n"
                     "  for (int i = 0; i < n; ++i; @tile(16, @outer, @inner)) {\n"
                     "    %s _Complex z = x[i], w = x[n + i], r = 0;\n%s    y[i] = r;\n  }\n}\n",
                     type->name, body);
}

static const double specials[] = {0, -0.0, 1, -1, 0.5, -2, INFINITY, -INFINITY, NAN};
enum { SPECIAL_COUNT = COUNT_OF(specials), SPECIAL_PAIRS = SPECIAL_COUNT * SPECIAL_COUNT };

/* Of any size, near a branch point, near exp's overflow, or modest. */
static double random_part(const precision *type) {
  double unit = 2 * drand48() - 1, sign = copysign(1, unit);
  int range = type->most_exponent - type->least_exponent + type->digits;
  double parts[] = {ldexp(unit, type->most_exponent - (int)(lrand48() % range)),
                    ldexp(unit, type->most_exponent),
                    sign + ldexp(2 * drand48() - 1, -(int)(lrand48() % type->digits)),
                    ldexp(unit, -(int)(lrand48() % type->digits)),
                    sign * log(type->largest) + unit,
                    specials[lrand48() % 4],
                    unit,
                    4 * unit,
                    30 * unit};
  double part = parts[lrand48() % (long)COUNT_OF(parts)];
  return type == &singles ? (float)part : part;
}

static bool is_same(long double a, long double b) {
  return isnan(b) ? isnan(a) : isinf(b) ? a == b : fabsl(a - b) <= 1e-6L * fabsl(b);
}

/* In ulp; 0 where nothing is promised. */
static double error_of(const function *f, const precision *type, exact z, exact w, exact found) {
  exact expected = f->unary ? f->unary(z) : f->binary(z, w);
  if (!isfinite(creall(z)) || !isfinite(cimagl(z)))
    return !f->unary || (is_same(creall(found), creall(expected)) && is_same(cimagl(found), cimagl(expected)))
               ? 0
               : INFINITY;
  long double size = cabsl(expected);
  if (!(size <= type->largest)) return 0;
  long double scale = f->binary == cpowl && z != 0 ? 1 + cabsl(w * clogl(z)) : 1;
  if (scale > 1e4) return 0;
  int exponent = size < ldexpl(1, type->least_exponent) ? type->least_exponent : ilogbl(size) + 1;
  double error = (double)(cabsl(found - expected) / ldexpl(scale, exponent - type->digits));
  return isnan(error) ? INFINITY : error;
}

static void expect_bounds(const test_form *form, const precision *type, int count, bool prints) {
  double complex *x = malloc(2 * (size_t)count * sizeof *x), *y = malloc((size_t)count * sizeof *y);
  srand48(7);
  for (int i = 0; i < 2 * count; ++i) {
    double real = random_part(type);
    x[i] = i < SPECIAL_PAIRS ? complex_of(specials[i / SPECIAL_COUNT], specials[i % SPECIAL_COUNT])
                             : complex_of(real, random_part(type));
  }
  okl_kernel *kernel = build_kernel(form->device, source_for(type), NULL);
  okl_memory *in = guarded_memory(form->device, OKL_COMPLEX_DOUBLE, 2 * (size_t)count, x);
  okl_memory *out = guarded_memory(form->device, OKL_COMPLEX_DOUBLE, (size_t)count, NULL);
  for (int f = 0; f < FUNCTION_COUNT; ++f) {
    assert_ok(okl_launch(kernel, f, count, in, out));
    assert_ok(okl_memory_read(out, 0, OKL_ALL, y));
    double most = 0;
    int worst = 0;
    for (int i = 0; i < count; ++i) {
      double error = error_of(&functions[f], type, x[i], x[count + i], y[i]);
      if (error > most) most = error, worst = i;
    }
    if (prints) printf("%-28s %-6s %-10s %.2f\n", form->name, type->name, functions[f].call, most);
    cr_expect_leq(most, functions[f].bound, "%s: %s %s is %g%+gi, %g ulp off, for z = %a%+ai and w = %a%+ai",
                  form->name, type->name, functions[f].call, creal(y[worst]), cimag(y[worst]), most,
                  creal(x[worst]), cimag(x[worst]), creal(x[count + worst]), cimag(x[count + worst]));
  }
  okl_memory_free(in);
  okl_memory_free(out);
  okl_kernel_free(kernel);
  free(x);
  free(y);
}

Test(complex_math, functions_are_within_their_bounds_for_arguments_of_any_size) {
  const char *asked = getenv("TEST_COMPLEX_ARGUMENTS");
  int count = asked ? (int)strtol(asked, NULL, 10) : 1000;
  for_each_form(form) {
    if (asked || strcmp(form->name, "Serial, default") == 0) expect_bounds(form, &doubles, count, asked);
    if (asked || strcmp(form->name, "Serial, lane by lane") == 0) expect_bounds(form, &singles, count, asked);
  }
}

Test(complex_math, division_by_zero_and_infinity_is_as_in_c) {
  expect_values("",
                "const double _Complex z = CMPLX(n, -n), zero = z / CMPLX(1, INFINITY), big = z / (z - z);\n"
                "y[0] = zero == 0; y[1] = big.re; y[2] = big.im; y[3] = isnan(zero / zero) + isinf(big);\n"
                "y[4] = isfinite(z); y[5] = creal(pow(zero, zero)); y[6] = cimag(csqrt(conj(-n * n)));",
                1, INFINITY, -INFINITY, 2, 1, 1, -3);
}

Test(complex_math, nvrtc_compiles_them) { expect_compiles_for("CUDA", source_for(&singles)); }
