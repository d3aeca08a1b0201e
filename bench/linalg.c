/* okl/linalg.h in OpenMP mode against the libraries called directly, in doubles.
 * Usage: linalg-speed gemm|lu|wrappers [MiB of matrices in a batch]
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
    double end = now() + 0.25, at[3];                                                                        \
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
  double *host;
} operand;

static operand random_operand(okl_dtype dtype, okl_shape shape) {
  operand made;
  check(okl_array_empty(device, dtype, shape, OKL_C_ORDER, &made.array));
  okl_array_info info = okl_array_describe(made.array);
  made.host = info.host;
  for (size_t i = 0; i < info.count * okl_dtype_bytes(dtype) / sizeof(double); ++i)
    made.host[i] = drand48() - 0.5;
  return made;
}

static void report(const char *what, int size, int count, const double times[2]) {
  printf("%-9s %8d %12.3f us %12.3f us %6.2fx\n", what, size, 1e6 * times[0] / count, 1e6 * times[1] / count,
         times[1] / times[0]);
}

static void loop_gemm(int count, int n, const double *a, const double *b, double *c) {
#pragma omp parallel for if (count > 1)
  for (long at = 0; at < (long)count * n * n; at += (long)n * n)
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a + at, n, b + at, n, 0, c + at, n);
}

static void time_gemm(int n, int count) {
  okl_shape shape = OKL_SHAPE(count, n, n);
  operand a = random_operand(OKL_DOUBLE, shape), b = random_operand(OKL_DOUBLE, shape),
          c = random_operand(OKL_DOUBLE, shape);
  double times[2] = {0};
  RACE(times, check(okl_blas_gemm(NULL, 1, a.array, b.array, 0, c.array)),
       loop_gemm(count, n, a.host, b.host, c.host));
  report("gemm", n, count, times);
  okl_array_free(a.array), okl_array_free(b.array), okl_array_free(c.array);
}

/* Like our calls, these leave their input as it is. */
static void loop_factor(int count, int n, const double *a, double *lu, int *pivots) {
#pragma omp parallel for
  for (long i = 0; i < count; ++i) {
    memcpy(lu + i * n * n, a + i * n * n, sizeof(double[n][n]));
    dgetrf_(&n, &n, lu + i * n * n, &n, pivots + i * n, &(int){0});
  }
}

static void loop_solve(int count, int n, double *lu, int *pivots, const double *b, double *x) {
#pragma omp parallel for
  for (long i = 0; i < count; ++i) {
    memcpy(x + i * n, b + i * n, sizeof(double[n]));
    dgetrs_("N", &n, &(int){1}, lu + i * n * n, &n, pivots + i * n, x + i * n, &n, &(int){0});
  }
}

static void time_lu(int n, int count) {
  okl_shape shape = OKL_SHAPE(count, n, n), vectors = OKL_SHAPE(count, n);
  operand a = random_operand(OKL_DOUBLE, shape), factors = random_operand(OKL_DOUBLE, shape);
  operand b = random_operand(OKL_DOUBLE, vectors), x = random_operand(OKL_DOUBLE, vectors);
  int *pivots = malloc(sizeof(int[count][n]));
  okl_lu *lu;
  double times[2] = {0};
  check(okl_lu_new(NULL, a.array, &lu));
  RACE(times, check(okl_lu_refactor(NULL, lu, a.array)), loop_factor(count, n, a.host, factors.host, pivots));
  report("factor", n, count, times);
  RACE(times, check(okl_lu_solve(NULL, lu, b.array, x.array)),
       loop_solve(count, n, factors.host, pivots, b.host, x.host));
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
  fftw_plan theirs = fftw_plan_dft_r2c_2d(n, n, a.host, (fftw_complex *)z.host, FFTW_ESTIMATE);
  RACE(times, check(okl_fft_forward(NULL, ours, a.array, z.array)), fftw_execute(theirs));
  report("rfft2", n, 1, times);
  fftw_destroy_plan(theirs);
  okl_fft_free(ours);
  const operand *all[] = {&a, &b, &c, &x, &y, &z};
  for (size_t i = 0; i < sizeof all / sizeof *all; ++i) okl_array_free(all[i]->array);
}

int main(int argc, char **argv) {
  static const int sizes[] = {4, 5, 6, 8, 12, 16, 20, 24, 27, 32};
  if (argc < 2) errx(2, "usage: linalg-speed gemm|lu|wrappers [MiB]");
  if (!openblas_get_parallel()) errx(1, "threads cannot share a serial OpenBLAS");
  check(okl_device_open("OpenMP", &device));
  printf("%s\n%18s %15s %15s\n", openblas_get_config(), "size", "libokl", "library");
  if (strcmp(argv[1], "wrappers") == 0) {
    fftw_init_threads();
    time_vectors(1 << 10), time_vectors(1 << 23);
    time_large(32), time_large(1536);
  } else {
    double bytes = (argc > 2 ? strtod(argv[2], NULL) : 2) * (1 << 20);
    for (const int *n = sizes; n < sizes + sizeof sizes / sizeof *sizes; ++n)
      (strcmp(argv[1], "lu") == 0 ? time_lu : time_gemm)(*n, (int)(bytes / (double)sizeof(double[*n][*n])));
  }
  okl_device_free(device);
}
