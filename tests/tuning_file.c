/* The file of tuning results: when it serves, and that nothing in it is lost. */
#include "okl/tune.h"
#include "tests/support/support.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *logged = "";
static void note_log(const char *text) { logged = format_text("%s%s", logged, text); }

/* The fixture holds hashes of these texts and of LISTS, which must stay as they are. */
static const char kernel_text[] = "#include \"step.h\"\n"
                                  "@kernel void run(const int n, int *x) {\n"
                                  "  for (int i = 0; i < 1; ++i; @tile(B, @outer, @inner)) x[i] = n + STEP;\n"
                                  "}\n";
#define HEADER_TEXT "#define STEP 1\n#if B == 2\n#include \"deep.h\"\n#endif\n"
#define LISTS "defines: {B: [1, 2]}, progress: false"
#define RESULTS "cache/tuning.jsonl"

static void write_sources(void) {
  okl_set_log_handler(note_log);
  write_test_file("k.okl", kernel_text);
  write_test_file("step.h", HEADER_TEXT);
  write_test_file("deep.h", "// Only one variant reads this.\n");
}

TestSuite(tuning_file, .init = write_sources);

static const char *winner;

/* Gives the origin, or minus the status. */
static int tune(int n, const char *properties, const char *settings) {
  okl_memory *x = filled_ints(serial_device(), 1, 0, NULL);
  const okl_argument arguments[] = {okl_arg(n), okl_arg(x)};
  okl_kernel *kernel;
  okl_tuning *report;
  okl_status status = okl_tune_file(serial_device(), test_path("k.okl"), "run",
                                    format_text("tune: {" LISTS ", %s}, %s", settings, properties), 2,
                                    arguments, &kernel, &report);
  int result = status == OKL_OK ? (int)report->origin : -(int)status;
  winner = format_text("%s", report ? report->winner->defines : "");
  okl_tuning_free(report);
  okl_kernel_free(kernel);
  okl_memory_free(x);
  return result;
}

#define expect_origin(origin, ...)                                                                           \
  cr_expect_eq(tune(__VA_ARGS__), OKL_TUNING_##origin, "%s", okl_error_message())
#define expect_lines(count) cr_expect_str_eq(shell(0, "wc -l < " RESULTS), #count "\n")

static void install_fixture(void) {
  okl_hardware cpu;
  assert_ok(okl_hardware_at("Serial", 0, &cpu));
  shell(0, format_text("mkdir -p cache && sed 's|THIS CPU|%s|' \"" SOURCE_DIR
                       "/tests/fixtures/tuning_version1.jsonl\" > " RESULTS " && cp " RESULTS " before",
                       cpu.name));
}

Test(tuning_file, version_1_opens_and_only_its_winner_is_compiled) {
  install_fixture();
  expect_origin(STORED, 1000, "", "");
  cr_expect_str_eq(winner, "B=2");
  cr_expect_str_eq(shell(0, "ls cache/cache/*.so | wc -l"), "1\n");
  expect_origin(STORED, 2500, "", "");
  cr_expect_str_eq(winner, "B=1", "the nearest size wins");
  cr_expect_str_empty(logged);
}

Test(tuning_file, a_writer_keeps_every_line_but_those_that_it_supersedes) {
  install_fixture();
  shell(0, "sed -n 2p before | cut -c-230 | tr -d '\\n' | tee -a before >> " RESULTS);
  expect_origin(MEASURED, 1000000, "", "");
  shell(0, "head -c $(wc -c < before) " RESULTS " | cmp - before");
  expect_lines(7);
  expect_origin(MEASURED, 900000, "", "when: 'always'");
  expect_lines(7);
}

Test(tuning_file, a_damaged_result_is_skipped_with_a_warning) {
  install_fixture();
  shell(0, "sed -i '2s/}$//' " RESULTS);
  expect_origin(MEASURED, 500, "", "");
  expect_contains(logged, "tuning.jsonl:2: warning: this tuning result is not JSON");
}

Test(tuning_file, other_sources_properties_and_sizes_are_tuned_again) {
  expect_origin(SKIPPED, 1000, "", "when: 'never'");
  expect_origin(MEASURED, 1000, "defines: {P: 1, Q: 2}", "");
  expect_origin(STORED, 3000, "defines: {Q: '2', P: 1}, okl: {warnings: false}", "when: 'never'");
  expect_origin(MEASURED, 1000, "defines: {P: 2, Q: 1}", "");
  expect_origin(MEASURED, 1000, "", "");
  expect_origin(MEASURED, 200, "", "");
  expect_origin(MEASURED, 7, "", "size: 50");
  expect_origin(STORED, 700000, "", "size: 60");
  write_test_file("deep.h", "// Edited.\n");
  expect_origin(MEASURED, 1000, "", "");
  write_test_file("k.okl", format_text("%s\n", kernel_text));
  expect_origin(MEASURED, 1000, "", "");
  assert_ok(okl_cache_clear());
  expect_origin(STORED, 1000, "", "");
}

Test(tuning_file, a_header_that_a_macro_names_counts_too) {
  write_test_file("step.h", "#define STEP 1\n#if B == 2\n#define DEEP \"deep.h\"\n#include DEEP\n#endif\n");
  expect_origin(MEASURED, 1, "", "");
  expect_origin(STORED, 1, "", "");
  write_test_file("deep.h", "// Edited.\n");
  expect_origin(MEASURED, 1, "", "");
}

Test(tuning_file, a_bundle_serves_the_winner_where_there_is_no_source) {
  setenv("OKL_RECORD", test_path("record"), 1);
  expect_origin(MEASURED, 1, "", "");
  unsetenv("OKL_RECORD");
  shell(0, "rm k.okl step.h deep.h");
  setenv("OKL_BUNDLES", test_path("record"), 1);
  expect_origin(STORED, 1, "", "");
}

Test(tuning_file, a_file_that_is_newer_or_foreign_is_refused_and_left_alone) {
  setenv("OKL_TUNE_FILE", write_test_file("mine", "{\"format\": \"libokl tuning\", \"version\": 2}\n"), 1);
  cr_expect_eq(tune(1, "", ""), -OKL_ERROR_UNSUPPORTED);
  expect_contains(okl_error_message(), "mine' has version 2");
  write_test_file("mine", "my thesis\n");
  cr_expect_eq(tune(1, "", "when: 'always'"), -OKL_ERROR_FILE);
  expect_contains(okl_error_message(), "mine' is not a tuning file");
  cr_expect_str_eq(shell(0, "cat mine"), "my thesis\n");
}

Test(tuning_file, it_may_be_a_link_or_have_been_through_an_editor) {
  install_fixture();
  shell(0, "(printf '\\357\\273\\277'; sed 's/$/\\r/' before) > real && ln -sf ../real " RESULTS);
  expect_origin(STORED, 1000, "", "");
  expect_origin(MEASURED, 1, "", "");
  shell(0, "test -L " RESULTS);
  expect_lines(6);
}

Test(tuning_file, a_winner_that_cannot_be_stored_is_still_returned) {
  expect_origin(MEASURED, 1, "", format_text("file: '%s'", test_path("k.okl/results")));
  expect_contains(logged, "the winner for 'run' is not stored: cannot write the tuning file");
}

Test(tuning_file, a_debug_or_checked_build_uses_winners_and_stores_none) {
  setenv("OKL_CHECK", "strict", 1);
  expect_origin(MEASURED, 1, "", "");
  setenv("OKL_CHECK", "0", 1);
  expect_origin(MEASURED, 1, "okl: {debug: true}", "");
  expect_origin(MEASURED, 1, "", "");
  expect_origin(STORED, 1, "okl: {debug: true}", "");
}

Test(tuning_file, writers_that_meet_lose_nothing) {
  enum { WRITERS = 4, EACH = 8 };
  expect_origin(MEASURED, 1, "", "");
  for (int writer = 0; writer < WRITERS; ++writer) {
    if (fork() != 0) continue;
    for (int i = 0; i < EACH; ++i) tune(1, format_text("defines: {WHO: %d}", writer * EACH + i), "");
    _exit(0);
  }
  while (wait(NULL) > 0) continue;
  expect_lines(34);
}
