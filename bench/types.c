/* Times complex numbers, 16-bit floats and @specialize. Usage: types [DEVICE] */
#include "bench/timing.h"

enum { ROUNDS = 15, IN_CACHE = 512, IN_MEMORY = 1 << 27 };

typedef struct trial {
  const char *name, *attribute, *statement;
  okl_dtype dtype;
  int count;
} trial;

#define HORNER "T p = 0; for (int j = 0; j < m; ++j) p = p * x[i] + a; y[i] = p;"
#define WINDOW "T s = 0; for (int j = 0; j < m; ++j) s += x[i + j]; y[i] = s;"
#define PAIRS                                                                                                \
  "T r[m], s = 0; for (int j = 0; j < m; ++j) r[j] = x[i + j]; for (int j = 0; j < m; ++j) for (int k = 0; " \
  "k < j; ++k) s += r[j] * r[k]; y[i] = s;"

static const trial trials[] = {{"axpy", "", "y[i] += a * x[i];", OKL_COMPLEX_DOUBLE, IN_CACHE},
                               {"axpy", "", "y[i] += a * x[i];", OKL_COMPLEX_FLOAT, IN_CACHE},
                               {"product", "", "y[i] = x[i] * x[i + 8];", OKL_COMPLEX_DOUBLE, IN_CACHE},
                               {"product", "", "y[i] = x[i] * x[i + 8];", OKL_COMPLEX_FLOAT, IN_CACHE},
                               {"quotient", "", "y[i] = a / x[i];", OKL_COMPLEX_DOUBLE, IN_CACHE},
                               {"polynomial", "", HORNER, OKL_COMPLEX_DOUBLE, IN_CACHE},
                               {"exp", "", "y[i] = exp(x[i]);", OKL_COMPLEX_DOUBLE, IN_CACHE},
                               {"sqrt", "", "y[i] = sqrt(x[i]);", OKL_COMPLEX_DOUBLE, IN_CACHE},
                               {"axpy", "", "y[i] += a * x[i];", OKL_COMPLEX_DOUBLE, IN_MEMORY / 8},
                               {"axpy", "", "y[i] += a * x[i];", OKL_FLOAT, IN_MEMORY / 2},
                               {"axpy", "", "y[i] += a * x[i];", OKL_HALF, IN_MEMORY},
                               {"axpy", "", "y[i] += a * x[i];", OKL_BFLOAT16, IN_MEMORY},
                               {"window", "", WINDOW, OKL_FLOAT, IN_CACHE},
                               {"window, specialised", "@specialize", WINDOW, OKL_FLOAT, IN_CACHE},
                               {"pairs", "", PAIRS, OKL_FLOAT, IN_CACHE},
                               {"pairs, specialised", "@specialize", PAIRS, OKL_FLOAT, IN_CACHE},
                               {"launch", "", "y[i] = m;", OKL_FLOAT, 1},
                               {"launch, specialised", "@specialize", "y[i] = m;", OKL_FLOAT, 1}};

static void run(okl_device *device, const trial *test) {
  enum { M = 8 };
  char source[512];
  snprintf(source, sizeof source,
           "typedef %s T; @kernel void run(int n, %s int m, T a, @restrict const T *x, @restrict T *y) {"
           "  for (int i = 0; i < n; ++i; @tile(256, @outer, @inner)) { %s } }",
           okl_dtype_name(test->dtype), test->attribute, test->statement);
  okl_kernel *kernel;
  okl_memory *x, *y;
  check(okl_kernel_from_string(device, source, "run", NULL, &kernel));
  check(okl_memory_new_typed(device, test->dtype, (size_t)test->count + M, NULL, NULL, &x));
  check(okl_memory_new_typed(device, test->dtype, (size_t)test->count, NULL, NULL, &y));
  /* These bytes are a modest number in every type. */
  check(okl_memory_fill(x, 0, OKL_ALL, "????????????????"));

  int launches = test->count > IN_CACHE ? 1 : 4000;
  double seconds[ROUNDS];
  for (int round = 0; round < ROUNDS; ++round) {
    double start = now();
    for (int i = 0; i < launches; ++i) check(okl_launch(kernel, test->count, M, 0.5, x, y));
    check(okl_device_finish(device));
    seconds[round] = (now() - start) / launches;
  }
  double each = median(seconds, ROUNDS);
  printf("%-20s %-16s %9d elements ", test->name, okl_dtype_name(test->dtype), test->count);
  if (test->count > IN_CACHE) printf("%8.1f GB/s\n", 3e-9 * (double)okl_memory_bytes(y) / each);
  else printf("%8.0f ns\n", 1e9 * each);
  okl_memory_free(x);
  okl_memory_free(y);
  okl_kernel_free(kernel);
}

int main(int argc, char **argv) {
  okl_device *device;
  check(okl_device_open(argc > 1 ? argv[1] : NULL, &device));
  for (size_t i = 0; i < sizeof trials / sizeof *trials; ++i) run(device, &trials[i]);
  okl_device_free(device);
  return 0;
}
