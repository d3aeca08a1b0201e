/* @tile. tests/parallel_loops.c also runs each form of header as a tile. */
#include "tests/support/support.h"

static const char *kernel_of(const char *body) {
  return format_text("@kernel void run(int n, int *y) {\n  %s\n}\n", body);
}

Test(tiles, the_last_tile_is_ragged) {
  const char *source = kernel_of("for (int i = 0; i < n; ++i; @tile(2 * 2, @outer, @inner)) y[i] += i + 1;");
  expect_run(source, VALUE(5), OUT(int, 1, 2, 3, 4, 5));
  expect_run(source, VALUE(4), OUT(int, 1, 2, 3, 4));
  expect_run(source, VALUE(-1), OUT(int, 0));
}

Test(tiles, a_ragged_tile_has_a_smaller_count_and_no_guard) {
  const char *source = kernel_of("for (int i = 0; i < n; ++i; @tile(16, @outer, @inner)) y[i] = 1;");
  expect_contains(translate("Serial", source, "{okl: {vectorize: false}}")->source, "(16, n - i_tile * 16)");
}

Test(tiles, the_size_may_be_an_argument) {
  const char *source = kernel_of("for (int i = 6; i >= 0; i -= 2; @tile(n, @outer, @inner)) y[i] += i;");
  expect_run(source, VALUE(3), OUT(int, 0, 0, 2, 0, 4, 0, 6));
  expect_run(source, VALUE(100), OUT(int, 0, 0, 2, 0, 4, 0, 6));
}

Test(tiles, a_size_must_be_positive) {
  expect_refused(kernel_of("for (int i = 0; i < n; ++i; @tile(2 - 2, @outer, @inner)) y[i] = 1;"), "2",
                 "positive");
  for_each_form(form) {
    okl_kernel *kernel = build_kernel(
        form->device, kernel_of("for (int i = 0; i < 4; ++i; @tile(n, @outer, @inner)) y[i] = 1;"), NULL);
    cr_expect_neq(okl_launch(kernel, -2, NULL), OKL_OK);
    expect_contains(okl_error_message(), ":2:");
    okl_kernel_free(kernel);
  }
}

Test(tiles, unchecked_tiles_run_whole) {
  expect_run(kernel_of("for (int i = 0; i < n; ++i; @tile(2, @outer, @inner, check = false))\n"
                       "  for (int k = 0; k < n; ++k; @tile(5, check = false)) y[i] += k;"),
             VALUE(3), OUT(int, 10, 10, 10, 10));
}

Test(tiles, nested_tiles_make_a_grid_of_blocks) {
  expect_run(
      kernel_of(
          "for (int k = 0; k < 2; ++k; @tile(2, @outer, @inner))\n"
          "  for (int j = 0; j < n; ++j; @tile(2, @outer, @inner)) {\n"
          "    const int row = 2 * (n * k + j);\n"
          "    if (j != 1) for (int i = 1; i >= 0; --i; @tile(4, @outer, @inner)) y[row + i] += row + i;\n"
          "  }"),
      VALUE(3), OUT(int, 0, 1, 0, 0, 4, 5, 6, 7, 0, 0, 10, 11));
}

Test(tiles, continue_may_guard_a_nested_tile) {
  expect_run_with(kernel_of("for (int j = 0; j < n; ++j; @tile(2, @outer, @inner)) {\n"
                            "  if (j == 1) continue;\n"
                            "  for (int i = 0; i < 2; ++i; @tile(2, @outer, @inner)) y[2 * j + i] += 1;\n"
                            "}"),
                  LENIENT, VALUE(3), OUT(int, 1, 1, 0, 0, 1, 1));
}

Test(tiles, a_nested_tile_that_cannot_join_the_grid_still_runs) {
  expect_run(kernel_of("for (int j = 0; j < n; ++j; @tile(2, @outer, @inner)) {\n"
                       "  y[4 * j + 3] += 7;\n"
                       "  for (int i = 0; i <= j; ++i; @tile(2, @outer, @inner)) y[4 * j + i] += 1;\n"
                       "}"),
             VALUE(3), OUT(int, 1, 0, 0, 7, 1, 1, 0, 7, 1, 1, 1, 7));
}

Test(tiles, one_half_may_be_a_plain_loop) {
  expect_run(
      kernel_of(
          "for (int j = 0; j < n; ++j; @tile(2, @outer))\n"
          "  for (int i = 0; i < 3; ++i; @tile(2, @inner)) { if (i == j) continue; y[3 * j + i] += 1; }"),
      VALUE(3), OUT(int, 0, 1, 1, 1, 0, 1, 1, 1, 0));
  expect_refused(kernel_of("for (int j = 0; j < n; ++j; @tile(2, @outer)) { if (j) break;\n"
                           "  for (int i = 0; i < 3; ++i; @inner) y[i] = 1; }"),
                 "2", "'break' cannot leave");
}

Test(tiles, both_halves_may_be_of_one_kind) {
  expect_run(kernel_of("for (int j = 0; j < n; ++j; @tile(2, @outer, @outer))\n"
                       "  for (int i = 0; i < 3; ++i; @tile(2, @inner, @inner)) y[3 * j + i] += i + j;"),
             VALUE(3), OUT(int, 0, 1, 2, 1, 2, 3, 2, 3, 4));
}

Test(tiles, break_and_continue_in_a_plain_tile_belong_to_the_whole_loop) {
  expect_run(
      "int sum(int n) {\n"
      "  int s = 0;\n"
      "  for (int k = 0; k < 20; ++k; @tile(3)) { if (k == 1) continue; if (k == n) break; s += k; }\n"
      "  return s;\n"
      "}\n"
      "@kernel void run(int *y) { for (int i = 0; i < 2; ++i; @tile(2, @outer, @inner)) y[i] = sum(4 + i); }",
      OUT(int, 5, 9));
}
