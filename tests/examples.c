/* The examples check their own results. These tests run each in every mode, away from the sources. */
#include "tests/support/libraries.h"
#include "tests/support/support.h"

#include <stdio.h>
#include <sys/stat.h>

static void expect_example_passes(const char *name, const char *result) {
  share_cache();
  for (int i = 0; okl_mode_at(i); ++i) {
    const char *mode = okl_mode_at(i);
    if (!is_tested(mode)) continue;
    const char *command =
        format_text("cd '%s' && '%s/%s' %s 2>&1", test_path("."), built_file("examples"), name, mode);
    FILE *pipe = popen(command, "r");
    cr_assert_not_null(pipe);
    char output[4096] = "";
    cr_expect_gt(fread(output, 1, sizeof output - 1, pipe), 0);
    cr_expect_eq(pclose(pipe), 0, "%s in %s:\n%s", name, mode, output);
    expect_contains(output, mode);
    expect_contains(output, result);
    expect_contains(output, "speed:");
    expect_contains(output, "check:   passed");
  }
}

Test(examples, vector_add_agrees_with_the_host) { expect_example_passes("vector_add", "result:  0 of "); }

Test(examples, axpy_has_the_exact_dot_product) { expect_example_passes("axpy", "y . x = 4000000"); }

Test(examples, diffusion_decays_at_the_exact_rate) {
  expect_example_passes("diffusion", "the largest error is");
}

Test(examples, axpy_dot_needs_no_kernel_file) { expect_example_passes("axpy_dot", "is 41000000,"); }

Test(examples, reduction_sums_to_pi) { expect_example_passes("reduction", "sum to 3.14159265358"); }

Test(examples, interference_agrees_with_the_host) {
  expect_example_passes("interference", "intensities are within");
}

Test(examples, statistics_keeps_the_digits_of_a_variance) {
  expect_example_passes("statistics", "variance 83500.000");
}

Test(examples, heat_is_the_same_launched_and_replayed) { expect_example_passes("heat", "replayed\n"); }

Test(examples, channel_is_solved_to_rounding) {
  require_openblas_and_fftw();
  leave_out("OpenCL"); /* PoCL would compile for seconds. */
  expect_example_passes("channel", "the largest error is");
}

Test(examples, compaction_keeps_the_order) { expect_example_passes("compaction", "of 2000003 elements"); }

Test(examples, gemm_is_exact_in_ragged_tiles) { expect_example_passes("gemm", "result:  0 of "); }

Test(examples, faults_are_found_by_check_mode) { expect_example_passes("faults", "found 3 of 3 faults"); }

Test(examples, poisson_finds_the_manufactured_solution) {
  expect_example_passes("poisson", "the L2 error is");
}

Test(examples, tiles_are_transposed_through_layouts) { expect_example_passes("tiles", "((32,32),(32,24)):"); }

Test(examples, transpose_tunes_its_tiles) { expect_example_passes("transpose", "result:  TILE="); }

Test(examples, wave_conserves_energy_and_writes_a_whole_picture) {
  expect_example_passes("wave", "passed the slits");
  struct stat picture;
  cr_assert_eq(stat(test_path("wave.ppm"), &picture), 0);
  cr_expect_eq((size_t)picture.st_size, strlen("P6\n1024 640\n255\n") + 3 * 1024 * 640);
}
