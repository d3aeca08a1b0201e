/* A device's rooflines: its fused multiply-adds on doubles; and for memory, the faster of its own copy and a
 * kernel that only reads, far outside any cache.
 * Usage: bandwidth [DEVICE]. The last line is the memory's. */
#include "bench/timing.h"

enum { COUNT = 1 << 27, PAIRS = COUNT / 2, ROUNDS = 15, LANES = 1 << 20, STEPS = 512 };

static const char source[] = "@kernel void run(int n, const double2 *x, const double2 *y, double *never) {"
                             "  for (int i = 0; i < n; ++i; @tile(256, @outer, @inner)) {"
                             "    const double2 a = x[i], b = y[i];"
                             "    if (a.x + a.y + b.x + b.y < 0) *never = 1;"
                             "  }"
                             "}";

static const char chains[] =
    "@kernel void run(int n, int steps, double *never) {"
    "  for (int i = 0; i < n; ++i; @tile(256, @outer, @inner)) {"
    "    double a = i, b = -i, c = 2 * i;"
    "    for (int k = 0; k < steps; ++k) a = a * 0.5 + 1, b = b * 0.5 + 1, c = c * 0.5 + 1;"
    "    if (a + b + c < 0) *never = 1;"
    "  }"
    "}";

static void time_arithmetic(okl_device *device) {
  okl_kernel *kernel;
  double seconds[ROUNDS];
  check(okl_kernel_from_string(device, chains, "run", NULL, &kernel));
  for (int round = 0; round < ROUNDS; ++round) {
    double start = now();
    check(okl_launch(kernel, LANES, STEPS, NULL));
    check(okl_device_finish(device));
    seconds[round] = now() - start;
  }
  printf("arithmetic %.1f GFLOP/s\n", 6e-9 * LANES * STEPS / median(seconds, ROUNDS));
  okl_kernel_free(kernel);
}

int main(int argc, char **argv) {
  okl_device *device;
  okl_kernel *sum;
  okl_memory *x, *y;
  check(okl_device_open(argc > 1 ? argv[1] : NULL, &device));
  check(okl_kernel_from_string(device, source, "run", NULL, &sum));
  check(okl_memory_new_typed(device, OKL_DOUBLE, COUNT, NULL, NULL, &x));
  check(okl_memory_new_typed(device, OKL_DOUBLE, COUNT, NULL, NULL, &y));
  check(okl_memory_fill(x, 0, OKL_ALL, &(double){0.1}));

  time_arithmetic(device);

  double copy[ROUNDS], read[ROUNDS];
  for (int round = 0; round < ROUNDS; ++round) {
    double start = now();
    check(okl_memory_copy(y, 0, x, 0, OKL_ALL));
    check(okl_device_finish(device));
    copy[round] = now() - start;
    start = now();
    check(okl_launch(sum, PAIRS, x, y, NULL));
    check(okl_device_finish(device));
    read[round] = now() - start;
  }
  double gigabytes = 2e-9 * (double)okl_memory_bytes(x);
  double copied = gigabytes / median(copy, ROUNDS), summed = gigabytes / median(read, ROUNDS);
  printf("copy %.1f GB/s\nread %.1f GB/s\nroofline %.1f GB/s\n", copied, summed,
         copied > summed ? copied : summed);
  return 0;
}
