/* Fills two vectors, adds a multiple of one to the other and takes their dot product, with no kernel file. */
#include "example.h"

#include <okl/array.h>

int main(int argc, char **argv) {
  const long n = 4000000;
  const double a = 2.5;
  okl_device *device = open_device(argc, argv);
  okl_array *x, *y, *seen;
  check(okl_array_empty(device, OKL_DOUBLE, OKL_SHAPE(n), OKL_C_ORDER, &x));
  check(okl_array_empty_like(x, OKL_DOUBLE, &y));

  const okl_parallel_loop *each = OKL_OVER(OKL_RANGE(i, 0, n));
  double dot, took = 0;
  for (int round = 0; round < 2; ++round) { /* The first one compiles. */
    double start = seconds(device);
    check(okl_parallel_for(each, "x[i] = i % 4; y[i] = 1;", x, y));
    check(okl_parallel_for(each, "y[i] += a * x[i];", y, a, x));
    check(okl_parallel_reduce(each, "sum(dot)", "dot += x[i] * y[i];", &dot, x, y));
    took = seconds(device) - start;
  }

  check(okl_array_mirror(y, &seen));
  const double *host_y = okl_array_describe(seen).host;
  printf("result:  the dot product is %.0f, and y[3] is %g\n", dot, host_y[3]);
  printf("speed:   %.1f GB/s\n", 7e-9 * (double)n * sizeof(double) / took);
  bool correct = dot == (double)n * (6 + 14 * a) / 4 && host_y[n - 1] == 1 + 3 * a;

  okl_array_free(seen);
  okl_array_free(y);
  okl_array_free(x);
  okl_device_free(device);
  return verdict(correct);
}
