/* Multiplies matrices in tiles, on a GPU's matrix units or in a CPU's vectors. Usage: gemm [DEVICE] */
#include "example.h"

enum { M = 301, N = 270, K = 167, REPEATS = 3 }; /* No tile divides these. */

/* Small whole numbers, so that every order of the sums gives the same. */
static double *matrix(size_t count, unsigned seed) {
  double *values = zeros(count, sizeof *values);
  for (size_t i = 0; i < count; ++i) values[i] = (int)((seed = seed * 1664525 + 1013904223) >> 28) - 8;
  return values;
}

int main(int argc, char **argv) {
  double *left = matrix(M * K, 1), *right = matrix(K * N, 2), *product = zeros(M * N, sizeof *product);
  okl_device *device = open_device(argc, argv);
  okl_memory *a = device_array(device, OKL_DOUBLE, M * K, left),
             *b = device_array(device, OKL_DOUBLE, K * N, right);
  okl_memory *c = device_array(device, OKL_DOUBLE, M * N, NULL);
  okl_kernel *gemm;
  check(okl_kernel_from_file(device, KERNEL_DIR "/gemm.okl", "gemm", NULL, &gemm));

  check(okl_launch(gemm, M, N, K, a, b, c));
  double start = seconds(device);
  for (int i = 0; i < REPEATS; ++i) check(okl_launch(gemm, M, N, K, a, b, c));
  double each = (seconds(device) - start) / REPEATS;

  check(okl_memory_read(c, 0, OKL_ALL, product));
  int wrong = 0;
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j) {
      double sum = 0;
      for (int k = 0; k < K; ++k) sum += left[i * K + k] * right[k * N + j];
      wrong += product[i * N + j] != sum;
    }
  printf("result:  %d of %d elements differ from the host's\n", wrong, M * N);
  printf("speed:   %.2f ms a product, %.1f GFLOP/s\n", 1e3 * each, 2e-9 * M * N * K / each);

  free(left);
  free(right);
  free(product);
  okl_kernel_free(gemm);
  okl_memory_free(a);
  okl_memory_free(b);
  okl_memory_free(c);
  okl_device_free(device);
  return verdict(wrong == 0);
}
