/* Keeps the large elements of a long array, in their order, by block-wide scans. Usage: compaction [DEVICE]
 */
#include "example.h"

#include <string.h>

enum { LENGTH = 2000003, LANES = 256, BLOCKS = (LENGTH + LANES - 1) / LANES };
static const float limit = 0.7F;

static okl_kernel *build(okl_device *device, const char *name) {
  char properties[100];
  snprintf(properties, sizeof properties, "{defines: {LANES: %d}}", LANES);
  okl_kernel *kernel;
  check(okl_kernel_from_file(device, KERNEL_DIR "/compaction.okl", name, properties, &kernel));
  return kernel;
}

int main(int argc, char **argv) {
  float *values = zeros(LENGTH, sizeof *values), *wanted = zeros(LENGTH, sizeof *wanted);
  int wanted_count = 0, count = 0;
  for (unsigned i = 0; i < LENGTH; ++i) {
    values[i] = (float)(i * 2654435761U) / 0x1p32F;
    if (values[i] > limit) wanted[wanted_count++] = values[i];
  }

  okl_device *device = open_device(argc, argv);
  okl_memory *x = device_array(device, OKL_FLOAT, LENGTH, values),
             *y = device_array(device, OKL_FLOAT, LENGTH, NULL);
  okl_memory *kept = device_array(device, OKL_INT32, BLOCKS + 1, NULL);
  okl_kernel *count_kept = build(device, "count"), *place = build(device, "place"),
             *gather = build(device, "gather");

  double start = 0;
  for (int run = 0; run < 2; ++run) { /* The first waits for the compiler. */
    start = seconds(device);
    check(okl_memory_fill(kept, 0, OKL_ALL, &(int){0}));
    check(okl_launch(count_kept, LENGTH, limit, x, kept));
    check(okl_launch(place, BLOCKS, kept));
    check(okl_launch(gather, LENGTH, limit, x, kept, y));
  }
  double elapsed = seconds(device) - start;
  check(okl_memory_read(kept, BLOCKS, 1, &count));
  check(okl_memory_read(y, 0, OKL_ALL, values));
  bool is_correct = count == wanted_count && memcmp(values, wanted, (size_t)count * sizeof *values) == 0;

  printf("result:  kept %d of %d elements\n", count, LENGTH);
  printf("speed:   %.2f ms, %.0f million elements a second\n", 1e3 * elapsed, 1e-6 * LENGTH / elapsed);

  okl_kernel_free(count_kept);
  okl_kernel_free(place);
  okl_kernel_free(gather);
  okl_memory_free(x);
  okl_memory_free(y);
  okl_memory_free(kept);
  okl_device_free(device);
  free(values);
  free(wanted);
  return verdict(is_correct);
}
