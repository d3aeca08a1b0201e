/* The kernel cache, and the compilers that fill it. */
#include "tests/support/support.h"

#include <errno.h>
#include <glob.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char source[] = "@kernel void run(int *x) {\n"
                             "  for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner)) x[i] = N;\n"
                             "}\n";

static okl_device *device;
static void open_device(void) { assert_ok(okl_device_open("Serial", &device)); }
static void free_device(void) { okl_device_free(device); }
TestSuite(cache, .init = open_device, .fini = free_device);

static bool stores(const okl_kernel *kernel, int n) {
  int value = -1;
  okl_memory *x;
  bool ran = okl_memory_wrap(device, OKL_INT32, 1, &value, &x) == OKL_OK && okl_launch(kernel, x) == OKL_OK;
  okl_memory_free(x);
  return ran && value == n;
}

static okl_kernel *build_storing(int n, const char *properties) {
  return build_kernel(device, source, format_text("defines: {N: %d}, %s", n, properties));
}

/* Builds, checks and frees a kernel, and returns the path of its entry. */
static const char *entry_of(int n, const char *properties) {
  okl_kernel *kernel = build_storing(n, properties);
  cr_expect(stores(kernel, n));
  const char *path = format_text("%s", okl_kernel_binary_path(kernel));
  okl_kernel_free(kernel);
  return path;
}

static struct stat status_of(const char *path) {
  struct stat status;
  cr_assert_eq(stat(path, &status), 0, "'%s' should exist", path);
  return status;
}

static size_t count_files(const char *pattern) {
  glob_t found;
  size_t count = glob(test_path(pattern), 0, NULL, &found) == 0 ? found.gl_pathc : 0;
  globfree(&found);
  return count;
}

Test(cache, a_second_build_uses_the_entry) {
  const char *path = entry_of(1, "");
  expect_contains(path, test_path("cache/"));
  cr_assert_eq(link(path, test_path("first")), 0);
  cr_expect_str_eq(entry_of(1, ""), path);
  cr_expect_eq(status_of(path).st_nlink, 2, "the entry was replaced");
}

Test(cache, the_key_follows_the_generated_code_and_the_flags) {
  const char *path = entry_of(1, "");
  cr_expect_str_eq(entry_of(1, "headers: ['#define UNUSED 1'], compiler_flags: '-O0 -Xptxas -v'"), path);
  cr_expect_str_neq(entry_of(2, ""), path);
  cr_expect_str_neq(entry_of(1, "compiler_flags: '-ffast-math'"), path);
  cr_expect_str_neq(entry_of(1, "compiler_flags: '-g'"), path);
}

Test(cache, a_kernels_hash_names_the_request) {
  okl_kernel *a = build_storing(1, ""), *same = build_storing(1, ""), *other = build_storing(1, "unused: 1");
  cr_expect_eq(strlen(okl_kernel_hash(a)), 32);
  cr_expect_str_eq(okl_kernel_hash(a), okl_kernel_hash(same));
  cr_expect_str_neq(okl_kernel_hash(a), okl_kernel_hash(other));
  okl_kernel_free(a);
  okl_kernel_free(same);
  cr_expect(stores(other, 1), "shared code must last until its last kernel is freed");
  okl_kernel_free(other);
}

Test(cache, a_damaged_entry_is_rebuilt) {
  const char *path = entry_of(1, "");
  off_t size = status_of(path).st_size;
  for (off_t length = size / 2; length >= 0; length -= size / 2) {
    cr_assert_eq(truncate(path, length), 0);
    cr_expect_eq(status_of(entry_of(1, "")).st_size, size);
  }

  FILE *file = fopen(path, "r+b");
  cr_assert(file && fseek(file, size / 2, SEEK_SET) == 0);
  int byte = fgetc(file);
  bool is_flipped = fseek(file, -1, SEEK_CUR) == 0 && fputc(byte ^ 1, file) != EOF;
  cr_assert(fclose(file) == 0 && is_flipped);
  cr_assert_eq(link(path, test_path("flipped")), 0);
  cr_expect_eq(status_of(entry_of(1, "")).st_nlink, 1);

  cr_assert_eq(rename(entry_of(2, ""), path), 0);
  entry_of(1, "");
  cr_expect_eq(count_files("cache/cache/*.tmp"), 0);
}

Test(cache, kernels_run_when_it_cannot_be_written) {
  setenv("OCCA_CACHE_DIR", format_text("%s/below", write_test_file("a file", "")), 1);
  okl_kernel *first = build_storing(1, "");
  unsetenv("OCCA_CACHE_DIR");
  unsetenv("HOME");
  okl_kernel *second = build_storing(2, "");
  cr_expect(stores(first, 1) && stores(second, 2));
  cr_expect_str_empty(okl_kernel_binary_path(first));
  okl_kernel_free(first);
  okl_kernel_free(second);
}

/* Puts the cache on a file system of its own, which only this test sees. Permissions would not stop root. */
static void mount_cache(unsigned long flags, const char *options) {
  mkdir(test_path("cache"), 0700);
  if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
      mount("tmpfs", test_path("cache"), "tmpfs", flags, format_text("mode=700,%s", options)) != 0)
    cr_skip_test("cannot mount a file system: %s", strerror(errno));
}

static void unmount_cache(void) { cr_expect_eq(umount2(test_path("cache"), MNT_DETACH), 0); }

static const char *mappings(void) { return shell(0, format_text("cat /proc/%d/maps", getpid())); }

Test(cache, a_read_only_one_is_still_read) {
  mount_cache(0, "size=1m");
  const char *path = entry_of(1, "");
  cr_assert_eq(mount(NULL, test_path("cache"), NULL, MS_REMOUNT | MS_RDONLY, NULL), 0);
  cr_expect_str_eq(entry_of(1, ""), path);
  cr_expect_str_empty(entry_of(2, ""));
  unmount_cache();
}

Test(cache, kernels_run_when_it_is_full) {
  mount_cache(0, "size=4k");
  if (*shell(0, "head -c 4096 /dev/zero >cache/filler; (echo >cache/more) 2>&- && echo room; true")) {
    unmount_cache();
    cr_skip_test("this system's tmpfs ignores its size");
  }
  cr_expect_str_empty(entry_of(1, ""));
  cr_expect_eq(count_files("cache/cache/*.tmp") + count_files("cache/cache/*.lock"), 0);
  unmount_cache();
}

Test(cache, kernels_run_from_a_noexec_mount) {
  mount_cache(MS_NOEXEC, "size=1m");
  const char *path = entry_of(1, "");
  okl_kernel *warm = build_storing(1, "");
  cr_expect(stores(warm, 1) && *path);
  cr_expect_not_null(strstr(mappings(), "memfd:okl-kernel"));
  okl_kernel_free(warm);
  unmount_cache();
}

/* Stands in for the C library's, so that a test can have a file system with no locks. */
static int refused_locks = -1;
int flock(int fd, int operation) {
  if (refused_locks < 0) return (int)syscall(SYS_flock, fd, operation);
  ++refused_locks;
  errno = ENOLCK;
  return -1;
}

Test(cache, it_works_without_locks) {
  refused_locks = 0;
  status_of(entry_of(1, ""));
  cr_expect_gt(refused_locks, 0);
  cr_expect_eq(count_files("cache/cache/*.lock"), 0);
}

Test(cache, loaded_kernels_outlive_a_clearing) {
  okl_kernel *loaded = build_storing(1, "");
  assert_ok(okl_cache_clear());
  cr_expect_eq(count_files("cache/cache/*"), 0);
  status_of(entry_of(2, ""));
  cr_expect(stores(loaded, 1));
  okl_kernel_free(loaded);
}

static size_t count_lines(const char *text) {
  size_t count = 0;
  for (; *text; ++text) count += *text == '\n';
  return count;
}

static void run_cycles(int count) {
  for (int i = 0; i < count; ++i) {
    okl_kernel *kernel;
    if (okl_kernel_from_string(device, source, "run", "defines: {N: 1}", &kernel) != OKL_OK ||
        !stores(kernel, 1))
      cr_assert_fail("cycle %d: %s", i, okl_error_message());
    okl_kernel_free(kernel);
  }
}

Test(cache, cycles_keep_memory_descriptors_and_mappings_flat) {
  enum { CYCLES = 2000, SMALLEST_LEAK = 16, ALLOCATOR_MAPPINGS = 100 };
  cr_assert_eq(symlink("/proc/self/fd", test_path("descriptors")), 0);
  run_cycles(50);
  size_t descriptors = count_files("descriptors/*"), mapped = count_lines(mappings()),
         bytes = mallinfo2().uordblks;
  run_cycles(CYCLES);
  size_t later_bytes = mallinfo2().uordblks;
  cr_expect_lt(later_bytes, bytes + CYCLES * SMALLEST_LEAK);
  cr_expect_lt(count_lines(mappings()), mapped + ALLOCATOR_MAPPINGS);
  cr_expect_eq(count_files("descriptors/*"), descriptors);
}

Test(cache, the_default_folder_is_private) {
  unsetenv("OCCA_CACHE_DIR");
  setenv("HOME", test_path("home"), 1);
  const char *path = entry_of(1, "");
  expect_contains(path, test_path("home/.occa/"));
  cr_expect_eq((status_of(path).st_mode | status_of(test_path("home/.occa")).st_mode) & 077, 0);
}

Test(cache, the_folder_can_change_during_a_run) {
  okl_kernel *loaded = build_storing(1, "");
  const char *folder = test_path("it's \"odd\"; $ORIGIN/new");
  assert_ok(okl_set_cache_folder(folder));
  expect_contains(entry_of(1, ""), folder);
  status_of(entry_of(1, ""));
  assert_ok(okl_set_cache_folder(NULL));
  cr_expect_str_eq(entry_of(1, ""), okl_kernel_binary_path(loaded));
  okl_kernel_free(loaded);
}

static void *build_several(void *failure) {
  for (int n = 0; n < 4; ++n) {
    char properties[32];
    snprintf(properties, sizeof properties, "defines: {N: %d}", n);
    okl_kernel *kernel;
    bool right =
        okl_kernel_from_string(device, source, "run", properties, &kernel) == OKL_OK && stores(kernel, n);
    okl_kernel_free(kernel);
    if (!right) return failure;
  }
  return NULL;
}

Test(cache, threads_that_want_the_same_kernels_share_the_compiles) {
  setenv("OCCA_VERBOSE", "1", 1);
  cr_assert_not_null(freopen(test_path("said"), "w", stderr));
  pthread_t threads[4];
  for (int i = 0; i < 4; ++i) cr_assert_eq(pthread_create(&threads[i], NULL, build_several, threads), 0);
  for (int i = 0; i < 4; ++i) {
    void *failure;
    pthread_join(threads[i], &failure);
    cr_expect_null(failure);
  }
  cr_expect_eq(count_files("cache/cache/*.so*"), 4);
  fflush(stderr);
  cr_expect_str_eq(shell(0, "grep -c 'okl: compiling' said"), "4\n");
}

/* Returns properties that name a shell script as the compiler. */
static const char *script_compiler(const char *commands) {
  const char *path = write_test_file("my tools/cc", format_text("#!/bin/sh\n%s\n", commands));
  chmod(path, 0700);
  return format_text("okl: {compiler: '%s'}", path);
}

Test(cache, an_external_compiler_runs_only_on_a_miss_and_leaves_nothing) {
  if (!have_program("gcc")) cr_skip_test("gcc is not installed");
  write_test_file("my temporaries/.keep", "");
  setenv("TMPDIR", test_path("my temporaries"), 1);
  const char *gcc = script_compiler(format_text("printf x >> '%s'; exec gcc \"$@\"", test_path("runs")));
  const char *path = entry_of(1, gcc);
  off_t runs = status_of(test_path("runs")).st_size;
  entry_of(1, gcc);
  cr_expect_eq(status_of(test_path("runs")).st_size, runs);
  cr_expect_eq(count_files("my temporaries/*"), 0);
  cr_expect_str_neq(entry_of(1, "okl: {compiler: 'gcc'}"), path);
}

Test(cache, headers_paths_variables_and_projects_are_never_confused) {
  const char *properties = "includes: ['v.h'], defines: {N: 'V'}";
  write_test_file("one/v.h", "#define V 1\n");
  write_test_file("two/v.h", "#define V 2\n");
  /* Each step changes one thing. The kernels stay loaded, so that the process could confuse them too. */
  const char *steps[][3] = {
      {"one"}, {"two"}, {"two", "two/v.h", "#define V 3\n"}, {"two", "first/v.h", "#define V 4\n"}};
  okl_kernel *kernels[COUNT_OF(steps)];
  for (int i = 0; i < (int)COUNT_OF(steps); ++i) {
    setenv("OCCA_INCLUDE_PATH", format_text("%s:%s", test_path("first"), test_path(steps[i][0])), 1);
    if (steps[i][1]) write_test_file(steps[i][1], steps[i][2]);
    kernels[i] = build_kernel(device, source, properties);
    cr_expect(stores(kernels[i], i + 1), "step %d", i);
  }
  for (size_t i = 0; i < COUNT_OF(steps); ++i) okl_kernel_free(kernels[i]);
}

Test(cache, a_changed_compiler_or_cpu_has_its_own_entry) {
  if (!have_program("gcc")) cr_skip_test("gcc is not installed");
  const char *old = entry_of(1, script_compiler("exec gcc \"$@\""));
  cr_expect_str_neq(entry_of(1, script_compiler("exec gcc -w \"$@\"")), old);
#ifdef __x86_64__
  cr_expect_str_neq(entry_of(1, "okl: {cpu: 'sse2'}"), entry_of(1, ""));
#endif
}

static void expect_native(const char *path, const char *properties, int n) {
  okl_kernel *kernel;
  assert_ok(okl_kernel_from_file(device, path, "run",
                                 format_text("okl: {enabled: false}, compiler_language: 'c', %s", properties),
                                 &kernel));
  cr_expect(stores(kernel, n), "%s should store %d", path, n);
  okl_kernel_free(kernel);
}

Test(cache, native_kernels_of_two_projects_or_with_a_hidden_header_are_never_confused) {
  if (!have_program("cc")) cr_skip_test("cc is not installed");
  const char *text = "#include \"sub/outer.h\"\nvoid run(int *x) { *x = V; }\n";
  const char *projects[] = {"one", "two"};
  for (int i = 0; i < 2; ++i) {
    write_test_file(format_text("%s/k.c", projects[i]), text);
    write_test_file(format_text("%s/sub/outer.h", projects[i]), "#include \"v.h\"\n");
    write_test_file(format_text("%s/v.h", projects[i]), format_text("#define V %d\n", i));
    cr_assert_eq(chdir(test_path(projects[i])), 0);
    expect_native("k.c", "", i);
  }
  write_test_file("two/sub/v.h", "#define V 5\n");
  expect_native("k.c", "", 5);
}

Test(cache, shell_characters_stay_text) {
  if (!have_program("cc")) cr_skip_test("cc is not installed");
  const char *odd = "it's \"odd\"; $(touch ran) `touch ran`";
  cr_assert_eq(chdir(test_path("")), 0);
  const char *path =
      write_test_file(format_text("%s/k.c", odd), "void run(int *x) { *x = sizeof A + sizeof B; }\n");
  setenv("TMPDIR", test_path(odd), 1);
  setenv("OCCA_CACHE_DIR", test_path(odd), 1);
  setenv("OCCA_CFLAGS", "'-DB=\"$HOME; touch ran\"' -Wl,-soname,;touch${IFS}ran", 1);
  expect_native(path, "defines: {A: '\"$(touch ran)\"'}", sizeof "$(touch ran)" + sizeof "$HOME; touch ran");
  cr_expect_eq(count_files("ran"), 0);
}

Test(cache, an_external_clang_compiles_the_vector_form) {
  if (!have_program("clang-22")) cr_skip_test("clang-22 is not installed");
  setenv("OKL_COMPILER", "clang-22", 1);
  cr_expect_str_neq(entry_of(1, ""), entry_of(1, "okl: {vectorize: false}"));
}

Test(cache, a_missing_or_failing_compiler_is_reported) {
  okl_kernel *kernel;
  expect_error(okl_kernel_from_string(device, source, "run", "okl: {compiler: 'no-such-cc'}", &kernel),
               OKL_ERROR_COMPILER, "cannot find the compiler 'no-such-cc'");
  expect_error(
      okl_kernel_from_string(device, source, "run", script_compiler("echo no licence >&2; exit 1"), &kernel),
      OKL_ERROR_COMPILER, "no licence");
  entry_of(1, "compiler: 'no-such-cc'");
}

Test(cache, a_function_that_exists_nowhere_is_named) {
  okl_kernel *kernel;
  expect_error(okl_kernel_from_string(device, source, "run",
                                      "defines: {N: '__elsewhere(i)'}, headers: ['int __elsewhere(int);']",
                                      &kernel),
               OKL_ERROR_COMPILER, "elsewhere");
  entry_of(1, "");
}
