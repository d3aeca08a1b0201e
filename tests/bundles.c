/* Bundles: exporting kernels, fetching them, and serving ordinary builds. */
#include "tests/support/bundles.h"

#include <dlfcn.h>

TestSuite(bundles, .init = keep_own_cache);

#define K_OKL ((okl_input){.path = "src/k.okl"})
#define NATIVE_C "okl: {enabled: false}, compiler_language: 'c', defines: {N: 1}"

static okl_bundle *bundle;

/* A test that starts with the usual sources and an empty bundle. */
#define BundleTest(name)                                                                                     \
  static void name(void);                                                                                    \
  Test(bundles, name) {                                                                                      \
    write_sources();                                                                                         \
    assert_ok(okl_bundle_new(&bundle));                                                                      \
    name();                                                                                                  \
    okl_bundle_free(bundle);                                                                                 \
  }                                                                                                          \
  static void name(void)

static void pass_through_bytes(void) {
  void *bytes;
  size_t length;
  assert_ok(okl_bundle_to_bytes(bundle, &bytes, &length));
  okl_bundle_free(bundle);
  assert_ok(okl_bundle_from_bytes(bytes, length, &bundle));
  free(bytes);
}

static void export(okl_device *device, const char *path, const char *properties) {
  okl_kernel *kernel;
  assert_ok(okl_kernel_from_file(device, path, "run", properties, &kernel));
  assert_ok(okl_bundle_add(bundle, kernel));
  okl_kernel_free(kernel);
}

static void expect_unbuildable(const char *path, const char *properties, okl_status status,
                               const char *words) {
  okl_kernel *kernel;
  expect_error(okl_kernel_from_file(serial_device(), path, "run", properties, &kernel), status, words);
  cr_expect_null(kernel);
}

static void expect_not_fetched(const char *properties, okl_status status, const char *words) {
  okl_kernel *kernel;
  expect_error(okl_bundle_kernel(bundle, serial_device(), "run", properties, &kernel), status, words);
  cr_expect_null(kernel);
}

/* ---- Fetching ---- */

BundleTest(a_built_kernel_comes_back_with_no_source_compiler_or_cache) {
  for_each_device(device) export(device, "src/k.okl", "defines: {N: 1}");
  assert_ok(okl_bundle_save(bundle, "all é.oklb"));
  okl_bundle_free(bundle);
  shell(0, "rm -r src cache");
  remove_tools();
  okl_set_log_handler(count_compiles);
  assert_ok(okl_bundle_open("all é.oklb", &bundle));
  for_each_device(device) cr_expect_eq(fetched(bundle, device, "verbose: true"), 101);
  cr_expect_eq(compile_count, 0);
  cr_expect_str_eq(shell(0, "ls"), "all é.oklb\n");
}

BundleTest(a_kernel_from_a_string_or_a_bundle_can_be_exported) {
  okl_kernel *kernel = build_kernel(serial_device(), SETTING_X_TO("7"), NULL);
  for (int round = 0; round < 2; ++round) {
    okl_bundle_free(bundle);
    assert_ok(okl_bundle_new(&bundle));
    assert_ok(okl_bundle_add(bundle, kernel));
    okl_kernel_free(kernel);
    assert_ok(okl_bundle_kernel(bundle, serial_device(), "run", NULL, &kernel));
    cr_expect_str_eq(okl_kernel_source_path(kernel), "");
  }
  cr_expect_eq(result_of(kernel), 7);
}

BundleTest(a_kernel_whose_file_has_changed_is_not_exported) {
  okl_kernel *kernel;
  assert_ok(okl_kernel_from_file(serial_device(), "src/k.okl", "run", "defines: {N: 1}", &kernel));
  write_test_file("src/base.h", "#define BASE 0\n");
  expect_error(okl_bundle_add(bundle, kernel), OKL_ERROR_FILE, "a header has changed");
  write_test_file("src/k.okl", SETTING_X_TO("0"));
  expect_error(okl_bundle_add(bundle, kernel), OKL_ERROR_FILE, "has changed since it was built");
  okl_kernel_free(kernel);
}

BundleTest(properties_choose_among_kernels_of_one_name) {
  write_test_file("other/k.okl", SETTING_X_TO("N"));
  add_source(bundle, "Serial", K_OKL, "defines: {N: 1}");
  add_source(bundle, "Serial", K_OKL, "defines: {N: '1 + M', M: 4}");
  add_source(bundle, "Serial", K_OKL, "defines: {N: 2}");
  add_source(bundle, "Serial", (okl_input){.path = "other/k.okl"}, "defines: {N: 2}");
  cr_expect_eq(fetched(bundle, serial_device(), "defines: {N: '1'}"), 101);
  cr_expect_eq(fetched(bundle, serial_device(), "defines: {M: 4}"), 105);
  cr_expect_eq(fetched(bundle, serial_device(), "defines: {N: 2}, file: 'other/k.okl'"), 2);
  expect_not_fetched("defines: {N: 2}", OKL_ERROR_SOURCE, "several kernels");
  expect_not_fetched("defines: {N: 3}", OKL_ERROR_SOURCE,
                     "run of 'src/k.okl' with {\"defines\": {\"N\": 1}}");
  okl_kernel *kernel;
  expect_error(okl_bundle_kernel(bundle, serial_device(), "walk", NULL, &kernel), OKL_ERROR_SOURCE,
               "no kernel named 'walk'");
}

/* ---- Other hardware ---- */

static void require_x86(void) {
#ifndef __x86_64__
  cr_skip_test("this is no x86-64 machine");
#endif
}

BundleTest(a_cpu_level_serves_any_host_that_runs_it) {
  require_x86();
  add_source(bundle, "Serial", K_OKL, "defines: {N: 1}");
  assert_ok(okl_bundle_compile(bundle, "Serial", "sse2"));
  assert_ok(okl_bundle_compile(bundle, "Serial", "avx512"));
  cr_expect_neq(okl_bundle_compile(bundle, "Serial", "neon"), OKL_OK);
  remove_tools();
  cr_expect_eq(fetched(bundle, serial_device(), NULL), 101);
  cr_expect_eq(fetched(bundle, serial_device(), "okl: {cpu: 'sse2'}"), 101);
  expect_not_fetched("okl: {fast_math: true}", OKL_ERROR_COMPILER, "(it has Serial avx512 by libokl");
}

BundleTest(a_gpu_that_is_absent_gets_its_binary) {
  use_mock_compilers();
  add_source(bundle, "CUDA", K_OKL, "defines: {N: 1}");
  assert_ok(okl_bundle_compile(bundle, "CUDA", "sm_80"));
  assert_ok(okl_bundle_compile(bundle, "CUDA", "sm_90"));
  expect_error(okl_bundle_compile(bundle, "CUDA", "avx2"), OKL_ERROR_PROPERTY, "such as sm_90, not 'avx2'");
  pass_through_bytes();
  remove_tools();
  expect_not_fetched(NULL, OKL_ERROR_COMPILER, "(it has CUDA sm_80 by libokl");
  expect_contains(okl_error_message(), "no-such-compiler");

  cr_assert_not_null(dlopen(built_file("tests/mock/libcuda.so.1"), RTLD_NOW));
  okl_device *gpu;
  assert_ok(okl_device_open("CUDA", &gpu));
  okl_set_log_handler(count_compiles);
  const char *properties[] = {"verbose: true", "verbose: true, arch: 'sm_86'"};
  for (int rebuilds = 0; rebuilds < 2; ++rebuilds) {
    okl_kernel *kernel;
    assert_ok(okl_bundle_kernel(bundle, gpu, "run", properties[rebuilds], &kernel));
    cr_expect_eq(compile_count, rebuilds);
    okl_kernel_free(kernel);
  }
  okl_device_free(gpu);
}

BundleTest(another_mode_rebuilds_unless_the_source_depends_on_the_mode) {
  add_source(bundle, "HIP", K_OKL, "defines: {N: 1}");
  add_source(bundle, "HIP", K_OKL, "defines: {N: 'OCCA_USING_GPU'}");
  add_source(bundle, "HIP", K_OKL, "defines: {N: 3}, modes: {Serial: {defines: {N: 4}}}");
  shell(0, "rm -r src");
  for_each_device(device) cr_expect_eq(fetched(bundle, device, "defines: {N: 1}"), 101);
  expect_not_fetched("defines: {N: 'OCCA_USING_GPU'}", OKL_ERROR_UNSUPPORTED,
                     "for HIP, and cannot rebuild it for Serial");
  expect_not_fetched("defines: {N: 3}", OKL_ERROR_UNSUPPORTED, "depends on the mode");
}

/* ---- The source that is held ---- */

BundleTest(held_source_means_what_the_files_did) {
  const char *text = "#undef M_PI\n"
                     "#define MINUS(v) -v\n"
                     "#define JOIN(a, b) a##b\n"
                     "#define UNROLLED _Pragma(\"unroll 2\") for\n"
                     "int sum(int M_PI, int xy) {\n"
                     "  int s = 1 -MINUS(-M_PI) + JOIN(x,\n y) + 0xe +sizeof(\"a b\");\n"
                     "  UNROLLED (int j = 0; j < 2; ++j) s += j and true;\n"
                     "#pragma nounroll\n"
                     "  for (int j = 0; j < 2; ++j) s += __LINE__;\n"
                     "  return s;\n"
                     "}\n" SETTING_X_TO("sum(1, 100)");
  add_source(bundle, "Serial", (okl_input){.text = text}, "");
  cr_expect_eq(fetched(bundle, serial_device(), NULL), 1 - 1 + 100 + 14 + 4 + 1 + 20);
}

BundleTest(a_later_error_names_the_users_own_line) {
  write_test_file("it's é.h", "\xef\xbb\xbf// One\r\n#define TWICE(v) (2 * (v))\r\n"
                              "int f() { return TWICE(1 +\r\n    nowhere); }\r\n");
  add_source(bundle, "Serial", (okl_input){"main.okl", "#include \"it's é.h\"\n" SETTING_X_TO("absent")}, "");
  shell(0, "rm *.h");
  expect_not_fetched(NULL, OKL_ERROR_SOURCE, "it's é.h:4:5: error:");
  expect_contains(okl_error_message(), "main.okl:4:49: error:");
}

/* ---- Attaching ---- */

static void attach_k(void) {
  export(serial_device(), test_path("src/k.okl"), "defines: {N: 1}");
  assert_ok(okl_bundle_attach(bundle));
}

BundleTest(attached_it_serves_builds_whose_files_are_there_moved_or_gone) {
  attach_k();
  remove_tools();
  cr_expect_eq(built(serial_device(), "src/k.okl", "defines: {N: 1}"), 101);
  shell(0, "mv src moved && echo '// A remark.' >>moved/k.okl");
  cr_expect_eq(built(serial_device(), "moved/k.okl", "defines: {N: 1, UNREAD: 2}"), 101);
  shell(0, "rm -r moved");
  cr_expect_eq(built(serial_device(), "./src//k.okl", "defines: {N: 1}"), 101);
  cr_expect_eq(built(serial_device(), test_path("src/k.okl"), "defines: {N: 1}"), 101);
  expect_error(okl_device_precompile(serial_device(), K_OKL, "run", NULL, NULL), OKL_ERROR_FILE,
               "note: an attached bundle has kernel 'run', but with other defines");
  expect_unbuildable("other/k.okl", "defines: {N: 1}", OKL_ERROR_FILE, "but from another file");
}

BundleTest(attached_it_is_never_stale) {
  attach_k();
  cr_expect_eq(built(serial_device(), "src/k.okl", "defines: {N: 2}"), 102);
  write_test_file("base.h", "#define BASE 200\n"); /* It hides the other. */
  cr_expect_eq(built(serial_device(), "src/k.okl", "defines: {N: 1}"), 201);
  shell(0, "mv base.h src/base.h");
  cr_expect_eq(built(serial_device(), "src/k.okl", "defines: {N: 1}"), 201);
  shell(0, "rm src/k.okl");
  expect_unbuildable("src/k.okl", "defines: {N: 1}", OKL_ERROR_FILE, "src/base.h' changed");
  shell(0, "rm src/base.h");
  write_test_file("src/k.okl", SETTING_X_TO("N"));
  cr_expect_eq(built(serial_device(), "src/k.okl", "defines: {N: 1}"), 1);
}

BundleTest(two_versions_of_a_missing_file_are_not_guessed_between) {
  add_source(bundle, "Serial", K_OKL, "defines: {N: 1}");
  write_test_file("src/k.okl", SETTING_X_TO("N"));
  add_source(bundle, "Serial", K_OKL, "defines: {N: 1}");
  assert_ok(okl_bundle_attach(bundle));
  shell(0, "rm -r src");
  expect_unbuildable("src/k.okl", "defines: {N: 1}", OKL_ERROR_FILE, "in several versions");
}

BundleTest(versions_that_differ_in_blanks_that_matter_are_two) {
  const char *values[] = {"'sizeof(\"a b\")'", "'sizeof(\"ab\")'", "'b+ ++i'", "'b++ +i'"};
  for (size_t i = 0; i < COUNT_OF(values); ++i)
    add_source(bundle, "Serial", K_OKL, format_text("defines: {N: %s, PAIR: %zu}", values[i], i / 2));
  expect_not_fetched("defines: {PAIR: 0}", OKL_ERROR_SOURCE, "several kernels");
  expect_not_fetched("defines: {PAIR: 1}", OKL_ERROR_SOURCE, "several kernels");
}

BundleTest(a_variable_attaches_bundles_and_a_bad_one_fails_the_build) {
  export(serial_device(), "src/k.okl", "defines: {N: 1}");
  assert_ok(okl_bundle_save(bundle, "k.oklb"));
  shell(0, "rm -r src");
  remove_tools();
  setenv("OKL_BUNDLES", "absent.oklb:k.oklb", 1);
  expect_unbuildable("src/k.okl", "defines: {N: 1}", OKL_ERROR_FILE,
                     "'absent.oklb': No such file or directory (OKL_BUNDLES)");
  setenv("OKL_BUNDLES", "k.oklb", 1);
  cr_expect_eq(built(serial_device(), "src/k.okl", "defines: {N: 1}"), 101);
}

/* ---- Native kernels ---- */

static void write_native_sources(void) {
  if (!have_program("cc")) cr_skip_test("cc is not installed");
  write_test_file("src/parts/once.h", "#pragma once\n#include \"next.h\"\nenum { ONCE = NEXT };");
  write_test_file("src/parts/next.h", "#ifndef NEXT\n#define NEXT 10\n#include \"once.h\"\n#endif\n");
  write_test_file("src/k.c",
                  "#include \"parts/once.h\"\n"
                  "#if 0\n#include \"base.h\"\n#endif\n"
                  "/*\n#include \"base.h\" */\n"
                  "#include \"parts/once.h\" // Again.\n"
                  "#if __has_include(\"base.h\") && !__has_include(\"new.h\")\n"
                  "/* A remark. */ # include \"base.h\"\n#else\n#define BASE 500\n#endif\n"
                  "#include <limits.h>\n"
                  "void run(int *x) { *x = BASE + ONCE + N + 1000 * __LINE__ * (CHAR_BIT / 8); }\n");
}

BundleTest(a_native_kernel_holds_its_headers_and_notices_their_edits) {
  write_native_sources();
  export(serial_device(), "src/k.c", NATIVE_C);
  assert_ok(okl_bundle_attach(bundle));
  write_test_file("src/new.h", "");
  cr_expect_eq(built(serial_device(), "src/k.c", NATIVE_C), 14511);
  shell(0, "rm src/new.h");
  write_test_file("src/parts/next.h", "#define NEXT 20\n");
  cr_expect_eq(built(serial_device(), "src/k.c", NATIVE_C), 14121);
  shell(0, "rm -r src");
  cr_expect_eq(fetched(bundle, serial_device(), "compiler_flags: '-O1'"), 14111);
  remove_tools();
  cr_expect_eq(built(serial_device(), "src/k.c", NATIVE_C), 14111);
  expect_unbuildable("src/k.c", NATIVE_C ", compiler_flags: '-O1'", OKL_ERROR_COMPILER,
                     "rebuilding it failed");
  setenv("OCCA_LDFLAGS", "-lother", 1);
  expect_unbuildable("src/k.c", NATIVE_C, OKL_ERROR_COMPILER, "rebuilding it failed");
}

BundleTest(a_native_kernel_compiles_for_a_cpu_level) {
  require_x86();
  write_native_sources();
  add_source(bundle, "Serial", (okl_input){.path = "src/k.c"}, NATIVE_C);
  assert_ok(okl_bundle_compile(bundle, "Serial", "sse2"));
  expect_error(okl_bundle_compile(bundle, "CUDA", "sm_90"), OKL_ERROR_UNSUPPORTED, "it is a native kernel");
  remove_tools();
  cr_expect_eq(fetched(bundle, serial_device(), NULL), 14111);
}

BundleTest(the_kernels_of_a_host_and_of_a_gpu_each_compile_for_their_own) {
  write_native_sources();
  use_mock_compilers();
  add_source(bundle, "Serial", (okl_input){.path = "src/k.c"}, NATIVE_C);
  assert_ok(okl_bundle_add_source(
      bundle, "CUDA",
      (okl_input){.text = "#define run walk\n" SETTING_X_TO("OCCA_USING_GPU + sizeof(OKL_MODE)")}, "walk",
      NULL));
  assert_ok(okl_bundle_compile(bundle, "CUDA", "sm_90"));
  assert_ok(okl_bundle_compile(bundle, "Serial", "native"));
  expect_error(okl_bundle_compile(bundle, "HIP", "gfx90a"), OKL_ERROR_UNSUPPORTED, "'walk' for CUDA");
  remove_tools();
  cr_expect_eq(fetched(bundle, serial_device(), NULL), 14111);
}

BundleTest(native_headers_that_are_not_held_still_count) {
  write_native_sources();
  const char *paths[] = {
      write_test_file("angle.c", "#include <base.h>\nvoid run(int *x) { *x = BASE; }"),
      write_test_file("macro.c", "#define H \"base.h\"\n#include H\nvoid run(int *x) { *x = BASE; }")};
  const char *properties = NATIVE_C ", compiler_flags: '-Isrc'";
  for (size_t i = 0; i < COUNT_OF(paths); ++i) export(serial_device(), paths[i], properties);
  assert_ok(okl_bundle_attach(bundle));
  write_test_file("src/base.h", "#define BASE 5\n");
  for (size_t i = 0; i < COUNT_OF(paths); ++i) cr_expect_eq(built(serial_device(), paths[i], properties), 5);
}

BundleTest(a_native_opencl_kernel_comes_back) {
  if (!is_tested("OpenCL")) cr_skip_test("OpenCL is not tested here");
  okl_device *device;
  assert_ok(okl_device_open("OpenCL", &device));
  write_test_file("src/k.cl", "#include \"base.h\"\n__kernel void run(__global int *x) { *x = BASE; }");
  export(device, "src/k.cl", "okl: {enabled: false}");
  shell(0, "rm -r src");
  okl_set_log_handler(count_compiles);
  cr_expect_eq(fetched(bundle, device, "verbose: true"), 100);
  cr_expect_eq(compile_count, 0);
  okl_device_free(device);
}
