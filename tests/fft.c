/* Fourier transforms, against plain sums with NumPy's conventions. */
#include "tests/support/linalg.h"

static void choose_modes(void) {
#ifdef __SANITIZE_ADDRESS__
  leave_out("OpenCL"); /* clFFT deletes a plan's parts through a base with no virtual destructor. */
#endif
}

TestSuite(fft, .init = choose_modes, .fini = free_arrays);

Test(fft, of_four_reals) {
  for_each_device(device) {
    okl_fft *plan;
    assert_ok(okl_fft_new(device, OKL_DOUBLE, OKL_SHAPE(4), OKL_ALL_AXES, NULL, &plan));
    okl_array *spectrum = MADE(okl_array_empty(device, okl_fft_spectrum_dtype(plan),
                                               okl_fft_spectrum_shape(plan), OKL_C_ORDER, out));
    assert_ok(unless_missing(okl_fft_forward(NULL, plan, VECTOR(device, double, 2, 3, -1, 4), spectrum)));
    number found[3];
    assert_ok(okl_array_read(spectrum, OKL_COMPLEX_DOUBLE, found));
    expect_near(found, LIST(number, 8, complex_of(3, 1), -6), 3, OKL_DOUBLE, 1, "the spectrum");
    okl_fft_free(plan);
  }
}

static void expect_transform(okl_fft *plan, okl_array *input, okl_array *result, okl_axes axes, int sign,
                             double scale, double points, const char *what) {
  number *before = values_of(input, false), *expected = transform_of(input, result, axes, sign, scale);
  assert_ok(unless_missing((sign < 0 ? okl_fft_forward : okl_fft_inverse)(NULL, plan, input, result)));
  expect_result(result, expected, 2 * points * scale, what);
  if (input != result) expect_result(input, before, 0, format_text("the input of %s", what));
  else free(before);
}

Test(fft, agrees_with_plain_sums_and_keeps_its_input) {
  for_each_device(device) for (int trial = 0; trial < trials(device, 16); ++trial) {
    const char *what = name_trial(device, trial);
    okl_dtype dtype = four_types[trial % 4];
    okl_shape shape = {.rank = 1 + below(4)};
    okl_axes axes = {.count = 1 + below(shape.rank < 3 ? shape.rank : 3)};
    for (int axis = 0; axis < shape.rank; ++axis) {
      shape.size[axis] = 1 + below(shape.rank < 3 ? 20 : 8);
      int other = below(axis + 1);
      axes.axis[axis] = axes.axis[other], axes.axis[other] = axis;
    }
    double points = 1;
    for (int i = 0; i < axes.count; ++i) points *= (double)shape.size[axes.axis[i]];
    const double scales[][2] = {
        {1, 1 / points}, {1 / sqrt(points), 1 / sqrt(points)}, {1 / points, 1}, {1, 1}};
    okl_fft_options options = {(okl_fft_norm)below(4), .measure = trial % 8 == 5};
    okl_fft *plan;
    assert_ok(okl_fft_new(device, dtype, shape, axes, &options, &plan));
    for (int inverse = 0; inverse < 2; ++inverse) {
      okl_array *sides[] = {random_array(device, dtype, shape),
                            random_array(device, okl_fft_spectrum_dtype(plan), okl_fft_spectrum_shape(plan))};
      if (is_complex(dtype) && !below(3)) sides[1] = sides[0];
      expect_transform(plan, sides[inverse], sides[!inverse], axes, inverse ? 1 : -1,
                       scales[options.norm][inverse], points, what);
    }
    okl_fft_free(plan);
    free_arrays();
  }
}

Test(fft, any_size_works_on_every_device) {
  for_each_device(device) {
    okl_fft *plan;
    okl_array *x = lay_out(device, OKL_COMPLEX_FLOAT, OKL_SHAPE(2, 17), PACKED, NULL);
    assert_ok(okl_fft_new(device, OKL_COMPLEX_FLOAT, OKL_SHAPE(2, 17), OKL_AXES(-1), NULL, &plan));
    expect_transform(plan, x, x, OKL_AXES(1), -1, 1, 17, "a prime size");
    okl_fft_free(plan);
  }
}

/* Given these strides, FFTW's planner overflows its stack. */
Test(fft, takes_reversed_axes_in_place) {
  okl_array *all = lay_out(serial_device(), OKL_COMPLEX_FLOAT, OKL_SHAPE(3, 3, 6), PACKED, NULL);
  okl_array *z = FORMULA("all[::-1, ::-1][:, :2, :5]", all);
  okl_fft *plan;
  assert_ok(okl_fft_new(serial_device(), OKL_COMPLEX_FLOAT, OKL_SHAPE(3, 2, 5), OKL_AXES(1), NULL, &plan));
  number *expected = transform_of(z, z, OKL_AXES(1), -1, 1);
  assert_ok(unless_missing(okl_fft_forward(NULL, plan, z, z)));
  number *found = values_of(z, false);
  expect_near(found, expected, 30, OKL_COMPLEX_FLOAT, 2, "the spectrum");
  free(found), free(expected);
  okl_fft_free(plan);
}

Test(fft, inputs_may_be_lazy_or_overlap_the_result) {
  okl_device *device = serial_device();
  okl_fft *plan;
  okl_array *z = VECTOR(device, number, 1, 2, 3), *tail = FORMULA("z[1:]", z), *real = FORMULA("real(z)", z);
  assert_ok(okl_fft_new(device, OKL_COMPLEX_DOUBLE, OKL_SHAPE(2), OKL_ALL_AXES, NULL, &plan));
  assert_ok(unless_missing(okl_fft_forward(NULL, plan, FORMULA("z[:2]", z), tail)));
  expect_elements(real, 1, 3, -1);
  assert_ok(okl_fft_inverse(NULL, plan, MADE(okl_array_iota(device, 2, out)), tail));
  expect_elements(real, 1, 0.5, -0.5);
  okl_fft_free(plan);
}

Test(fft, bad_arguments_are_named) {
  okl_device *device = serial_device();
  okl_fft *plan;
  expect_error(okl_fft_new(device, OKL_INT32, OKL_SHAPE(4), OKL_ALL_AXES, NULL, &plan), OKL_ERROR_ARGUMENT,
               "not int32");
  expect_error(okl_fft_new(device, OKL_FLOAT, OKL_SHAPE(2, 2, 2, 2), OKL_ALL_AXES, NULL, &plan),
               OKL_ERROR_ARGUMENT, "1 to 3 axes, not 4");
  expect_error(okl_fft_new(device, OKL_FLOAT, OKL_SHAPE(2, 0), OKL_AXES(1), NULL, &plan), OKL_ERROR_ARGUMENT,
               "axis 1 of the shape (2, 0) has none");
  expect_error(okl_fft_new(device, OKL_FLOAT, OKL_SHAPE(2), OKL_AXES(1), NULL, &plan), OKL_ERROR_ARGUMENT,
               "axis 1");
  cr_expect_null(plan);

  assert_ok(okl_fft_new(device, OKL_DOUBLE, OKL_SHAPE(0, 4), OKL_AXES(1), NULL, &plan));
  okl_array *x = counting(device, OKL_SHAPE(0, 4));
  assert_ok(okl_fft_forward(
      NULL, plan, x, MADE(okl_array_empty(device, OKL_COMPLEX_DOUBLE, OKL_SHAPE(0, 3), OKL_C_ORDER, out))));
  expect_error(okl_fft_forward(NULL, plan, x, x), OKL_ERROR_ARGUMENT,
               "spectrum of the shape (0, 3), not (0, 4)");
  expect_error(okl_fft_forward(NULL, plan, x, counting(device, OKL_SHAPE(0, 3))), OKL_ERROR_ARGUMENT,
               "of complex128, not float64");
  okl_fft_free(plan);
}
