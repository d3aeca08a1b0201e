/* okl_compare. */
#include "okl/compare.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>

static okl_difference compare(okl_dtype dtype, const void *expected, const void *actual, size_t bytes,
                              const okl_tolerance *tolerance) {
  okl_element element;
  okl_difference found;
  assert_ok(okl_element_of_dtype(dtype, &element));
  assert_ok(okl_compare(&element, expected, actual, bytes, tolerance, &found));
  return found;
}

#define disagreements(dtype, expected, actual)                                                               \
  compare(dtype, expected, actual, sizeof(expected), NULL).disagreements

Test(comparing, reals_may_differ_by_rounding_at_any_scale) {
  cr_expect_eq(disagreements(OKL_FLOAT, LIST(float, 1e-30f, 2e-30f), LIST(float, 1.0001e-30f, 2e-30f)), 0);
  cr_expect_eq(disagreements(OKL_FLOAT, LIST(float, 1e-30f, 2e-30f), LIST(float, 1.01e-30f, 2e-30f)), 1);
  cr_expect_eq(disagreements(OKL_DOUBLE, LIST(double, 1, 5e-324), LIST(double, 1.000001, 5e-324)), 1);
  cr_expect_eq(disagreements(OKL_HALF, LIST(uint16_t, 0x3c00, 0x3c00), LIST(uint16_t, 0x3c01, 0x3c10)), 1);
  cr_expect_eq(disagreements(OKL_BFLOAT16, LIST(uint16_t, 0x3f80, 0x3f80), LIST(uint16_t, 0x3f81, 0x3f90)),
               1);
  cr_expect_eq(disagreements(OKL_COMPLEX_DOUBLE, LIST(double, 1, 2, 3, 0), LIST(double, 1, 2.1, 3, 1e-16)),
               1);
}

Test(comparing, a_sum_that_cancels_is_judged_by_its_neighbours_but_not_by_sentinels) {
  cr_expect_eq(disagreements(OKL_DOUBLE, LIST(double, 3, 1e-17, -2), LIST(double, 3, -4e-16, -2)), 0);
  cr_expect_eq(
      disagreements(OKL_DOUBLE, LIST(double, 1e30, 1e30, 1e30, 2), LIST(double, 1e30, 1e30, 1e30, 3)), 1);
}

Test(comparing, nans_agree_only_with_nans_and_infinities_with_themselves) {
  cr_expect_eq(disagreements(OKL_FLOAT, LIST(float, NAN, INFINITY, 0.0f), LIST(float, -NAN, INFINITY, -0.0f)),
               0);
  cr_expect_eq(disagreements(OKL_FLOAT, LIST(float, NAN, 1, INFINITY, INFINITY),
                             LIST(float, 1, NAN, 3e38f, -INFINITY)),
               4);
}

Test(comparing, integers_must_be_equal_whatever_the_tolerance) {
  okl_difference found = compare(OKL_INT64, LIST(int64_t, 5, INT64_MIN), LIST(int64_t, 5, INT64_MIN + 1), 16,
                                 &(okl_tolerance){1, 10});
  cr_expect(found.disagreements == 1 && found.index == 1 && found.largest == 1);
  cr_expect_str_eq(found.actual, "-9223372036854775807");
  cr_expect(compare(OKL_INT8, LIST(int8_t, -1), LIST(int8_t, 1), 1, NULL).largest == 2);
}

Test(comparing, the_largest_disagreement_outranks_a_larger_agreement) {
  const double expected[] = {1e12, 1, 2, 3, 1e13}, actual[] = {1e12 + 8, 1.5, 3, 3, 1e13 + 9};
  okl_difference found = compare(OKL_DOUBLE, expected, actual, sizeof expected, NULL);
  cr_expect(found.disagreements == 2 && found.index == 2 && found.largest == 1);
  found = compare(OKL_DOUBLE, expected, actual, sizeof expected, &(okl_tolerance){0, 9});
  cr_expect(found.disagreements == 0 && found.index == 4 && found.largest == 9);
}

Test(comparing, a_struct_is_compared_member_by_member_without_its_padding) {
  typedef struct {
    struct {
      double mass;
      char kind;
    } parts[2];
    char flag;
    float v[2];
  } body;
  okl_kernel *kernel =
      build_kernel(serial_device(),
                   "struct part { double mass; char kind; };\n"
                   "struct body { part parts[2]; char flag; float v[2]; };\n"
                   "@kernel void run(body *b) {\n"
                   "  for (int i = 0; i < 2; ++i; @tile(2, @outer, @inner)) b[i].flag = 1;\n}",
                   NULL);
  okl_element element;
  assert_ok(okl_element_of_parameter(kernel, 0, &element));
  body pair[2][2];
  for (int side = 0; side < 2; ++side) {
    memset(pair[side], side, sizeof pair[side]);
    for (body *b = pair[side]; b < pair[side] + 2; ++b) {
      b->parts[0].mass = b->parts[1].mass = 1 + side * 1e-12;
      b->parts[0].kind = b->parts[1].kind = b->flag = 7;
      b->v[0] = b->v[1] = 2;
    }
  }
  pair[1][1].flag = 9;
  okl_difference found;
  assert_ok(okl_compare(&element, pair[0], pair[1], sizeof *pair, NULL, &found));
  cr_expect(found.disagreements == 1 && found.index == 1 && found.number == 4 && found.largest == 2);
  element.runs[0].count = 100;
  expect_error(okl_compare(&element, pair[0], pair[1], sizeof *pair, NULL, &found), OKL_ERROR_ARGUMENT,
               "inside it");
  okl_kernel_free(kernel);
}

Test(comparing, random_sums_agree_in_either_order_and_not_with_a_term_missing) {
  enum { ROWS = 32, TERMS = 4096 };
  unsigned short seed[3] = {7};
  for (int trial = 0; trial < 20; ++trial) {
    float terms[TERMS], up[ROWS] = {0}, down[ROWS] = {0}, cut[ROWS], scale = ldexpf(1, 8 * trial - 80);
    for (int row = 0; row < ROWS; ++row) {
      for (int i = 0; i < TERMS; ++i)
        up[row] += terms[i] = scale * (float)(erand48(seed) - 0.5 * (trial % 2));
      for (int i = TERMS - 1; i >= 0; --i) down[row] += terms[i];
      cut[row] = up[row] - terms[0] - terms[1] - terms[2];
    }
    cr_expect_eq(disagreements(OKL_FLOAT, up, down), 0, "trial %d", trial);
    cr_expect_gt(disagreements(OKL_FLOAT, up, cut), 0, "trial %d", trial);
  }
}
