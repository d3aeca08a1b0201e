/* The occa-translate command. */
#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>

static const char kernels[] = "// Doubles a value.\n"
                              "double twice(double value) { return 2 * value; }\n"
                              "@kernel void scale(const int count, double *field) {\n"
                              "  for (int cell = 0; cell < count; ++cell; @tile(16, @outer, @inner)) {\n"
                              "    /* The weight is a define. */\n"
                              "    const double weighted = WEIGHT * field[cell]; // Before doubling.\n"
                              "    field[cell] = twice(weighted);\n"
                              "  }\n"
                              "}\n"
                              "@kernel void clear(float *others) {\n"
                              "  for (int i = 0; i < 8; ++i; @tile(8, @outer, @inner)) others[i] = 0;\n"
                              "}\n";

static const char *occa_translate(int status, const char *arguments) {
  write_test_file("my kernels.okl", kernels);
  return shell(status, format_text("'%s' %s", built_file("bin/occa-translate"), arguments));
}

#define FILE_NAME " 'my kernels.okl'"

Test(translate_command, output_keeps_names_and_comments) {
  const char *output = occa_translate(0, "-D WEIGHT=0.25" FILE_NAME);
  const char *kept[] = {"// Doubles a value.", "/* The weight is a define. */",
                        "// Before doubling.", "twice(weighted)",
                        "field[cell]",         "others[i]"};
  for (size_t i = 0; i < COUNT_OF(kept); ++i) expect_contains(output, kept[i]);
}

Test(translate_command, output_compiles_and_runs_on_its_own) {
  if (!have_program("gcc")) cr_skip_test("needs gcc");
  write_test_file("main.c", "#include \"out.c\"\n"
                            "int main(void) {\n"
                            "  double field[20] = {[18] = 3, [19] = 5};\n"
                            "  scale(19, field);\n"
                            "  return field[18] != 1.5 || field[19] != 5;\n"
                            "}\n");
  occa_translate(0, "-D WEIGHT=0.25" FILE_NAME " > out.c");
  shell(0, "gcc -Wall -Werror main.c -lm && ./a.out");
  expect_contains(occa_translate(0, "--mode openmp -v -D WEIGHT=0.25" FILE_NAME " | tee out.c"),
                  "#pragma omp");
  shell(0, "gcc -Wall -Werror -fopenmp main.c -lm && ./a.out");
}

Test(translate_command, a_file_with_no_kernel_gets_a_warning) {
  write_test_file("off.okl", "#if 0\n@kernel void run(void) {}\n#endif\n");
  expect_contains(occa_translate(0, "off.okl 2>&1"), "warning: the source defines no @kernel");
}

Test(translate_command, properties_and_options_combine) {
  write_test_file("one/a.h", "#define A 100");
  write_test_file("two/b.h", "#define B 20");
  const char *output =
      occa_translate(0, "-I one -D 'SUM(a, b)=a + b' --define EMPTY -DC=3 "
                        "-k '{defines: {C: 4}, okl: {include_paths: [\"two\"]}}' "
                        "-k '{includes: [\"a.h\", \"b.h\"]}' "
                        "-k '{defines: {WEIGHT: \"(SUM(A, B) + C EMPTY) * 7.0\"}}'" FILE_NAME);
  cr_expect(strstr(output, "861.0") || strstr(output, "100 + 20 + 3"), "%s", output);
}

Test(translate_command, one_kernel_can_be_chosen) {
  const char *output = occa_translate(0, "-D WEIGHT=1 --kernel clear" FILE_NAME);
  expect_contains(output, "others");
  cr_expect_null(strstr(output, "twice"));
  expect_contains(occa_translate(1, "-D WEIGHT=1 --kernel absent" FILE_NAME), "absent");
}

Test(translate_command, verbose_output_lists_the_request) {
  const char *output = occa_translate(0, "--verbose -D WEIGHT=1" FILE_NAME);
  expect_contains(output, "my kernels.okl");
  expect_contains(output, "\"WEIGHT\"");
}

Test(translate_command, the_vector_form_follows_the_target) {
  const char *lanes = occa_translate(0, "-D WEIGHT=1" FILE_NAME);
  const char *narrow = occa_translate(0, "-D WEIGHT=1 --vector=neon" FILE_NAME);
  const char *wide = occa_translate(0, "-D WEIGHT=1 --vector=avx512" FILE_NAME);
  cr_expect_str_neq(lanes, wide);
  cr_expect_str_neq(narrow, wide);
  expect_contains(occa_translate(1, "-D WEIGHT=1 --vector=abacus" FILE_NAME), "abacus");
}

Test(translate_command, explain_names_each_inner_loop) {
  const char *output = occa_translate(0, "-D WEIGHT=1 --explain" FILE_NAME);
  expect_contains(output, "my kernels.okl:4:");
  expect_contains(output, "my kernels.okl:11:");
}

Test(translate_command, failures_name_their_cause_and_exit_1) {
  const char *cases[][2] = {{FILE_NAME, "my kernels.okl:6:29: error:"},
                            {"", "no file is given"},
                            {"absent.okl", "absent.okl"},
                            {"a.okl b.okl", "expected one file"},
                            {"--frobnicate" FILE_NAME, "--frobnicate"},
                            {"-m Abacus" FILE_NAME, "Abacus"},
                            {"-k '{defines: '" FILE_NAME, "--kernel-props"},
                            {"-D =1" FILE_NAME, "not a valid name"},
                            {"-l" FILE_NAME, "--launcher is for GPU modes"},
                            {"-D WEIGHT=1" FILE_NAME " > /dev/full", "cannot write the output"}};
  for (size_t i = 0; i < COUNT_OF(cases); ++i) expect_contains(occa_translate(1, cases[i][0]), cases[i][1]);
}

Test(translate_command, help_and_version_need_no_file) {
  expect_contains(occa_translate(0, "--help"), "--kernel-props JSON");
  expect_contains(occa_translate(0, "--version"), okl_version());
}
