/* The example `gemm` beside OpenBLAS on a CPU, or cuBLAS under CUDA. The factors are small whole numbers, so
 * the two products must be equal. Usage: gemm-speed [DEVICE [SIZE...]] */
#include "bench/timing.h"

#include <dlfcn.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ROUNDS = 1000, FEWEST_ROUNDS = 3 };
static const double seconds_for_each = 0.4;

/* From cblas.h, library_types.h and cublas_api.h. */
enum { ROW_MAJOR = 101, AS_IT_IS = 111 };
enum { R_32F = 0, R_64F = 1, R_16F = 2, R_16BF = 14, COMPUTE_32F = 68, COMPUTE_64F = 70, COMPUTE_TF32 = 77 };

typedef struct precision {
  const char *name, *defines, *gpu_tile;
  okl_dtype factor, sum;
  int cuda_factor, cuda_compute;
} precision;

static okl_device *device;
static void *library, *cublas; /* The second is its handle, or NULL on a CPU. */

static void *function(const char *name) {
  void *found = dlsym(library, name);
  if (!found) errx(1, "%s", dlerror());
  return found;
}

#define CALL(name, result, parameters, ...) (__extension__(result(*) parameters) function(name))(__VA_ARGS__)

static void open_library(void) {
  const char *mode = okl_device_describe(device).mode;
  bool is_cuda = strcmp(mode, "CUDA") == 0;
  if (!is_cuda && strcmp(mode, "Serial") != 0 && strcmp(mode, "OpenMP") != 0)
    errx(1, "the mode must be Serial, OpenMP or CUDA");
  library = dlopen(is_cuda ? "libcublas.so" : "libopenblas.so.0", RTLD_NOW);
  if (!library) errx(1, "%s", dlerror());
  if (!is_cuda) {
    if (strcmp(mode, "Serial") == 0) CALL("openblas_set_num_threads", void, (int), 1);
    printf("OpenBLAS: %s, %d threads\n", CALL("openblas_get_corename", char *, (void), ),
           CALL("openblas_get_num_threads", int, (void), ));
    return;
  }
  void *stream = okl_stream_unwrap(okl_device_stream(device));
  if (CALL("cublasCreate_v2", int, (void **), &cublas) ||
      CALL("cublasSetStream_v2", int, (void *, void *), cublas, stream))
    errx(1, "cuBLAS does not start");
}

typedef struct problem {
  const precision *type;
  int n;
  okl_kernel *kernel;
  okl_memory *a, *b, *ours, *theirs;
} problem;

static void run_ours(const problem *p) {
  check(okl_launch(p->kernel, p->n, p->n, p->n, p->a, p->b, p->ours));
}

#define CBLAS(name, real)                                                                                    \
  CALL(name, void, (int, int, int, int, int, int, real, void *, int, void *, int, real, void *, int),        \
       ROW_MAJOR, AS_IT_IS, AS_IT_IS, n, n, n, 1, a, n, b, n, 0, c, n)

static void run_theirs(const problem *p) {
  void *a = okl_memory_address(p->a), *b = okl_memory_address(p->b), *c = okl_memory_address(p->theirs);
  int n = p->n, factor = p->type->cuda_factor;
  bool is_double = factor == R_64F;
  void *one = is_double ? (void *)&(double){1} : &(float){1}, *zero = &(double){0};
  if (!cublas && is_double) CBLAS("cblas_dgemm", double);
  else if (!cublas) CBLAS("cblas_sgemm", float);
  /* cuBLAS is column-major, so the factors change places. */
  else if (CALL("cublasGemmEx", int,
                (void *, int, int, int, int, int, void *, void *, int, int, void *, int, int, void *, void *,
                 int, int, int, int),
                cublas, 0, 0, n, n, n, one, b, factor, n, a, factor, n, zero, c, is_double ? R_64F : R_32F, n,
                p->type->cuda_compute, -1))
    errx(1, "cuBLAS refuses %s", p->type->name);
}

/* The best of several runs. */
static double gigaflops(void (*run)(const problem *), const problem *p) {
  usleep(200000); /* The other side's threads stop spinning. */
  double best = INFINITY, end = now() + seconds_for_each;
  for (int round = 0; round < FEWEST_ROUNDS || (round < MOST_ROUNDS && now() < end); ++round) {
    double start = now();
    run(p);
    check(okl_device_finish(device));
    double taken = now() - start;
    if (taken < best) best = taken;
  }
  return 2e-9 * p->n * p->n * p->n / best;
}

static const char helpers[] =
    "@kernel void fill(long n, unsigned seed, FACTOR *x) {"
    "  for (long i = 0; i < n; ++i; @tile(256, @outer, @inner))"
    "    x[i] = (int)((unsigned)(i * i + seed) * 2654435761u >> 28) - 8;"
    "}"
    "@kernel void compare(long n, const SUM *x, const SUM *y, int *differing) {"
    "  for (long i = 0; i < n; ++i; @tile(256, @outer, @inner)) if (x[i] != y[i]) @atomic ++*differing;"
    "}";

/* Returns whether the products are equal. */
static bool measure(const precision *type, int n) {
  char properties[200];
  snprintf(properties, sizeof properties, "{defines: {%s, %s}}", type->defines, cublas ? type->gpu_tile : "");
  problem p = {.type = type, .n = n};
  okl_kernel *fill, *compare;
  check(okl_kernel_from_file(device, KERNEL_DIR "/gemm.okl", "gemm", properties, &p.kernel));
  check(okl_kernel_from_string(device, helpers, "fill", properties, &fill));
  check(okl_kernel_from_string(device, helpers, "compare", properties, &compare));
  long count = (long)n * n;
  int differing = 0;
  okl_memory *tally, **matrices[] = {&p.a, &p.b, &p.ours, &p.theirs};
  check(okl_memory_new_typed(device, OKL_INT32, 1, &differing, NULL, &tally));
  for (int i = 0; i < 4; ++i) {
    check(okl_memory_new_typed(device, i < 2 ? type->factor : type->sum, count, NULL, NULL, matrices[i]));
    if (i < 2) check(okl_launch(fill, count, 12345 * i, *matrices[i]));
  }
  double ours = gigaflops(run_ours, &p), theirs = gigaflops(run_theirs, &p);
  check(okl_launch(compare, count, p.ours, p.theirs, tally));
  check(okl_memory_read(tally, 0, OKL_ALL, &differing));
  printf("%-9s %6d %10.1f %10.1f %6.0f%% %10d\n", type->name, n, ours, theirs, 100 * ours / theirs,
         differing);
  for (int i = 0; i < 4; ++i) okl_memory_free(*matrices[i]);
  okl_memory_free(tally);
  okl_kernel_free(p.kernel);
  okl_kernel_free(fill);
  okl_kernel_free(compare);
  return !differing;
}

int main(int argc, char **argv) {
  enum { CPU_TYPES = 2, GPU_TYPES = 5 };
  const precision types[GPU_TYPES] = {{"double", "FACTOR: 'double', SUM: 'double'", "TILE: 64, DEPTH: 32",
                                       OKL_DOUBLE, OKL_DOUBLE, R_64F, COMPUTE_64F},
                                      {"float", "FACTOR: 'float', SUM: 'float'", "TILE: 128, DEPTH: 32",
                                       OKL_FLOAT, OKL_FLOAT, R_32F, COMPUTE_32F},
                                      {"tf32", "FACTOR: 'float', SUM: 'float', TF32: 1",
                                       "TILE: 128, DEPTH: 32", OKL_FLOAT, OKL_FLOAT, R_32F, COMPUTE_TF32},
                                      {"_Float16", "FACTOR: '_Float16', SUM: 'float'", "TILE: 128, DEPTH: 64",
                                       OKL_HALF, OKL_FLOAT, R_16F, COMPUTE_32F},
                                      {"__bf16", "FACTOR: '__bf16', SUM: 'float'", "TILE: 128, DEPTH: 64",
                                       OKL_BFLOAT16, OKL_FLOAT, R_16BF, COMPUTE_32F}};
  check(okl_device_open(argc > 1 ? argv[1] : "OpenMP", &device));
  open_library();
  printf("%-9s %6s %10s %10s %7s %10s\n", "GFLOP/s", "size", "ours", cublas ? "cuBLAS" : "OpenBLAS", "share",
         "differing");
  char *usual[] = {"500", "1100", "2048"}, **sizes = argc > 2 ? argv + 2 : usual;
  bool are_equal = true;
  for (int type = 0; type < (cublas ? GPU_TYPES : CPU_TYPES); ++type)
    for (int i = 0; i < (argc > 2 ? argc - 2 : 3); ++i)
      are_equal &= measure(&types[type], (int)strtol(sizes[i], NULL, 10));
  okl_device_free(device);
  return !are_equal;
}
