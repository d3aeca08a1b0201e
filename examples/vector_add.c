/* Adds two vectors: the whole way from a device to a result. Usage: vector_add [DEVICE] */
#include "example.h"

enum { LENGTH = 10000019, REPEATS = 20 };

int main(int argc, char **argv) {
  float *a = zeros(LENGTH, sizeof *a), *b = zeros(LENGTH, sizeof *b), *sum = zeros(LENGTH, sizeof *sum);
  for (int i = 0; i < LENGTH; ++i) {
    a[i] = (float)i;
    b[i] = 1 + (float)(i % 1000) / 8;
  }

  okl_device *device = open_device(argc, argv);
  okl_memory *device_a = device_array(device, OKL_FLOAT, LENGTH, a);
  okl_memory *device_b = device_array(device, OKL_FLOAT, LENGTH, b);
  okl_memory *device_sum = device_array(device, OKL_FLOAT, LENGTH, NULL);
  okl_kernel *add;
  check(okl_kernel_from_file(device, KERNEL_DIR "/vector_add.okl", "vector_add", NULL, &add));

  /* The first launch may wait for the compiler, so it is not timed. */
  check(okl_launch(add, LENGTH, device_a, device_b, device_sum));
  double start = seconds(device);
  for (int i = 0; i < REPEATS; ++i) check(okl_launch(add, LENGTH, device_a, device_b, device_sum));
  double each = (seconds(device) - start) / REPEATS;

  check(okl_memory_read(device_sum, 0, OKL_ALL, sum));
  int wrong = 0;
  for (int i = 0; i < LENGTH; ++i) wrong += sum[i] != a[i] + b[i];
  printf("result:  %d of %d sums differ from the host's\n", wrong, LENGTH);
  printf("speed:   %.2f ms a launch, %.1f GB/s\n", 1e3 * each, 3e-9 * LENGTH * sizeof(float) / each);

  okl_kernel_free(add);
  okl_memory_free(device_a);
  okl_memory_free(device_b);
  okl_memory_free(device_sum);
  okl_device_free(device);
  free(a);
  free(b);
  free(sum);
  return verdict(wrong == 0);
}
