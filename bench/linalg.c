/* okl/linalg.h in OpenMP mode against the libraries called directly.
 * Usage: linalg-speed wrappers
 *        linalg-speed gemm|lu [s|d|c|z [MiB of matrices in a batch [sizes]]]
 * Link an OpenBLAS that was built for OpenMP, and try each OPENBLAS_CORETYPE. */
#include "bench/timing.h"

#include <cblas.h>
#include <f77blas.h>
#include <fftw3.h>
#include <math.h>
#include <okl/foreign.h>
#include <okl/linalg.h>
#include <string.h>

static okl_device *device;

/* Sets two times, the least of several turns that the statements take. */
#define RACE(times, ours, theirs)                                                                            \
  do {                                                                                                       \
    double end = now() + 0.1, at[3];                                                                         \
    for (int turn = 0; turn < 5 || now() < end; ++turn) {                                                    \
      at[0] = now();                                                                                         \
      ours;                                                                                                  \
      at[1] = now();                                                                                         \
      theirs;                                                                                                \
      at[2] = now();                                                                                         \
      for (int k = 0; k < 2; ++k) times[k] = turn ? fmin(times[k], at[k + 1] - at[k]) : INFINITY;            \
    }                                                                                                        \
  } while (0)

typedef struct operand {
  okl_array *array;
  void *host;
} operand;

static operand random_operand(okl_dtype dtype, okl_shape shape) {
  operand made;
  check(okl_array_empty(device, dtype, shape, OKL_C_ORDER, &made.array));
  okl_array_info info = okl_array_describe(made.array);
  made.host = info.host;
  bool is_single = dtype == OKL_FLOAT || dtype == OKL_COMPLEX_FLOAT;
  size_t parts = info.count * okl_dtype_bytes(dtype) / (is_single ? sizeof(float) : sizeof(double));
  for (size_t i = 0; i < parts; ++i)
    if (is_single) ((float *)made.host)[i] = (float)drand48() - 0.5f;
    else ((double *)made.host)[i] = drand48() - 0.5;
  return made;
}

static void report(const char *what, int size, int count, const double times[2]) {
  printf("%-9s %8d %12.3f us %12.3f us %6.2fx\n", what, size, 1e6 * times[0] / count, 1e6 * times[1] / count,
         times[1] / times[0]);
}

static void multiply(okl_dtype dtype, int n, const void *a, const void *b, void *c) {
#define GEMM(letter, one, zero)                                                                              \
  cblas_##letter##gemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, one, a, n, b, n, zero, c, n)
  if (dtype == OKL_FLOAT) GEMM(s, 1, 0);
  else if (dtype == OKL_DOUBLE) GEMM(d, 1, 0);
  else if (dtype == OKL_COMPLEX_FLOAT) GEMM(c, (float[2]){1}, (float[2]){0});
  else GEMM(z, (double[2]){1}, (double[2]){0});
}

static void loop_gemm(okl_dtype dtype, int count, int n, const char *a, const char *b, char *c) {
  size_t bytes = okl_dtype_bytes(dtype) * n * n;
#pragma omp parallel for
  for (long i = 0; i < count; ++i) multiply(dtype, n, a + i * bytes, b + i * bytes, c + i * bytes);
}

static void time_gemm(okl_dtype dtype, int n, int count) {
  okl_shape shape = OKL_SHAPE(count, n, n);
  operand a = random_operand(dtype, shape), b = random_operand(dtype, shape),
          c = random_operand(dtype, shape);
  double times[2] = {0};
  RACE(times, check(okl_blas_gemm(NULL, 1, a.array, b.array, 0, c.array)),
       loop_gemm(dtype, count, n, a.host, b.host, c.host));
  report("gemm", n, count, times);
  okl_array_free(a.array), okl_array_free(b.array), okl_array_free(c.array);
}

#define LAPACK(dtype, name, ...)                                                                             \
  ((dtype) == OKL_FLOAT           ? s##name(__VA_ARGS__)                                                     \
   : (dtype) == OKL_DOUBLE        ? d##name(__VA_ARGS__)                                                     \
   : (dtype) == OKL_COMPLEX_FLOAT ? c##name(__VA_ARGS__)                                                     \
                                  : z##name(__VA_ARGS__))

/* Like our calls, these leave their input as it is. */
static void loop_factor(okl_dtype dtype, int count, int n, const char *a, char *lu, int *pivots) {
  size_t bytes = okl_dtype_bytes(dtype) * n * n;
#pragma omp parallel for
  for (long i = 0; i < count; ++i) {
    void *factors = memcpy(lu + i * bytes, a + i * bytes, bytes);
    LAPACK(dtype, getrf_, &n, &n, factors, &n, pivots + i * n, &(int){0});
  }
}

static void loop_solve(okl_dtype dtype, int count, int n, char *lu, int *pivots, const char *b, char *x) {
  size_t bytes = okl_dtype_bytes(dtype) * n;
#pragma omp parallel for
  for (long i = 0; i < count; ++i) {
    void *factors = lu + i * n * bytes, *solution = memcpy(x + i * bytes, b + i * bytes, bytes);
    LAPACK(dtype, getrs_, "N", &n, &(int){1}, factors, &n, pivots + i * n, solution, &n, &(int){0});
  }
}

static void time_lu(okl_dtype dtype, int n, int count) {
  okl_shape shape = OKL_SHAPE(count, n, n), vectors = OKL_SHAPE(count, n);
  operand a = random_operand(dtype, shape), factors = random_operand(dtype, shape);
  operand b = random_operand(dtype, vectors), x = random_operand(dtype, vectors);
  int *pivots = malloc(sizeof(int[count][n]));
  okl_lu *lu;
  double times[2] = {0};
  check(okl_lu_new(NULL, a.array, &lu));
  RACE(times, check(okl_lu_refactor(NULL, lu, a.array)),
       loop_factor(dtype, count, n, a.host, factors.host, pivots));
  report("factor", n, count, times);
  RACE(times, check(okl_lu_solve(NULL, lu, b.array, x.array)),
       loop_solve(dtype, count, n, factors.host, pivots, b.host, x.host));
  report("solve", n, count, times);
  okl_lu_free(lu);
  free(pivots);
  okl_array_free(a.array), okl_array_free(factors.array), okl_array_free(b.array), okl_array_free(x.array);
}

static void time_vectors(int n) {
  operand x = random_operand(OKL_DOUBLE, OKL_SHAPE(n)), y = random_operand(OKL_DOUBLE, OKL_SHAPE(n));
  double times[2] = {0}, result;
  RACE(times, check(okl_blas_axpy(NULL, 0.5, x.array, y.array)), cblas_daxpy(n, -0.5, x.host, 1, y.host, 1));
  report("axpy", n, 1, times);
  RACE(times, check(okl_blas_scal(NULL, 0.5, y.array)), cblas_dscal(n, 2, y.host, 1));
  report("scal", n, 1, times);
  RACE(times, check(okl_blas_copy(NULL, x.array, y.array)), cblas_dcopy(n, x.host, 1, y.host, 1));
  report("copy", n, 1, times);
  RACE(times, check(okl_blas_dot(NULL, x.array, y.array, &result)), cblas_ddot(n, x.host, 1, y.host, 1));
  report("dot", n, 1, times);
  RACE(times, check(okl_blas_nrm2(NULL, x.array, &result)), cblas_dnrm2(n, x.host, 1));
  report("nrm2", n, 1, times);
  okl_array_free(x.array), okl_array_free(y.array);
}

static void time_large(int n) {
  okl_shape square = OKL_SHAPE(n, n);
  operand a = random_operand(OKL_DOUBLE, square), b = random_operand(OKL_DOUBLE, square),
          c = random_operand(OKL_DOUBLE, square);
  operand x = random_operand(OKL_DOUBLE, OKL_SHAPE(n)), y = random_operand(OKL_DOUBLE, OKL_SHAPE(n));
  operand z = random_operand(OKL_COMPLEX_DOUBLE, OKL_SHAPE(n, n / 2 + 1));
  double times[2] = {0};
  RACE(times, check(okl_blas_gemv(NULL, 1, a.array, x.array, 0, y.array)),
       cblas_dgemv(CblasRowMajor, CblasNoTrans, n, n, 1, a.host, n, x.host, 1, 0, y.host, 1));
  report("gemv", n, 1, times);
  RACE(
      times, check(okl_blas_gemm(NULL, 1, a.array, b.array, 0, c.array)),
      cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.host, n, b.host, n, 0, c.host, n));
  report("gemm", n, 1, times);

  okl_fft *ours;
  check(okl_fft_new(device, OKL_DOUBLE, square, OKL_ALL_AXES, NULL, &ours));
  fftw_plan_with_nthreads(n < 256 ? 1 : okl_device_threads(device));
  fftw_plan theirs = fftw_plan_dft_r2c_2d(n, n, a.host, z.host, FFTW_ESTIMATE);
  RACE(times, check(okl_fft_forward(NULL, ours, a.array, z.array)), fftw_execute(theirs));
  report("rfft2", n, 1, times);
  fftw_destroy_plan(theirs);
  okl_fft_free(ours);
  const operand *all[] = {&a, &b, &c, &x, &y, &z};
  for (size_t i = 0; i < sizeof all / sizeof *all; ++i) okl_array_free(all[i]->array);
}

/* `words` are the type, the MiB and the sizes, as far as they are given. */
static void time_batches(void (*time)(okl_dtype dtype, int n, int count), int given, char **words) {
  enum { LEAST_SIZE = 4, MOST_SIZE = 32 };
  static const char letters[] = "sdcz";
  static const okl_dtype dtypes[] = {OKL_FLOAT, OKL_DOUBLE, OKL_COMPLEX_FLOAT, OKL_COMPLEX_DOUBLE};
  const char *letter = strchr(letters, given > 0 ? *words[0] : 'd');
  if (!letter || !*letter) errx(2, "the type is one of s, d, c and z");
  okl_dtype dtype = dtypes[letter - letters];
  double elements = (given > 1 ? strtod(words[1], NULL) : 2) * (1 << 20) / (double)okl_dtype_bytes(dtype);
  for (int i = 0; i < (given > 2 ? given - 2 : MOST_SIZE - LEAST_SIZE + 1); ++i) {
    int n = given > 2 ? (int)strtol(words[2 + i], NULL, 10) : LEAST_SIZE + i;
    time(dtype, n, (int)(elements / n / n));
  }
}

int main(int argc, char **argv) {
  if (argc < 2) errx(2, "usage: linalg-speed wrappers, or linalg-speed gemm|lu [s|d|c|z [MiB [sizes]]]");
  if (!openblas_get_parallel()) errx(1, "threads cannot share a serial OpenBLAS");
  check(okl_device_open("OpenMP", &device));
  printf("%s\n%18s %15s %15s\n", openblas_get_config(), "size", "libokl", "library");
  if (strcmp(argv[1], "wrappers") == 0) {
    fftw_init_threads();
    time_vectors(1 << 10), time_vectors(1 << 23);
    time_large(32), time_large(1536);
  } else {
    time_batches(strcmp(argv[1], "lu") == 0 ? time_lu : time_gemm, argc - 2, argv + 2);
  }
  okl_device_free(device);
}
