/* Batched LU, dense and banded, judged by its residuals. */
#include "tests/support/linalg.h"

TestSuite(lu, .fini = free_arrays);

/* `a` has the solver's matrices in full. */
static void expect_solves(const okl_lu *lu, const okl_array *a, int64_t columns, const char *what) {
  okl_array_info info = okl_array_describe(a);
  int64_t count = info.shape.size[0], n = info.shape.size[1];
  okl_array *x = random_array(info.device, info.dtype, OKL_SHAPE(count, n, columns));
  okl_array *b = below(3) ? random_array(info.device, info.dtype, OKL_SHAPE(count, n, columns)) : x;
  number *expected = values_of(b, false);
  if (columns == 1) assert_ok(okl_lu_solve(NULL, lu, FORMULA("b[..., 0]", b), FORMULA("x[..., 0]", x)));
  else assert_ok(okl_lu_solve(NULL, lu, b, x));

  number *solution = values_of(x, true), *found = product_of(1, a, x, 0, x);
  for (int64_t at = 0; at < count * n * columns; at += n * columns) {
    double most = 1;
    for (int64_t i = 0; i < n * columns; ++i) most = fmax(most, cabs(solution[at + i]));
    cr_assert(isfinite(most), "%s", what);
    expect_near(found + at, expected + at, n * columns, info.dtype, most * (double)n, what);
  }
  free(solution), free(found), free(expected);
}

/* For a lone matrix, enough to fill the lanes. */
static int choose_columns(int count) { return count == 1 ? 33 + below(40) : 1 + below(3); }

static void try_dense(okl_device *device, okl_dtype dtype, int count, int n, const char *what) {
  okl_lu *lu;
  okl_array *a = random_array(device, dtype, OKL_SHAPE(count, n, n));
  assert_ok(unless_missing(okl_lu_new(NULL, a, &lu)));
  expect_solves(lu, a, choose_columns(count), what);
  okl_lu_free(lu);
  free_arrays();
}

Test(lu, solves_small_dense_systems) {
  for_each_device(device) for (int trial = 0; trial < trials(device, 2); ++trial) {
    const char *what = name_trial(device, trial);
    try_dense(device, four_types[trial % 4], trial % 5 == 4 ? 1 : 35 + below(40),
              1 + below(trial % 3 == 2 ? 40 : 11), what);
  }
}

Test(lu, solves_on_every_device) {
  for_each_device(device) try_dense(device, OKL_DOUBLE, 35, 3, name_trial(device, 0));
}

Test(lu, solves_large_dense_systems) {
  for_each_device(device) for (int trial = 0; trial < trials(device, 4); ++trial) {
    const char *what = name_trial(device, trial);
    try_dense(device, four_types[trial % 4], 1 + below(3), 65 + below(90), what);
  }
}

static void try_banded(okl_device *device, okl_dtype dtype, int count, int n, int lower, int upper,
                       const char *what) {
  int diagonals = lower + upper + 1;
  number *full = calloc((size_t)count * n * n, sizeof *full),
         *bands = malloc(sizeof(number[count][diagonals][n]));
  for (int at = 0; at < count * diagonals * n; ++at) {
    int j = at % n, i = j + at / n % diagonals - upper;
    bands[at] = i < 0 || i >= n ? NAN : complex_of((below(2) ? 1 : -1) * (0.5 + drand48()), drand48());
    if (i >= 0 && i < n) full[(at / n / diagonals * n + i) * n + j] = bands[at];
  }
  okl_lu *lu;
  okl_array *packed = lay_out(device, dtype, OKL_SHAPE(count, diagonals, n), (layout)below(LAYOUTS), bands);
  assert_ok(okl_lu_new_banded(NULL, packed, lower, upper, &lu));
  expect_solves(lu, lay_out(device, dtype, OKL_SHAPE(count, n, n), PACKED, full), choose_columns(count),
                what);
  okl_lu_free(lu);
  free(bands), free(full);
  free_arrays();
}

Test(lu, solves_banded_systems) {
  for_each_device(device) for (int trial = 0; trial < trials(device, 2); ++trial) {
    const char *what = name_trial(device, trial);
    int lower = (trial + 2) % 5, upper = (trial / 5 + 1) % 4;
    try_banded(device, four_types[trial % 4], trial % 7 == 6 ? 1 : 35 + below(40), 1 + below(24), lower,
               upper, what);
  }
}

Test(lu, solves_for_many_columns) {
  try_dense(serial_device(), OKL_DOUBLE, 1, 5, name_trial(serial_device(), 0));
  try_banded(serial_device(), OKL_DOUBLE, 1, 9, 1, 1, name_trial(serial_device(), 1));
}

static okl_array *doubles(okl_shape shape, const double *values) {
  return MADE(okl_array_from(serial_device(), OKL_DOUBLE, shape, values, out));
}

Test(lu, says_which_matrix_is_singular_and_recovers) {
  okl_array *good = doubles(OKL_SHAPE(1, 3, 2, 2), LIST(double, 0, 1, 2, 0, 1, 0, 0, 1, 4, 0, 0, 2));
  okl_array *bad = doubles(OKL_SHAPE(1, 3, 2, 2), LIST(double, 0, 1, 2, 0, 1, 2, 2, 4, 0, 0, 0, 0));
  okl_array *b = VECTOR(serial_device(), double, 2, 4), *x = counting(serial_device(), OKL_SHAPE(1, 3, 2));
  okl_lu *lu;
  expect_error(okl_lu_new(NULL, bad, &lu), OKL_ERROR_ARGUMENT,
               "matrix (0, 1) of the batch is singular: its column 1 has no pivot (counting from 0; 2 of 3 "
               "are singular)");
  cr_expect_null(lu);
  expect_error(okl_lu_new(NULL, FORMULA("bad[0, ::-1]", bad), &lu), OKL_ERROR_ARGUMENT,
               "matrix 0 of the batch is singular: its column 0");
  expect_error(okl_lu_new_banded(NULL, doubles(OKL_SHAPE(1, 3), LIST(double, 1, 1, 0)), 0, 0, &lu),
               OKL_ERROR_ARGUMENT, "the matrix is singular: its column 2");

  assert_ok(okl_lu_new(NULL, good, &lu));
  expect_error(okl_lu_refactor(NULL, lu, bad), OKL_ERROR_ARGUMENT, "singular");
  expect_error(okl_lu_solve(NULL, lu, b, x), OKL_ERROR_ARGUMENT, "last factoring failed");
  assert_ok(okl_lu_refactor(NULL, lu, FORMULA("2 * good", good)));
  assert_ok(okl_lu_solve(NULL, lu, b, x));
  expect_elements(x, 1, 1, 1, 2, 0.25, 1);
  assert_ok(okl_lu_solve(NULL, lu, FORMULA("x[:, ::-1]", x), x));
  expect_elements(x, 0.25, 0.125, 0.5, 1, 0.125, 0.25);
  okl_lu_free(lu);
  expect_error(unless_missing(okl_lu_new(
                   NULL, MADE(okl_array_zeros(serial_device(), OKL_FLOAT, OKL_SHAPE(2, 70, 70), out)), &lu)),
               OKL_ERROR_ARGUMENT, "matrix 0 of the batch is singular");
}

Test(lu, bad_arguments_are_named) {
  okl_device *device = serial_device();
  okl_array *wide = counting(device, OKL_SHAPE(2, 3)), *none = counting(device, OKL_SHAPE(0, 3));
  okl_lu *lu;
  expect_error(okl_lu_new(NULL, wide, &lu), OKL_ERROR_ARGUMENT,
               "square matrices (..., n, n), not the shape (2, 3)");
  expect_error(okl_lu_new_banded(NULL, wide, 1, 1, &lu), OKL_ERROR_ARGUMENT,
               "the shape (..., 3, n), not (2, 3)");
  expect_error(okl_lu_new_banded(NULL, wide, 2, -1, &lu), OKL_ERROR_ARGUMENT, "2 lower and -1 upper");
  assert_ok(okl_lu_new(NULL, counting(device, OKL_SHAPE(0, 3, 3)), &lu));
  assert_ok(okl_lu_solve(NULL, lu, none, none));
  expect_error(okl_lu_solve(NULL, lu, wide, none), OKL_ERROR_ARGUMENT,
               "the shape (0, 3, 3) cannot take b of (2, 3) and x of (0, 3)");
  expect_error(okl_lu_solve(NULL, lu, none, MADE(okl_array_empty_like(none, OKL_FLOAT, out))),
               OKL_ERROR_ARGUMENT, "x is of float32");
  expect_error(okl_lu_refactor(NULL, lu, wide), OKL_ERROR_ARGUMENT, "for the shape (0, 3, 3), not (2, 3)");
  okl_lu_free(lu);
}
