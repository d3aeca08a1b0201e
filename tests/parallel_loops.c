/* The headers of parallel loops, the jumps in them, and how they nest. */
#include "tests/support/support.h"

#include <limits.h>

/* With the arguments `a` and `b`, a loop visits `count` indices from `first` on, `step` apart. */
typedef struct range {
  long a, b, first, step, count;
} range;

/* Runs a header as an @outer loop, an @inner loop and a tile. Each counts its indices and sums them. */
static void expect_ranges(const char *type, const char *header, const range *ranges, size_t range_count) {
  const char *source =
      format_text("typedef %s T;\n"
                  "#define NOTE(at) { @atomic y[at] += 1; @atomic y[at + 1] += (unsigned long)i; }\n"
                  "@kernel void run(long from, long to, unsigned long *y) {\n"
                  "  const T a = from, b = to;\n"
                  "  for (%s; @outer) for (int t = 0; t < 1; ++t; @inner) NOTE(0)\n"
                  "  for (int o = 0; o < 1; ++o; @outer) for (%s; @inner) NOTE(2)\n"
                  "  for (%s; @tile(3, @outer, @inner)) NOTE(4)\n"
                  "}\n",
                  type, header, header, header);
  for (const range *r = ranges; r < ranges + range_count; ++r) {
    unsigned long count = (unsigned long)r->count, sum = 0;
    for (unsigned long k = 0; k < count; ++k) sum += (unsigned long)r->first + k * (unsigned long)r->step;
    expect_run(source, VALUE(r->a), VALUE(r->b), OUT(unsigned long, count, sum, count, sum, count, sum));
  }
}
#define EXPECT_RANGES(type, header, ...)                                                                     \
  expect_ranges(type, header, LIST(range, __VA_ARGS__), COUNT_OF(LIST(range, __VA_ARGS__)))

Test(parallel_loops, ascending_and_descending_headers) {
  EXPECT_RANGES("int", "T i = a; i < b; ++i", {2, 9, 2, 1, 7}, {-3, 2, -3, 1, 5}, {4, 4, .count = 0},
                {5, -5, .count = 0});
  EXPECT_RANGES("int", "T i = a; b >= i; i += 3", {1, 10, 1, 3, 4}, {1, 9, 1, 3, 3}, {1, 0, .count = 0});
  EXPECT_RANGES("int", "T i = a; i > b - 10; i -= 2", {5, 9, 5, -2, 3}, {-1, 9, .count = 0});
  EXPECT_RANGES("short", "T i = a - 1; i >= 0; i--", {4, 0, 3, -1, 4}, {0, 0, .count = 0});
}

Test(parallel_loops, other_spellings_of_a_step_and_a_bound) {
  EXPECT_RANGES("int", "T i = 0; i != b; i = i + 1", {0, 5, 0, 1, 5}, {0, 0, .count = 0});
  EXPECT_RANGES("int", "T i = a; i != b; i += -1", {3, -1, 3, -1, 4});
  EXPECT_RANGES("int", "T i = 1; i < b; i = a + i", {4, 10, 1, 4, 3}, {0, 1, .count = 0});
  EXPECT_RANGES("int", "T i = b; i > 0; i += a", {-4, 10, 10, -4, 3});
}

Test(parallel_loops, the_comparison_converts_as_in_c) {
  EXPECT_RANGES("long", "int i = 0; i < b; ++i", {0, 5, 0, 1, 5}, {0, -4294967290, .count = 0});
  EXPECT_RANGES("unsigned", "int i = a; i < b; ++i", {1, 4, 1, 1, 3}, {-1, 4, .count = 0});
  EXPECT_RANGES("int", "T i = a; i < b / 2.0; ++i", {0, 7, 0, 1, 4}, {0, 6, 0, 1, 3});
  EXPECT_RANGES("int", "T i = a; i >= b / 2.0; --i", {5, 7, 5, -1, 2});
}

Test(parallel_loops, counts_are_right_at_the_limits_of_a_type) {
  EXPECT_RANGES("int", "T i = 3; i < b; ++i", {0, INT_MIN, .count = 0}, {0, 5, 3, 1, 2});
  EXPECT_RANGES("int", "T i = a; i <= b; ++i", {INT_MAX - 3, INT_MAX, INT_MAX - 3, 1, 4},
                {INT_MAX, INT_MIN, .count = 0});
  EXPECT_RANGES("int", "T i = a; i < b; i += 1 << 29", {INT_MIN, INT_MAX, INT_MIN, 1 << 29, 8});
  EXPECT_RANGES("long", "T i = a; i > b; i -= 1L << 61", {LONG_MAX, LONG_MIN, LONG_MAX, -(1L << 61), 8},
                {LONG_MIN, LONG_MAX, .count = 0});
}

Test(parallel_loops, unsigned_ranges_do_not_wrap) {
  EXPECT_RANGES("unsigned", "T i = a; i < b; ++i", {5, 3, .count = 0},
                {UINT_MAX - 2, UINT_MAX, UINT_MAX - 2, 1, 2});
  EXPECT_RANGES("size_t", "T i = a; i > b; i -= 3", {10, 0, 10, -3, 4}, {0, 10, .count = 0});
  EXPECT_RANGES("int", "size_t i = a; i < (size_t)a + b; ++i", {7, 2, 7, 1, 2}, {7, -2, .count = 0});
}

Test(parallel_loops, a_constant_empty_range_does_nothing) {
  expect_run_with("@kernel void run(int *y) {\n"
                  "  for (int b = 4; b < 4; ++b; @outer) for (int t = 0; t < 2; ++t; @inner) y[t] = 1;\n"
                  "  for (int b = 0; b < 1; ++b; @outer) {\n"
                  "    for (unsigned t = 3; t < 2; ++t; @inner) y[0] = 2;\n"
                  "    y[1] = 3;\n"
                  "  }\n"
                  "}\n",
                  LENIENT, OUT(int, 0, 3));
}

Test(parallel_loops, a_start_is_evaluated_once) {
  expect_run("@kernel void run(int *y) {\n"
             "  for (int b = 0; b < 1; ++b; @outer)\n"
             "    for (int t = y[1]; t < 4; ++t; @inner) y[t] = 10 * t;\n"
             "}\n",
             INOUT(LIST(int, 0, 1, 0, 0), LIST(int, 0, 10, 20, 30)));
}

Test(parallel_loops, the_usual_loop_is_printed_as_written) {
  const okl_listing *listing = translate("Serial",
                                         "@kernel void run(int n, int *y) {\n"
                                         "  for (int o = 0; o < n; o += 4; @outer) {\n"
                                         "    for (int e = o; e < o + 4; ++e; @inner) y[e] = 1;\n"
                                         "    for (int i = 0; i < n; ++i; @inner) y[i] = 2;\n"
                                         "  }\n"
                                         "}\n",
                                         "{okl: {vectorize: false}}");
  expect_contains(listing->source, "e_step < 4;");
  expect_contains(listing->source, "for (int i = 0");
}

/* A kernel whose third line is `code`, within a block. */
static const char *in_block(const char *code) {
  return format_text("@kernel void run(int n, int *y) {\n"
                     "  for (int b = 0; b < 2; ++b; @outer) {\n"
                     "    %s\n"
                     "  }\n"
                     "}\n",
                     code);
}

Test(parallel_loops, other_headers_are_refused) {
  static const char *const refused[][2] = {
      {"int t; t < 4; ++t", "initial value"},
      {"n = 0; n < 4; ++n", "exactly one index"},
      {"int t = 0, u = 0; t < 4; ++t", "exactly one index"},
      {"float t = 0; t < 4; ++t", "integer type"},
      {"int t = 0; ; ++t", "compare its index"},
      {"int t = 0; t * t < 4; ++t", "compare its index"},
      {"int t = 0; t != 4; t += 2", "!= only if it steps by 1"},
      {"int t = 1; t < 4; t *= 2", "++, --, += or -="},
      {"int t = 0; t < 4; t += 0.5", "by an integer"},
      {"int t = 0; t < 4; t += 0", "step by 0"},
      {"int t = 0; t < 4; --t", "towards its bound"},
      {"int t = 1; t < 4; t += t", "do not depend on its index"},
      {"int t = 0; t < y[0]++; ++t", "no side effect"},
  };
  for (size_t i = 0; i < COUNT_OF(refused); ++i)
    expect_refused(in_block(format_text("for (%s; @inner) y[0] = 1;", refused[i][0])), "3", refused[i][1]);
}

Test(parallel_loops, a_body_may_not_change_its_range) {
  expect_refused(in_block("for (int t = 0; t < 4; ++t; @inner) y[t++] = 1;"), "3", "'t' is the index");
  expect_refused(in_block("for (int t = 0; t < 4; ++t; @inner) { int *p = &t; *p = 1; }"), "3",
                 "'t' is the index");
  expect_refused(in_block("int m = n; for (int t = 0; t < m; ++t; @inner) m = 1;"), "3",
                 "'m' sets the range");
}

Test(parallel_loops, continue_ends_one_lane_or_one_block) {
  expect_run_with(
      in_block("if (b == n) continue;\n"
               "for (int t = 0; t < 3; ++t; @inner) {\n"
               "  switch (t) { case 1: continue; }\n"
               "  const int value = t + 1;\n"
               "  for (int k = 0; k < 9; ++k) { if (k == 0) continue; if (k == 3) break; y[3 * b + t] "
               "+= value; }\n"
               "}"),
      LENIENT, VALUE(0), OUT(int, 0, 0, 0, 2, 0, 6));
}

Test(parallel_loops, return_ends_the_host_code_a_block_or_a_last_lane) {
  expect_run("@kernel void run(int n, int *y) {\n"
             "  for (int b = 0; b < 3; ++b; @outer) {\n"
             "    if (b == 0) return;\n"
             "    for (int t = 0; t < 2; ++t; @inner) { if (t + b == 2) return; y[2 * b + t] = 1; }\n"
             "  }\n"
             "  if (n) return;\n"
             "  for (int i = 0; i < 6; ++i; @tile(2, @outer, @inner)) y[i] = 9;\n"
             "}\n",
             VALUE(1), OUT(int, 0, 0, 1, 0, 0, 1));
}

Test(parallel_loops, other_jumps_are_refused) {
  expect_refused(in_block("for (int t = 0; t < 4; ++t; @inner) if (y[t]) break;"), "3",
                 "'break' cannot leave");
  expect_refused(in_block("for (int t = 0; t < 4; ++t; @inner) goto out;\n out:;"), "3", "'goto' cannot");
  expect_refused(in_block("goto in;\n for (int t = 0; t < 4; ++t; @inner) { in:; }"), "3", "'goto' cannot");
  expect_refused(in_block("for (int t = 0; t < 4; ++t; @inner) return;\n y[0] = 1;"), "3", "'return' cannot");
  expect_refused(in_block("while (n) for (int t = 0; t < 4; ++t; @inner) return;"), "3", "'return' cannot");
}

Test(parallel_loops, misplaced_loops_and_declarations_are_refused) {
  expect_refused("@kernel void run(int *y) {\n  for (int t = 0; t < 4; ++t; @inner) y[t] = 1;\n}", "2:3",
                 "must be inside an @outer");
  expect_refused("@kernel void run(int *y) {}", "1", "needs an @outer loop");
  expect_refused(in_block("y[b] = 1;"), "2:3", "must hold an @inner");
  expect_refused(
      in_block("for (int t = 0; t < 4; ++t; @inner) for (int c = 0; c < 2; ++c; @outer) y[t] = c;"), "3",
      "cannot be inside an @inner");
  expect_refused(in_block("for (int t = 0; t < 4; ++t; @inner) { @shared int s[4]; }"), "3",
                 "outside @inner");
  expect_refused(
      in_block("for (int j = 0; j < 2; ++j; @inner(0)) for (int i = 0; i < 2; ++i; @inner(0)) y[i] = j;"),
      "3", "same axis");
  expect_refused(in_block("@inner for (int l = 0; l < 2; ++l) @inner for (int k = 0; k < 2; ++k)\n"
                          "@inner for (int j = 0; j < 2; ++j) @inner for (int i = 0; i < 2; ++i) y[i] = 1;"),
                 "4", "three deep");
  expect_refused(
      "void fill(int *y) {\n  for (int t = 0; t < 4; ++t; @inner) y[t] = 1;\n}\n"
      "@kernel void run(int *y) { for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner)) fill(y); }",
      "2", "not in the helper 'fill'");
}

Test(parallel_loops, validation_refuses_what_okl_forbids) {
  static const char *const invalid[][2] = {
      {"@inner for (int t = 0; t < 4; ++t) if (t) continue;", "'continue' cannot"},
      {"if (b) continue; @inner for (int t = 0; t < 4; ++t);", "'continue' cannot"},
      {"@inner for (int t = 4; t < 2 * 2; ++t);", "always empty"},
      {"@shared int s[1]; s[0] = 0; @inner for (int t = 0; t < 4; ++t);", "'s' cannot be used outside"},
      {"@exclusive int e; e = 0; @inner for (int t = 0; t < 4; ++t);", "'e' cannot be used outside"},
      {"@inner for (int t = 0; t < 4; ++t); @tile(2, @inner, @inner) for (int t = 0; t < 4; ++t);",
       "as many @inner"},
      {"@inner for (int t = 0; t < 4; ++t); @tile(2, @outer, @inner) for (int t = 0; t < 4; ++t);",
       "as many @outer"},
  };
  for (size_t i = 0; i < COUNT_OF(invalid); ++i) {
    expect_refused(in_block(invalid[i][0]), "3", invalid[i][1]);
    translate("Serial", in_block(invalid[i][0]), LENIENT);
  }
  expect_run(in_block("const int none = 0; @inner for (int t = 0; t < none; ++t) y[t] = 1;"), VALUE(0),
             OUT(int, 0));
}

Test(parallel_loops, without_validation_a_kernel_may_lack_either_loop) {
  expect_run_with(in_block("y[b] += n;"), LENIENT, VALUE(3), OUT(int, 3, 3));
  expect_run_with("@kernel void run(int n, int *y) { for (int i = 1; i < n; ++i) y[i] += y[i - 1]; }",
                  LENIENT, VALUE(3), INOUT(LIST(int, 1, 2, 3), LIST(int, 1, 3, 6)));
}

Test(parallel_loops, placement_is_checked_in_the_whole_file) {
  const char *run = in_block("for (int t = 0; t < 4; ++t; @inner) y[t] = 1;");
  expect_refused(format_text("@kernel void other(int *y) { @inner for (int t = 0; t < 4; ++t); }\n%s", run),
                 "1", "must be inside an @outer");
  expect_refused(format_text("void unused(void) { @shared int s[4]; }\n%s", run), "1",
                 "must be declared inside @outer");
}

Test(parallel_loops, declarations_and_guards_between_outer_loops_go_into_the_block) {
  expect_run(in_block("const int row = 3 * b, width = n + 1; @shared int s[2];\n"
                      "if (b != 0) for (int c = 0; c < width; ++c; @outer) {\n"
                      "  for (int t = 0; t < 2; ++t; @inner) s[t] = row + c + t;\n"
                      "  for (int t = 0; t < 1; ++t; @inner) y[row + c] = s[0] * s[1];\n"
                      "}"),
             VALUE(2), OUT(int, 0, 0, 0, 12, 20, 30));
  expect_run(
      in_block(
          "if (n) for (int c = 0; c < 6 / n; ++c; @outer) for (int t = 0; t < 1; ++t; @inner) y[c] = 1;"),
      VALUE(0), OUT(int, 0));
}

Test(parallel_loops, outer_loops_that_cannot_join_the_grid_still_run) {
  expect_run(
      in_block("for (int c = 0; c <= b; ++c; @outer) for (int t = 0; t < 1; ++t; @inner) y[2 * b + c] += 1;\n"
               "for (int c = 0; c < 2; ++c; @outer) for (int t = 0; t < 1; ++t; @inner) y[2 * b + c] += 10;"),
      VALUE(0), OUT(int, 11, 10, 11, 11));
  expect_run(in_block("@outer for (int c = 0; c < 2; ++c) @outer for (int d = 0; d < 1; ++d)\n"
                      "@outer for (int e = 0; e < 2; ++e) @inner for (int t = 0; t < 1; ++t)\n"
                      "  y[4 * b + 2 * c + e] = b + c + e;"),
             VALUE(0), OUT(int, 0, 1, 1, 2, 1, 2, 2, 3));
}

Test(parallel_loops, axis_numbers_may_go_against_the_nesting) {
  expect_run(
      in_block(
          "@exclusive int e;\n"
          "for (int i = 0; i < 3; ++i; @inner(0)) for (int j = 0; j < 2; ++j; @inner(1)) e = 10 * j + i;\n"
          "for (int j = 0; j < 2; ++j; @inner) for (int i = 0; i < 3; ++i; @inner) if (b) y[3 * j + i] = e;"),
      VALUE(0), OUT(int, 0, 1, 2, 10, 11, 12));
}

Test(parallel_loops, statements_between_inner_loops_run_once_for_their_level) {
  expect_run(in_block("if (b) for (int j = 0; j < 2; ++j; @inner) {\n"
                      "  const int row = 3 * j, width = j + 1;\n"
                      "  y[row + 2] += 5;\n"
                      "  for (int i = 0; i < width; ++i; @inner) y[row + i] += 1;\n"
                      "  for (int i = 0; i < 2; ++i; @inner) y[row + i] += 10;\n"
                      "}"),
             VALUE(0), OUT(int, 11, 10, 5, 11, 11, 5));
  expect_run(in_block("if (b) for (int j = 0; j < 2; ++j; @inner) {\n"
                      "  const int pivot = y[2 * j];\n"
                      "  for (int i = 0; i < 2; ++i; @inner) y[2 * j + i] /= pivot;\n"
                      "}"),
             VALUE(0), INOUT(LIST(int, 2, 6, 3, 12), LIST(int, 1, 3, 1, 4)));
}

/* Sums an exclusive, set to the lane's number plus one, over the lanes of two loops with this bound. */
static const char *keeping_lanes(const char *attribute, const char *around, const char *bound) {
  return format_text("@kernel void run(int n, const int *x, int *y) {\n"
                     "  %s for (int b = 0; b < 3; ++b; @outer) {\n"
                     "    @exclusive int e;\n"
                     "    %s {\n"
                     "      for (int t = 0; t < %s; ++t; @inner) e = t + 1;\n"
                     "      for (int t = 0; t < %s; ++t; @inner) @atomic y[b] += e;\n"
                     "    }\n"
                     "  }\n"
                     "}\n",
                     attribute, around, bound, bound);
}

Test(parallel_loops, the_block_is_as_large_as_a_bound_on_its_counts) {
  expect_run(keeping_lanes("", "const int m = n + 1;", "m"), VALUE(2), IN(int, 0), OUT(int, 6, 6, 6));
  expect_run(keeping_lanes("", "", "2 * b + 1"), VALUE(0), IN(int, 0), OUT(int, 1, 6, 15));
  expect_run(keeping_lanes("", "", "min(x[b], n)"), VALUE(3), IN(int, 1, 2, 9), OUT(int, 1, 3, 6));
  expect_run(keeping_lanes("", "", "(x[b] < 2 ? x[b] : 2)"), VALUE(0), IN(int, 1, 2, 9), OUT(int, 1, 3, 3));
  expect_run(keeping_lanes("", "for (int h = n; h > 0; h /= 2)", "h"), VALUE(4), IN(int, 0),
             OUT(int, 14, 14, 14));
  expect_run(keeping_lanes("", "const int m = min(x[b], 3);", "m"), VALUE(0), IN(int, 1, 2, 9),
             OUT(int, 1, 3, 6));
  expect_run(keeping_lanes("", "if (n)", "4 / n"), VALUE(0), IN(int, 0), OUT(int, 0, 0, 0));
}

Test(parallel_loops, an_inclusive_unsigned_range_has_a_constant_count) {
  expect_run(in_block("const size_t o = 3 * (size_t)b + y[6]; @exclusive int e;\n"
                      "for (size_t t = o; t <= o + 3 - 1; ++t; @inner) e = t;\n"
                      "for (size_t t = o; t <= o + 3 - 1; ++t; @inner) y[t] = e;"),
             VALUE(0), OUT(int, 0, 1, 2, 3, 4, 5, 0));
}

Test(parallel_loops, max_inner_dims_bounds_a_count_from_memory) {
  expect_refused(keeping_lanes("", "", "x[b]"), "3", "@max_inner_dims");
  expect_run(keeping_lanes("@max_inner_dims(4)", "", "x[b]"), VALUE(0), IN(int, 1, 4, 1000),
             OUT(int, 1, 10, 10));
  expect_run(keeping_lanes("@max_inner_dims(4)", "", "min(x[b], n)"), VALUE(INT_MAX), IN(int, 1, 4, 2),
             OUT(int, 1, 10, 3));
  expect_run(keeping_lanes("@max_inner_dims(4)", "", "n"), VALUE(100), IN(int, 0),
             OUT(int, 5050, 5050, 5050));
}
