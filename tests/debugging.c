/* Debuggers and profilers see the lines of the OKL file. */
#include "tests/support/support.h"

#include <stdlib.h>

enum { LINES = 22 };
static const char source[] = "double twice(double v);\n"
                             "double four_times(double v) { return twice(twice(v)); }\n"
                             "double twice(double v) {\n"
                             "  const double result = 2 * v;\n"
                             "  return result;\n"
                             "}\n"
                             "@kernel void run(const double *x, double *y) {\n"
                             "  for (int b = 0; b < 2; ++b; @outer) {\n"
                             "    @shared double s[32];\n"
                             "    @exclusive double own;\n"
                             "    for (int t = 0; t < 32; ++t; @inner) {\n"
                             "      own = max(x[32 * b + t], t + 0.5);\n"
                             "      s[t] = four_times(own);\n"
                             "    }\n"
                             "    for (int t = 0; t < 32; ++t; @inner) {\n"
                             "      const double other = s[31 - t];\n"
                             "      const double root = sqrt(other);\n"
                             "      const double ratio = exp(own) / root;\n"
                             "      y[32 * b + t] = ratio;\n"
                             "    }\n"
                             "  }\n"
                             "}\n";

/* What `objdump -l` gives as the places of the binary's instructions, each followed by its instruction. */
static const char *disassemble(const char *properties) {
  if (!have_program("objdump")) cr_skip_test("there is no objdump");
  okl_kernel *kernel;
  assert_ok(okl_kernel_from_file(serial_device(), write_test_file("lines.okl", source), "run", properties,
                                 &kernel));
  const char *code = shell(
      0, format_text(
             "objdump -dl --no-show-raw-insn '%s' | "
             "awk '/^[^ ].*:[0-9]/ { sub(\".*/\", \"\"); place = $1 } /^ / { print place, $2 }' | sort -u",
             okl_kernel_binary_path(kernel)));
  okl_kernel_free(kernel);
  return code;
}

static void expect_only_real_lines(const char *code) {
  for (const char *at = code; (at = strstr(at, "lines.okl:")); ++at)
    cr_expect_leq(strtol(at + strlen("lines.okl:"), NULL, 10), LINES, "%.40s", at);
}

/* The line of the first instruction whose name has `word`, or 0. */
static long line_of(const char *code, const char *word) {
  const char *at = strstr(code, word);
  while (at && at > code && at[-1] != ':') --at;
  return at ? strtol(at, NULL, 10) : 0;
}

Test(debugging, a_debug_build_has_only_the_files_lines) {
  const char *code = disassemble("okl: {debug: true}");
  expect_only_real_lines(code);
  cr_expect_eq(line_of(code, "div"), 18, "%s", code);
}

Test(debugging, the_vector_form_counts_each_instruction_to_its_statement) {
  require_vector_form();
  const char *code = disassemble("compiler_flags: '-g'");
  expect_only_real_lines(code);
  cr_expect_eq(line_of(code, "sqrt"), 17, "%s", code);
  cr_expect_eq(line_of(code, "div"), 18, "%s", code);
}

Test(debugging, gdb_stops_steps_and_shows_variables) {
  if (!have_program("gdb")) cr_skip_test("there is no gdb");
  write_test_file("lines.okl", source);
  write_test_file("commands", "set breakpoint pending on\nbreak lines.okl:12 if b == 1 && t == 3\nrun\n"
                              "step\nprint own[t]\nstep\nstep\nnext\nprint result\nbacktrace 3\nkill\n");
  const char *said = shell(0, format_text("OKL_DEBUG=1 gdb -q -nx -batch -x commands --args '%s' run -m "
                                          "Serial lines.okl run x=zeros:64 y=zeros:64 2>&1",
                                          built_file("bin/okl")));
  expect_contains(said, "$1 = 3.5\n");
  expect_contains(said, "5\t  return result;\n$2 = 7\n");
  expect_contains(said, "lines.okl:13\n");
}
