/* Passing arguments to a kernel, and spreading its blocks over threads. */
#include "tests/support/support.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#define ONCE "for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner))"

static const char axpy[] = "@kernel void run(int n, double a, const double *x, double *y) {\n"
                           "  for (int i = 0; i < n; ++i; @tile(4, @outer, @inner)) y[i] += a * x[i];\n"
                           "}\n";

Test(launch, scalars_are_converted_to_the_parameters_types) {
  expect_run("@kernel void run(bool b, char c, unsigned long u, int n, float f, double d, double *x) {\n" ONCE
             "{ x[0] = b; x[1] = c; x[2] = u; x[3] = n; x[4] = f; x[5] = d; } }",
             VALUE(1), VALUE(-128L), VALUE(1e19), VALUE(-3.0f), VALUE(0.1), VALUE(UINT64_MAX),
             OUT(double, 1, -128, 1e19, -3, 0.1f, 0x1p64));
}

Test(launch, wrong_arguments_name_the_parameter_and_run_nothing) {
  for_each_form(form) {
    okl_kernel *kernel = build_kernel(form->device, axpy, NULL);
    okl_memory *x = guarded_memory(form->device, OKL_DOUBLE, 1, LIST(double, 1));
    okl_memory *y = guarded_memory(form->device, OKL_DOUBLE, 1, NULL);
    okl_memory *single = guarded_memory(form->device, OKL_FLOAT, 2, NULL);
    double host[1];
    okl_status refused = OKL_ERROR_ARGUMENT;
    expect_error(okl_launch(kernel, 1, 2, x), refused, "takes 4 arguments but was given 3: nothing for 'y'");
    expect_error(okl_launch(kernel, 1, 2, x, y, y), refused, "takes 4 arguments but was given 5");
    expect_error(okl_launch(kernel, 1L << 31, 2, x, y), refused, "2147483648, which does not fit");
    expect_error(okl_launch(kernel, 1.5, 2, x, y), refused,
                 "parameter 1, 'n', is int but was given the number 1.5");
    expect_error(okl_launch(kernel, NAN, 2, x, y), refused, "'n'");
    expect_error(okl_launch(kernel, 1, x, x, y), refused, "'a', is double but was given memory");
    expect_error(okl_launch(kernel, 1, 2, 3, y), refused,
                 "'x', is const double * but was given the number 3");
    expect_error(okl_launch(kernel, 1, 2, host, y), refused, "a host pointer; it takes device memory");
    expect_error(okl_launch(kernel, 1, 2, x, single), refused,
                 "'y', is double * but was given memory of float");
    assert_ok(okl_launch(kernel, 1, 2, x, y));
    assert_ok(okl_memory_read(y, 0, 1, host));
    cr_expect_eq(host[0], 2);
    okl_memory_free(x), okl_memory_free(y), okl_memory_free(single), okl_kernel_free(kernel);
  }
}

Test(launch, integers_must_fit_exactly) {
  okl_kernel *kernel = build_kernel(
      test_forms()->device, "@kernel void run(unsigned char c, long l, size_t z) {" ONCE "{} }", NULL);
  assert_ok(okl_launch(kernel, 255, INT64_MIN, UINT64_MAX));
  expect_error(okl_launch(kernel, 256, 0, 0), OKL_ERROR_ARGUMENT, "'c'");
  expect_error(okl_launch(kernel, 0, UINT64_MAX, 0), OKL_ERROR_ARGUMENT, "'l'");
  expect_error(okl_launch(kernel, 0, 0x1p63, 0), OKL_ERROR_ARGUMENT, "'l'");
  expect_error(okl_launch(kernel, 0, 0, -1), OKL_ERROR_ARGUMENT, "'z'");
  okl_kernel_free(kernel);
}

static bool fits(const char *pointee, okl_dtype dtype, const char *properties) {
  okl_device *device = test_forms()->device;
  const char *source = "typedef struct { int a; float b; } mixed;\n@kernel void run(%s *x) {" ONCE "{} }";
  okl_kernel *kernel = build_kernel(device, format_text(source, pointee), properties);
  okl_memory *x = guarded_memory(device, dtype, 8, NULL);
  bool accepted = okl_launch(kernel, x) == OKL_OK;
  okl_memory_free(x);
  okl_kernel_free(kernel);
  return accepted;
}

Test(launch, an_element_type_fits_its_repetitions) {
  cr_expect(fits("float4", OKL_FLOAT, NULL));
  cr_expect(fits("float", okl_tuple(OKL_FLOAT, 3), NULL));
  cr_expect(fits("unsigned long long", OKL_INT64, NULL));
  cr_expect(fits("mixed", OKL_BYTE, NULL));
  cr_expect(fits("void", okl_tuple(OKL_DOUBLE, 2), NULL));
  cr_expect_not(fits("float4", okl_tuple(OKL_FLOAT, 3), NULL));
  cr_expect_not(fits("mixed", OKL_INT32, NULL));
  cr_expect_not(fits("int", OKL_FLOAT, NULL));
  cr_expect(fits("int", OKL_FLOAT, "type_validation: false"));
}

Test(launch, memory_of_another_mode_is_refused) {
  if (!okl_device_count("OpenMP")) cr_skip_test("only one mode is present");
  okl_device *serial, *openmp;
  assert_ok(okl_device_open("Serial", &serial));
  assert_ok(okl_device_open("OpenMP", &openmp));
  okl_kernel *kernel = build_kernel(serial, axpy, NULL);
  okl_memory *x = guarded_memory(openmp, OKL_DOUBLE, 1, NULL);
  expect_error(okl_launch(kernel, 1, 1, x, x), OKL_ERROR_ARGUMENT, "another device (OpenMP, not Serial)");
  okl_memory_free(x), okl_kernel_free(kernel), okl_device_free(serial), okl_device_free(openmp);
}

Test(launch, null_is_a_null_pointer_and_structs_go_by_value) {
  const char *source =
      "typedef struct { int a; double b; } pair;\n"
      "@kernel void run(pair p, const int *maybe, double *x) {" ONCE "x[0] = maybe ? -1 : p.a + p.b; }";
  struct {
    int a;
    double b;
  } pair = {2, 0.5};
  expect_run(source, VALUE(okl_arg_bytes(&pair, sizeof pair)), VALUE(NULL), OUT(double, 2.5));
  okl_kernel *kernel = build_kernel(test_forms()->device, source, NULL);
  expect_error(okl_launch(kernel, okl_arg_bytes(&pair, 12), NULL, NULL), OKL_ERROR_ARGUMENT,
               "a value of 16 bytes");
  okl_kernel_free(kernel);
}

Test(launch, a_union_goes_by_value_and_a_pointer_may_point_to_rows) {
  const char *source =
      "typedef union { int whole; float real; } number;\n"
      "@kernel void run(number u, const int rows[][2], double *x) {" ONCE "x[0] = u.real + rows[1][0]; }";
  const float real = 0.5F;
  expect_run(source, VALUE(okl_arg_bytes(&real, sizeof real)), IN(int, 1, 2, 3, 4), OUT(double, 3.5));
}

Test(launch, slices_and_host_side_offsets_add_up) {
  for_each_form(form) {
    okl_kernel *kernel =
        build_kernel(form->device, "@kernel void run(int *x) { int *y = x - 1;" ONCE "y[i] = 5; }", NULL);
    okl_memory *whole = guarded_memory(form->device, OKL_INT32, 4, NULL), *tail;
    int found[4];
    assert_ok(okl_memory_slice(whole, 3, OKL_ALL, &tail));
    assert_ok(okl_launch(kernel, tail));
    assert_ok(okl_memory_read(whole, 0, OKL_ALL, found));
    cr_expect_arr_eq(found, LIST(int, 0, 0, 5, 0), sizeof found);
    okl_memory_free(whole), okl_memory_free(tail), okl_kernel_free(kernel);
  }
}

Test(launch, takes_from_no_arguments_to_sixty_four) {
  okl_device *device = test_forms()->device;
  okl_kernel *kernel = build_kernel(device, "@kernel void run() {" ONCE "{} }", NULL);
  assert_ok(okl_launch(kernel));
  okl_kernel_free(kernel);

  const char *parameters = "", *sum = "0";
  for (int i = 0; i < 63; ++i)
    parameters = format_text("%s, int a%d", parameters, i), sum = format_text("%s + a%d", sum, i);
  kernel = build_kernel(
      device, format_text("@kernel void run(int *x%s) {" ONCE "x[0] = %s; }", parameters, sum), NULL);
  okl_memory *x = guarded_memory(device, OKL_INT32, 1, NULL);
  int total;
#define NINE 1, 2, 3, 4, 5, 6, 7, 8, 9
  assert_ok(okl_launch(kernel, x, NINE, NINE, NINE, NINE, NINE, NINE, NINE));
  assert_ok(okl_memory_read(x, 0, 1, &total));
  cr_expect_eq(total, 7 * 45);
  okl_memory_free(x), okl_kernel_free(kernel);
}

Test(launch, a_kernel_describes_its_parameters) {
  okl_kernel *kernel = build_kernel(test_forms()->device, axpy, NULL);
  okl_parameter_info x;
  cr_expect_str_eq(okl_kernel_name(kernel), "run");
  cr_expect_eq(okl_kernel_parameter_count(kernel), 4);
  assert_ok(okl_kernel_parameter(kernel, 2, &x));
  cr_expect_str_eq(x.name, "x");
  cr_expect(x.is_memory && x.read_only && x.dtype == OKL_DOUBLE);
  expect_error(okl_kernel_parameter(kernel, 4, &x), OKL_ERROR_ARGUMENT, "it has 4");
  okl_kernel_free(kernel);
}

Test(launch, failing_host_code_is_an_error_at_its_line) {
  okl_kernel *kernel = build_kernel(
      test_forms()->device,
      "@kernel void run(int n) {\n  for (int i = 0; i < 8 / n; ++i; @tile(1, @outer, @inner)) {}\n}", NULL);
  expect_error(okl_launch(kernel, 0), OKL_ERROR_LAUNCH, ":2:");
  assert_ok(okl_launch(kernel, 2));
  okl_kernel_free(kernel);
}

/* Uneven work, so that threads steal, through a block's own array, which is large enough to be scratch. */
static const char count_visits[] =
    "@kernel void run(int blocks, int *visits) {\n"
    "  for (int b = 0; b < blocks; ++b; @outer) {\n"
    "    @shared int table[20000];\n"
    "    for (int t = 0; t < 500; ++t; @inner)\n"
    "      for (int k = 0; k < (b < blocks / 4 ? 40 : 1); ++k) table[t + 500 * k] = b;\n"
    "    for (int t = 0; t < 1; ++t; @inner) visits[b] += table[499] == b;\n"
    "  }\n"
    "}\n";

/* Returns NULL if every block of launches of several sizes ran once. */
static void *visit_blocks(void *kernel) {
  const int sizes[] = {1, 2, 3, 7, 64, 129, 1001};
  bool right = true;
  for (size_t i = 0; i < COUNT_OF(sizes); ++i) {
    int visits[1001] = {0};
    okl_memory *memory;
    right &= okl_memory_new(okl_kernel_device(kernel), sizeof visits, visits, &memory) == OKL_OK &&
             okl_launch(kernel, sizes[i], memory) == OKL_OK &&
             okl_memory_read(memory, 0, OKL_ALL, visits) == OKL_OK;
    for (int b = 0; b < 1001; ++b) right &= visits[b] == (b < sizes[i]);
    okl_memory_free(memory);
  }
  return right ? NULL : kernel;
}

Test(launch, each_block_runs_once_while_threads_share_a_kernel) {
  for_each_form(form) {
    okl_kernel *kernel = build_kernel(form->device, count_visits, NULL);
    pthread_t threads[3];
    for (int i = 0; i < 3; ++i) cr_assert_eq(pthread_create(&threads[i], NULL, visit_blocks, kernel), 0);
    cr_expect_null(visit_blocks(kernel), "%s", form->name);
    for (int i = 0; i < 3; ++i) {
      void *failure;
      pthread_join(threads[i], &failure);
      cr_expect_null(failure, "%s", form->name);
    }
    okl_kernel_free(kernel);
  }
}
