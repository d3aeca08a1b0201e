/* The kernel cache, and the compilers that fill it. */
#include "tests/support/support.h"

#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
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
  cr_assert(fseek(file, -1, SEEK_CUR) == 0 && fputc(byte ^ 1, file) != EOF && fclose(file) == 0);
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

Test(cache, threads_may_build_the_same_kernels) {
  pthread_t threads[4];
  for (int i = 0; i < 4; ++i) cr_assert_eq(pthread_create(&threads[i], NULL, build_several, threads), 0);
  for (int i = 0; i < 4; ++i) {
    void *failure;
    pthread_join(threads[i], &failure);
    cr_expect_null(failure);
  }
  cr_expect_eq(count_files("cache/cache/*.so*"), 4);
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
