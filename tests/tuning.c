/* okl_tune: which variant wins, which are dropped, and what becomes of the arguments. */
#include "okl/graph.h"
#include "okl/tune.h"
#include "tests/support/support.h"

#include <stdlib.h>

static const char *logged = "";
static void note_log(const char *text) { logged = format_text("%s%s", logged, text); }
static void listen(void) {
  keep_own_cache();
  okl_set_log_handler(note_log);
}

TestSuite(tuning, .init = listen);

static okl_status tune(okl_device *device, const char *source, const char *properties, int count,
                       const okl_argument *arguments, okl_kernel **out, okl_tuning **report) {
  return okl_tune_file(device, write_test_file("k.okl", source), "run", properties, count, arguments, out,
                       report);
}

/* Adds 1 to each x. The ways differ so much that no noise can change the winner. */
static const char ways[] =
    "#if WAY == 'b'\n#error not this way\n#endif\n"
    "@kernel void run(const int n, int *x) {\n"
    "  for (int i = 0; i < n / (WAY == 'l' ? n - 64 : 1); ++i; @tile(64, @outer, @inner)) {\n"
    "    unsigned h = x[i];\n"
    "    for (int k = 0; k < (WAY == 's' ? 100000 : 0); ++k) h = (h ^ h >> 7) * 31 + k;\n"
    "    x[i] += 1 + (h == 12345) + (WAY == 'w' && i == 5);\n"
    "  }\n"
    "}\n";
#define WAYS(list) "tune: {defines: {WAY: [" list "]}}"
#define SLOW "115,"
#define FAST "102,"
#define WRONG "119,"
#define BROKEN "98,"
#define UNLAUNCHABLE "108,"

Test(tuning, the_fastest_variant_that_works_and_agrees_wins_and_is_recalled) {
  for_each_device(device) {
    okl_memory *x = filled_ints(device, 64, 7, NULL);
    const okl_argument arguments[] = {okl_arg(64), okl_arg(x)};
    const char *properties = WAYS(BROKEN SLOW WRONG FAST);
    okl_kernel *kernel;
    okl_tuning *report;
    assert_ok(tune(device, ways, properties, 2, arguments, &kernel, &report));
    cr_expect_eq(count_other_than(x, 7), 0);
    cr_assert(report->origin == OKL_TUNING_MEASURED && report->variant_count == 4);
    const okl_variant *variants = report->variants;
    cr_expect_eq(variants[0].outcome, OKL_VARIANT_BUILD_FAILED);
    expect_contains(variants[0].reason, "k.okl:2:");
    cr_expect(variants[1].outcome == OKL_VARIANT_KEPT && variants[1].seconds > variants[3].seconds);
    cr_expect_eq(variants[2].outcome, OKL_VARIANT_DISAGREED);
    expect_contains(variants[2].reason, "disagrees with WAY=115: x[5] has 9 in place of 8");
    cr_expect_str_eq(report->winner->defines, "WAY=102");
    expect_contains(logged, format_text("tuning 'run': 4 variants on %s", okl_device_describe(device).mode));
    expect_contains(logged, "1 gave other results; WAY=119");
    okl_tuning_free(report);
    okl_kernel_free(kernel);

    logged = "";
    assert_ok(tune(device, ways, properties, 2, arguments, &kernel, &report));
    cr_expect(report->origin == OKL_TUNING_STORED && report->winner->seconds > 0);
    cr_expect_str_eq(okl_json_text(okl_json_find(okl_kernel_properties(kernel), "defines/WAY"), ""), "102");
    cr_expect_str_empty(logged);
    assert_ok(okl_launch(kernel, 64, x));
    cr_expect_eq(count_other_than(x, 8), 0);
    okl_tuning_free(report);
    okl_kernel_free(kernel);
    okl_memory_free(x);
  }
}

Test(tuning, named_arguments_are_restored_too) {
  okl_memory *x = filled_ints(serial_device(), 64, 7, NULL);
  const okl_argument arguments[] = {okl_named("n", 64), okl_named("x", x)};
  okl_kernel *kernel;
  assert_ok(tune(serial_device(), ways, WAYS(FAST), 2, arguments, &kernel, NULL));
  cr_expect_eq(count_other_than(x, 7), 0);
  okl_kernel_free(kernel);
  okl_memory_free(x);
}

Test(tuning, a_variant_that_cannot_launch_is_dropped_and_the_first_fault_is_the_error) {
  okl_memory *x = filled_ints(serial_device(), 64, 7, NULL);
  const okl_argument arguments[] = {okl_arg(64), okl_arg(x)};
  okl_kernel *kernel;
  okl_tuning *report;
  assert_ok(tune(serial_device(), ways, WAYS(FAST UNLAUNCHABLE), 2, arguments, &kernel, &report));
  cr_expect_eq(report->variants[1].outcome, OKL_VARIANT_LAUNCH_FAILED);
  expect_contains(report->variants[1].reason, "zero");
  okl_tuning_free(report);
  okl_kernel_free(kernel);
  expect_error(tune(serial_device(), ways, WAYS(BROKEN UNLAUNCHABLE), 2, arguments, &kernel, &report),
               OKL_ERROR_SOURCE, "not this way");
  expect_contains(okl_error_message(), "variant WAY=98 of 'run', and no other works");
  cr_expect(!kernel && !report);
  expect_error(tune(serial_device(), ways, WAYS(FAST), 1, arguments, &kernel, NULL), OKL_ERROR_ARGUMENT,
               "nothing for 'x'");
  okl_memory_free(x);
}

Test(tuning, overlapping_and_const_arguments_are_restored_also_on_failure) {
  const char *source =
      "@kernel void run(int steps, int *whole, int *part, const int *seen, const int *cast) {\n"
      "  for (int i = 0; i < 8; ++i; @tile(B, @outer, @inner)) {\n"
      "    whole[i] += seen[i];\n    part[i] *= 3;\n    ((int *)cast)[i] = 0;\n  }\n"
      "  for (int i = 0; i < 8 / steps; ++i; @tile(B, @outer, @inner)) part[i] += 1;\n"
      "}\n";
  for_each_device(device) {
    okl_memory *whole = filled_ints(device, 16, 7, NULL), *cast = filled_ints(device, 8, 7, NULL), *part;
    assert_ok(okl_memory_slice(whole, 8, 8, &part));
    for (int steps = 0; steps < 2; ++steps) {
      const okl_argument arguments[] = {okl_arg(steps), okl_arg(whole), okl_arg(part), okl_arg(whole),
                                        okl_arg(cast)};
      okl_kernel *kernel;
      cr_expect_eq(tune(device, source, "tune: {defines: {B: 8}}", 5, arguments, &kernel, NULL),
                   steps ? OKL_OK : OKL_ERROR_LAUNCH, "%s", okl_error_message());
      cr_expect_eq(count_other_than(whole, 7) + count_other_than(cast, 7), 0);
      okl_kernel_free(kernel);
    }
    okl_memory_free(whole);
    okl_memory_free(part);
    okl_memory_free(cast);
  }
}

static int count_kept(const char *settings) {
  const char *source = "@kernel void run(void *sum, int *scratch, float *unused) {\n"
                       "  for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner)) {\n"
                       "    float s = 0;\n"
                       "    for (int k = 1; k <= 1000; ++k) s += 1.0f / (UP ? k : 1001 - k);\n"
                       "    *(float *)sum = s;\n    *scratch = UP;\n  }\n}\n";
  okl_memory *sum, *scratch = filled_ints(serial_device(), 1, 0, NULL);
  assert_ok(okl_memory_new_typed(serial_device(), OKL_FLOAT, 1, NULL, NULL, &sum));
  const okl_argument arguments[] = {okl_arg(sum), okl_arg(scratch), okl_arg_memory(NULL)};
  okl_kernel *kernel;
  okl_tuning *report;
  okl_status status =
      tune(serial_device(), source, format_text("tune: {defines: {UP: [1, 0]}, %s}", settings), 3, arguments,
           &kernel, &report);
  int kept = status != OKL_OK ? 0 : 1 + (report->variants[1].outcome == OKL_VARIANT_KEPT);
  okl_tuning_free(report);
  okl_kernel_free(kernel);
  okl_memory_free(sum);
  okl_memory_free(scratch);
  return kept;
}

Test(tuning, reordered_sums_agree_unless_the_tolerance_is_tightened) {
  cr_expect_eq(count_kept(""), 1);
  cr_expect_eq(count_kept("ignore: 'scratch'"), 2);
  cr_expect_eq(count_kept("ignore: ['scratch'], tolerance: 0"), 1);
  cr_expect_eq(count_kept("ignore: ['scratch'], tolerance: 0, absolute_tolerance: 0.01"), 2);
  cr_expect_eq(count_kept("ignore: 'scrach'"), 0);
  expect_contains(okl_error_message(), "'scrach', which is no parameter of 'run'");
}

Test(tuning, a_reduction_agrees_with_itself_at_any_block_size) {
  const char *source =
      "@kernel void run(int n, float *sum) {\n"
      "  for (int i = 0; i < n; ++i; @tile(B, @outer, @inner)) @reduce sum[0] += 1.0f / (i + 1);\n"
      "}\n";
  okl_memory *sum;
  assert_ok(okl_memory_new(serial_device(), sizeof(float), NULL, &sum));
  const okl_argument arguments[] = {okl_arg(100003), okl_arg(sum)};
  okl_kernel *kernel;
  okl_tuning *report;
  assert_ok(tune(serial_device(), source, "tune: {defines: {B: [8, 256]}}", 2, arguments, &kernel, &report));
  cr_expect_str_empty(report->variants[1].reason);
  cr_expect_eq(count_other_than(sum, 0), 0);
  okl_tuning_free(report);
  okl_kernel_free(kernel);
  okl_memory_free(sum);
}

Test(tuning, a_winner_carries_on_through_many_variants_and_an_idle_define_is_named) {
  okl_memory *x = filled_ints(serial_device(), 64, 7, NULL);
  const okl_argument arguments[] = {okl_arg(1), okl_arg(x)};
  const char *values = "";
  for (int i = 0; i < 45; ++i) values = format_text("%s%d,", values, i);
  okl_kernel *kernel;
  okl_tuning *report;
  assert_ok(tune(serial_device(), ways,
                 format_text("okl: {warnings: true}, modes: {Serial: {defines: {WAY: 98}, tune: {defines: "
                             "{WAY: [115, 102, 98], TYPO: [%s]}}}}",
                             values),
                 2, arguments, &kernel, &report));
  cr_expect_eq(report->variant_count, 135);
  expect_contains(report->winner->defines, "WAY=102 TYPO=");
  expect_contains(logged, "the value of TYPO makes no difference");
  cr_expect_null(strstr(logged, "the value of WAY"));
  okl_tuning_free(report);
  okl_kernel_free(kernel);
  okl_memory_free(x);
}

Test(tuning, bad_requests_are_refused_before_anything_compiles) {
#define TEN "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9],"
  static const char *const cases[][2] = {
      {"tune: {defines: {A: " TEN "B: " TEN "C: " TEN "D: " TEN "}}",
       "10000 variants, and the limit is 4096"},
      {"", "list no values"},
      {"tune: [1]", "list no values"},
      {"tune: {defines: [1]}", "'tune/defines' must be an object"},
      {"tune: {defines: {A: []}}", "'tune/defines/A' must list one or more"},
      {"tune: {defines: {A: [[1]]}}", "'tune/defines/A' must list one or more"},
      {"tune: {defines: {A: 1}, tolerence: 1}", "unknown property 'tune/tolerence'"},
      {"tune: {defines: {A: 1}, tolerance: -1}", "not negative"},
      {"tune: {defines: {A: 1}, size: 'n'}", "'tune/size' must be numbers"},
      {"tune: {defines: {A: 1}, when: 1}", "must be 'once', 'always' or 'never', not '1'"}};
  okl_kernel *kernel;
  for (size_t i = 0; i < COUNT_OF(cases); ++i)
    expect_error(tune(serial_device(), ways, cases[i][0], 0, NULL, &kernel, NULL), OKL_ERROR_PROPERTY,
                 cases[i][1]);
  expect_error(tune(serial_device(), ways, "okl: {enabled: false}, " WAYS(FAST), 0, NULL, &kernel, NULL),
               OKL_ERROR_UNSUPPORTED, "native kernel");
  const okl_argument bare[] = {okl_arg(1), okl_arg_pointer(&kernel)};
  expect_error(tune(serial_device(), ways, "type_validation: false, " WAYS(FAST), 2, bare, &kernel, NULL),
               OKL_ERROR_ARGUMENT, "argument 2 is a bare pointer");
  expect_error(okl_tune_file(serial_device(), "none.okl", "run", WAYS(FAST), 0, NULL, &kernel, NULL),
               OKL_ERROR_FILE, "cannot read the kernel file 'none.okl'");
  shell(0, "test ! -e cache");
}
