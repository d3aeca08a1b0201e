/* Transposes a matrix with whichever tile is fastest on the device. The first run tunes; later ones find the
 * winner stored. Usage: transpose [DEVICE] */
#include "example.h"

#include <okl/tune.h>

enum { N = 1500, REPEATS = 20 };

int main(int argc, char **argv) {
  float *host = zeros(N * N, sizeof *host);
  for (int i = 0; i < N * N; ++i) host[i] = (float)i;
  okl_device *device = open_device(argc, argv);
  okl_memory *a = device_array(device, OKL_FLOAT, N * N, host),
             *b = device_array(device, OKL_FLOAT, N * N, NULL);

  /* The kernel refuses TILE=8 with ROWS=16, so that variant is dropped. */
  const char *properties = "{tune: {defines: {TILE: [8, 32], ROWS: [4, 16]}}}";
  const okl_argument arguments[] = {okl_arg(N), okl_arg(a), okl_arg(b)};
  okl_kernel *transpose;
  okl_tuning *tuning;
  check(okl_tune_file(device, KERNEL_DIR "/transpose.okl", "transpose", properties, 3, arguments, &transpose,
                      &tuning));
  printf("result:  %s, %s\n", tuning->winner->defines,
         tuning->origin == OKL_TUNING_MEASURED ? "tuned just now" : "with no tuning");
  okl_tuning_free(tuning);

  check(okl_launch(transpose, N, a, b));
  double start = seconds(device);
  for (int i = 0; i < REPEATS; ++i) check(okl_launch(transpose, N, a, b));
  double each = (seconds(device) - start) / REPEATS;
  printf("speed:   %.2f ms a transpose, %.1f GB/s\n", 1e3 * each, 2e-9 * N * N * sizeof(float) / each);

  check(okl_memory_read(b, 0, OKL_ALL, host));
  bool correct = true;
  for (int row = 0; row < N; ++row)
    for (int column = 0; column < N; ++column) correct &= host[row * N + column] == (float)(column * N + row);

  free(host);
  okl_kernel_free(transpose);
  okl_memory_free(a);
  okl_memory_free(b);
  okl_device_free(device);
  return verdict(correct);
}
