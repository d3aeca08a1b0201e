/* Compiles that go on after their build has returned: what waits for them, and what may happen meanwhile. */
#include "tests/support/support.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(background, .init = keep_own_cache, .timeout = 300);

static const char source[] = "@kernel void run(int n, int *x) {\n"
                             "  for (int i = 0; i < n; ++i; @tile(64, @outer, @inner)) x[i] = 1000 + N;\n"
                             "}\n";

static okl_status build_with(okl_device *device, int n, const char *properties, okl_kernel **out) {
  return okl_kernel_from_string(device, source, "run", format_text("defines: {N: %d}, %s", n, properties),
                                out);
}

static okl_kernel *build(okl_device *device, int n) {
  return build_kernel(device, source, format_text("defines: {N: %d}", n));
}

/* It asserts nothing, so a forked child may call it. Frees the kernel. */
static bool fills(okl_kernel *kernel, int count, int n) {
  okl_memory *x = NULL;
  int last = 0;
  bool ran = okl_memory_new_typed(okl_kernel_device(kernel), OKL_INT32, count, NULL, NULL, &x) == OKL_OK &&
             okl_memory_fill(x, 0, OKL_ALL, &last) == OKL_OK && okl_launch(kernel, count, x) == OKL_OK &&
             okl_memory_read(x, count - 1, 1, &last) == OKL_OK;
  okl_memory_free(x);
  okl_kernel_free(kernel);
  return ran && last == 1000 + n;
}
#define expect_kernel(kernel, n) cr_expect(fills(kernel, 1, n), "kernel %d: %s", n, okl_error_message())

#define expect_entries(folder, count)                                                                        \
  cr_expect_str_eq(shell(0, "ls " folder "/cache | grep -c so$"), #count "\n")

/* The first compile with a command is never left for later, so this gets it over with. */
static okl_device *proven(okl_device *device) {
  okl_kernel_free(build(device, 0));
  return device;
}

/* A compiler that notes each kernel N in `seen`, with $COLOUR and its working folder. It then waits while
 * there is a file hold.N, and fails if there is fail.N or `fail`. */
static void write_scripted_compiler(void) {
  if (!have_program("gcc")) cr_skip_test("gcc is not installed");
  const char *script =
      format_text("#!/bin/sh\n"
                  "t='%s' n=$(grep -o '1[0-9][0-9][0-9]\\b\\|1000 + [0-9]*' \"$3\" | tail -1)\n"
                  "[ -n \"$n\" ] || exec gcc \"$@\"\n"
                  "n=$((($n) - 1000)); echo $n $COLOUR ${PWD##*/} >>\"$t/seen\"\n"
                  "while [ -e \"$t/hold.$n\" ]; do sleep 0.01; done\n"
                  "if [ -e \"$t/fail.$n\" -o -e \"$t/fail\" ]; then echo out of ink; exit 1; fi\n"
                  "exec gcc \"$@\" -O0\n",
                  test_path(""));
  setenv("OKL_COMPILER", write_test_file("compiler", script), 1);
  chmod(test_path("compiler"), 0700);
}

static void use_one_core(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
}

/* With one worker. */
static void use_scripted_compiler(void) {
  write_scripted_compiler();
  use_one_core();
}

/* Returns kernel 1, whose compile keeps the worker until release_worker. */
static okl_kernel *occupy_worker(okl_device *device) {
  use_scripted_compiler();
  write_test_file("hold.1", "");
  okl_kernel *kernel = build(proven(device), 1);
  shell(0, "until grep -q '^1 ' seen; do sleep 0.01; done");
  return kernel;
}

static void release_worker(void) { unlink(test_path("hold.1")); }
/* So that the caller is most likely waiting by then. */
static void release_worker_soon(void) { shell(0, "(sleep 0.1; rm hold.1) >&- 2>&- &"); }

#define expect_compiled(list) cr_expect_str_eq(shell(0, "cut -d' ' -f1 seen | xargs"), list "\n")

Test(background, kernels_that_are_built_together_all_run) {
  for_each_device(device) {
    okl_kernel *kernels[4];
    for (int n = 0; n < 4; ++n) kernels[n] = build(device, n);
    for (int n = 4; n-- > 0;) expect_kernel(kernels[n], n);
  }
}

Test(background, a_build_returns_before_its_compile_and_the_launch_waits) {
  okl_kernel *kernel = occupy_worker(serial_device()), *twin = build(serial_device(), 1);
  expect_entries("cache", 1);
  cr_expect_eq(okl_kernel_parameter_count(kernel), 2);
  release_worker_soon();
  expect_kernel(twin, 1);
  expect_kernel(kernel, 1);
  expect_compiled("0 1");
}

Test(background, errors_in_the_source_come_at_once) {
  okl_kernel *held = occupy_worker(serial_device()), *kernel;
  expect_error(okl_kernel_from_string(serial_device(), source, "run", NULL, &kernel), OKL_ERROR_SOURCE,
               ":2:");
  release_worker();
  okl_kernel_free(held);
}

Test(background, a_waiting_caller_takes_its_own_compile_and_the_rest_wait_for_a_core) {
  okl_kernel *held = occupy_worker(serial_device()), *queued = build(serial_device(), 2);
  expect_kernel(build(serial_device(), 3), 3);
  expect_compiled("0 1 3");
  release_worker();
  shell(0, "until grep -q '^2 ' seen; do sleep 0.01; done");
  expect_kernel(held, 1);
  expect_kernel(queued, 2);
}

Test(background, a_quota_of_one_core_gives_one_worker) {
  write_scripted_compiler();
  write_test_file("groups/cpu.max", "50000 100000\n");
  write_test_file("groups/cpu/cpu.cfs_quota_us", "50000\n");
  write_test_file("groups/cpu/cpu.cfs_period_us", "100000\n");
  if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
      mount(test_path("groups"), "/sys/fs/cgroup", NULL, MS_BIND, NULL) != 0)
    cr_skip_test("this user cannot mount");
  write_test_file("hold.1", "");
  okl_kernel *held = build(proven(serial_device()), 1), *queued = build(serial_device(), 2);
  shell(0, "until grep -q '^1 ' seen; do sleep 0.01; done; sleep 0.1");
  expect_compiled("0 1");
  release_worker();
  expect_kernel(held, 1);
  expect_kernel(queued, 2);
}

Test(background, a_full_queue_makes_the_builder_compile) {
  enum { QUEUE = 256 };
  okl_kernel *held = occupy_worker(serial_device()), *kernels[QUEUE + 2];
  write_test_file("fail", "");
  for (int i = 0; i < QUEUE + 2; ++i) kernels[i] = build(serial_device(), 2 + i);
  expect_compiled("0 1 258 259");
  unlink(test_path("compiler"));
  release_worker();
  for (int i = 0; i < QUEUE + 2; ++i) okl_kernel_free(kernels[i]);
  okl_kernel_free(held);
}

Test(background, a_late_failure_reaches_every_launch_and_is_not_remembered) {
  use_scripted_compiler();
  okl_device *device = proven(serial_device());
  write_test_file("fail.1", "");
  okl_kernel *kernel = build(device, 1);
  for (int i = 0; i < 2; ++i) {
    expect_error(okl_launch(kernel, 0, NULL), OKL_ERROR_COMPILER,
                 "cannot finish building kernel 'run' of <string>");
    expect_error(okl_kernel_wait(kernel), OKL_ERROR_COMPILER, "out of ink");
  }
  cr_expect_str_empty(okl_kernel_binary_path(kernel));
  unlink(test_path("fail.1"));
  expect_kernel(build(device, 1), 1);
  okl_kernel_free(kernel);
}

Test(background, a_broken_compiler_fails_the_first_build_and_any_that_asks_to_wait) {
  use_scripted_compiler();
  write_test_file("fail.1", "");
  okl_kernel *kernel;
  expect_error(build_with(serial_device(), 1, "", &kernel), OKL_ERROR_COMPILER, "out of ink");
  okl_device *device = proven(serial_device());
  expect_error(build_with(device, 1, "okl: {background: false}", &kernel), OKL_ERROR_COMPILER, "out of ink");
  setenv("OKL_BACKGROUND", "0", 1);
  expect_error(build_with(device, 1, "", &kernel), OKL_ERROR_COMPILER, "out of ink");
}

Test(background, a_compile_keeps_the_environment_and_folder_of_its_build) {
  okl_kernel *held = occupy_worker(serial_device());
  shell(0, "mkdir -p before/tmp after");
  cr_assert_eq(chdir(test_path("before")), 0);
  setenv("COLOUR", "red", 1);
  setenv("OCCA_CACHE_DIR", "near", 1);
  setenv("TMPDIR", "tmp", 1);
  okl_kernel *on_worker = build(serial_device(), 2), *on_caller = build(serial_device(), 3);
  cr_assert_eq(chdir(test_path("after")), 0);
  setenv("COLOUR", "blue", 1);
  setenv("OCCA_CACHE_DIR", "far", 1);
  setenv("TMPDIR", "absent", 1);

  expect_kernel(on_caller, 3);
  release_worker();
  shell(0, "until grep -q '^2 ' seen; do sleep 0.01; done");
  expect_kernel(on_worker, 2);
  cr_expect_str_eq(shell(0, "tail -2 seen; ls after"), "3 red before\n2 red before\n");
  expect_entries("before/near", 2);
  okl_kernel_free(held);
}

static void count_kernel(const okl_cache_item *item, void *count) {
  *(int *)count += *item->notes.kernel != 0;
}

Test(background, whatever_shows_the_cache_waits) {
  okl_device *device = proven(serial_device());
  okl_kernel *kernels[] = {build(device, 1), NULL, NULL, NULL};
  cr_expect_eq(access(okl_kernel_binary_path(kernels[0]), R_OK), 0);

  int count = 0;
  kernels[1] = build(device, 2);
  assert_ok(okl_cache_visit(NULL, count_kernel, &count));
  cr_expect_eq(count, 3);

  kernels[2] = build(device, 3);
  assert_ok(okl_cache_clear());
  kernels[3] = build(device, 4);
  assert_ok(okl_set_cache_folder(test_path("other")));
  expect_entries("cache", 1);
  for (int i = 0; i < 4; ++i) expect_kernel(kernels[i], i + 1);
}

Test(background, a_cache_hit_starts_no_thread) {
  okl_kernel *kernel;
  assert_ok(build_with(proven(serial_device()), 1, "okl: {background: false}", &kernel));
  okl_kernel_free(kernel);
  kernel = build(serial_device(), 1);
  shell(1, format_text("grep -s okl-compile /proc/%d/task/*/comm", getpid()));
  assert_ok(okl_cache_clear());
  expect_kernel(kernel, 1);
  shell(1, "ls cache/cache | grep so$");
}

Test(background, a_device_and_its_kernel_may_be_freed_during_the_compile) {
  okl_device *device;
  assert_ok(okl_device_open("Serial", &device));
  okl_kernel *kernel = occupy_worker(device);
  okl_device_free(device);
  release_worker_soon();
  okl_kernel_free(kernel);
  expect_entries("cache", 2);
}

/* ---- Fork and exit ---- */

static void expect_success(pid_t child) {
  int status;
  cr_assert_eq(waitpid(child, &status, 0), child);
  cr_expect_eq(status, 0, "the child ended with the status %#x", status);
}

static pid_t fork_with_alarm(void) {
  pid_t child = fork();
  if (child == 0) alarm(200);
  return child;
}

static bool builds_and_fills(okl_device *device, int count, int n) {
  okl_kernel *kernel;
  return build_with(device, n, "", &kernel) == OKL_OK && fills(kernel, count, n);
}

Test(background, a_child_of_a_fork_during_a_compile_uses_the_queued_kernels_and_builds_more) {
  okl_kernel *held = occupy_worker(serial_device()), *queued = build(serial_device(), 2);
  release_worker_soon();
  pid_t child = fork_with_alarm();
  if (child == 0)
    _exit(!(fills(queued, 1, 2) && fills(held, 1, 1) && builds_and_fills(serial_device(), 1, 3)));
  expect_kernel(held, 1);
  expect_kernel(queued, 2);
  expect_success(child);
}

Test(background, a_forked_child_launches_and_fills_without_the_lost_team) {
  enum { LARGE = 1 << 20 };
  if (!is_tested("OpenMP")) cr_skip_test("OpenMP is not tested");
  okl_device *device;
  assert_ok(okl_device_open("OpenMP", &device));
  cr_assert(builds_and_fills(device, LARGE, 1));
  okl_kernel *native = build_kernel(device,
                                    "void run(const int *n, int *x) {\n"
                                    "#pragma omp parallel for\n"
                                    "  for (int i = 0; i < *n; ++i) x[i] = 1002;\n"
                                    "}\n",
                                    "okl: {enabled: false}, compiler_language: 'c'");
  pid_t child = fork_with_alarm();
  if (child == 0) _exit(!(builds_and_fills(device, LARGE, 1) && fills(native, LARGE, 2)));
  expect_success(child);
  okl_kernel_free(native);
  okl_device_free(device);
}

static okl_kernel *left_behind[3];

static void *build_and_exit(void *device) {
  for (int i = 0; i < 3; ++i)
    if (build_with(device, i + 1, "", &left_behind[i]) != OKL_OK) _exit(1);
  exit(0);
}

static void expect_exit_to_wait(bool on_main_thread) {
  okl_device *device = proven(serial_device());
  pid_t child = fork_with_alarm();
  pthread_t thread;
  if (child == 0 && on_main_thread) build_and_exit(device);
  if (child == 0) _exit(pthread_create(&thread, NULL, build_and_exit, device) || pthread_join(thread, NULL));
  expect_success(child);
  expect_entries("cache", 4);
}

Test(background, exit_finishes_the_compiles) { expect_exit_to_wait(true); }
Test(background, exit_on_another_thread_finishes_the_compiles) { expect_exit_to_wait(false); }

static okl_device *open_lifelike_gpu(void) {
  use_mock_compilers();
  write_test_file("real-habits", "");
  cr_assert_eq(chdir(test_path(".")), 0);
  cr_assert_not_null(dlopen(built_file("tests/mock/libcuda.so.1"), RTLD_NOW));
  okl_device *gpu;
  assert_ok(okl_device_open("CUDA", &gpu));
  return proven(gpu);
}

Test(background, an_exiting_thread_calls_no_compiler) {
  use_one_core();
  okl_device *gpu = open_lifelike_gpu();
  pid_t child = fork_with_alarm();
  if (child == 0) build_and_exit(gpu);
  expect_success(child);
  cr_expect_str_eq(shell(0, "ls cache/cache | grep -c cubin$"), "4\n");
  okl_device_free(gpu);
}

/* ---- Inside dlopen and dlclose, which lock the dynamic loader ---- */

static okl_device *used_device;

/* The plug-in calls `handler` with "start" and "stop". */
static void *open_plug_in(void (*handler)(const char *)) {
  okl_set_log_handler(handler);
  void *plug_in = dlopen(built_file("tests/mock/libplug-in.so"), RTLD_NOW);
  cr_assert_not_null(plug_in, "%s", dlerror());
  return plug_in;
}

static int finished_count;

static void build_and_wait(const char *when) {
  for (int i = 0; i < 3; ++i) {
    const char *value = format_text("defines: {N: 'cos(n * %d.)'}", strcmp(when, "start") ? i + 1 : i + 4);
    left_behind[i] = build_kernel(used_device, source, value);
  }
  for (int i = 0; i < 3; ++i) {
    finished_count += okl_kernel_wait(left_behind[i]) == OKL_OK;
    okl_kernel_free(left_behind[i]);
  }
}

Test(background, constructors_and_destructors_may_build_and_wait) {
  used_device = serial_device();
  dlclose(open_plug_in(build_and_wait));
  used_device = open_lifelike_gpu();
  dlclose(open_plug_in(build_and_wait));
  cr_expect_eq(finished_count, 12);
  okl_device_free(used_device);
}

static void finish_at_stop(const char *when) {
  if (strcmp(when, "stop") != 0) return;
  finished_count = fills(left_behind[0], 1, 1);
  okl_kernel_free(left_behind[1]);
}

Test(background, a_destructor_may_wait_for_cpu_compiles_that_began_before) {
  void *plug_in = open_plug_in(finish_at_stop);
  left_behind[0] = build(proven(serial_device()), 1);
  left_behind[1] = build_kernel(serial_device(), source, "defines: {N: 'cos(n * 1.)'}");
  usleep(3000);
  dlclose(plug_in);
  cr_expect(finished_count);
  expect_entries("cache", 3);
}

static void exit_at_start(const char *when) {
  if (strcmp(when, "start") == 0) build_and_exit(used_device);
}

Test(background, a_constructor_may_exit_with_compiles_queued) {
  used_device = proven(serial_device());
  pid_t child = fork_with_alarm();
  if (child == 0) _exit(open_plug_in(exit_at_start) != NULL);
  expect_success(child);
}

/* ---- Compiling only, and loading only ---- */

Test(background, load_only_takes_what_precompiling_left_and_compiles_nothing) {
  okl_input two = {.text = format_text("#define N 5\n%s#define run other\n%s", source, source)};
  for_each_device(device) {
    okl_kernel *kernel;
    const char *only = "build: {load_only: true}";
    assert_ok(okl_cache_clear());
    expect_error(okl_kernel_from_string(device, two.text, "other", only, &kernel), OKL_ERROR_FILE,
                 "kernel 'other' of <string> is not in the cache");
    char hash[33];
    assert_ok(okl_device_precompile(device, two, "", NULL, hash));
    for (const char *const *name = (const char *[]){"run", "other", NULL}; *name; ++name) {
      assert_ok(okl_kernel_from_string(device, two.text, *name, only, &kernel));
      cr_expect_str_eq(okl_kernel_hash(kernel), hash);
      expect_kernel(kernel, 5);
    }
    expect_error(okl_device_precompile(device, two, "absent", NULL, NULL), OKL_ERROR_SOURCE,
                 "no kernel named");
  }
}

Test(background, a_native_file_is_precompiled_with_no_name) {
  const char *text = "void run(const int *n, int *x) { x[*n - 1] = 1007; }";
  okl_json *properties;
  okl_kernel *kernel;
  assert_ok(okl_json_parse("okl: {enabled: false}, compiler_language: 'c'", &properties));
  assert_ok(okl_device_precompile(serial_device(), (okl_input){.text = text}, NULL, properties, NULL));
  assert_ok(okl_json_set_boolean(properties, "build/load_only", true));
  assert_ok(okl_kernel_build(serial_device(), (okl_input){.text = text}, "run", properties, &kernel));
  expect_kernel(kernel, 7);
  okl_json_free(properties);
}
