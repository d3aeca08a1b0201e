/* BLAS and matmul, against plain sums. */
#include "okl/graph.h"
#include "tests/support/linalg.h"

#include <sys/mman.h>

TestSuite(blas, .fini = free_arrays);

Test(blas, vectors_take_any_view) {
  for_each_device(device) {
    if (!trials(device, 1)) continue;
    okl_array *all = VECTOR(device, double, 3, 0, 4, 0), *x = FORMULA("all[::-2]", all),
              *y = FORMULA("all[::2]", all);
    double dot = 0, norm = 0;
    assert_ok(okl_blas_dot(NULL, y, x, &dot));
    cr_expect_eq(dot, 0);
    assert_ok(okl_blas_nrm2(NULL, y, &norm));
    cr_expect_eq(norm, 5);
    assert_ok(okl_blas_axpy(NULL, 2, y, x));
    assert_ok(okl_blas_scal(NULL, 0.5, y));
    assert_ok(okl_blas_copy(NULL, FORMULA("all[::-1]", all), all));
    expect_elements(all, 6, 2, 8, 1.5);
  }
}

Test(blas, dot_conjugates_its_first_vector) {
  number dot = 0;
  okl_array *x = VECTOR(serial_device(), number, complex_of(1, 2)),
            *y = VECTOR(serial_device(), number, complex_of(3, 4));
  assert_ok(okl_blas_dot(NULL, x, y, &dot));
  cr_expect(dot == complex_of(11, -2));
}

static double norm_of(const okl_array *x) {
  double norm = -1;
  assert_ok(okl_blas_nrm2(NULL, x, &norm));
  return norm;
}

Test(blas, a_norm_neither_overflows_nor_underflows) {
  okl_device *device = serial_device();
  cr_expect_float_eq(norm_of(VECTOR(device, double, 3e300, 4e300)) / 5e300, 1, 1e-15);
  cr_expect_float_eq(norm_of(VECTOR(device, double, 3e-310, 4e-310)) / 5e-310, 1, 1e-12);
  cr_expect_float_eq(
      norm_of(VECTOR(device, float _Complex, (float _Complex)complex_of(3e-30, 4e-30))) / 5e-30, 1, 1e-6);
  cr_expect_float_eq(
      norm_of(VECTOR(device, float _Complex, (float _Complex)complex_of(2.4e38, 3.2e38))) / 4e38, 1, 1e-6);
  cr_expect_eq(norm_of(VECTOR(device, double, 0, 0)), 0);
  cr_expect_eq(norm_of(counting(device, OKL_SHAPE(0))), 0);
  cr_expect(isinf(norm_of(VECTOR(device, double, 1, INFINITY))));
  cr_expect(isnan(norm_of(VECTOR(device, double, NAN, INFINITY))));
}

static void try_product(okl_device *device, okl_dtype dtype, int count, int most, const char *what) {
  int m = below(5) ? 1 + below(most) : 1, n = below(5) ? 1 + below(most) : 1,
      k = below(8) ? 1 + below(most) : 1;
  okl_array *a = random_array(device, dtype, OKL_SHAPE(below(4) ? count : 1, m, k));
  okl_array *b = random_array(device, dtype, OKL_SHAPE(below(4) ? count : 1, k, n));
  number alpha = complex_of(1.5, is_complex(dtype) ? -1 : 0), beta = below(2) ? 0 : alpha / 2;
  number *unread = beta != 0 ? NULL : malloc(sizeof(number[count][m][n]));
  for (int i = 0; unread && i < count * m * n; ++i) unread[i] = NAN;
  okl_array *c = lay_out(device, dtype, OKL_SHAPE(count, m, n), (layout)below(LAYOUTS), unread);
  free(unread);
  number *expected = product_of(alpha, a, b, beta, c);
  okl_term first = is_complex(dtype) ? okl_term_of(alpha) : okl_term_of(creal(alpha));
  okl_term second = is_complex(dtype) ? okl_term_of(beta) : okl_term_of(creal(beta));
  if (n == 1 && below(2))
    assert_ok(unless_missing(
        okl_blas_gemv(NULL, first, a, FORMULA("b[..., 0]", b), second, FORMULA("c[..., 0]", c))));
  else assert_ok(unless_missing(okl_blas_gemm(NULL, first, a, b, second, c)));
  expect_result(c, expected, k, what);
  free_arrays();
}

Test(blas, products_agree_with_plain_sums) {
  for_each_device(device) for (int trial = 0; trial < trials(device, 24); ++trial) {
    const char *what = name_trial(device, trial);
    try_product(device, four_types[trial % 4], below(3) ? 1 : 3, trial % 3 ? 9 : 130, what);
  }
}

Test(blas, small_batched_products_agree_with_plain_sums) {
  for_each_device(device) for (int trial = 0; trial < trials(device, 4); ++trial) {
    const char *what = name_trial(device, trial);
    try_product(device, four_types[trial % 4], 8 + below(30), trial % 3 ? 32 : 7, what);
  }
}

/* Its sizes are ragged, so that a CPU has tiles of every shape. The caller frees the result. */
static number *multiply_small_batch(okl_device *device) {
  const char *what = name_trial(device, 0);
  okl_array *a = lay_out(device, OKL_COMPLEX_DOUBLE, OKL_SHAPE(9, 13, 7), PADDED, NULL),
            *b = lay_out(device, OKL_COMPLEX_DOUBLE, OKL_SHAPE(9, 7, 13), SCATTERED, NULL),
            *c = lay_out(device, OKL_COMPLEX_DOUBLE, OKL_SHAPE(9, 13, 13), PACKED, NULL);
  number alpha = complex_of(0.3, -1), beta = complex_of(2, 0.7), *expected = product_of(alpha, a, b, beta, c);
  assert_ok(okl_blas_gemm(NULL, alpha, a, b, beta, c));
  expect_result(c, expected, 7, what);
  return values_of(c, false);
}

Test(blas, small_batched_products_have_the_same_bits_everywhere) {
  number *expected = multiply_small_batch(serial_device());
  for_each_device(device) {
    number *found = multiply_small_batch(device);
    expect_near(found, expected, 9L * 13 * 13, OKL_COMPLEX_DOUBLE, 0, okl_device_describe(device).mode);
    free(found);
  }
  free(expected);
}

Test(blas, the_properties_of_a_users_kernels_do_not_reach_ours) {
  okl_device *device;
  assert_ok(okl_device_open("mode: 'Serial', kernel: {defines: {N: 3, real: 'float'}, headers: ['int "
                            "sums;'], okl: {check: 'strict'}}",
                            &device));
  free(multiply_small_batch(device));
  free_arrays();
  okl_device_free(device);
}

Test(blas, every_device_has_a_library) {
  for_each_device(device) {
    okl_array *a = counting(device, OKL_SHAPE(2, 3)), *y = VECTOR(device, double, 1, 2);
    assert_ok(unless_missing(okl_blas_gemv(NULL, 2, a, counting(device, OKL_SHAPE(3)), 1, y)));
    expect_elements(y, 11, 30);
  }
}

Test(blas, inputs_may_be_lazy_or_overlap_the_result) {
  okl_array *a = counting(serial_device(), OKL_SHAPE(2, 2)), *lazy = FORMULA("a + 1", a);
  assert_ok(unless_missing(okl_blas_gemm(NULL, 1, a, a, 1, a)));
  expect_elements(a, 2, 4, 8, 14);
  assert_ok(okl_blas_gemv(NULL, 1, lazy, VECTOR(serial_device(), int, 1, -1), 0, FORMULA("a[0]", a)));
  expect_elements(a, -2, -6, 8, 14);
  cr_expect(okl_array_describe(lazy).is_lazy);
  cr_expect(okl_array_overlaps(a, FORMULA("a[1]", a)));
  cr_expect_not(okl_array_overlaps(FORMULA("a[:, 0]", a), FORMULA("a[:, 1]", a)));
}

Test(blas, an_empty_sum_or_a_zero_alpha_only_scales) {
  okl_device *device = serial_device();
  okl_array *c = counting(device, OKL_SHAPE(1, 2)), *none = counting(device, OKL_SHAPE(0, 2));
  assert_ok(okl_blas_gemm(NULL, 1, counting(device, OKL_SHAPE(1, 0)), none, 3, c));
  expect_elements(c, 0, 3);
  assert_ok(okl_blas_gemv(NULL, 0, c, VECTOR(device, double, NAN, NAN), 0, FORMULA("c[:, 1]", c)));
  expect_elements(c, 0, 0);
  assert_ok(okl_blas_gemm(NULL, 1, none, counting(device, OKL_SHAPE(2, 2)), 0, none));
}

Test(blas, matmul_follows_numpy) {
  okl_device *device = serial_device();
  okl_array *v = counting(device, OKL_SHAPE(2)), *stack = counting(device, OKL_SHAPE(2, 1, 1, 2));
  expect_elements(MADE(unless_missing(okl_array_matmul(v, v, out))), 1);
  cr_expect_eq(okl_array_describe(*out).shape.rank, 0);
  expect_elements(MADE(okl_array_matmul(v, counting(device, OKL_SHAPE(2, 2, 2)), out)), 2, 3, 6, 7);
  expect_elements(MADE(okl_array_matmul(stack, counting(device, OKL_SHAPE(3, 2, 1)), out)), 1, 3, 5, 3, 13,
                  23);
  expect_elements(MADE(okl_array_matmul(VECTOR(device, int, 2, 3), VECTOR(device, short, 4, 5), out)), 23);
  cr_expect_eq(okl_array_describe(*out).dtype, OKL_INT32);
  expect_bad(okl_array_matmul(v, counting(device, OKL_SHAPE(3, 2)), out), "the shapes (2,) and (3, 2)");
}

/* Only the pages that are touched exist. */
Test(blas, strides_and_sizes_pass_32_bits) {
  const int64_t far = (1L << 32) + 5;
  size_t bytes = (size_t)(far + 2) * sizeof(float);
  float *data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) cr_skip_test("16 GiB of addresses are not to be had");
  data[0] = 1, data[1] = 2, data[far] = 3, data[far + 1] = 4;
  okl_array_format format = {.dtype = OKL_FLOAT, .shape = OKL_SHAPE(2, 2), .strides = LIST(int64_t, far, 1)};
  okl_array *a = MADE(okl_array_wrap(serial_device(), data, &format, out));
  assert_ok(unless_missing(okl_blas_gemm(NULL, 1, FORMULA("a + 0", a), FORMULA("a + 0", a), 1, a)));
  expect_elements(a, 8, 12, 18, 26);
  if (getenv("TEST_LINALG_TRIALS")) {
    format = (okl_array_format){.dtype = OKL_FLOAT, .shape = OKL_SHAPE(far + 2)};
    okl_array *x = MADE(okl_array_wrap(serial_device(), data, &format, out));
    expect_elements(MADE(okl_array_matmul(x, x, out)), 8 * 8 + 12 * 12 + 18 * 18 + 26 * 26);
  }
  free_arrays();
  munmap(data, bytes);
}

Test(blas, bad_arguments_are_named) {
  okl_device *device = serial_device(), *other;
  okl_array *a = counting(device, OKL_SHAPE(2, 3)), *c = counting(device, OKL_SHAPE(2, 2)),
            *v = counting(device, OKL_SHAPE(2));
  expect_error(okl_blas_gemm(NULL, 1, a, a, 0, c), OKL_ERROR_ARGUMENT,
               "the shapes (2, 3) and (2, 3) into (2, 2)");
  expect_error(okl_blas_gemv(NULL, 1, a, v, 0, v), OKL_ERROR_ARGUMENT,
               "the shapes (2, 3) and (2,) into (2,)");
  expect_error(okl_blas_axpy(NULL, 1, v, c), OKL_ERROR_ARGUMENT, "x has the shape (2,), but y has (2, 2)");
  expect_error(okl_blas_scal(NULL, v, c), OKL_ERROR_ARGUMENT, "alpha must be a number");
  expect_error(okl_blas_gemv(NULL, 1, c, v, 0, VECTOR(device, int, 1, 2)), OKL_ERROR_ARGUMENT,
               "y must be of float32");
  expect_error(okl_blas_gemv(NULL, 1, c, VECTOR(device, number, 1, 2), 0, v), OKL_ERROR_ARGUMENT,
               "x is of complex128");
  expect_error(okl_blas_gemm(NULL, complex_of(0, 1), c, c, 0, c), OKL_ERROR_ARGUMENT, "alpha is complex");
  expect_error(okl_blas_gemm(NULL, 1, c, c, 0, MADE(okl_array_read_only(c, out))), OKL_ERROR_ARGUMENT,
               "read-only");
  expect_error(okl_blas_gemm(NULL, 1, c, NULL, 0, c), OKL_ERROR_ARGUMENT, "is NULL");
  assert_ok(okl_device_open("Serial", &other));
  expect_error(okl_blas_gemv(NULL, 1, c, counting(other, OKL_SHAPE(2)), 0, v), OKL_ERROR_ARGUMENT,
               "x is on another device");
  expect_error(okl_blas_gemm(okl_device_stream(other), 1, c, c, 0, c), OKL_ERROR_ARGUMENT,
               "different devices");
  okl_device_free(other);
}

Test(blas, a_graph_refuses_a_call_of_a_library) {
  okl_array *a = counting(serial_device(), OKL_SHAPE(2, 2)), *c = counting(serial_device(), OKL_SHAPE(2, 2));
  okl_graph *graph;
  assert_ok(okl_graph_begin(okl_device_stream(serial_device()), &graph));
  expect_error(okl_blas_gemm(NULL, 1, a, a, 0, c), OKL_ERROR_UNSUPPORTED,
               "cannot call OpenBLAS while the stream is being recorded");
  okl_graph_free(graph);
  expect_elements(c, 0, 1, 2, 3);
}
