/* @shared arrays whose sizes only a launch knows. */
#include "tests/support/support.h"

#include <limits.h>

/* Each block passes a table of `rows` by `n` through arrays of every kind, and sums its columns backwards. */
static const char mixed[] =
    "double column(int rows, int n, const double table[][n], int t) {\n"
    "  double sum = 0;\n"
    "  for (int r = 0; r < rows; ++r) sum += table[r][t];\n"
    "  return sum;\n"
    "}\n"
    "@kernel void run(int rows, int n, double *y) {\n"
    "  const int odd = 2 * n + 1;\n"
    "  for (int b = 0; b < 3; ++b; @outer) {\n"
    "    const int pairs = n;\n"
    "    @shared char bytes[odd];\n"
    "    @shared double table[rows][n];\n"
    "    @shared short fixed[3], middle[2][pairs][3];\n"
    "    @shared float4 wide[n];\n"
    "    @shared int flat[2 * n] @dim(2, n);\n"
    "    @exclusive int own;\n"
    "    for (int t = 0; t < n; ++t; @inner) {\n"
    "      for (int r = 0; r < rows; ++r) table[r][t] = r + t;\n"
    "      bytes[2 * t + 2] = t % 100, middle[1][t][2] = t, wide[t].w = b, flat(1, t) = 7, own = t;\n"
    "      if (t == 0) fixed[2] = sizeof table / sizeof **table;\n"
    "    }\n"
    "    for (int t = 0; t < n; ++t; @inner) {\n"
    "      const int u = n - 1 - own;\n"
    "      y[n * b + t] = column(rows, n, table, u) + bytes[2 * u + 2] + middle[1][u][2] + wide[u].w +\n"
    "                     flat(1, u) + fixed[2];\n"
    "    }\n"
    "  }\n"
    "}\n";

static void expect_mixed(int rows, int n) {
  double y[3 * 200] = {0};
  for (int b = 0; b < 3; ++b)
    for (int u = 0; u < n; ++u) {
      int column = rows * (rows - 1) / 2 + rows * u;
      y[n * b + n - 1 - u] = column + u % 100 + u + b + 7 + rows * n;
    }
  expect_run(mixed, VALUE(rows), VALUE(n), OUT_ARRAY(y));
}

Test(shared_sizes, arrays_of_every_shape_lie_apart) {
  expect_mixed(0, 0);
  expect_mixed(1, 1);
  expect_mixed(0, 37);
  expect_mixed(90, 37);
}

static const char *with_array(const char *declaration) {
  return format_text("@kernel void run(int blocks, int n, long m, int *y) {\n"
                     "  for (int b = 0; b < blocks; ++b; @outer) {\n"
                     "    %s\n"
                     "    for (int t = 0; t < 4; ++t; @inner) ((int *)s)[n - 1 - t] = t;\n"
                     "    for (int t = 0; t < 4; ++t; @inner) y[4 * b + t] = ((int *)s)[n - 4 + t];\n"
                     "  }\n"
                     "}\n",
                     declaration);
}

Test(shared_sizes, a_cpu_takes_more_than_a_stack_holds_and_keeps_its_vectors) {
  leave_out(GPU_MODES);
  const char *source = with_array("@shared int s[n];");
  expect_run(source, VALUE(2), VALUE(5 << 20), VALUE(0), OUT(int, 3, 2, 1, 0, 3, 2, 1, 0));
  const char *explanation = translate("Serial", source, "okl: {vectorize: true, cpu: 'avx2'}")->explanation;
  expect_contains(explanation, "4:5: vectorised");
  expect_contains(explanation, "5:5: vectorised");
}

Test(shared_sizes, a_bad_size_fails_a_launch_that_has_blocks) {
  const char *negative = ":3:17: the size of the @shared array 's' is negative", *large = "is 2 GiB or more";
  for_each_device(device) {
    okl_kernel *kernel = build_kernel(device, with_array("@shared int s[n * n * n][m];"), NULL);
    expect_error(okl_launch(kernel, 1, -1, 1, NULL), OKL_ERROR_LAUNCH, negative);
    expect_error(okl_launch(kernel, 1, -4, -4, NULL), OKL_ERROR_LAUNCH, negative);
    expect_error(okl_launch(kernel, 1, 1 << 16, 1, NULL), OKL_ERROR_LAUNCH, large);
    expect_error(okl_launch(kernel, 1, 4, 1L << 62, NULL), OKL_ERROR_LAUNCH, large);
    expect_error(okl_launch(kernel, 1, INT_MAX, LONG_MAX, NULL), OKL_ERROR_LAUNCH, large);
    if (okl_device_describe(device).separate_memory)
      expect_error(okl_launch(kernel, 1, 4, 1 << 22, NULL), OKL_ERROR_LAUNCH,
                   "needs 1073741824 bytes of @shared storage, but the device allows");
    assert_ok(okl_launch(kernel, 0, -1, 1, NULL));
    okl_kernel_free(kernel);
  }
}

Test(shared_sizes, a_size_that_the_host_cannot_know_is_refused) {
  const char *const arrays[] = {"@shared int s[n + y[0]];", "@shared int s[2][n + b];",
                                "int k = n; k += 2; @shared int s[k];",
                                "for (int k = 1; k < 3; ++k) { @shared int r[k]; } @shared int s[n];"};
  for (size_t i = 0; i < COUNT_OF(arrays); ++i)
    expect_refused(with_array(arrays[i]), "3", "its size must be known before the launch");
}
