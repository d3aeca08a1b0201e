/* Each allocation fails in turn: a status, no leak and no crash. tests/scarcity has the scenarios. */
#include "tests/support/support.h"

#include <stdlib.h>
#include <unistd.h>

/* Expects it to pass, and returns whether any call was refused. */
static bool meets_refusals(const char *arguments) {
  const char *said =
      shell(0, format_text("rm -rf cache; exec '%s' %s", built_file("tests/scarcity/scarcity"), arguments));
  return strstr(said, "calls refused: ") && !strstr(said, "calls refused: 0");
}

/* A scenario in which nothing was refused would have shown nothing. */
static void expect_survival(const char *mode, const char *scenarios) {
  for (int length; (length = (int)strcspn(scenarios, " "));
       scenarios += length + (scenarios[length] == ' ')) {
    const char *arguments = format_text("%s %.*s", mode, length, scenarios);
    cr_expect(meets_refusals(arguments), "%s", arguments);
  }
}

Test(out_of_memory, json_devices_memory_pools_and_arrays) {
  expect_survival("Serial", "json devices memory pool translate arrays");
}

Test(out_of_memory, builds_and_launches_on_a_cpu) {
  if (!have_program("cc")) cr_skip_test("cc is not installed");
  setenv("OKL_COMPILER", "cc", 1);
  expect_survival("Serial", "warm native-warm native-cold precompile tune graph");
}

/* LLVM makes some 15,000 allocations. It keeps what it had when one fails, so leaks are not looked for. */
Test(out_of_memory, inside_the_clang_plugin) {
  if (access(built_file("lib/libokl-clang.so"), F_OK) != 0) cr_skip_test("there is no Clang plug-in");
  setenv("ASAN_OPTIONS", "detect_leaks=0", 1);
  int runs = 0;
  for (int granted = 200; meets_refusals(format_text("Serial cold %d", granted)); granted += 2500) ++runs;
  cr_expect_gt(runs, 2);
}

static void use_mock(const char *driver) {
  use_mock_compilers();
  setenv("SCARCITY_DRIVER", built_file(format_text("tests/mock/%s", driver)), 1);
}

Test(out_of_memory, everything_on_cuda) {
  use_mock("libcuda.so.1");
  expect_survival("CUDA",
                  "devices memory pool translate warm cold native-warm native-cold precompile cache graph");
}

/* Every rank of a team must return, with the same status. */
Test(out_of_memory, bundles_and_teams) {
  use_mock("libcuda.so.1");
  expect_survival("CUDA", "bundle attach record team");
}

/* The rest of its code is CUDA's. */
Test(out_of_memory, devices_memory_and_kernels_on_hip) {
  use_mock("libamdhip64.so.6");
  expect_survival("HIP", "devices memory cold");
}
