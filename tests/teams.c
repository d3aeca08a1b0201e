/* Collective builds: among threads that stand for ranks, whose messages can be counted, and under mpirun. */
#include "okl/team.h"
#include "tests/support/bundles.h"
#include "tests/support/ranks.h"

#include <stdio.h>

TestSuite(teams, .init = keep_own_cache);

enum { MOST_WANTED = 16 };

typedef struct rank {
  okl_device *device;
  int count;
  okl_wanted_kernel wanted[MOST_WANTED];
  okl_kernel *kernels[MOST_WANTED];
  okl_status status;
  char message[512];
} rank;

static rank ranks[MOST_RANKS];

static void want(int number, const char *properties) {
  rank *self = &ranks[number];
  self->device = serial_device();
  self->wanted[self->count++] =
      (okl_wanted_kernel){{.path = "src/k.okl"}, "run", format_text("verbose: true, %s", properties)};
}

static void take_part(const okl_team *team) {
  rank *self = &ranks[team->rank];
  self->status = okl_team_build(team, self->device, self->count, self->wanted, self->kernels);
  snprintf(self->message, sizeof self->message, "%s", okl_error_message());
}

/* With no cache, a compile that is not shared shows in the count. */
static void build_together(int size) {
  setenv("OCCA_CACHE_DIR", "/dev/null/cache", 1);
  okl_set_log_handler(count_compiles);
  run_ranks(size, take_part);
}

static void expect_result(int number, int kernel, int expected) {
  cr_assert_eq(ranks[number].status, OKL_OK, "%s", ranks[number].message);
  cr_expect_eq(result_of(ranks[number].kernels[kernel]), expected, "on rank %d", number);
}

Test(teams, each_distinct_kernel_is_compiled_once) {
  enum { SIZE = 7 };
  write_sources();
  for (int i = 0; i < SIZE - 1; ++i) {
    want(i, format_text("defines: {N: %d, UNREAD: %d}", i % 3, i));
    want(i, "defines: {N: 50}");
    want(i, "defines: {N: 50}");
  }
  build_together(SIZE);
  cr_expect_eq(compile_count, 4);
  cr_expect_eq(ranks[SIZE - 1].status, OKL_OK);
  for (int i = 0; i < SIZE - 1; ++i) {
    expect_result(i, 0, 100 + i % 3);
    expect_result(i, 1, 150);
    expect_result(i, 2, 150);
  }
}

Test(teams, ranks_may_differ_in_hardware) {
  write_sources();
  int size = 0, kinds = 0;
  for_each_device(device) {
    for (++kinds; size < 2 * kinds; ++size) {
      want(size, "defines: {N: 1}");
      ranks[size].device = device;
    }
  }
#ifdef __x86_64__
  for (++kinds; size < 2 * kinds; ++size) want(size, "defines: {N: 1}, okl: {cpu: 'sse2'}");
#endif
  build_together(size);
  cr_expect_eq(compile_count, kinds);
  for (int i = 0; i < size; ++i) expect_result(i, 0, 101);
}

Test(teams, messages_grow_with_the_ranks_and_none_has_many) {
  write_sources();
  for (int i = 0; i < MOST_RANKS; ++i) want(i, "defines: {N: 1}");
  build_together(MOST_RANKS);
  cr_expect_eq(compile_count, 1);
  int total = 0;
  for (int i = 0; i < MOST_RANKS; ++i) {
    expect_result(i, 0, 101);
    total += mailboxes[i].received;
    cr_expect_leq(mailboxes[i].received, 7 * __builtin_ctz(MOST_RANKS) + 2);
  }
  cr_expect_leq(total, 14 * (MOST_RANKS - 1));
}

Test(teams, an_error_on_any_rank_reaches_all) {
  enum { SIZE = 6, FAULTY = 5 };
  static const struct {
    okl_wanted_kernel wanted;
    okl_status status;
    const char *words;
  } faults[] = {
      {{{.path = "src/k.okl"}, NULL, NULL}, OKL_ERROR_ARGUMENT, "rank 5: okl_team_build: a wanted kernel's"},
      {{{.path = "src/k.okl"}, "run", "defines: {"}, OKL_ERROR_PROPERTY, "rank 5: "},
      {{{.path = "gone.okl"}, "run", NULL}, OKL_ERROR_FILE, "rank 0: cannot read the kernel file 'gone.okl'"},
      {{{.path = "src/k.okl"}, "run", NULL}, OKL_ERROR_SOURCE, "rank 5: src/k.okl:4:"},
      {{{.text = SETTING_X_TO("1")}, "run", "okl: {compiler: 'absent'}"}, OKL_ERROR_COMPILER, "rank 5: "},
      {{{.text = SETTING_X_TO("1")}, "run", "type_validation: 'x'"},
       OKL_ERROR_PROPERTY,
       "'type_validation' must"},
  };
  write_sources();
  for (int i = 0; i < SIZE; ++i) want(i, "defines: {N: 1}");
  for (size_t fault = 0; fault < COUNT_OF(faults); ++fault) {
    ranks[FAULTY].wanted[0] = faults[fault].wanted;
    build_together(SIZE);
    expect_contains(ranks[0].message, faults[fault].words);
    for (int i = 0; i < SIZE; ++i) {
      cr_expect_eq(ranks[i].status, faults[fault].status, "%s", ranks[i].message);
      cr_expect_str_eq(ranks[i].message, ranks[0].message);
      cr_expect_null(ranks[i].kernels[0]);
    }
  }
}

Test(teams, a_team_records_its_kernels_and_is_served_by_a_bundle) {
  enum { SIZE = 3 };
  write_sources();
  for (int i = 0; i < SIZE; ++i) want(i, format_text("defines: {N: %d}", i));
  setenv("OKL_RECORD", "record", 1);
  build_together(SIZE);
  for (int i = 0; i < SIZE; ++i) expect_result(i, 0, 100 + i);
  okl_bundle *bundle;
  assert_ok(okl_bundle_open("record", &bundle));
  assert_ok(okl_bundle_compile_on(bundle, serial_device()));
  assert_ok(okl_bundle_attach(bundle));
  okl_bundle_free(bundle);
  shell(0, "rm -r src");
  remove_tools();
  build_together(SIZE);
  for (int i = 0; i < SIZE; ++i) expect_result(i, 0, 100 + i);
}

/* ---- MPI ---- */

/* Open MPI's own leaks are not ours, and a traced process cannot look for any. */
static const char *mpirun(int status, int size, const char *command) {
  if (!have_program("mpirun") || access(built_file("examples/halo"), X_OK) != 0)
    cr_skip_test("MPI is not installed");
  return shell(
      status,
      format_text("ASAN_OPTIONS=detect_leaks=0 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
                  "OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1 "
                  "timeout 200 mpirun --stdin none -n %d %s",
                  size, command));
}

Test(teams, under_mpirun_one_rank_opens_the_kernel_file) {
  if (!have_program("strace")) cr_skip_test("strace is not installed");
  const char *said =
      mpirun(0, 4,
             format_text("sh -c 'exec strace -f -e trace=%%file -o trace.$$ \"$0\" Serial' '%s'",
                         built_file("examples/halo")));
  expect_contains(said, "Serial, on 4 ranks");
  expect_contains(said, "check:   passed");
  cr_expect_str_eq(shell(0, "ls trace.* | wc -l; grep -l 'halo\\.okl' trace.* | wc -l"), "4\n1\n");
}

Test(teams, under_mpirun_an_error_ends_every_rank) {
  const char *said =
      mpirun(0, 3,
             format_text("sh -c '\"$0\" \"$1\"; echo status $?' '%s' \"{mode: 'Serial', kernel: "
                         "{okl: {compiler: 'absent'}}}\" | grep -c 'status 1'",
                         built_file("examples/halo")));
  expect_contains(said, "cannot find the compiler 'absent'");
  expect_contains(said, "3\n");
}

Test(teams, the_mpi_header_is_also_cpp) {
  if (!have_program("mpicxx")) cr_skip_test("mpicxx is not installed");
  shell(0, "echo '#include <okl/mpi.h>' | mpicxx -DOMPI_SKIP_MPICXX -x c++ -std=c++11 -Wall -Wextra -Werror "
           "-fsyntax-only "
           "-I \"" SOURCE_DIR "/include\" -");
}
