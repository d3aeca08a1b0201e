/* 16-bit floats: _Float16 and __bf16. */
#include "tests/support/support.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

typedef struct format {
  okl_dtype dtype;
  uint16_t (*from_real)(double);
  float (*to_real)(uint16_t);
  unsigned infinity, nan;
} format;
static const format formats[] = {
    {OKL_HALF, okl_half_from_real, okl_half_to_real, 0x7c00, 0x7e00},
    {OKL_BFLOAT16, okl_bfloat16_from_real, okl_bfloat16_to_real, 0x7f80, 0x7fc0}};

enum { VALUES = 1 << 16, SIGN = 0x8000, PROBES = 4 };

/* The value itself, and just under, at and just over the middle between it and the next. */
static double probe(const format *type, unsigned bits, int which, double nudge) {
  double value = type->to_real((uint16_t)bits);
  if (!which || !isfinite(value)) return value;
  double next = type->to_real((uint16_t)(bits + 1));
  double step = isinf(next) ? value - type->to_real((uint16_t)(bits - 1)) : next - value;
  return value + step * (0.5 + (which - 2) * nudge);
}

static unsigned rounded(const format *type, unsigned bits, int which) {
  if (bits % SIGN >= type->infinity) return bits % SIGN == type->infinity ? bits : type->nan;
  return bits + (which == 3 || (which == 2 && bits % 2));
}

Test(short_floats, the_host_converts_every_value_and_rounds_to_nearest_even) {
  cr_expect_eq(okl_half_to_real(0x3c01), 1 + 0x1p-10f);
  cr_expect_eq(okl_half_to_real(0x8001), -0x1p-24f);
  cr_expect_eq(okl_half_to_real(0x7bff), 65504);
  cr_expect_eq(okl_bfloat16_to_real(0x0001), 0x1p-133f);
  cr_expect_eq(okl_bfloat16_to_real(0xc049), -3.140625f);
  for (const format *type = formats; type < formats + COUNT_OF(formats); ++type) {
    int wrong = type->from_real(DBL_MAX) != type->infinity || type->from_real(-DBL_TRUE_MIN) != SIGN;
    for (unsigned i = 0; i < PROBES * VALUES; ++i)
      wrong += type->from_real(probe(type, i % VALUES, (int)(i / VALUES), 0x1p-40)) !=
               rounded(type, i % VALUES, (int)(i / VALUES));
    cr_expect_eq(wrong, 0, "%s", okl_dtype_name(type->dtype));
  }
}

static const char conversions[] =
    "template <class T> void convert(int i, int n, const float *x, const double *d, T *y, float *wide) {\n"
    "  if (i < 65536) wide[i] = y[2 * n + i];\n"
    "  y[i] = x[i]; y[n + i] = d[i];\n"
    "}\n"
    "@kernel void run(int n, const float *x, const double *d, _Float16 *h, __bf16 *b, float *wide) {\n"
    "  for (int i = 0; i < n; ++i; @tile(64, @outer, @inner))\n"
    "    if (h) convert(i, n, x, d, h, wide); else convert(i, n, x, d, b, wide);\n"
    "}\n";

static void expect_conversions(const test_form *form, okl_kernel *kernel, const format *type) {
  enum { COUNT = PROBES * VALUES };
  static float x[COUNT], wide[VALUES];
  static double d[COUNT];
  static uint16_t y[2 * COUNT + VALUES];
  static const format *filled;
  for (unsigned i = 0; filled != type && i < COUNT; ++i) {
    x[i] = (float)probe(type, i % VALUES, (int)(i / VALUES), 0x1p-13);
    d[i] = probe(type, i % VALUES, (int)(i / VALUES), 0x1p-40);
  }
  filled = type;
  for (unsigned i = 0; i < VALUES; ++i) y[2 * COUNT + i] = (uint16_t)i;
  okl_device *device = form->device;
  okl_memory *memories[] = {
      guarded_memory(device, OKL_FLOAT, COUNT, x), guarded_memory(device, OKL_DOUBLE, COUNT, d),
      guarded_memory(device, type->dtype, COUNT_OF(y), y), guarded_memory(device, OKL_FLOAT, VALUES, NULL)};
  assert_ok(okl_launch(kernel, COUNT, memories[0], memories[1], type->dtype == OKL_HALF ? memories[2] : NULL,
                       type->dtype == OKL_HALF ? NULL : memories[2], memories[3]));
  assert_ok(okl_memory_read(memories[2], 0, OKL_ALL, y));
  assert_ok(okl_memory_read(memories[3], 0, OKL_ALL, wide));
  int wrong = 0;
  for (unsigned i = 0; i < 2 * COUNT; ++i)
    wrong += y[i] != rounded(type, i % VALUES, (int)(i / VALUES % PROBES));
  for (unsigned i = 0; i < VALUES; ++i)
    wrong += isnan(x[i]) ? !isnan(wide[i]) : wide[i] != x[i] || !signbit(wide[i]) != !signbit(x[i]);
  cr_expect_eq(wrong, 0, "%s: %d wrong for %s", form->name, wrong, okl_dtype_name(type->dtype));
  for (size_t i = 0; i < COUNT_OF(memories); ++i) okl_memory_free(memories[i]);
}

Test(short_floats, kernels_convert_every_value_and_round_once_to_nearest_even) {
  for (const format *type = formats; type < formats + COUNT_OF(formats); ++type) for_each_form(form) {
      okl_kernel *kernel = build_kernel(form->device, conversions, NULL);
      expect_conversions(form, kernel, type);
      okl_kernel_free(kernel);
    }
}

#ifdef __x86_64__
Test(short_floats, so_do_processors_with_no_instruction_for_it) {
  okl_kernel *kernel = build_kernel(serial_device(), conversions, "okl: {cpu: 'sse2'}");
  expect_conversions(&(test_form){"SSE2", serial_device()}, kernel, formats);
  okl_kernel_free(kernel);
}
#endif

Test(short_floats, nvrtc_compiles_them) { expect_compiles_for("CUDA", conversions); }
Test(short_floats, hiprtc_compiles_them) { expect_compiles_for("HIP", conversions); }

Test(short_floats, they_are_stored_anywhere_and_computed_as_floats) {
  expect_run(
      "struct cell { _Float16 mass; __bf16 heat; };\n"
      "const _Float16 table[] = {0.1, {2049}, exp(0.0), 1e6};\n"
      "int pick(float x) { return 1; } int pick(double x) { return 2; } int pick(__bf16 x) { return 3; }\n"
      "@kernel void run(long n, _Float16 a, __bf16 b, double *y) {\n"
      "  const _Float16 half = a / 2;\n"
      "  for (int block = 0; block < 1; ++block; @outer) {\n"
      "    @shared __bf16 tile[2];\n"
      "    @exclusive cell own;\n"
      "    for (int t = 0; t < 2; ++t; @inner) { tile[1 - t] = b + t; own = {half, 257}; }\n"
      "    for (int t = 0; t < 2; ++t; @inner) if (!t) {\n"
      "      y[0] = tile[0] - own.heat; y[1] = table[0]; y[2] = table[n - 2] + table[2]; y[3] = table[n];\n"
      "      y[4] = own.mass++; own.mass *= 2; y[5] = --own.mass; y[6] = sizeof(cell) + sizeof(a + a);\n"
      "      y[7] = pick(a) + 10 * pick(b) + 100 * (a > b || !a); y[8] = sqrt(a * 3) + max(a, b);\n"
      "      y[9] = (__bf16)((n - 2 << 60) + (1L << 52) + 1); y[10] = (int)half + _Float16{b} + a.bits;\n"
      "    }\n"
      "  }\n"
      "}\n",
      VALUE(3), VALUE(3.0001), VALUE(10),
      OUT(double, -245, 0x1.998p-4, 2049, INFINITY, 1.5, 4, 8, 31, 13, 0x1.02p60, 11 + 0x4200));
}

Test(short_floats, an_axpy_matches_the_host_at_any_size) {
  enum { MOST = 1003 };
  uint16_t x[MOST], y[MOST], found[MOST];
  for (int i = 0; i < MOST; ++i) x[i] = okl_half_from_real(sin(i)), y[i] = okl_half_from_real(i / 7.0);
  for_each_form(form) {
    okl_kernel *kernel =
        build_kernel(form->device,
                     "@kernel void run(int n, float a, const _Float16 *x, _Float16 *y) {\n"
                     "  for (int i = 0; i < n; ++i; @tile(256, @outer, @inner)) y[i] += a * x[i]; }",
                     NULL);
    for (const size_t *n = LIST(size_t, MOST, 37, 1, 0);; ++n) {
      okl_memory *in = guarded_memory(form->device, OKL_HALF, *n, x),
                 *out = guarded_memory(form->device, OKL_HALF, *n, y);
      assert_ok(okl_launch(kernel, *n, 0.3f, in, out));
      assert_ok(okl_memory_read(out, 0, OKL_ALL, found));
      for (size_t i = 0; i < *n; ++i)
        cr_assert_eq(found[i], okl_half_from_real(fmaf(0.3f, okl_half_to_real(x[i]), okl_half_to_real(y[i]))),
                     "%s", form->name);
      okl_memory_free(in);
      okl_memory_free(out);
      if (!*n) break;
    }
    okl_kernel_free(kernel);
  }
}

Test(short_floats, misuse_is_reported_at_its_line) {
  expect_refused(one_lane("", "_Float16 h = 1; h <<= 1;"), "4", "cannot apply '<<' to 'float' and 'int'");
  expect_refused(one_lane("", "_Float16 h = y;"), "4", "cannot convert 'double *' to '_Float16'");
  expect_refused(one_lane("", "_Float16 h; __bf16 *p = &h;"), "4",
                 "cannot convert '_Float16 *' to '__bf16 *'");
}
