/* The Fortran module okl, through the parts of fortran_module_program.f90 and the examples. */
#include "tests/support/libraries.h"
#include "tests/support/support.h"

#include <unistd.h>

static const char *run(int status, const char *name, const char *arguments) {
  const char *program = built_file(name);
  if (access(program, X_OK) != 0) cr_skip_test("the build has no Fortran compiler");
  return shell(status, format_text("'%s' %s 2>&1", program, arguments));
}

static void expect_part_passes(const char *part, const char *mode) {
  expect_contains(run(0, "tests/fortran_module_program", format_text("%s %s", mode, part)),
                  format_text("%s passed in %s", part, mode));
}

static void expect_passes_in_every_mode(const char *part) {
  for (int m = 0; okl_mode_at(m); ++m)
    if (is_tested(okl_mode_at(m))) expect_part_passes(part, okl_mode_at(m));
}

Test(fortran_module, arrays_keep_their_bounds_and_values) { expect_passes_in_every_mode("arrays"); }
Test(fortran_module, kernels_take_any_mix_of_values) { expect_passes_in_every_mode("kernels"); }
Test(fortran_module, loops_have_fortrans_order_and_bounds) { expect_passes_in_every_mode("loops"); }
Test(fortran_module, statements_write_sections) { expect_passes_in_every_mode("statements"); }
Test(fortran_module, formulas_agree_with_the_compiler) { expect_part_passes("formulas", "Serial"); }
Test(fortran_module, random_sections_agree_with_the_compiler) { expect_part_passes("sections", "Serial"); }
Test(fortran_module, linear_algebra_has_its_batches_last) {
  require_openblas_and_fftw();
  expect_part_passes("linalg", "Serial");
}
Test(fortran_module, stat_and_errmsg_say_what_is_wrong) { expect_part_passes("errors", "Serial"); }

Test(fortran_module, an_error_without_stat_stops_with_its_message) {
  const char *printed = run(1, "tests/fortran_module_program", "Serial stop");
  expect_contains(printed, "compute: the shapes (3,) and (4,) do not conform");
  cr_expect_null(strstr(printed, "passed"));
}

Test(fortran_module, an_error_in_a_body_shows_its_text_and_the_place_of_the_call) {
  const char *printed = run(1, "tests/fortran_module_program", "Serial body");
  expect_contains(printed, "parallel_for: body:1:9: error:");
  expect_contains(printed, "int k = unknown;");
  if (access(built_file("lib/fortran/okl/backtrace.h"), F_OK) != 0)
    cr_skip_test("the build has no libbacktrace");
  const char *file = strstr(printed, "fortran_module_program.f90:");
  cr_expect(file && file < strstr(printed, ": parallel_for:"), "%s", printed);
}

Test(fortran_module, the_examples_run) {
  expect_contains(run(0, "examples/axpy_dot_fortran", ""), "y(1) = 3.5, x . y = 10250000.0");
  expect_contains(run(0, "examples/jacobi_fortran", "Serial"), "check:   passed");
}
