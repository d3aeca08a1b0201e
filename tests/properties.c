/* How properties, variables and search paths reach a kernel. */
#include "tests/support/support.h"

#include <criterion/redirect.h>
#include <stdlib.h>
#include <unistd.h>

TestSuite(properties, .init = keep_own_cache);

#define STORE(type, value)                                                                                   \
  "@kernel void run(" type " *x) {\n"                                                                        \
  "  for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner)) x[i] = " value ";\n"                              \
  "}\n"

static okl_device *open_serial(const char *members) {
  okl_device *device;
  assert_ok(okl_device_open(format_text("mode: 'Serial', %s", members), &device));
  return device;
}

/* Runs and frees a kernel that stores one int. */
static int stored_by(okl_kernel *kernel) {
  okl_memory *x = guarded_memory(okl_kernel_device(kernel), OKL_INT32, 1, NULL);
  int value;
  assert_ok(okl_launch(kernel, x));
  assert_ok(okl_memory_read(x, 0, 1, &value));
  okl_memory_free(x);
  okl_kernel_free(kernel);
  return value;
}

static void expect_bad(const char *properties, okl_status status, const char *words) {
  okl_kernel *kernel;
  expect_error(okl_kernel_from_string(serial_device(), STORE("int", "1"), "run", properties, &kernel), status,
               words);
  cr_expect_null(kernel);
}

/* Layer number n defines Ln to L9 as n, so each Ln shows that its layer came after all lower ones. */
static const char *layer(int n) {
  const char *defines = "";
  for (int i = n; i <= 9; ++i) defines = format_text("%s L%d: %d,", defines, i, n);
  return format_text("defines: {%s}", defines);
}

static const char *three_layers(int first) {
  return format_text(
      "kernel: {%s, modes: {Serial: {%s}, OpenMP: {defines: {L1: 0}}}}, modes: {serial: {kernel: {%s}}}",
      layer(first), layer(first + 1), layer(first + 2));
}

Test(properties, later_layers_win) {
  setenv("OCCA_CONFIG", write_test_file("config.json", format_text("{kernel: {%s}}", layer(1))), 1);
  okl_json *settings;
  assert_ok(okl_json_parse(three_layers(2), &settings));
  assert_ok(okl_json_merge(okl_settings(), settings));
  okl_device *device = open_serial(three_layers(5));
  const char *own = format_text("%s, modes: {Serial: {%s}}", layer(8), layer(9));
  const char *source = "#define D(a, b, c) (a * 100 + b * 10 + c)\n" STORE(
      "int", "D(L1, L2, L3) * 1000000 + D(L4, L5, L6) * 1000 + D(L7, L8, L9)");
  cr_expect_eq(stored_by(build_kernel(device, source, own)), 123456789);
  okl_json_free(settings);
  okl_device_free(device);
}

Test(properties, the_settings_file_is_in_the_cache_folder_by_default) {
  write_test_file("cache/config.json", "{device: {mode: 'serial'}, kernel: {defines: {N: 4}}}");
  okl_device *device;
  assert_ok(okl_device_open(NULL, &device));
  cr_expect_str_eq(okl_device_describe(device).mode, "Serial");
  cr_expect_eq(stored_by(build_kernel(device, STORE("int", "N"), NULL)), 4);
  okl_device_free(device);
}

Test(properties, a_bad_settings_file_is_named) {
  okl_device *device;
  setenv("OCCA_CONFIG", test_path("absent.json"), 1);
  expect_error(okl_device_open(NULL, &device), OKL_ERROR_FILE, "OCCA_CONFIG");
  setenv("OCCA_CONFIG", write_test_file("bad.json", "{a: 1 b: 2}"), 1);
  expect_error(okl_device_open(NULL, &device), OKL_ERROR_PROPERTY, "bad.json:1:7:");
}

Test(properties, defines_arrive_as_spelt) {
  expect_run_with(STORE("T", "BIG + sizeof(SINGLE) + TWICE(ON)"),
                  "defines: {T: 'long', BIG: 9007199254740993, SINGLE: 1.0f, ON: true, TWICE(v): '(2 * v)', "
                  "skipped: [1]}",
                  OUT(long, 9007199254740999));
}

Test(properties, a_define_with_parameters_pastes) {
  expect_run_with("const int a_v2 = 7;\n" STORE("int", "FUNC(a)"), "defines: {'FUNC(a)': 'a ## _v2'}",
                  OUT(int, 7));
}

Test(properties, empty_placeholders_are_tolerated) {
  expect_run_with(STORE("int", "3"), "defines: [], includes: {}, header: [], compiler_flags: '', okl: {}",
                  OUT(int, 3));
}

Test(properties, compiler_flags_give_defines_and_drop_what_is_foreign) {
  write_test_file("my headers/b.h", "#define B 20\n");
  const char *source = "#include \"b.h\"\n#ifdef GONE\n#error\n#endif\n" STORE("int", "A + B + C");
  expect_run_with(source,
                  format_text("compiler_flags: '-O0 -g -DA -D \"C=100 + 200\" -DGONE -UGONE -I\"%s\" -Xptxas "
                              "-dlcm=ca -cl-std=CL2.0 -march=native -march=novel; $(x)'",
                              test_path("my headers")),
                  OUT(int, 321));
}

Test(properties, flags_come_from_the_environment_at_the_time_of_use) {
  okl_device *device = open_serial("");
  setenv("CXXFLAGS", "-DN=1", 1);
  cr_expect_eq(stored_by(build_kernel(device, STORE("int", "N"), NULL)), 1);
  setenv("OCCA_CXXFLAGS", "-DN=2", 1);
  cr_expect_eq(stored_by(build_kernel(device, STORE("int", "N"), NULL)), 2);
  cr_expect_eq(stored_by(build_kernel(device, STORE("int", "N"), "compiler_flags: '-DN=3'")), 3);
  okl_device_free(device);
}

Test(properties, bad_values_are_named_and_the_device_stays_usable) {
  expect_bad("{defines: {N: 1}", OKL_ERROR_PROPERTY, "bad JSON");
  expect_bad("defines: 'N'", OKL_ERROR_PROPERTY, "'defines' must be an object");
  expect_bad("includes: [1]", OKL_ERROR_PROPERTY, "'includes' must be a string or an array of strings");
  expect_bad("okl: {vectorize: 'no'}", OKL_ERROR_PROPERTY, "'okl/vectorize' must be true or false");
  expect_bad("okl: {cpu: 'avx3'}", OKL_ERROR_PROPERTY, "avx512, avx2, sse2 or neon, not 'avx3'");
  setenv("OKL_DEBUG", "maybe", 1);
  expect_bad(NULL, OKL_ERROR_PROPERTY, "OKL_DEBUG must be");
  unsetenv("OKL_DEBUG");
  expect_run(STORE("int", "1"), OUT(int, 1));
}

#ifdef __x86_64__
#define OWN_CPU "sse2"
#define FOREIGN_CPU "neon"
#else
#define OWN_CPU "neon"
#define FOREIGN_CPU "avx2"
#endif

Test(properties, a_foreign_cpu_can_be_translated_for_but_not_run) {
  const char *properties = "okl: {cpu: '" FOREIGN_CPU "'}";
  expect_bad(properties, OKL_ERROR_PROPERTY, "this machine cannot run");
  expect_contains(translate("Serial", STORE("int", "12345"), properties)->source, "12345");
}

Test(properties, every_way_of_compiling_runs) {
  const char *const ways[] = {"cpu: '" OWN_CPU "'", "debug: true", "fast_math: true"};
  const char *source =
      "@kernel void run(const double *x, double *y) {\n"
      "  for (int i = 0; i < 3; ++i; @tile(16, @outer, @inner)) y[i] = exp(x[i]) * 2 + x[i];\n"
      "}\n";
  for (size_t i = 0; i < COUNT_OF(ways); ++i)
    expect_run_with(source, format_text("okl: {%s}", ways[i]), IN(double, 0, 1, -1),
                    NEAR(1e-12, double, 2, 6.43656365691809, -0.26424111765711533));
}

Test(properties, warnings_go_to_stderr_unless_turned_off, .init = cr_redirect_stderr) {
  okl_device *device = open_serial("");
  okl_kernel *quiet = build_kernel(device, STORE("int", "1"), "'okl/debug': true, okl: {warnings: false}");
  expect_contains(okl_kernel_warnings(quiet), "write {okl: {debug: ...}}");
  okl_kernel_free(build_kernel(device, STORE("int", "1"), "okl: {vectorise: false}"));
  fflush(stderr);
  cr_expect_stderr_eq_str("warning: unknown property 'okl/vectorise'; did you mean 'vectorize'?\n");
  okl_kernel_free(quiet);
  okl_device_free(device);
}

Test(properties, headers_are_searched_in_order) {
  const char *const places[] = {"variable/n.h", "property/n.h", "n.h", "kernels/n.h"};
  for (int i = 0; i < 4; ++i) write_test_file(places[i], format_text("#define N %d\n", i));
  write_test_file("kernels/k.okl", "#include <n.h>\n" STORE("int", "N"));
  cr_assert_eq(chdir(test_path("")), 0);
  setenv("PLACE", test_path(""), 1);
  setenv("OCCA_INCLUDE_PATH", "absent::variable", 1);
  setenv("OCCA_KERNEL_PATH", "absent:${PLACE}kernels", 1);
  okl_device *device = open_serial("kernel: {okl: {include_paths: ['$PLACE/property']}}");
  for (int i = 0; i < 4; ++i) {
    okl_kernel *kernel;
    assert_ok(okl_kernel_from_file(device, "k.okl", "run", NULL, &kernel));
    cr_expect_str_eq(okl_kernel_source_path(kernel), test_path("kernels/k.okl"));
    cr_expect_eq(stored_by(kernel), i);
    unlink(places[i]);
  }
  okl_device_free(device);
}

Test(properties, a_library_names_its_folder_for_kernels_and_headers) {
  write_test_file("new/n.h", "#define N 2\n");
  write_test_file("new/m.h", "#define M 5\n");
  write_test_file("new/fem/k.okl",
                  "#include \"occa://solver/n.h\"\n#include <occa://solver/m.h>\n" STORE("int", "N * M"));
  okl_device *device = serial_device();
  okl_kernel *kernel;
  const char *path = "occa://solver/fem/k.okl";
  expect_error(okl_kernel_from_file(device, path, "run", NULL, &kernel), OKL_ERROR_FILE,
               "library has no folder");
  assert_ok(okl_add_library_folder("solver", test_path("old")));
  assert_ok(okl_add_library_folder("solver/", test_path("new/")));
  assert_ok(okl_add_library_folder("solver2", test_path("old")));
  assert_ok(okl_kernel_from_file(device, path, "run", NULL, &kernel));
  cr_expect_eq(stored_by(kernel), 10);

  char *expanded;
  assert_ok(okl_path_expand(path, &expanded));
  cr_expect_str_eq(expanded, test_path("new/fem/k.okl"));
  free(expanded);
  expect_error(okl_path_expand("occa://solve/k.okl", &expanded), OKL_ERROR_FILE, "has no folder");
  expect_error(okl_add_library_folder("a/b", "c"), OKL_ERROR_ARGUMENT, "'a/b'");
}

Test(properties, a_native_kernel_includes_from_a_library) {
  if (!have_program("c++")) cr_skip_test("native kernels on a CPU need a C++ compiler");
  write_test_file("library/n.h", "#define N 6\n");
  assert_ok(okl_add_library_folder("solver", test_path("library")));
  okl_kernel *kernel = build_kernel(serial_device(), "extern \"C\" void run(int *x) { *x = N; }",
                                    "okl: {enabled: false}, includes: ['occa://solver/n.h']");
  cr_expect_eq(stored_by(kernel), 6);
}

Test(properties, injected_text_comes_in_order) {
  setenv("HOME", test_path("home"), 1);
  write_test_file("home/two.h", "#pragma once\nconst int two = ONE + 1;\n");
  expect_run_with("#include \"~/../home/two.h\"\n" STORE("int", "three"),
                  "headers: ['const int three = two + 1;'], includes: ['~/two.h'], defines: {ONE: 1}",
                  OUT(int, 3));
}

Test(properties, a_missing_file_or_kernel_is_named) {
  okl_device *device = test_forms()->device;
  okl_kernel *kernel;
  expect_error(okl_kernel_from_file(device, "absent.okl", "run", NULL, &kernel), OKL_ERROR_FILE,
               "'absent.okl'");
  expect_error(okl_kernel_from_file(device, test_path(""), "run", NULL, &kernel), OKL_ERROR_FILE,
               "directory");
  expect_error(okl_kernel_from_string(device, STORE("int", "1"), "walk", NULL, &kernel), OKL_ERROR_SOURCE,
               "walk");
  expect_error(okl_kernel_from_string(device, NULL, "run", NULL, &kernel), OKL_ERROR_ARGUMENT, "NULL");
  cr_expect_eq(stored_by(build_kernel(device, STORE("int", "1"), NULL)), 1);
}
