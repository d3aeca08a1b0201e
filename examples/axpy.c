/* Fills two arrays, adds them, takes a dot product and looks at the result, with no kernel file.
 * Usage: axpy [DEVICE] */
#include "example.h"

#include <okl/array.h>

int main(int argc, char **argv) {
  okl_device *device = open_device(argc, argv);
  okl_array *x, *y, *on_host;
  double a = 3, product;
  check(okl_array_full(device, OKL_DOUBLE, OKL_SHAPE(1000000), okl_term_of(1), &x));
  check(okl_array_full_like(x, OKL_DOUBLE, okl_term_of(1), &y));
  check(okl_compute("y += a * x", y, a, x));
  check(okl_compute("product = dot(y, x)", &product, y, x));
  check(okl_array_mirror(y, &on_host));
  double first = *(double *)okl_array_describe(on_host).host;
  printf("result:  y[0] = %g, and y . x = %.0f\n", first, product);

  /* A statement is compiled the first time only, whatever its numbers. */
  double start = seconds(device);
  for (int i = 0; i < 100; ++i) check(okl_compute("y += a * x", y, a, x));
  printf("speed:   %.2f ms an axpy\n", 10 * (seconds(device) - start));

  okl_array_free(on_host);
  okl_array_free(y);
  okl_array_free(x);
  okl_device_free(device);
  return verdict(first == 4 && product == 4e6);
}
