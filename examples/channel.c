/* Poisson's equation in a periodic channel, directly: an FFT along it, and for each wave number a tridiagonal
 * system across it, which is factored once. Usage: channel [DEVICE] */
#include "example.h"

#include <okl/linalg.h>

enum { ALONG = 256, ACROSS = 255, WAVES = ALONG / 2 + 1 };

static okl_array *new_array(okl_device *device, okl_dtype dtype, okl_shape shape) {
  okl_array *array;
  check(okl_array_empty(device, dtype, shape, OKL_C_ORDER, &array));
  return array;
}

/* -u'' + k^2 u by second differences, for each wave number k, with u = 0 at the walls. */
static okl_lu *factor_waves(okl_device *device, double h) {
  static double _Complex bands[WAVES][3][ACROSS];
  for (int k = 0; k < WAVES; ++k)
    for (int j = 0; j < ACROSS; ++j) {
      bands[k][0][j] = bands[k][2][j] = -1 / (h * h);
      bands[k][1][j] = 2 / (h * h) + k * k;
    }
  okl_array *array;
  okl_lu *lu;
  check(okl_array_from(device, OKL_COMPLEX_DOUBLE, OKL_SHAPE(WAVES, 3, ACROSS), bands, &array));
  check(okl_lu_new_banded(NULL, array, 1, 1, &lu));
  okl_array_free(array);
  return lu;
}

int main(int argc, char **argv) {
  okl_device *device = open_device(argc, argv);
  const double dx = 2 * PI / ALONG, h = 1.0 / (ACROSS + 1);
  okl_array *i, *j, *x, *y, *u = new_array(device, OKL_DOUBLE, OKL_SHAPE(ALONG, ACROSS));
  check(okl_array_iota(device, ALONG, &i));
  check(okl_array_iota(device, ACROSS, &j));
  check(okl_formula(&x, "dx * i[:, None]", dx, i));
  check(okl_formula(&y, "h * (j + 1)", h, j));

  okl_fft *fft;
  check(okl_fft_new(device, OKL_DOUBLE, OKL_SHAPE(ALONG, ACROSS), OKL_AXES(0), NULL, &fft));
  okl_array *waves = new_array(device, okl_fft_spectrum_dtype(fft), okl_fft_spectrum_shape(fft)), *force;
  okl_lu *lu = factor_waves(device, h);

  /* An input may be lazy. This one's solution is sin(3x) y (1 - y), which both methods get exactly. */
  check(okl_formula(&force, "sin(3 * x) * (9 * y * (1 - y) + 2)", x, y));
  double start = 0, error;
  for (int turn = 0; turn < 2; ++turn) { /* The first compiles and plans. */
    start = seconds(device);
    check(okl_fft_forward(NULL, fft, force, waves));
    check(okl_lu_solve(NULL, lu, waves, waves));
    check(okl_fft_inverse(NULL, fft, waves, u));
  }
  printf("speed:   %.2f ms a solve\n", 1e3 * (seconds(device) - start));
  check(okl_compute("error = max(abs(u - sin(3 * x) * y * (1 - y)))", &error, u, x, y));
  printf("result:  the largest error is %.1e\n", error);

  okl_lu_free(lu);
  okl_fft_free(fft);
  okl_array *arrays[] = {i, j, x, y, u, waves, force};
  for (size_t k = 0; k < sizeof arrays / sizeof *arrays; ++k) okl_array_free(arrays[k]);
  okl_device_free(device);
  return verdict(error < 1e-11);
}
