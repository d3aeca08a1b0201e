/* Code outside @outer: what the host runs, what it hands to a launch, and what it refuses. */
#include "tests/support/support.h"

#include <criterion/redirect.h>

/* One launch of one lane. */
#define ONCE(statement)                                                                                      \
  "for (int b = 0; b < 1; ++b; @outer) for (int t = 0; t < 1; ++t; @inner) { " statement " }\n"

static void expect_launch_failure(const char *source, int n, const char *place, const char *words) {
  for_each_form(form) {
    okl_kernel *kernel = build_kernel(form->device, source, NULL);
    okl_memory *y = guarded_memory(form->device, OKL_INT32, 4, NULL);
    expect_error(okl_launch(kernel, n, y), OKL_ERROR_LAUNCH, words);
    expect_contains(okl_error_message(), place);
    assert_ok(okl_launch(kernel, 1, y));
    okl_memory_free(y);
    okl_kernel_free(kernel);
  }
}

/* clang-format off */

Test(host_code, locals_and_changed_arguments_reach_the_launch) {
  expect_run("@kernel void run(int n, float a, double *y) {\n"
             "  const int known = 7;\n"
             "  unsigned char wrapped = n * 100;\n"
             "  const double root = sqrt(a * 4.0) + max(n, 2);\n"
             "  n -= 10;\n"
             "  const long quarter = n / 4, rest = n % 4, top = (unsigned)n >> 28;\n"
             ONCE("y[0] = known; y[1] = wrapped; y[2] = root; y[3] = quarter; y[4] = rest; y[5] = top;")
             "}",
             VALUE(3), VALUE(2.25f), OUT(double, 7, 44, 6, -1, -3, 15));
}

Test(host_code, loops_and_branches_choose_the_launches) {
  expect_run("@kernel void run(int n, int *y) {\n"
             "  int k = 0;\n"
             "  for (int i = 0, j = n; ; ++i, --j) {\n"
             "    if (i == 1 || !(j != 3)) continue;\n"
             "    if (i >= j && n > 0.5) break;\n"
             ONCE("y[k] = 10 * i + j;")
             "    k++;\n"
             "  }\n"
             "  do { " ONCE("y[k] = -k;") " } while (++k < 4);\n"
             "  if (n <= 6) return;\n"
             ONCE("y[4] = 1;")
             "}",
             VALUE(6), OUT(int, 6, 24, -2, -3, 0));
}

Test(host_code, switch_and_goto_jump_around_launches) {
  const char *source = "@kernel void run(int n, int *y) {\n"
                       "again:\n"
                       "  switch (n) {\n"
                       "  case -1: " ONCE("y[0] += 1;")
                       "  case 2: " ONCE("y[1] += 1;") " break;\n"
                       "  default: n = 2; " ONCE("y[2] += 1;") " goto again;\n"
                       "  }\n"
                       "}";
  expect_run(source, VALUE(-1), OUT(int, 1, 1, 0));
  expect_run(source, VALUE(9), OUT(int, 0, 1, 1));
}

Test(host_code, pointers_are_offset_swapped_and_tested) {
  expect_run("void swap(int *&a, int *&b) { int *old = a; a = b; b = old; }\n"
             "@kernel void run(const int *absent, int *x, int *y) {\n"
             "  int *from = x, *to = y;\n"
             "  for (int pass = 0; pass < 3; ++pass) { " ONCE("*to = *from + 1;") " swap(from, to); }\n"
             "  int *last = &y[3] - 1;\n"
             "  const int facts = (last - y) + 10 * !absent + 100 * (last > y) + (x ? 1000 : 0);\n"
             ONCE("*last = facts;")
             "}",
             VALUE(NULL), OUT(int, 2), OUT(int, 3, 0, 1112));
}

Test(host_code, helpers_take_values_pointers_and_structs) {
  expect_run("struct range { short first; long end; };\n"
             "int add(int a, int b) { return a + b; }\n"
             "void twice(int *v) { *v *= 2; }\n"
             "range widen(range r, int by) { r.first -= by; r.end += by; return r; }\n"
             "@kernel void run(int n, int *y) {\n"
             "  twice(&n);\n"
             "  const range r = {1, add(1, add(n, 2))}, wide = widen(widen(r, 1), 2);\n"
             ONCE("y[0] = r.end; y[1] = wide.first; y[2] = wide.end;")
             "}",
             VALUE(3), OUT(int, 9, -2, 12));
}

Test(host_code, a_tree_of_helpers_is_not_expanded) {
  const char *source = "int f0(int v) { return v + 1; }\n";
  for (int i = 1; i <= 40; ++i)
    source = format_text("%sint f%d(int v) { return v > 0 ? f%d(v) : f%d(-v); }\n", source, i, i - 1, i - 1);
  expect_run(format_text("%s@kernel void run(int n, int *y) { const int v = f40(n); " ONCE("*y = v;") "}", source),
             VALUE(-4), OUT(int, 5));
}

Test(host_code, tables_arrays_and_struct_parameters_give_extents) {
  const struct { char tag; int sizes[2]; } shape = {1, {2, 3}};
  expect_run("typedef struct { char tag; int sizes[2]; } shape;\n"
             "const short table[][2] = {{1, 2}, {[1] = -5}};\n"
             "@kernel void run(const shape s, int *y) {\n"
             "  int local[3] = {table[s.tag][1], table[s.tag][0] + 4};\n"
             "  for (int b = 0; b < s.sizes[s.tag]; ++b; @outer)\n"
             "    for (int t = 0; t < 1; ++t; @inner) y[b] = local[b] + s.sizes[0];\n"
             "}",
             VALUE(okl_arg_bytes(&shape, sizeof shape)), OUT(int, -3, 6, 2, 0));
}

Test(host_code, an_empty_range_launches_nothing_but_an_empty_block_runs) {
  const char *source = "@kernel void run(int blocks, int lanes, int *y) {\n"
                       "  for (int a = 0; a < blocks; ++a; @outer)\n"
                       "    for (int b = 0; b < 1 / blocks; ++b; @outer) {\n"
                       "      y[0] = 1;\n"
                       "      for (int t = 0; t < lanes; ++t; @inner) y[1] = 1;\n"
                       "    }\n"
                       "}";
  expect_run(source, VALUE(0), VALUE(1), OUT(int, 0, 0));
  expect_run(source, VALUE(1), VALUE(-3), OUT(int, 1, 0));
}

Test(host_code, printf_prints_before_the_launch, .init = cr_redirect_stdout) {
  okl_kernel *kernel = build_kernel(test_forms()->device,
                                    "@kernel void run(long n, float a) {\n"
                                    "  printf(\"%s %ld %03x %.1f%%\\n\", \"5%\", n, 255, a);\n" ONCE("") "}",
                                    NULL);
  assert_ok(okl_launch(kernel, -5000000000, 1.5f));
  fflush(stdout);
  cr_expect_stdout_eq_str("5% -5000000000 0ff 1.5%\n");
  okl_kernel_free(kernel);
}

Test(host_code, device_memory_is_refused_at_the_access) {
  expect_refused("@kernel void run(int *y) {\n  y[0] = 1;\n" ONCE("") "}", "2", "device memory");
  expect_refused("int first(const int *p) {\n  return *p;\n}\n"
                 "@kernel void run(int *y) { const int n = first(y + 1);\n" ONCE("*y = n;") "}",
                 "2", "device memory");
}

Test(host_code, a_launch_gets_pointers_to_tables_and_aggregates_of_pointers) {
  expect_run("const int weights[2][2] = {{1, 2}, {3, 4}};\n"
             "struct view { int *data; int stride; };\n"
             "@kernel void run(int n, int *y) {\n"
             "  for (int stage = 0; stage < 2;) {\n"
             "    const int *row = weights[stage], *last = row + 1, *count = &n;\n"
             "    const view out = {y + stage, n};\n"
             "    ++stage;\n"
             ONCE("out.data[0] = *row;") ONCE("out.data[out.stride] = *last * *count;")
             "  }\n"
             "}",
             VALUE(2), OUT(int, 1, 3, 4, 8));
}

Test(host_code, host_pointers_that_change_cannot_reach_a_launch) {
  expect_refused("@kernel void run(int *y) { int a[2] = {0}, *p = a; ++p;\n" ONCE("*y = *p;") "}",
                 "2", "'p' points at the host's storage");
  expect_refused("@kernel void run(int *y) { int *both[2]; both[1] = y;\n" ONCE("*both[1] = 1;") "}",
                 "2", "'both' holds pointers");
}

Test(host_code, what_the_host_cannot_run_is_refused) {
  expect_refused("int f(int n) {\n  return n ? f(n - 1) : 0; }\n"
                 "@kernel void run(int n) { n = f(n);" ONCE("") "}", "2", "recurs");
  expect_refused("@kernel void run(int n) {\n  double big[100000];\n" ONCE("") "}", "2", "64 KiB");
  expect_refused("@kernel void run(int n) {\n  double a[n];\n" ONCE("") "}", "2", "constant size");
  expect_refused("@kernel void run(int *y) {\n  long at = (long)y;\n" ONCE("") "}", "2", "into an integer");
}

Test(host_code, failures_at_launch_name_their_line) {
  expect_launch_failure("@kernel void run(int n, int *y) {\n  const int q = 8 / n;\n" ONCE("*y = q;") "}",
                        0, ":2:", "division by zero");
  expect_launch_failure("@kernel void run(int n, int *y) {\n"
                        "  for (int b = 0; b < 4; b += n; @outer) for (int t = 0; t < 1; ++t; @inner) y[b] = 1;\n}",
                        0, ":2:", "step of zero");
  expect_launch_failure("@kernel void run(int n, int *y) { int a[2];\n  a[n] = 1;\n" ONCE("") "}",
                        2, ":2:", "outside the host code's own variables");
  expect_launch_failure("@kernel void run(int n, int *y) { int a[2], *p; p = n ? y : a;\n" ONCE("*y = *p;") "}",
                        0, ":2:", "'p' does not point into device memory");
  expect_launch_failure("@kernel void run(int n, int *y) {\n  for (int b = 0; b < 1; ++b; @outer)\n"
                        "  for (int s = 0; s < n; ++s; @inner) for (int t = 0; t < n; ++t; @inner) y[t] = s;\n}",
                        1 << 16, ":2:", "too many");
}
