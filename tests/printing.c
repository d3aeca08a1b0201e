/* Printed source is tidy, builds on its own as C and as C++, and gives the right result when called. */
#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>

static const char plain_c[] = "{okl: {vectorize: false}}";

/* Builds the translation of `source` with each compiler and mode, and a C `main` that must return 0. */
static void expect_program_passes(const char *source, const char *main_source) {
  static const struct {
    const char *mode, *compiler, *options;
  } builds[] = {{"Serial", "gcc", "-std=c11 -O2"},
                {"OpenMP", "gcc", "-fopenmp"},
                {"OpenMP", "g++", "-Wno-unknown-pragmas -x c++"}};
  const char *program = test_path("program"), *object = test_path("kernel.o");
  const char *main_path = write_test_file("main.c", main_source);
  for (size_t i = 0; i < COUNT_OF(builds); ++i) {
    if (!have_program(builds[i].compiler)) cr_skip_test("there is no %s", builds[i].compiler);
    const char *printed = translate(builds[i].mode, source, plain_c)->source;
    const char *command = format_text(
        "%s -Wall -Wshadow -Werror %s -c '%s' -o '%s' && gcc -fopenmp '%s' '%s' -lm -o '%s' && '%s'",
        builds[i].compiler, builds[i].options, write_test_file("kernel.c", printed), object, main_path,
        object, program, program);
    cr_expect_eq(system(command), 0, "%s\nfailed for:\n%s", command, printed);
  }
}

Test(printing, a_kernel_becomes_a_function_that_runs_its_host_code) {
  expect_program_passes("typedef struct { double gain; } options;\n"
                        "@kernel void shift(int n, options o, double *y) {\n"
                        "  const int steps[] = {1, 10};\n"
                        "  for (int pass = 0; pass < 2; ++pass)\n"
                        "    for (int k = 0; k < 2; ++k; @outer(0))\n"
                        "      for (int b = 0; b < 700; ++b; @outer(1)) {\n"
                        "        @exclusive int at;\n"
                        "        for (int i = 0; i < n; ++i; @inner) at = (k * 700 + b) * n + i;\n"
                        "        for (int i = 0; i < n; ++i; @inner) {\n"
                        "          if (at == 5) return;\n"
                        "          const double step = o.gain * steps[pass];\n"
                        "          y[at] += step * at;\n"
                        "        }\n"
                        "      }\n"
                        "}\n",
                        "typedef struct { double gain; } options;\n"
                        "void shift(int, options, double *);\n"
                        "static double y[4201];\n"
                        "int main(void) {\n"
                        "  shift(3, (options){2}, y);\n"
                        "  for (int i = 0; i <= 4200; ++i)\n"
                        "    if (y[i] != (i == 5 || i == 4200 ? 0 : 22 * i)) return 1;\n"
                        "}\n");
}

Test(printing, declarations_and_initialisers_suit_both_languages) {
  expect_program_passes("const double root = sqrt(4.0), table[5] = {[1] = root, [4] = 3};\n"
                        "union bits { float real; unsigned word; };\n"
                        "struct flags { unsigned a : 3, : 2, b : 3; bool on; };\n"
                        "double (*row(double (*m)[2], int k))[2] { return m + k; }\n"
                        "void set(double &to, double from) { to = from; }\n"
                        "@kernel void run(void *out) {\n"
                        "  for (int i = 0; i < 1; ++i; @tile(4, @outer, @inner)) {\n"
                        "    double *y = out, m[2][2] = {{i}, {0, i + 7}};\n"
                        "    const char *word = \"a?\\?/\\\"\\n\";\n"
                        "    union bits u = {.word = 0x40000000};\n"
                        "    struct flags f = {1, 5, true};\n"
                        "    double2 v = {table[1], table[4]};\n"
                        "#pragma unroll\n"
                        "    for (int k = 0, n = 1; k < n; ++k) set(y[k], (*row(m, 1))[1] + v.x * v.y);\n"
                        "#pragma unroll 2\n"
                        "    for (int k = 0; k < 6; ++k) y[1] += word[k];\n"
                        "    switch (f.b) { case 5: { y[2] = u.real + f.on; } default:; }\n"
                        "    @atomic y[3] += 1;\n"
                        "    @atomic { y[4] = y[3]; y[3] = 0; }\n"
                        "  }\n"
                        "}\n",
                        "void run(void *);\n"
                        "int main(void) {\n"
                        "  double y[5] = {0};\n"
                        "  run(y);\n"
                        "  return !(y[0] == 13 && y[1] == 314 && y[2] == 3 && y[3] == 0 && y[4] == 1);\n"
                        "}\n");
}

Test(printing, comments_stay_comments) {
  const char *source = "// A path: C:\\temp\\\n"
                       "   and its spliced line\n"
                       "@kernel void run(int *y) {\n"
                       "  /* Over\r\n"
                       "     two lines, caf\xc3\xa9. */\n"
                       "  for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner)) {\n"
                       "    y[i] = 1; // Really?\?/\n"
                       "    y[1] = 2; /* one */ // and */ another\n"
                       "    y[2] = 3;\n"
                       "  }\n"
                       "}\n";
  expect_program_passes(source,
                        "void run(int *);\n"
                        "int main(void) { int y[3] = {0}; run(y); return y[0] + y[1] + y[2] != 6; }\n");
  const char *printed = translate("Serial", source, plain_c)->source;
  expect_contains(printed, "and its spliced line");
  expect_contains(printed, "two lines, caf\xc3\xa9. */");
  expect_contains(printed, "y[1] = 2; /* one */");
}

Test(printing, comments_on_types_and_at_the_end_of_a_block_are_kept) {
  const char *printed = translate("Serial",
                                  "// Working precision.\ntypedef float real;\n"
                                  "// One cell.\ntypedef struct {\n  real mass; // In kilograms.\n} cell;\n"
                                  "@kernel void run(cell *y) {\n"
                                  "  for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner)) {\n"
                                  "    y[i].mass = 1;\n"
                                  "    // y[i].mass = 2;\n"
                                  "  }\n"
                                  "}\n",
                                  plain_c)
                            ->source;
  expect_contains(printed, "// Working precision.\ntypedef float real;");
  expect_contains(printed, "// One cell.\nstruct cell {\n  // In kilograms.\n  real mass;");
  expect_contains(printed, "y[i].mass = 1;\n    // y[i].mass = 2;\n");
}

Test(printing, keeps_the_users_spelling_and_adds_no_clutter) {
  const char *printed =
      translate("Serial",
                "typedef float real;\n"
                "@kernel void run(int n, real *y) {\n"
                "  for (int b = 0; b < n; ++b; @outer)\n"
                "    for (int i = 0; i < 8; ++i; @inner) {\n"
                "      real value = (i + 0x10) / 1e3f / (b * n);\n"
                "\n"
                "      if (i == 0) value = 1; else if (i & 1) value = -value; else value++;\n"
                "      y[b * 8 + i] = value;\n"
                "    }\n"
                "}\n",
                plain_c)
          ->source;
  expect_contains(printed, "  for (int i = 0; i < 8; ++i) {\n"
                           "    real value = (i + 0x10) / 1e3f / (b * n);\n"
                           "\n"
                           "    if (i == 0) {\n"
                           "      value = 1;\n"
                           "    } else if (i & 1) {\n"
                           "      value = -value;\n"
                           "    } else {\n"
                           "      value++;\n"
                           "    }\n"
                           "    y[b * 8 + i] = value;\n"
                           "  }\n");
}

Test(printing, long_chains_stay_flat) {
  enum { LINKS = 2000 };
  static char chain[LINKS * 40];
  char *end = chain;
  for (int k = 0; k < LINKS; ++k) end += sprintf(end, "if (x[i] == %d) y[i] = %d; else ", k, 2 * k);
  const char *source =
      format_text("@kernel void run(const int *x, int *y) {\n"
                  "  for (int i = 0; i < 3; ++i; @tile(4, @outer, @inner)) { %s y[i] = -1; }\n"
                  "}\n",
                  chain);
  cr_expect_lt(strlen(translate("Serial", source, plain_c)->source), 2 * strlen(source));
  expect_run(source, IN(int, 1, LINKS - 1, LINKS), OUT(int, 2, 2 * LINKS - 2, -1));
}

Test(printing, a_debug_build_marks_the_users_lines) {
  const char *source = "@kernel void run(int *y) {\n"
                       "  for (int i = 0; i < 2; ++i; @tile(2, @outer, @inner))\n"
                       "#line 70 \"a \\\"b.okl\"\n"
                       "    y[i] = 5;\n"
                       "}\n";
  expect_contains(translate("Serial", source, "{okl: {debug: true}}")->source,
                  "#line 70 \"a \\\"b.okl\"\n    y[i] = 5;");
  expect_run_with(source, "{okl: {debug: true}}", OUT(int, 5, 5));
}
