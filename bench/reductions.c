/* Times @reduce kernels on data that fits a line, the caches, and none of them.
 * Usage: reductions [DEVICE [KERNEL]] */
#include "bench/timing.h"

#include <string.h>

enum { LARGEST = 1 << 27, ROUNDS = 7, ELEMENTS_PER_ROUND = 1 << 23, MOST_LAUNCHES = 2000 };

static const char source[] =
    "#define KERNEL(name) @kernel void name(int n, const double *x, const double *y, double *out)\n"
    "#define EACH(i) for (int i = 0; i < n; ++i; @tile(256, @outer, @inner))\n"
    "typedef struct { double value; long index; } entry;\n"
    "entry greater(entry a, entry b) { return b.value > a.value ? b : a; }\n"
    "KERNEL(dot) { EACH(i) @reduce out[0] += x[i] * y[i]; }\n"
    "KERNEL(extremes) { EACH(i) { @reduce out[0] = min(out[0], x[i]); @reduce out[1] = max(out[1], y[i]); } "
    "}\n"
    "KERNEL(arg_max) {\n"
    "  entry *best = (entry *)out;\n"
    "  EACH(i) @reduce({-INFINITY, -1}) *best = greater(*best, (entry){x[i] * y[i], i});\n"
    "}\n"
    "KERNEL(short_rows) {\n"
    "  for (int row = 0; row < n / 64; ++row; @outer)\n"
    "    for (int t = 0; t < 64; ++t; @inner) @reduce out[row] += x[64 * row + t] * y[64 * row + t];\n"
    "}\n"
    "KERNEL(long_rows) {\n"
    "  const int width = min(n, 4096);\n"
    "  for (int row = 0; row < n / width; ++row; @outer)\n"
    "    for (int j = 0; j < width; ++j; @tile(256, @outer, @inner))\n"
    "      @reduce out[row] += x[width * row + j] * y[width * row + j];\n"
    "}\n"
    "KERNEL(lane_loop) {\n"
    "  const int width = min(n, 4096);\n"
    "  for (int row = 0; row < n / width; ++row; @outer)\n"
    "    for (int t = 0; t < 64; ++t; @inner)\n"
    "      for (int j = t; j < width; j += 64) @reduce out[row] += x[width * row + j] * y[width * row + j];\n"
    "}\n";

static const char *const names[] = {"dot", "extremes", "arg_max", "short_rows", "long_rows", "lane_loop"};
static const int sizes[] = {256, 1 << 15, 1 << 23, LARGEST};

static double time_launch(okl_kernel *kernel, int n, okl_memory *const memories[3]) {
  int launches = n > ELEMENTS_PER_ROUND ? 1 : ELEMENTS_PER_ROUND / n;
  if (launches > MOST_LAUNCHES) launches = MOST_LAUNCHES;
  double seconds[ROUNDS];
  for (int round = 0; round < ROUNDS; ++round) {
    double start = now();
    for (int i = 0; i < launches; ++i) check(okl_launch(kernel, n, memories[0], memories[1], memories[2]));
    check(okl_device_finish(okl_memory_device(memories[0])));
    seconds[round] = (now() - start) / launches;
  }
  return median(seconds, ROUNDS);
}

/* No pattern that a branch predictor could learn. */
static okl_memory *random_memory(okl_device *device) {
  static const char fill[] = "@kernel void fill(int n, double *x) {"
                             "  for (int i = 0; i < n; ++i; @tile(256, @outer, @inner)) {"
                             "    const unsigned bits = i * 2654435761U;"
                             "    x[i] = (bits ^ bits >> 15) * 2246822519U * 0x1p-32;"
                             "  }"
                             "}";
  okl_kernel *kernel;
  okl_memory *memory;
  check(okl_memory_new_typed(device, OKL_DOUBLE, LARGEST, NULL, NULL, &memory));
  check(okl_kernel_from_string(device, fill, "fill", NULL, &kernel));
  check(okl_launch(kernel, LARGEST, memory));
  okl_kernel_free(kernel);
  return memory;
}

int main(int argc, char **argv) {
  okl_device *device;
  check(okl_device_open(argc > 1 ? argv[1] : NULL, &device));
  okl_memory *memories[3] = {random_memory(device), random_memory(device)};
  check(okl_memory_new_typed(device, OKL_DOUBLE, LARGEST / 64, NULL, NULL, &memories[2]));
  printf("%-12s", "us (GB/s)");
  for (size_t s = 0; s < sizeof sizes / sizeof *sizes; ++s) printf("%20d", sizes[s]);
  for (size_t k = 0; k < sizeof names / sizeof *names; ++k) {
    if (argc > 2 && strcmp(argv[2], names[k]) != 0) continue;
    okl_kernel *kernel;
    check(okl_kernel_from_string(device, source, names[k], NULL, &kernel));
    printf("\n%-12s", names[k]);
    for (size_t s = 0; s < sizeof sizes / sizeof *sizes; ++s) {
      double seconds = time_launch(kernel, sizes[s], memories);
      printf("%12.3f (%5.1f)", 1e6 * seconds, 2e-9 * sizeof(double) * sizes[s] / seconds);
    }
    okl_kernel_free(kernel);
  }
  printf("\n");
  return 0;
}
