/* Describes a long array with @reduce. The values lie far from zero, where a variance from the sum of their
 * squares would lose all its digits. Usage: statistics [DEVICE] */
#include "example.h"

#include <math.h>

enum { PERIOD = 1001, LENGTH = 2000 * PERIOD, REPEATS = 5 };
static const double middle = 1e9;

/* As in the kernel. */
typedef struct statistics {
  double count, mean, squares, greatest;
  long index;
  double least;
} statistics;

/* A target's old value takes part, so each pass starts from the identities. */
static statistics describe(const okl_kernel *kernel, const okl_memory *x, okl_memory *out) {
  statistics found = {.greatest = -INFINITY, .index = -1, .least = INFINITY};
  check(okl_memory_write(out, 0, OKL_ALL, &found));
  check(okl_launch(kernel, LENGTH, x, out));
  check(okl_memory_read(out, 0, OKL_ALL, &found));
  return found;
}

int main(int argc, char **argv) {
  const int reach = PERIOD / 2;
  double *values = zeros(LENGTH, sizeof *values);
  for (int i = 0; i < LENGTH; ++i) values[i] = middle + (i % PERIOD - reach);

  okl_device *device = open_device(argc, argv);
  okl_memory *x = device_array(device, OKL_DOUBLE, LENGTH, values);
  okl_memory *out = device_array(device, OKL_BYTE, sizeof(statistics), NULL);
  free(values);
  okl_kernel *kernel;
  check(okl_kernel_from_file(device, KERNEL_DIR "/statistics.okl", "describe", NULL, &kernel));

  statistics found = describe(kernel, x, out);
  double start = seconds(device), variance = found.squares / found.count;
  bool repeatable = true;
  for (int i = 0; i < REPEATS; ++i) repeatable &= describe(kernel, x, out).squares == found.squares;
  printf("result:  mean %.3f, variance %.3f, from %.0f to %.0f, first reached at %ld\n", found.mean, variance,
         found.least, found.greatest, found.index);
  printf("speed:   %.2f ms a pass\n", 1e3 * (seconds(device) - start) / REPEATS);

  okl_kernel_free(kernel);
  okl_memory_free(x);
  okl_memory_free(out);
  okl_device_free(device);
  return verdict(repeatable && fabs(found.mean - middle) < 1e-5 &&
                 fabs(variance - (PERIOD * PERIOD - 1) / 12.0) < 1e-3 && found.least == middle - reach &&
                 found.index == PERIOD - 1);
}
