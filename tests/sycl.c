/* What only the dpcpp mode has. scripts/test-sycl runs these, with the rest of the suite in that mode. */
#include "tests/support/bundles.h"

#include <math.h>

#define NATIVE "okl: {enabled: false}, "

static okl_device *device;

static void open_device(void) {
  if (!is_tested("dpcpp")) cr_skip_test("SYCL is tested only where TEST_MODES names dpcpp");
  assert_ok(okl_device_open("SYCL", &device));
}

static void close_device(void) { okl_device_free(device); }

#define SyclTest(name) Test(sycl, name, .init = open_device, .fini = close_device)

Test(sycl, the_mode_has_two_names) {
  cr_expect_str_eq(okl_mode_named("Sycl"), "dpcpp");
  cr_expect_str_eq(okl_mode_named("DPCPP"), "dpcpp");
  cr_expect_null(okl_mode_named("sycl2"));
  cr_expect_null(okl_mode_named(NULL));
  const char *source = translate("dpcpp", SETTING_X_TO("N"), "modes: {SYCL: {defines: {N: 4711}}}")->source;
  expect_contains(source, "4711");
}

SyclTest(a_simd_length_is_the_sub_groups_size_or_is_refused) {
  const char *source = "unsigned __spirv_BuiltInSubgroupMaxSize();\n"
                       "@kernel void run(int *x) {\n"
                       "  @simd_length(LENGTH) for (int b = 0; b < 1; ++b; @outer)\n"
                       "    for (int i = 0; i < 16; ++i; @inner) x[i] = __spirv_BuiltInSubgroupMaxSize();\n"
                       "}\n";
  for (int length = 16; length <= 32; length *= 2)
    cr_expect_eq(result_of(build_kernel(device, source, format_text("defines: {LENGTH: %d}", length))),
                 length);
  okl_kernel *kernel;
  expect_error(okl_kernel_from_string(device, source, "run", "defines: {LENGTH: 128}", &kernel),
               OKL_ERROR_DEVICE, "has a simd_length of 128, but ");
  expect_contains(okl_error_message(), "16, 32");
}

/* This is how every kernel reaches a device of Level Zero. */
SyclTest(spirv_that_was_made_with_no_device_loads_and_rounds_correctly) {
  const char *source = "@kernel void run(const int n, float *x) {\n"
                       "  for (int i = 0; i < n; ++i; @tile(64, @outer, @inner))\n"
                       "    x[i] = sqrt(i + 0.5f) / (i + 3.0f);\n"
                       "}\n";
  char *path;
  assert_ok(okl_kernel_precompile("dpcpp", (okl_input){.text = source}, "run", NULL, &path));
  okl_kernel *kernel = build_kernel(device, source, "arch: 'spir64', build: {load_only: true}");
  cr_expect_str_eq(okl_kernel_binary_path(kernel), path);
  enum { COUNT = 10000 };
  static float found[COUNT];
  okl_memory *x = guarded_memory(device, OKL_FLOAT, COUNT, NULL);
  assert_ok(okl_launch(kernel, COUNT, x));
  assert_ok(okl_memory_read(x, 0, COUNT, found));
  int wrong = 0;
  for (int i = 0; i < COUNT; ++i) wrong += found[i] != sqrtf((float)i + 0.5f) / ((float)i + 3);
  cr_expect_eq(wrong, 0);
  okl_memory_free(x);
  okl_kernel_free(kernel);
  free(path);
  expect_error(okl_kernel_from_string(device, source, "run", "arch: 'pvc'", &kernel), OKL_ERROR_PROPERTY,
               "can only be spir64, not 'pvc'");
}

SyclTest(a_bundle_for_any_device_or_for_this_one_needs_no_compiler) {
  okl_bundle *bundles[2];
  for (int i = 0; i < 2; ++i) {
    assert_ok(okl_bundle_new(&bundles[i]));
    add_source(bundles[i], "dpcpp", (okl_input){.text = SETTING_X_TO("7")}, "");
    assert_ok(i ? okl_bundle_compile_on(bundles[i], device)
                : okl_bundle_compile(bundles[i], "SYCL", "spir64"));
  }
  remove_tools();
  setenv("OCCA_DPCPP_COMPILER", "no-such-compiler", 1);
  for (int i = 0; i < 2; ++i) {
    cr_expect_eq(fetched(bundles[i], device, NULL), 7);
    okl_bundle_free(bundles[i]);
  }
  okl_kernel *kernel;
  expect_error(okl_kernel_from_string(device, SETTING_X_TO("8"), "run", NULL, &kernel), OKL_ERROR_COMPILER,
               "cannot find the compiler 'no-such-compiler' (OCCA_DPCPP_COMPILER)");
}

SyclTest(a_bundle_for_any_device_is_rebuilt_where_its_negations_would_be_lost) {
  const char *source = "@kernel void run(int *x) {\n"
                       "  for (int b = 0; b < 1; ++b; @outer) for (int t = 0; t < 64; ++t; @inner) {\n"
                       "    const float v = -sqrt(t + 4.f);\n"
                       "    @barrier;\n"
                       "    if (t == 0) *x = v;\n"
                       "} }\n";
  okl_bundle *bundle;
  assert_ok(okl_bundle_new(&bundle));
  add_source(bundle, "dpcpp", (okl_input){.text = source}, "");
  assert_ok(okl_bundle_compile(bundle, "SYCL", "spir64"));
  cr_expect_eq(fetched(bundle, device, NULL), -2);
  okl_bundle_free(bundle);
}

SyclTest(two_builds_of_a_native_kernel_keep_their_own_code) {
  const char *path =
      write_test_file("my kernels/k.cpp",
                      "#include <sycl/sycl.hpp>\n"
                      "#include \"value.h\"\n"
                      "extern \"C\" void run(sycl::queue *queue, sycl::nd_range<3> *range, int *x) {\n"
                      "  queue->parallel_for(*range, [=](sycl::nd_item<3>) { *x = VALUE; });\n"
                      "}\n"
                      "extern \"C\" void fail(sycl::queue *, sycl::nd_range<3> *range, const short &n) {\n"
                      "  throw std::runtime_error(std::to_string(range->get_local_range()[2] + n));\n"
                      "}\n");
  okl_set_log_handler(count_compiles);
  for (int version = 0; version < 3; ++version) {
    write_test_file("my kernels/value.h", format_text("#define VALUE %d\n", version % 2 + 1));
    cr_expect_eq(built(device, path, NATIVE "verbose: true"), version % 2 + 1);
  }
  okl_kernel *kernel;
  assert_ok(okl_kernel_from_file(device, path, "fail", NATIVE "verbose: true", &kernel));
  expect_error(okl_launch_sized(NULL, (&(okl_launch_size){{1, 1, 1}, {8, 2, 1}}), kernel, (short)30),
               OKL_ERROR_DEVICE, "cannot launch kernel 'fail': 38");
  okl_kernel_free(kernel);
  expect_error(okl_kernel_from_file(device, path, "absent", NATIVE, &kernel), OKL_ERROR_SOURCE,
               "there is no function 'absent'");
  cr_expect_eq(compile_count, 2);
}

SyclTest(a_native_kernel_that_sycl_would_take_for_another_is_refused) {
  const char *path = write_test_file("k.cpp", "#include <sycl/sycl.hpp>\n"
                                              "extern \"C\" void run(sycl::queue *queue, void *, int *x) {\n"
                                              "  queue->single_task<class store>([=] { *x = VALUE; });\n"
                                              "}\n");
  cr_expect_eq(built(device, path, NATIVE "defines: {VALUE: 1}"), 1);
  okl_kernel *kernel;
  expect_error(okl_kernel_from_file(device, path, "run", NATIVE "defines: {VALUE: 2}", &kernel),
               OKL_ERROR_SOURCE, "SYCL already has another kernel named _ZTSZ3runE5store");
  cr_expect_eq(built(device, path, NATIVE "defines: {VALUE: 1}"), 1);
}

/* Builds ./program as an application would, but for finding SYCL's library with no setvars.sh. */
static void build_program(const char *arguments) {
  shell(0, format_text("icpx -fsycl %s \"-Wl,-rpath,$(dirname \"$(command -v icpx)\")/../lib\" -o program",
                       arguments));
}

SyclTest(the_translation_builds_with_sycls_own_header_and_runs) {
  const char *source =
      "typedef struct { float scale[2]; } factors;\n"
      "const float signs[] = {1, -1};\n"
      "void count(int *total) { @atomic ++*total; }\n"
      "@kernel void run(const int n, const factors f, float *x, int *total) {\n"
      "  @simd_length(16) for (int b = 0; b < 2; ++b; @outer) {\n"
      "    @shared float fixed[16], sized[n];\n"
      "    for (int t = 0; t < 16; ++t; @inner) { fixed[t] = t; sized[t] = f.scale[b] * signs[b]; }\n"
      "    for (int t = 0; t < 16; ++t; @inner) {\n"
      "      int linux = 0, errno = 0, exponent;\n"
      "      float whole, cosine;\n"
      "      count(&linux);\n"
      "      count(total);\n"
      "      sincos(0.f, &whole, &cosine);\n"
      "      const _Float16 half = frexp(8.f, &exponent) + modf(2.5f, &whole);\n"
      "      @atomic *x += fixed[15 - t] * sized[15 - t] * half * cosine * linux + errno + isnan(whole);\n"
      "      @atomic { total[1] += __builtin_popcount(exponent); total[2] = total[1]; }\n"
      "      if (b + t == 0) printf(\"%d %g\\n\", exponent, whole);\n"
      "} } }\n"
      "union number { int whole; float real; };\n"
      "@kernel void other(union number u, bool on, float rows[][2]) {\n"
      "  for (int i = 0; i < 8; ++i; @tile(8, @outer, @inner)) rows[i][on] = u.real;\n"
      "}\n";
  write_test_file("k.okl", source);
  shell(0, format_text("'%s' -m dpcpp k.okl > k.hpp", built_file("bin/occa-translate")));
  write_test_file(
      "main.cpp",
      "#include \"k.hpp\"\n"
      "namespace oneapi = sycl::ext::oneapi::experimental;\n"
      "int main() {\n"
      "  sycl::queue queue;\n"
      "  float *x = sycl::malloc_shared<float>(1, queue);\n"
      "  int *total = sycl::malloc_shared<int>(4, queue);\n"
      "  *x = total[0] = total[1] = total[3] = 0;\n"
      "  auto all = sycl::get_kernel_bundle<sycl::bundle_state::executable>(queue.get_context());\n"
      "  queue.submit([&](sycl::handler &group) {\n"
      "    oneapi::work_group_memory<okl::okl_chunk[]> shared(4, group);\n"
      "    group.set_args(16, okl::factors{{3, 1}}, total, x, 64L, 0L, 0L, 0L, total + 3, shared);\n"
      "    group.parallel_for(sycl::nd_range<3>({1, 1, 32}, {1, 1, 16}),\n"
      "                       all.ext_oneapi_get_kernel<okl::okl_run_0>());\n"
      "  }).wait();\n"
      "  printf(\"%g %d %d\\n\", *x, total[0], total[2]);\n"
      "}\n");
  build_program("-ffp-model=precise -foffload-fp32-prec-div -foffload-fp32-prec-sqrt main.cpp");
  cr_expect_str_eq(shell(0, "./program"), "4 2\n240 32 32\n");
}

SyclTest(an_application_shares_its_queues_and_memory) {
  const char *libraries = built_file("lib");
  build_program(format_text("-O0 '" SOURCE_DIR "/tests/sycl_program.cpp' '-I" SOURCE_DIR "/include' "
                            "'%s/libokl.so' '%s'/occa/libocca.so.? '-Wl,-rpath,%s:%s/occa'",
                            libraries, libraries, libraries, libraries));
  cr_expect_str_eq(shell(0, "./program"), "passed\n");
}
