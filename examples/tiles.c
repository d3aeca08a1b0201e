/* Transposes a matrix with a kernel that is written in layouts, and checks it tile by tile through views.
 * Usage: tiles [DEVICE] */
#include "example.h"

#include <okl/layout.h>

enum { M = 1024, N = 768, PADDED = M + 16, SIDE = 256, REPEATS = 20 };

static bool is_transposed(const okl_array *a, const okl_array *b, int row, int column) {
  okl_array *x, *y;
  int64_t wrong;
  check(okl_array_tile(a, OKL_TUPLE(SIDE, SIDE), OKL_TUPLE(row, column), &x));
  check(okl_array_tile(b, OKL_TUPLE(SIDE, SIDE), OKL_TUPLE(column, row), &y));
  check(okl_compute("wrong = count_nonzero(x != y.T)", &wrong, x, y));
  okl_array_free(x);
  okl_array_free(y);
  return !wrong;
}

int main(int argc, char **argv) {
  okl_device *device = open_device(argc, argv);
  okl_array *storage, *a, *b;
  okl_layout padded;
  check(
      okl_array_range(device, OKL_FLOAT, okl_term_of(0), okl_term_of(PADDED * N), okl_term_of(1), &storage));
  check(okl_array_empty(device, OKL_FLOAT, OKL_SHAPE(N, M), OKL_FORTRAN_ORDER, &b));
  okl_memory *from, *to;
  check(okl_array_memory(storage, OKL_ARRAY_READ, &from));
  check(okl_array_memory(b, OKL_ARRAY_WRITE, &to));
  check(okl_layout_make(OKL_TUPLE(M, N), OKL_TUPLE(1, PADDED), &padded));
  check(okl_layout_view(storage, &padded, &a));

  okl_kernel *transpose;
  check(okl_kernel_from_file(device, KERNEL_DIR "/tiles.okl", "transpose", NULL, &transpose));
  check(okl_launch(transpose, from, PADDED, to, M, N));
  double start = seconds(device);
  for (int i = 0; i < REPEATS; ++i) check(okl_launch(transpose, from, PADDED, to, M, N));
  double each = (seconds(device) - start) / REPEATS;

  bool correct = true;
  for (int row = 0; row < M / SIDE; ++row)
    for (int column = 0; column < N / SIDE; ++column) correct &= is_transposed(a, b, row, column);
  char text[OKL_LAYOUT_TEXT_BYTES];
  check(okl_layout_zipped_divide(&padded, OKL_TUPLE(32, 32), &padded));
  printf("result:  transposed the tiles %s\n", okl_layout_print(&padded, text));
  printf("speed:   %.2f ms a transpose, %.1f GB/s\n", 1e3 * each, 2e-9 * M * N * sizeof(float) / each);

  okl_kernel_free(transpose);
  okl_memory_free(from);
  okl_memory_free(to);
  okl_array_free(a);
  okl_array_free(b);
  okl_array_free(storage);
  okl_device_free(device);
  return verdict(correct);
}
