/* calls-c ELEMENTS KERNEL_FILE: times the calls of okl.h and its layers, for survey.py. */
#include "bench/timing.h"

#include <math.h>
#include <okl/array.h>
#include <okl/graph.h>
#include <okl/layout.h>
#include <okl/linalg.h>

enum { ROUNDS = 5, ORDER = 8 };

static const double a = 1e-9, round_seconds = 0.005;
static okl_device *device;

/* Prints the least time of the statements, in microseconds. */
#define REPORT(name, ...)                                                                                    \
  do {                                                                                                       \
    double least = INFINITY;                                                                                 \
    for (long repeats = 1, round = -1; round < ROUNDS;) {                                                    \
      double start = now();                                                                                  \
      for (long repeat = 0; repeat < repeats; ++repeat) {                                                    \
        __VA_ARGS__;                                                                                         \
      }                                                                                                      \
      check(okl_device_finish(device));                                                                      \
      double seconds = now() - start;                                                                        \
      least = fmin(least, seconds / (double)repeats);                                                        \
      if (seconds < round_seconds) repeats *= 2;                                                             \
      else ++round;                                                                                          \
    }                                                                                                        \
    printf("%s\t%g\n", name, 1e6 * least);                                                                   \
  } while (0)

static void time_objects(const char *file) {
  okl_device *other;
  REPORT("Open a device", check(okl_device_open("OpenMP", &other)); okl_device_free(other));
  okl_kernel *kernel;
  REPORT("Build a cached kernel", check(okl_kernel_from_file(device, file, "axpy", NULL, &kernel));
         okl_kernel_free(kernel));
  okl_stream *stream;
  REPORT("Make a stream", check(okl_stream_new(device, NULL, &stream)); okl_stream_free(stream));
  okl_event *event;
  REPORT("Record an event and wait", check(okl_event_record(okl_device_stream(device), &event));
         check(okl_event_wait(event)); okl_event_free(event));
  okl_json *json;
  REPORT("Parse properties",
         check(okl_json_parse("{defines: {N: 8, real: 'double'}, verbose: false}", &json));
         okl_json_free(json));
  okl_layout layout, tiler, result;
  check(okl_layout_parse("((8,16),(4,32)):((1,32),(8,512))", &layout));
  check(okl_layout_parse("(4,8):(8,1)", &tiler));
  REPORT("Divide a layout", check(okl_layout_zipped_divide(&layout, &tiler, &result)));
}

static void time_memory(int n, double *host, const char *file) {
  okl_memory *x, *y, *made;
  okl_pool *pool;
  okl_kernel *axpy;
  okl_graph *graph;
  size_t count = (size_t)n;
  check(okl_memory_new_typed(device, OKL_DOUBLE, count, host, NULL, &x));
  check(okl_memory_new_typed(device, OKL_DOUBLE, count, host, NULL, &y));
  check(okl_pool_new(device, NULL, &pool));
  check(okl_kernel_from_file(device, file, "axpy", NULL, &axpy));
  check(okl_graph_begin(okl_device_stream(device), &graph));
  check(okl_launch(axpy, n, a, x, y));
  check(okl_graph_end(graph));
  REPORT("Allocate from the host", check(okl_memory_new_typed(device, OKL_DOUBLE, count, host, NULL, &made));
         okl_memory_free(made));
  REPORT("Reserve from a pool", check(okl_pool_reserve(pool, NULL, OKL_DOUBLE, count, &made));
         okl_memory_free(made));
  REPORT("Slice", check(okl_memory_slice(x, 1, OKL_ALL, &made)); okl_memory_free(made));
  REPORT("Write", check(okl_memory_write(y, 0, OKL_ALL, host)));
  REPORT("Read", check(okl_memory_read(y, 0, OKL_ALL, host)));
  REPORT("Copy", check(okl_memory_copy(y, 0, x, 0, OKL_ALL)));
  REPORT("Fill", check(okl_memory_fill(y, 0, OKL_ALL, &a)));
  REPORT("Axpy: a kernel", check(okl_launch(axpy, n, a, x, y)));
  REPORT("Axpy: a graph", check(okl_graph_replay(graph)));
  okl_graph_free(graph);
  okl_kernel_free(axpy);
  okl_pool_free(pool);
  okl_memory_free(y);
  okl_memory_free(x);
}

static void time_arrays(int n, const double *host) {
  okl_array *x, *y, *spectrum;
  okl_fft *plan;
  double dot;
  check(okl_array_from(device, OKL_DOUBLE, OKL_SHAPE(n), host, &x));
  check(okl_array_from(device, OKL_DOUBLE, OKL_SHAPE(n), host, &y));
  check(okl_fft_new(device, OKL_DOUBLE, OKL_SHAPE(n), OKL_ALL_AXES, NULL, &plan));
  check(okl_array_zeros(device, okl_fft_spectrum_dtype(plan), okl_fft_spectrum_shape(plan), &spectrum));
  REPORT("Axpy: a statement", check(okl_compute("y += a * x", y, a, x)));
  REPORT("Axpy: a loop", check(okl_parallel_for(OKL_OVER(OKL_RANGE(i, 0, n)), "y[i] += a * x[i];", y, a, x)));
  REPORT("A dot product's value", check(okl_blas_dot(NULL, x, y, &dot)));
  REPORT("A real FFT", check(okl_fft_forward(NULL, plan, x, spectrum)));
  okl_fft_free(plan);
  okl_array_free(spectrum);
  okl_array_free(y);
  okl_array_free(x);
}

static void time_matrices(int n, const double *host) {
  okl_array *matrices, *results;
  okl_lu *lu;
  okl_shape shape = OKL_SHAPE(n / (ORDER * ORDER), ORDER, ORDER);
  check(okl_array_from(device, OKL_DOUBLE, shape, host, &matrices));
  check(okl_array_zeros(device, OKL_DOUBLE, shape, &results));
  check(okl_lu_new(NULL, matrices, &lu));
  REPORT("Multiply 8 x 8 matrices", check(okl_blas_gemm(NULL, 1, matrices, matrices, 0, results)));
  REPORT("Factor and solve them", check(okl_lu_refactor(NULL, lu, matrices));
         check(okl_lu_solve(NULL, lu, matrices, results)));
  okl_lu_free(lu);
  okl_array_free(results);
  okl_array_free(matrices);
}

int main(int count, char **words) {
  int n = count == 3 ? (int)strtol(words[1], NULL, 10) : 0;
  double *host = n >= ORDER * ORDER ? malloc((size_t)n * sizeof *host) : NULL;
  if (!host) errx(1, "usage: calls-c ELEMENTS KERNEL_FILE");
  for (int i = 0; i < n; ++i) host[i] = drand48();
  check(okl_device_open("OpenMP", &device));
  time_objects(words[2]);
  time_memory(n, host, words[2]);
  time_arrays(n, host);
  time_matrices(n, host);
  okl_device_free(device);
  free(host);
  return EXIT_SUCCESS;
}
