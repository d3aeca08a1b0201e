/* @specialize: a variant of a kernel for each value of some parameters. */
#include "okl/bundle.h"
#include "okl/graph.h"
#include "tests/support/support.h"

#include <math.h>
#include <pthread.h>

/* y[i] is the sum of `width` elements. */
static const char sums[] = "@kernel void run(int n, @specialize int width, const int *x, int *y) {\n"
                           "  const int last = width - 1;\n"
                           "  for (int i = 0; i < n; ++i; @tile(8 * width, @outer, @inner)) {\n"
                           "    int sum = 0;\n"
                           "    for (int k = 0; k <= last; ++k) sum += x[i + k];\n"
                           "    y[i] = sum * FACTOR;\n"
                           "  }\n"
                           "}\n";
#define FACTOR_1 "defines: {FACTOR: 1}"

typedef struct census {
  const char *words;
  int count;
} census;

static void count_item(const okl_cache_item *item, void *context) {
  census *found = context;
  found->count += *item->notes.source && strstr(item->notes.source, found->words);
}

/* How many kernels in the cache have these words in their generated source. */
static int count_compiled(const char *words) {
  census found = {words, 0};
  assert_ok(okl_cache_visit(NULL, count_item, &found));
  return found.count;
}

static bool sums_rightly(const okl_kernel *kernel, int n, int width) {
  okl_device *device = okl_kernel_device(kernel);
  okl_memory *x = filled_ints(device, (size_t)n + (size_t)width, 3, NULL),
             *y = filled_ints(device, (size_t)n, 0, NULL);
  bool is_right = okl_launch(kernel, n, width, x, y) == OKL_OK && count_other_than(y, 3 * width) == 0;
  okl_memory_free(x);
  okl_memory_free(y);
  return is_right;
}

Test(specialize, variants_and_the_general_kernel_agree_at_any_size) {
  for_each_form(form) {
    okl_kernel *kernel = build_kernel(form->device, sums, FACTOR_1 ", okl: {max_variants: 1}");
    for (const int *n = LIST(int, 0, 1, 77, 20011, -1); *n >= 0; ++n)
      cr_expect(sums_rightly(kernel, *n, 3) && sums_rightly(kernel, *n, 5), "%s, %d", form->name, *n);
    okl_kernel_free(kernel);
  }
}

Test(specialize, each_value_compiles_once_up_to_the_bound) {
  okl_kernel *kernel =
      build_kernel(serial_device(), sums, FACTOR_1 ", okl: {max_variants: 2, vectorize: false}");
  cr_expect_eq(count_compiled(""), 1);
  for (const int *width = LIST(int, 7, 7, 12, 7, 30, 12, 0); *width; ++width)
    cr_expect(sums_rightly(kernel, 50, *width));
  cr_expect_eq(count_compiled(""), 3);
  cr_expect_eq(count_compiled("k <= 6;"), 1);
  cr_expect_eq(count_compiled("k <= 11;"), 1);
  okl_kernel_free(kernel);
  expect_error(
      okl_kernel_from_string(serial_device(), sums, "run", FACTOR_1 ", okl: {max_variants: -1}", &kernel),
      OKL_ERROR_PROPERTY, "'okl/max_variants' must be a whole number from 0 to 4096");
}

Test(specialize, a_variant_fuses_the_same_products_and_has_constant_arrays) {
  leave_out(GPU_MODES);
  const double a = 1 + 0x1p-30, fused = fma(a, a, -1);
  expect_run("double read(const int &n) { return n; }\n"
             "@kernel void run(@specialize const int &n, double a @specialize, @specialize float b,\n"
             "                 @specialize bool negates, double *y) {\n"
             "  const double c = a * a - 1;\n"
             "  for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner)) {\n"
             "    double table[n][n + 1];\n"
             "    table[n - 1][n] = negates ? -b : b;\n"
             "    y[0] = c; y[1] = a * a - 1; y[2] = table[n - 1][n] + sizeof table + read(n);\n"
             "  }\n"
             "}\n",
             VALUE(2), VALUE(a), VALUE(0.5), VALUE(1), OUT(double, fused, fused, 49.5));
  cr_expect_gt(count_compiled("double table[6];"), 0);
}

Test(specialize, files_that_change_after_the_build_do_not_reach_variants) {
  write_test_file("factor.h", "#define FACTOR 1\n");
  const char *path = write_test_file("sums.okl", format_text("#include \"factor.h\"\n%s", sums));
  okl_kernel *kernel;
  assert_ok(okl_kernel_from_file(serial_device(), path, "run", NULL, &kernel));
  write_test_file("factor.h", "#define FACTOR 2\n");
  shell(0, "rm sums.okl");
  cr_expect(sums_rightly(kernel, 10, 4));
  cr_expect_eq(count_compiled(""), 2);
  okl_kernel_free(kernel);
}

static void *launch_many(void *kernel) {
  for (int i = 0; i < 60; ++i)
    if (!sums_rightly(kernel, 20, 1 + i % 4)) return kernel;
  return NULL;
}

Test(specialize, threads_share_a_kernel) {
  okl_kernel *kernel = build_kernel(serial_device(), sums, FACTOR_1 ", okl: {max_variants: 3}");
  pthread_t threads[4];
  for (size_t i = 0; i < COUNT_OF(threads); ++i)
    cr_assert_eq(pthread_create(&threads[i], NULL, launch_many, kernel), 0);
  for (size_t i = 0; i < COUNT_OF(threads); ++i) {
    void *failed;
    cr_expect(pthread_join(threads[i], &failed) == 0 && !failed);
  }
  cr_expect_eq(count_compiled(""), 4);
  okl_kernel_free(kernel);
}

static const char *logged = "";
static void remember(const char *text) { logged = format_text("%s%s", logged, text); }

Test(specialize, a_count_of_zero_is_no_mistake_in_a_variant) {
  okl_kernel *kernel = build_kernel(serial_device(),
                                    "@kernel void run(@specialize int n, int *x) {\n"
                                    "  for (int b = 0; b < 2; ++b; @outer) {\n"
                                    "    @shared int s[n];\n"
                                    "    for (int t = 0; t < n; ++t; @inner) s[t] = t;\n"
                                    "    for (int t = 0; t < n; ++t; @inner) @reduce *x += s[n - 1 - t];\n"
                                    "  }\n"
                                    "}\n",
                                    "okl: {warnings: true}");
  okl_set_log_handler(remember);
  assert_ok(okl_launch(kernel, 0, NULL));
  cr_expect_str_empty(logged);
  okl_kernel_free(kernel);
}

Test(specialize, a_variant_that_cannot_be_built_warns_once_and_the_general_kernel_runs) {
  okl_kernel_free(build_kernel(serial_device(), sums, FACTOR_1));
  okl_kernel *kernel =
      build_kernel(serial_device(), sums, FACTOR_1 ", build: {load_only: true}, okl: {warnings: true}");
  okl_set_log_handler(remember);
  cr_expect(sums_rightly(kernel, 10, 2));
  expect_contains(logged, "kernel 'run' runs unspecialised");
  expect_contains(logged, "is not in the cache");
  logged = "";
  cr_expect(sums_rightly(kernel, 10, 2));
  cr_expect_str_empty(logged);
  okl_kernel_free(kernel);
}

Test(specialize, a_kernel_from_a_bundle_compiles_nothing_unless_it_has_a_bound) {
  for (int is_bound = 0; is_bound < 2; ++is_bound) {
    const char *properties = is_bound ? FACTOR_1 ", okl: {max_variants: 4}" : FACTOR_1;
    okl_bundle *bundle;
    assert_ok(okl_bundle_new(&bundle));
    okl_kernel *kernel = build_kernel(serial_device(), sums, properties);
    assert_ok(okl_bundle_add(bundle, kernel));
    okl_kernel_free(kernel);
    assert_ok(okl_bundle_kernel(bundle, serial_device(), "run", properties, &kernel));
    okl_bundle_free(bundle);
    cr_expect(sums_rightly(kernel, 10, 2));
    cr_expect_eq(count_compiled(""), 1 + is_bound);
    okl_kernel_free(kernel);
  }
}

Test(specialize, a_graph_picks_variants_as_launches_do) {
  okl_device *device = serial_device();
  okl_kernel *kernel = build_kernel(device, sums, FACTOR_1);
  okl_memory *x = filled_ints(device, 20, 1, NULL), *y = filled_ints(device, 10, 0, NULL),
             *z = filled_ints(device, 10, 0, NULL);
  okl_graph *graph;
  assert_ok(okl_graph_begin(okl_device_stream(device), &graph));
  assert_ok(okl_launch(kernel, 10, 3, x, y));
  assert_ok(okl_launch(kernel, 10, okl_named("width", 4), x, z));
  assert_ok(okl_graph_end(graph));
  okl_kernel_free(kernel);
  assert_ok(okl_graph_set(graph, "width", 5));
  assert_ok(okl_graph_replay(graph));
  cr_expect_eq(count_other_than(y, 3) + count_other_than(z, 5), 0);
  cr_expect_eq(count_compiled(""), 4);
  okl_graph_free(graph);
  okl_memory_free(x);
  okl_memory_free(y);
  okl_memory_free(z);
}

Test(specialize, misuse_is_reported_at_its_line) {
  const char *belongs = "@specialize belongs on a kernel's";
  expect_refused("\n@kernel void run(@specialize double *y) {}", "2:18", belongs);
  expect_refused("\n@kernel void run(@specialize double2 v) {}", "2:18", belongs);
  expect_refused(one_lane("", "@specialize int k = n;"), "4:1", belongs);
  expect_refused(one_lane("int twice(@specialize int k) { return 2 * k; }", ""), "1:27", belongs);
  expect_refused("@kernel void run(@specialize int n) {\n  n = 2;\n}", "2",
                 "cannot change 'n', which is const");
}
