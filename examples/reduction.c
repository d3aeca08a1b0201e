/* Sums a long array in @shared memory, with sizes that are passed as defines. The array holds the terms of
 * the midpoint rule for the integral of 4 / (1 + x^2) over [0, 1], which is pi. Usage: reduction [DEVICE] */
#include "example.h"

#include <math.h>

enum { LENGTH = 10000019, LANES = 256, PER_LANE = 32, REPEATS = 20 };
enum { BLOCKS = (LENGTH + LANES * PER_LANE - 1) / (LANES * PER_LANE) };

static double sum(const okl_kernel *partial_sums, const okl_memory *terms, okl_memory *partials) {
  double partial[BLOCKS], total = 0;
  check(okl_launch(partial_sums, LENGTH, terms, partials));
  check(okl_memory_read(partials, 0, OKL_ALL, partial));
  for (int i = 0; i < BLOCKS; ++i) total += partial[i];
  return total;
}

int main(int argc, char **argv) {
  double *host_terms = zeros(LENGTH, sizeof *host_terms);
  for (int i = 0; i < LENGTH; ++i) {
    double x = (i + 0.5) / LENGTH;
    host_terms[i] = 4 / (1 + x * x) / LENGTH;
  }

  okl_device *device = open_device(argc, argv);
  okl_memory *terms = device_array(device, OKL_DOUBLE, LENGTH, host_terms);
  okl_memory *partials = device_array(device, OKL_DOUBLE, BLOCKS, NULL);
  free(host_terms);

  char properties[100];
  snprintf(properties, sizeof properties, "{defines: {LANES: %d, PER_LANE: %d}}", LANES, PER_LANE);
  okl_kernel *partial_sums;
  check(okl_kernel_from_file(device, KERNEL_DIR "/reduction.okl", "partial_sums", properties, &partial_sums));

  double total = sum(partial_sums, terms, partials), start = seconds(device);
  bool repeatable = true;
  for (int i = 0; i < REPEATS; ++i) repeatable &= sum(partial_sums, terms, partials) == total;
  double each = (seconds(device) - start) / REPEATS;

  printf("result:  %d terms sum to %.15f, %.1e from pi\n", LENGTH, total, fabs(total - PI));
  printf("speed:   %.2f ms a sum, %.1f GB/s\n", 1e3 * each, 1e-9 * LENGTH * sizeof(double) / each);

  okl_kernel_free(partial_sums);
  okl_memory_free(terms);
  okl_memory_free(partials);
  okl_device_free(device);
  return verdict(repeatable && fabs(total - PI) < 1e-12);
}
