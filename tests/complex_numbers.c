/* Complex numbers in kernels: their spelling, operators, storage and arguments. */
#include "tests/support/support.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

#define COMPLEX_H "#include <complex.h>\n"

Test(complex_numbers, operators_and_conversions_are_those_of_c) {
  expect_run(
      COMPLEX_H "typedef double complex number;\n"
                "const number turns[] = {1, I, -1, CMPLX(0, -1), 2 - 3 * I, (4 + 2.0i) / (1 - I), {5, 6}};\n"
                "const float _Complex root = csqrt(turns[2] * 4), zeros[2] = {0};\n"
                "struct wave { char tag; number height; };\n"
                "int pick(double x) { return 1; } int pick(float complex z) { return 2; }\n"
                "int pick(number z) { return 3; }\n"
                "template <class T> T twice(T a) { return a + a; }\n"
                "@kernel void run(int n, number z, float complex w, number real, number *y) {\n"
                "  const number on_host = z * n + w;\n"
                "  for (int b = 0; b < 1; ++b; @outer) for (int t = 0; t < 1; ++t; @inner) {\n"
                "    int k = 0;\n"
                "    y[k++] = z + w; y[k++] = n - z; y[k++] = z * w; y[k++] = -z / 2; y[k++] = 10 / w;\n"
                "    y[k++] = z * w - z; y[k++] = z - 2 * z; y[k++] = turns[n + 1] + turns[5] * turns[6];\n"
                "    y[k++] = root + zeros[1]; y[k++] = on_host + real; y[k++] = n > 3 ? z : n;\n"
                "    y[k++] = (z == z) + 2 * (z != w) + 4 * (real == 7) + 8 * !z + 16 * (I && z);\n"
                "    y[k] = 1; y[k] += z; y[k] *= I; y[k] -= n; y[k++] /= 2;\n"
                "    number c = (number){z}, d = c++; wave v = {1, 2.5}; v.height.im = (int)--c;\n"
                "    y[k++] = d + v.height; y[k++] = CMPLX(cimag(z), creal(conj(w))) + abs(z + 2 + 2 * I);\n"
                "    y[k++] = pick(n) + 10 * pick(w * 2) + 100 * pick(w * 2.0) + twice(w);\n"
                "    y[k++] = sizeof(wave) + sizeof(I) * I; y[k++] = pow(z, n) + pow(I, -2);\n"
                "  }\n"
                "}\n",
      VALUE(3), VALUE((float complex)complex_of(1, 2)), VALUE(complex_of(3, -1)), VALUE(7),
      OUT(double complex, 4 + I, 2 - 2 * I, 5 + 5 * I, -0.5 - I, 3 + I, 4 + 3 * I, -1 - 2 * I, -11 + 18 * I,
          2 * I, 13 + 5 * I, 3, 23, -2.5 + I, 3.5 + 3 * I, 7 + 3 * I, 327 - 2 * I, 24 + 8 * I, -12 - 2 * I));
}

Test(complex_numbers, their_names_stay_free_for_other_uses) {
  translate("Serial",
            one_lane("struct complex { double re, im; }; double conj(complex z) { return z.im; }",
                     "const int I = 2; complex z = {1, 2}; double creal = I, half = conj(z);\n"
                     "{ double complex = half; y[0] = complex + creal; }"),
            NULL);
  translate("Serial", one_lane(COMPLEX_H, "for (int I = 0; I < n; ++I) y[I] = I;"), NULL);
}

Test(complex_numbers, misuse_is_reported_at_its_line) {
  static const char *const cases[][2] = {
      {"double _Complex z = 1; y[0] = z < 2;",
       "cannot apply '<' to 'double _Complex' and 'int'; work on its"},
      {"float _Complex z = 1; z %= 2;", "cannot apply '%' to 'float _Complex'"},
      {"y[0] = floor(1.0i);", "'floor' cannot work on 'double _Complex'"},
      {"y[0] = clamp(1.0i, 0, 1);", "'clamp' cannot work on 'double _Complex'"},
      {"y[1.0if] = 0;", "an index must be an integer, not 'float _Complex'"},
      {"int _Complex k;", "only 'float' and 'double' can be complex"},
      {"double complex z;", "'complex' needs #include <complex.h>"},
      {"double _Complex z; creal(z) = 1;", "only a variable, element or member can be assigned to"},
      {"y[0] = cabs(y);", "cannot convert 'double *' to 'float _Complex'"},
      {"printf(\"%g\", 1.0i);", "double _Complex"}};
  for (size_t i = 0; i < COUNT_OF(cases); ++i) expect_refused(one_lane("", cases[i][0]), "4", cases[i][1]);
  expect_warning(one_lane("", "y[0] = n * 1.0i;"), "4", "the imaginary part is dropped in an assignment");
}

/* Reverses each block, and adds up what it stores. */
static const char blocks[] = COMPLEX_H
    "int bin(int i) { return i % 2; }\n"
    "@kernel void run(int n, double complex a, const float complex *x, double complex *y, \n"
    "                 double complex *sums, double complex *dot) {\n"
    "  for (int b = 0; b < n; b += 32; @outer) {\n"
    "    @shared float complex tile[32];\n"
    "    @exclusive double complex own;\n"
    "    for (int t = 0; t < 32; ++t; @inner) { own = t * I; tile[31 - t] = b + t < n ? x[b + t] : 0; }\n"
    "    for (int t = 0; t < 32; ++t; @inner) if (b + t < n) {\n"
    "      y[b + t] += a * tile[t] + own;\n"
    "      @atomic sums[0] += a * own;\n"
    "      @atomic sums[1 + bin(t)] -= x[b + t];\n"
    "      @atomic sums[3] += 1;\n"
    "      @reduce *dot += conj(x[b + t]) * own;\n"
    "    }\n"
    "  }\n"
    "}\n";

static void expect_blocks(const test_form *form, okl_kernel *kernel, int n) {
  const double complex a = 2 - 3 * I;
  float complex *x = calloc((size_t)n + 32, sizeof *x);
  double complex *y = calloc((size_t)n + 1, sizeof *y), sums[5], expected[5] = {0, 0, 0, n};
  for (int i = 0; i < n; ++i) y[i] = x[i] = (float complex)complex_of(i % 17, -(i % 5));
  okl_memory *memories[] = {guarded_memory(form->device, OKL_COMPLEX_FLOAT, (size_t)n, x),
                            guarded_memory(form->device, OKL_COMPLEX_DOUBLE, (size_t)n, y),
                            guarded_memory(form->device, OKL_COMPLEX_DOUBLE, 4, NULL),
                            guarded_memory(form->device, OKL_COMPLEX_DOUBLE, 1, NULL)};
  assert_ok(okl_launch(kernel, n, a, memories[0], memories[1], memories[2], memories[3]));
  assert_ok(okl_memory_read(memories[1], 0, OKL_ALL, y));
  assert_ok(okl_memory_read(memories[2], 0, OKL_ALL, sums));
  assert_ok(okl_memory_read(memories[3], 0, OKL_ALL, &sums[4]));
  int wrong = 0;
  for (int i = 0; i < n; ++i) {
    wrong += y[i] != x[i] + a * x[i ^ 31] + complex_of(0, i % 32);
    expected[0] += a * (i % 32) * I;
    expected[1 + i % 2] -= x[i];
    expected[4] += conj(x[i]) * (double)(i % 32) * I;
  }
  for (int i = 0; i < 5; ++i) wrong += sums[i] != expected[i];
  cr_expect_eq(wrong, 0, "%s, %d elements", form->name, n);
  for (size_t i = 0; i < COUNT_OF(memories); ++i) okl_memory_free(memories[i]);
  free(x);
  free(y);
}

Test(complex_numbers, shared_exclusive_atomic_and_reduced_ones_match_a_serial_sum_at_any_size) {
  for_each_form(form) {
    okl_kernel *kernel = build_kernel(form->device, blocks, NULL);
    for (const int *n = LIST(int, 0, 1, 77, 20011, -1); *n >= 0; ++n) expect_blocks(form, kernel, *n);
    okl_kernel_free(kernel);
  }
  cr_expect_null(strstr(translate("CUDA", blocks, NULL)->source, "try_lock"));
}

Test(complex_numbers, nvrtc_compiles_them) { expect_compiles_for("CUDA", blocks); }
Test(complex_numbers, hiprtc_compiles_them) { expect_compiles_for("HIP", blocks); }

static double complex product(double complex a, double complex b) {
  volatile double p = creal(a) * cimag(b), q = cimag(a) * creal(b);
  return complex_of(fma(creal(a), creal(b), -(cimag(a) * cimag(b))), p + q);
}

static double complex product_plus(double complex a, double complex b, double complex c) {
  return complex_of(fma(creal(a), creal(b), fma(-cimag(a), cimag(b), creal(c))),
                    fma(creal(a), cimag(b), fma(cimag(a), creal(b), cimag(c))));
}

Test(complex_numbers, arithmetic_is_vectorised_and_has_the_documented_bits) {
  enum { COUNT = 37 };
  static const char source[] =
      "@kernel void run(int n, const double _Complex *x, double _Complex *y) {\n"
      "  for (int i = 0; i < n; ++i; @tile(16, @outer, @inner)) {\n"
      "    const double _Complex a = x[i], b = x[i + n];\n"
      "    y[i] = a * b; y[i + n] = b - a * b; y[i + 2 * n] = a / a + (a * b != b * a);\n"
      "  }\n"
      "}\n";
  double complex x[2 * COUNT], y[3 * COUNT];
  for (int i = 0; i < 2 * COUNT; ++i)
    x[i] = complex_of(sin(i), cos(3 * i)) * ldexp(1, i < COUNT ? 56 * i - 1010 : 0);
  for (int i = 0; i < COUNT; ++i) {
    y[i] = product(x[i], x[i + COUNT]);
    y[i + COUNT] = product_plus(-x[i], x[i + COUNT], x[i + COUNT]);
    y[i + 2 * COUNT] = 1;
  }
  expect_run(source, VALUE(COUNT), IN_ARRAY(x), OUT_ARRAY(y));
  expect_contains(translate("Serial", source, "okl: {vector_shape: 'avx2'}")->explanation, ": vectorised");
}

/* The first loop may keep its lanes in any order; the others use the index, a real array and a second width.
 */
Test(complex_numbers, lanes_keep_their_own_elements) {
  enum { COUNT = 45 };
  leave_out(GPU_MODES);
  float complex x[COUNT], y[4 * COUNT];
  double complex wide[COUNT];
  float real[COUNT];
  for (int i = 0; i < COUNT; ++i) {
    wide[i] = x[i] = (float complex)complex_of(real[i] = (float)i, 100 - i);
    y[i] = i > 20 ? x[i] * x[i] : -x[i];
    y[COUNT + i] = y[2 * COUNT + i] = x[i] * real[i];
    y[3 * COUNT + i] = x[i] + x[i];
  }
  expect_run(
      "#define EACH for (int i = 0; i < n; ++i; @tile(32, @outer, @inner))\n"
      "@kernel void run(int n, const float _Complex *x, const float *real, const double _Complex *wide,\n"
      "                 float _Complex *y) {\n"
      "  EACH { const float _Complex z = x[i]; y[i] = z.re > 20 ? z * z : -z; }\n"
      "  EACH y[n + i] = x[i] * i;\n"
      "  EACH y[2 * n + i] = x[i] * real[i];\n"
      "  EACH y[3 * n + i] = x[i] + wide[i];\n"
      "}\n",
      VALUE(COUNT), IN_ARRAY(x), IN_ARRAY(real), IN_ARRAY(wide), OUT_ARRAY(y));
}

Test(complex_numbers, launches_check_their_memory_and_values) {
  okl_device *device = serial_device();
  okl_kernel *kernel =
      build_kernel(device,
                   "@kernel void run(double a, double _Complex z, double _Complex *y, double2 *v) {\n"
                   "  for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner)) y[i] = a * z; }",
                   NULL);
  okl_memory *whole = guarded_memory(device, OKL_COMPLEX_DOUBLE, 1, NULL);
  okl_memory *parts = guarded_memory(device, OKL_DOUBLE, 2, NULL);
  okl_memory *single = guarded_memory(device, OKL_COMPLEX_FLOAT, 2, NULL);
  assert_ok(okl_launch(kernel, 1, I, parts, whole));
  expect_error(okl_launch(kernel, 1, I, single, whole), OKL_ERROR_ARGUMENT,
               "is double _Complex * but was given memory of float _Complex");
  expect_error(okl_launch(kernel, I, I, whole, whole), OKL_ERROR_ARGUMENT, "'a', is double but was given");
  expect_error(okl_launch(kernel, 1, whole, whole, whole), OKL_ERROR_ARGUMENT, "'z', is double _Complex");
  okl_parameter_info info;
  assert_ok(okl_kernel_parameter(kernel, 1, &info));
  cr_expect_eq(info.dtype, OKL_COMPLEX_DOUBLE);
  cr_expect_eq(okl_dtype_bytes(info.dtype), 16);
  cr_expect_null(okl_dtype_name(OKL_COMPLEX_DOUBLE + 1));
  okl_memory_free(whole);
  okl_memory_free(parts);
  okl_memory_free(single);
  okl_kernel_free(kernel);
}
