/* Times okl_parallel_for and okl_parallel_reduce beside launches of the kernels that one would write.
 *
 *   loop-speed [DEVICE] */
#include "bench/timing.h"

#include <okl/array.h>

static const char source[] =
    "@kernel void axpy(int n, double a, const double *x, double *y) {\n"
    "  for (int i = 0; i < n; ++i; @tile(256, @outer, @inner)) y[i] += a * x[i];\n"
    "}\n"
    "@kernel void dot(int n, const double *x, const double *y, double *total) {\n"
    "  for (int i = 0; i < n; ++i; @tile(256, @outer, @inner)) @reduce *total += x[i] * y[i];\n"
    "}\n"
    "@kernel void stencil(int n, const double *x, double *y) {\n"
    "  for (int j = 1; j < n - 1; ++j; @outer)\n"
    "    for (int i = 1; i < n - 1; ++i; @tile(256, @outer, @inner))\n"
    "      y[j * n + i] = x[j * n + i - 1] + x[j * n + i + 1] + x[j * n + i - n] + x[j * n + i + n];\n"
    "}\n";

typedef struct operands {
  okl_device *device;
  int side, n;
  okl_array *x, *y, *u, *v; /* The last two are square views of the first two. */
  okl_memory *x_memory, *y_memory, *total;
  okl_kernel *kernel;
} operands;

static const double a = 0.5;

static okl_status axpy_loop(const operands *o) {
  return okl_parallel_for(OKL_OVER(OKL_RANGE(i, 0, o->n)), "y[i] += a * x[i];", o->y, a, o->x);
}
static okl_status axpy_kernel(const operands *o) {
  return okl_launch(o->kernel, o->n, a, o->x_memory, o->y_memory);
}

static okl_status dot_loop(const operands *o) {
  double total;
  return okl_parallel_reduce(OKL_OVER(OKL_RANGE(i, 0, o->n)), "sum(total)", "total += x[i] * y[i];", &total,
                             o->x, o->y);
}
static okl_status dot_kernel(const operands *o) {
  double total = 0;
  check(okl_memory_write(o->total, 0, 1, &total));
  check(okl_launch(o->kernel, o->n, o->x_memory, o->y_memory, o->total));
  return okl_memory_read(o->total, 0, 1, &total);
}

static okl_status stencil_loop(const operands *o) {
  return okl_parallel_for(OKL_OVER(OKL_RANGE(j, 1, o->side - 1), OKL_RANGE(i, 1, o->side - 1)),
                          "v[j][i] = u[j][i - 1] + u[j][i + 1] + u[j - 1][i] + u[j + 1][i];", o->v, o->u);
}
static okl_status stencil_kernel(const operands *o) {
  return okl_launch(o->kernel, o->side, o->x_memory, o->y_memory);
}

typedef okl_status step(const operands *o);

static double microseconds(step *run, const operands *o) {
  int repeats = 1 + 4000000 / (o->n + 1000);
  double start = now();
  for (int i = 0; i < repeats; ++i) check(run(o));
  check(okl_device_finish(o->device));
  return 1e6 * (now() - start) / repeats;
}

/* They take turns, so that both meet the same machine. */
static void compare(const char *name, step *loop, step *kernel, const operands *o) {
  enum { SAMPLES = 15 };
  double loops[SAMPLES], kernels[SAMPLES];
  for (int i = 0; i < SAMPLES; ++i) {
    loops[i] = microseconds(loop, o);
    kernels[i] = microseconds(kernel, o);
  }
  printf("%-8s %9d %12.3f %12.3f\n", name, o->n, median(loops, SAMPLES), median(kernels, SAMPLES));
}

static void time_side(okl_device *device, int side) {
  static const struct {
    const char *name;
    step *loop, *kernel;
  } cases[] = {{"axpy", axpy_loop, axpy_kernel},
               {"dot", dot_loop, dot_kernel},
               {"stencil", stencil_loop, stencil_kernel}};
  operands o = {.device = device, .side = side, .n = side * side};
  check(okl_array_full(device, OKL_DOUBLE, OKL_SHAPE(o.n), okl_term_double(1), &o.x));
  check(okl_array_full_like(o.x, OKL_DOUBLE, okl_term_double(2), &o.y));
  check(okl_array_reshape(o.x, OKL_SHAPE(side, side), OKL_C_ORDER, &o.u));
  check(okl_array_reshape(o.y, OKL_SHAPE(side, side), OKL_C_ORDER, &o.v));
  check(okl_array_memory(o.x, OKL_ARRAY_READ, &o.x_memory));
  check(okl_array_memory(o.y, OKL_ARRAY_WRITE, &o.y_memory));
  check(okl_memory_new_typed(device, OKL_DOUBLE, 1, NULL, NULL, &o.total));
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) {
    check(okl_kernel_from_string(device, source, cases[i].name, NULL, &o.kernel));
    compare(cases[i].name, cases[i].loop, cases[i].kernel, &o);
    okl_kernel_free(o.kernel);
  }
  okl_memory_free(o.total);
  okl_memory_free(o.y_memory);
  okl_memory_free(o.x_memory);
  okl_array_free(o.v);
  okl_array_free(o.u);
  okl_array_free(o.y);
  okl_array_free(o.x);
}

int main(int argc, char **argv) {
  okl_device *device;
  check(okl_device_open(argc > 1 ? argv[1] : NULL, &device));
  printf("%-8s %9s %12s %12s\n", "", "elements", "loop, us", "kernel, us");
  for (int side = 4; side <= 2048; side *= 8) time_side(device, side);
  okl_device_free(device);
}
