/* @layout in kernels. */
#include "tests/support/support.h"

#include <pthread.h>

Test(kernel_layouts, tiles_and_shares_view_a_parameter) {
  int a[48];
  for (int i = 0; i < 48; ++i) a[i] = i + 1;
  int after[48];
  memcpy(after, a, sizeof a);
  after[24] = after[36] = 0;
  expect_run("@kernel void run(int *a @layout((m, 8):(1, m)), int m, int *y @dim(6, 4) @dimOrder(1, 0)) {\n"
             "  for (int b = 1; b < 2; ++b; @outer) {\n"
             "    @layout t = tile(a, (3, 4), (0, b));\n"
             "    for (int w = 0; w < 6; ++w; @inner) {\n"
             "      @layout mine = partition(t, (3, 2), w);\n"
             "      @layout out = partition(tile(y, (3, 4), 0), (3, 2), w);\n"
             "      for (int i = 0; i < @size(mine); ++i) out(i) = mine(i);\n"
             "    }\n"
             "    for (int i = 0; i < 3; ++i; @inner) {\n"
             "      @layout column = tile(t, (3, 1), (0, 1));\n"
             "      @layout first = partition(t, (3, 2), (0, 0));\n"
             "      y(3, i) = column(i);\n"
             "      if (i < 2) first(0, i) = 0;\n"
             "} } }",
             INOUT_ARRAY(a, after), VALUE(6),
             OUT(int, 25, 31, 37, 43, 26, 32, 38, 44, 27, 33, 39, 45, 31, 32, 33));
}

Test(kernel_layouts, layouts_go_wherever_dim_does_and_give_plain_indices_too) {
  expect_values(
      "#define TWO (1 + 1)\n"
      "namespace maps { @layout nested = (3, (TWO, 3)):(3, (12, 1)); }\n"
      "@layout rows = row_major((2, 3));\n"
      "static_assert(@cosize(maps::nested) == 21 && maps::nested(1, (1, 2)) == 17);\n"
      "typedef const int *matrix @layout(rows);\n"
      "struct box { int v[@size(rows)] @layout(rows); };\n"
      "const int table[] = {1, 2, 3, 4, 5, 6};\n"
      "int size(int x) { return 2 * x; }\n"
      "template <int N> int corner(const int *p @layout((N, N):(ld, 1)), int ld) { return p(N - 1, 0); }\n",
      "matrix m = table;\n"
      "box b = {{7, 8, 9, 10, 11, 12}};\n"
      "int k = 1, tile = 2, layout = 0;\n"
      "@layout row = slice(b.v, (k, _));\n"
      "@layout step = (size(n), (n + 1) / 2):(-1, 3000000000);\n"
      "@layout big = (65536, 65536):(1, 65536);\n"
      "@layout shape = (sizeof(short), size_t(min(n, 2)));\n"
      "@layout part = tile(m, (1, tile + 1), (k--, layout));\n"
      "unsigned u = 2;\n"
      "y[0] = m(1, n - 2), y[1] = row(k++), y[2] = k, y[3] = step(u, 0), y[4] = step(0, n - 2);\n"
      "y[5] = big(0, 65532 + n), y[6] = corner<2>(table, n), y[7] = maps::nested(n + 13);\n"
      "y[8] = @size(step) + 100 * @size(maps::nested, 1, 0), y[9] = @tile_count(n + 7, 4);\n"
      "y[10] = part(0, 2), y[11] = m(m(0, 0), shape(0, 1));",
      5, 10, 1, -2, 3e9, 65535.0 * 65536, 4, 17, 212, 3, 6, 6);
}

Test(kernel_layouts, the_factors_of_a_product_are_known_and_a_swizzle_may_pass_32_bits) {
  expect_values("",
                "@layout pairs = composition((2 * n, 4):(1, 100), (2, n):(1, 2));\n"
                "@layout back = right_inverse((n * n * 2, 5):(1, 2 * (n * n)));\n"
                "@layout falling = offset(4:-n, 9);\n"
                "@layout down = swizzle(n, 1, 0, 33);\n"
                "@layout up = swizzle(n, 1, 1, -31);\n"
                "y[0] = pairs(1, 2), y[1] = @size(back), y[2] = @cosize(falling), y[3] = falling(n);\n"
                "y[4] = down(n - 1), y[5] = up(n - 1);",
                5, 90, 10, 0, 2, 0x1p32 + 2);
}

static void *translate_nested_layouts(void *unused) {
  const char *text = "2";
  for (int i = 1; i <= 66; ++i) text = format_text(i % 22 ? "flatten(%s)" : "@size(%s)", text);
  translate("Serial", one_lane("", format_text("y[0] = %s;", text)), NULL);
  return unused;
}

Test(kernel_layouts, nested_layouts_need_no_large_stack_of_the_caller) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 640 << 10);
  cr_assert_eq(pthread_create(&thread, &attributes, translate_nested_layouts, NULL), 0);
  pthread_join(thread, NULL);
  pthread_attr_destroy(&attributes);
}

Test(kernel_layouts, a_swizzled_shared_tile_transposes) {
  int a[64], b[64];
  for (int i = 0; i < 64; ++i) a[i] = i, b[i] = i / 8 + i % 8 * 8;
  expect_run("@layout banks = swizzle((8, 8), 3, 0, 3);\n"
             "@kernel void run(const int *a @layout((8, 8)), int *b @layout((8, 8))) {\n"
             "  for (int block = 0; block < 1; ++block; @outer) {\n"
             "    @shared int s[@cosize(banks)] @layout(banks);\n"
             "    for (int i = 0; i < 64; ++i; @inner) s(i) = a(i);\n"
             "    for (int i = 0; i < 64; ++i; @inner) b(i) = s(i / 8, i % 8);\n"
             "} }",
             IN_ARRAY(a), OUT_ARRAY(b));
}

static const char *source_with(const char *mode, const char *attribute, const char *statement) {
  const char *source = format_text("@kernel void run(float *a %s, const int m, const int ld) {\n"
                                   "  for (int b = 0; b < m / 64; ++b; @outer)\n"
                                   "    for (int j = 0; j < 8; ++j; @inner)\n"
                                   "      for (int i = 0; i < 64; ++i; @inner) { %s }\n"
                                   "}",
                                   attribute, statement);
  return translate(mode, source, NULL)->source;
}

Test(kernel_layouts, the_source_is_that_of_subscripts_written_by_hand) {
  for (const char **mode = (const char *[]){"Serial", "CUDA", "OpenCL", NULL}; *mode; ++mode)
    cr_expect_str_eq(
        source_with(*mode, "@layout(zipped_divide((m, 8):(1, ld), (64, 8)))", "a((i, j), (b, 0)) = 1;"),
        source_with(*mode, "", "a[i + j * ld + 64 * b] = 1;"));
}

Test(kernel_layouts, each_fault_is_reported_once_at_its_line) {
  static const char *const cases[][2] = {
      {"@layout t = tile(a, (4, 4), 0); t(0) = t(1);",
       "tile((6,8):(1,ld), (4,4), 0): 4:1 spans 4, which does not divide 6"},
      {"@layout t = composition((n, 4):(1, ld), 8);", "not known before run time"},
      {"@layout t = (2, 3):(1, 2, 3);", "the shape (2,3) and the stride (1,2,3) are not nested alike"},
      {"@layout t = tiles(a, 2, 0);", "did you mean 'tile'?"},
      {"@layout t = tile(p, 2, 0);", "has no layout"},
      {"@layout t = (2, 1.5);", "a number in a layout"},
      {"@layout t = (2, rows);", "undeclared name 'rows'"},
      {"@layout t = 4; n = t;", "a layout is not a value"},
      {"@layout t = (4, _); n = t(0);", "neither a layout nor a shape"},
      {"a(6, 0) = 0;", "the coordinate 6 is outside 6:1"},
      {"a(1, 2, 3) = 0;", "has rank 3, but (6,8):(1,ld) has rank 2"},
      {"a(_, 1) = 0;", "names a slice"},
      {"a(n++) = 0;", "put it in a variable first"},
      {"@layout s = swizzle((2, 2, 2):(4, 2, 1), 1, 0, 1); n = s(s(s(s(s(s(s(s(n))))))));",
       "more than 20000 operations"},
      {"a(1, 2;", "expected ',' or ')'"},
      {"n = @size(a, 2);", "the mode must be a constant from 0 to 1, not 2"},
      {"int s[15] @layout((4, 4));", "can reach the index 15, but the array has 15 elements"},
      {"int s @layout(4);", "@layout needs a pointer or an array"},
      {"int *s @layout(4, 4);", "@layout takes one layout"},
      {"int *s @dim(4) @layout(4);", "@layout cannot go with @dim"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); ++i) {
    const char *source =
        format_text("@kernel void run(int *a @layout((6, 8):(1, ld)), int ld, int *p) {\n"
                    "  for (int i = 0; i < 8; ++i; @tile(8, @outer, @inner)) { int n = i;\n%s\n} }",
                    cases[i][0]);
    okl_kernel *kernel;
    expect_error(okl_kernel_from_string(serial_device(), source, "run", NULL, &kernel), OKL_ERROR_SOURCE,
                 cases[i][1]);
    const char *error = strstr(okl_error_message(), "error: "), *place = strstr(okl_error_message(), ":3:");
    cr_expect(place && place < error && !strstr(error + 1, "error: "), "%s", okl_error_message());
  }
}

Test(kernel_layouts, a_layout_cannot_be_used_where_its_numbers_are_unknown) {
  expect_refused(one_lane("template <class T> double f(T p) { return p(1, 2); }",
                          "typedef double *square @layout((n, n)); square s = y; y[0] = f(s);"),
                 "1", "depends on variables of 'run'");
  expect_refused(one_lane("int f(int *a @layout(b), int *b @layout(4)) { return a(0); }", ""), "1",
                 "not known yet");
}
