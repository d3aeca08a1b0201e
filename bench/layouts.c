/* The time of the layout algebra's calls, and of a kernel in layouts beside the same one in subscripts.
 * Usage: layout-speed [DEVICE] */
#include "bench/timing.h"

#include <okl/layout.h>

enum { CALLS = 20000, ROUNDS = 15, SIDE = 512, LAUNCHES = 50 };

#define TIME(label, calls, call)                                                                             \
  do {                                                                                                       \
    double times[ROUNDS];                                                                                    \
    for (int round = 0; round < ROUNDS; ++round) {                                                           \
      double start = now();                                                                                  \
      for (int i = 0; i < (calls); ++i) check(call);                                                         \
      times[round] = (now() - start) / (calls);                                                              \
    }                                                                                                        \
    printf("%-16s %10.3f us\n", label, 1e6 * median(times, ROUNDS));                                         \
  } while (0)

static void time_algebra(void) {
  okl_layout a, b, out;
  int64_t index;
  check(okl_layout_parse("((8,16),(4,32)):((1,32),(8,512))", &a));
  check(okl_layout_parse("(4,8):(8,1)", &b));
  const okl_layout *tiler = OKL_TUPLE(16, 8), *place = OKL_TUPLE(77, 9);
  TIME("index", CALLS, okl_layout_index(&a, place, &index));
  TIME("coalesce", CALLS, okl_layout_coalesce(&a, &out));
  TIME("composition", CALLS, okl_layout_composition(&a, &b, &out));
  TIME("complement", CALLS, okl_layout_complement(&b, 1024, &out));
  TIME("zipped_divide", CALLS, okl_layout_zipped_divide(&a, tiler, &out));
  TIME("logical_product", CALLS, okl_layout_logical_product(&b, &a, &out));
}

#define KERNEL(name, body)                                                                                   \
  "@kernel void " name "(const int n, const int ld, @restrict float *a @layout((n, n):(1, ld))) {\n"         \
  "  for (int y = 0; y < n / 16; ++y; @outer) for (int x = 0; x < n / 64; ++x; @outer)\n"                    \
  "    for (int j = 0; j < 4; ++j; @inner) for (int i = 0; i < 64; ++i; @inner) {\n" body "} }\n"

static const char source[] =
    KERNEL("layouts", "@layout mine = partition(tile(a, (64, 16), (x, y)), (64, 4), (i, j));\n"
                      "for (int v = 0; v < @size(mine); ++v) mine(v) += 1;")
        KERNEL("subscripts", "for (int v = 0; v < 4; ++v) a[64 * x + i + (16 * y + j + 4 * v) * ld] += 1;");

static void time_kernel(okl_device *device, okl_memory *a, const char *name) {
  okl_kernel *kernel;
  check(okl_kernel_from_string(device, source, name, NULL, &kernel));
  TIME(name, LAUNCHES, okl_launch(kernel, SIDE, SIDE, a) ?: okl_device_finish(device));
  okl_kernel_free(kernel);
}

int main(int argc, char **argv) {
  time_algebra();
  okl_device *device;
  okl_memory *a;
  static const float zeros[SIDE * SIDE];
  check(okl_device_open(argc > 1 ? argv[1] : "Serial", &device));
  check(okl_memory_new_typed(device, OKL_FLOAT, (size_t)SIDE * SIDE, zeros, NULL, &a));
  time_kernel(device, a, "subscripts");
  time_kernel(device, a, "layouts");
  okl_memory_free(a);
  okl_device_free(device);
}
