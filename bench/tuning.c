/* Times a tuning of examples/transpose.okl, and the builds that later find its winner. Run it from the
 * project's root, with an empty cache folder. Usage: tuning-time [DEVICE] */
#include "bench/timing.h"

#include <okl/tune.h>

#define FILE_NAME "examples/transpose.okl"
#define LISTS "tune: {defines: {TILE: [8, 16, 32, 64], ROWS: [1, 2, 4, 8]}}"
enum { N = 2000, REPEATS = 101 };

static double time_build(okl_device *device, const okl_argument *arguments) {
  okl_kernel *kernel;
  double start = now();
  check(arguments
            ? okl_tune_file(device, FILE_NAME, "transpose", LISTS, 3, arguments, &kernel, NULL)
            : okl_kernel_from_file(device, FILE_NAME, "transpose", "defines: {TILE: 32, ROWS: 4}", &kernel));
  double seconds = now() - start;
  okl_kernel_free(kernel);
  return seconds;
}

static double median_build(okl_device *device, const okl_argument *arguments) {
  double times[REPEATS];
  for (int i = 0; i < REPEATS; ++i) times[i] = time_build(device, arguments);
  return median(times, REPEATS);
}

int main(int argc, char **argv) {
  okl_device *device;
  okl_memory *a, *b;
  check(okl_device_open(argc > 1 ? argv[1] : NULL, &device));
  check(okl_memory_new_typed(device, OKL_FLOAT, N * N, NULL, NULL, &a));
  check(okl_memory_new_typed(device, OKL_FLOAT, N * N, NULL, NULL, &b));
  check(okl_memory_fill(a, 0, OKL_ALL, &(float){1}));
  const okl_argument arguments[] = {okl_arg(N), okl_arg(a), okl_arg(b)};
  printf("tuning 16 variants   %8.1f ms\n", 1e3 * time_build(device, arguments));
  printf("a stored winner      %8.3f ms\n", 1e3 * median_build(device, arguments));
  printf("a plain warm build   %8.3f ms\n", 1e3 * median_build(device, NULL));
  okl_memory_free(a);
  okl_memory_free(b);
  okl_device_free(device);
}
