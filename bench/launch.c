/* launch [MODE [LAUNCHES]]: the cost of launching an almost empty kernel, through okl.h and through occa.h.
 */
#include "bench/timing.h"

#include <occa.h>

enum { ROUNDS = 9 };

static const char source[] = "@kernel void axpy(const int n, const double a, const double *x, double *y) {\n"
                             "  for (int i = 0; i < n; ++i; @tile(16, @outer, @inner)) y[i] += a * x[i];\n"
                             "}\n";

/* Each gives the seconds for `launches` of them, and waiting for the last. */

static double through_okl(const char *properties, long launches) {
  okl_device *device;
  okl_memory *x, *y;
  okl_kernel *axpy;
  check(okl_device_open(properties, &device));
  check(okl_memory_new_typed(device, OKL_DOUBLE, 1, &(double){1}, NULL, &x));
  check(okl_memory_new_typed(device, OKL_DOUBLE, 1, &(double){0}, NULL, &y));
  check(okl_kernel_from_string(device, source, "axpy", NULL, &axpy));
  double start = now();
  for (long i = 0; i < launches; ++i) check(okl_launch(axpy, 1, 2.0, x, y));
  check(okl_device_finish(device));
  double seconds = now() - start;
  okl_kernel_free(axpy);
  okl_memory_free(x);
  okl_memory_free(y);
  okl_device_free(device);
  return seconds;
}

static double through_occa(const char *properties, long launches) {
  occaDevice device = occaCreateDeviceFromString(properties);
  occaMemory x = occaDeviceTypedMalloc(device, 1, occaDtypeDouble, &(double){1}, occaDefault);
  occaMemory y = occaDeviceTypedMalloc(device, 1, occaDtypeDouble, &(double){0}, occaDefault);
  occaKernel axpy = occaDeviceBuildKernelFromString(device, source, "axpy", occaDefault);
  double start = now();
  for (long i = 0; i < launches; ++i) occaKernelRun(axpy, occaInt(1), occaDouble(2), x, y);
  occaDeviceFinish(device);
  double seconds = now() - start;
  occaFree(&axpy);
  occaFree(&x);
  occaFree(&y);
  occaFree(&device);
  return seconds;
}

static void report(const char *header, double (*measure)(const char *, long), const char *properties,
                   long launches) {
  double best = measure(properties, launches);
  for (int round = 1; round < ROUNDS; ++round) {
    double seconds = measure(properties, launches);
    if (seconds < best) best = seconds;
  }
  printf("%-7s %8.1f ns a launch, in the best of %d rounds\n", header, best / (double)launches * 1e9, ROUNDS);
}

int main(int count, char **words) {
  char properties[256];
  snprintf(properties, sizeof properties, "{mode: '%s'}", count > 1 ? words[1] : "Serial");
  long launches = count > 2 ? strtol(words[2], NULL, 10) : 100000;
  if (count > 3 || launches <= 0) {
    fputs("Usage: launch [MODE [LAUNCHES]]\n", stderr);
    return EXIT_FAILURE;
  }
  report("okl.h", through_okl, properties, launches);
  report("occa.h", through_occa, properties, launches);
  return EXIT_SUCCESS;
}
