/* Times array statements on about 1,000 and 10 million doubles, and what a statement costs beyond its kernel.
 * Usage: array-speed [MODE [CASE]] */
#include "bench/timing.h"

#include <math.h>
#include <okl/array.h>
#include <string.h>

enum { ROUNDS = 7 };
#define ROUND_SECONDS 0.002

/* x, y and z have the case's rank; u and v are vectors as long as their sides. */
static const struct {
  const char *name;
  int rank;
  const char *statement;
} cases[] = {
    {"axpy", 1, "y = a * x + z"},
    {"polynomial", 1, "y = ((a * x + 2) * x + 3) * x + 4"},
    {"reversed", 1, "y = x[::-1] - z"},
    {"sine", 1, "y = a * x + sin(z)"},
    {"wave packet", 1, "y = exp(-x * x) * cos(a * z)"},
    {"3-point", 1, "y[1:-1] = a * (x[:-2] - 2 * x[1:-1] + x[2:])"},
    {"5-point", 2,
     "y[1:-1, 1:-1] = x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:] - 4 * x[1:-1, 1:-1]"},
    {"7-point", 3,
     "y[1:-1, 1:-1, 1:-1] = x[:-2, 1:-1, 1:-1] + x[2:, 1:-1, 1:-1] + x[1:-1, :-2, 1:-1] + x[1:-1, 2:, 1:-1]"
     " + x[1:-1, 1:-1, :-2] + x[1:-1, 1:-1, 2:] - 6 * x[1:-1, 1:-1, 1:-1]"},
    {"transposed", 2, "y = x + a * z.T"},
    {"broadcast", 2, "y = x * u + u[:, None]"},
    {"row sums", 2, "v = sum(x, axis=1)"},
    {"column sums", 2, "v = sum(x, axis=0)"},
    {"dot", 1, "total = dot(x, z)"},
    {"arg-max", 1, "total = argmax(x)"},
    {"running sum", 1, "y = cumsum(x)"},
    {"periodic", 2, "y = roll(x, 1, 0) + roll(x, -1, 0) + roll(x, 1, 1) + roll(x, -1, 1) - 4 * x"},
    {"softmax", 2, "y = exp(x) / sum(exp(x), axis=1, keepdims=True)"},
};

typedef struct operands {
  const char *statement;
  okl_array *x, *y, *z, *u, *v, *lazy;
  okl_kernel *kernel;
  okl_memory *memories[3];
} operands;

static okl_array *new_operand(okl_device *device, int rank, int64_t side) {
  okl_array *array;
  check(okl_array_empty(device, OKL_DOUBLE, (okl_shape){rank, {side, side, side}}, OKL_C_ORDER, &array));
  int64_t count = okl_array_describe(array).count;
  double *values = malloc((size_t)count * sizeof *values);
  if (!values) errx(1, "out of memory");
  for (int64_t i = 0; i < count; ++i) values[i] = (double)(i % 1009) / 1009;
  check(okl_array_write(array, OKL_DOUBLE, values));
  free(values);
  return array;
}

static operands new_operands(okl_device *device, int rank, double count) {
  int64_t side = lround(pow(count, 1.0 / rank)), length = rank > 1 ? side : 1;
  return (operands){.x = new_operand(device, rank, side),
                    .y = new_operand(device, rank, side),
                    .z = new_operand(device, rank, side),
                    .u = new_operand(device, 1, length),
                    .v = new_operand(device, 1, length)};
}

static void free_operands(operands *of) {
  okl_array *arrays[] = {of->x, of->y, of->z, of->u, of->v, of->lazy};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; ++i) okl_array_free(arrays[i]);
  for (int i = 0; i < 3; ++i) okl_memory_free(of->memories[i]);
  okl_kernel_free(of->kernel);
}

static const double a = 0.5;

static void run_statement(const operands *of) {
  double total;
  check(okl_compute(of->statement, of->x, of->y, of->z, of->u, of->v, a, &total));
}

/* The median time of one run, in microseconds. */
static double time_runs(okl_device *device, void run(const operands *), const operands *of) {
  double times[ROUNDS];
  long repeats = 1;
  run(of);
  for (int round = 0; round < ROUNDS;) {
    double start = now();
    for (long i = 0; i < repeats; ++i) run(of);
    check(okl_device_finish(device));
    double spent = now() - start;
    if (spent < ROUND_SECONDS && !round) repeats *= 2;
    else times[round++] = 1e6 * spent / (double)repeats;
  }
  return median(times, ROUNDS);
}

static void time_case(okl_device *device, size_t index) {
  printf("%-12s", cases[index].name);
  for (int is_large = 0; is_large < 2; ++is_large) {
    operands of = new_operands(device, cases[index].rank, is_large ? 1e7 : 1e3);
    of.statement = cases[index].statement;
    printf(is_large ? " %10.0f\n" : " %10.3f", time_runs(device, run_statement, &of));
    free_operands(&of);
  }
}

/* ---- y = a * x + z on 8 elements, in each way ---- */

static void launch_kernel(const operands *of) {
  check(okl_launch(of->kernel, 8, a, of->memories[0], of->memories[1], of->memories[2]));
}
static void compute_axpy(const operands *of) { check(okl_compute("y = a * x + z", of->y, a, of->x, of->z)); }
static void compute_unseen(const operands *of) {
  static long end = 8;
  ++end;
  check(okl_compute("y = a * x[:end] + z", of->y, a, of->x, end, of->z));
}

static void assign_lazy(const operands *of) { check(okl_array_assign(NULL, of->y, okl_term_of(of->lazy))); }

static void build_and_assign(const operands *of) {
  okl_array *product, *sum;
  check(okl_array_apply(OKL_OP_MULTIPLY, 2, (okl_term[]){okl_term_of(a), okl_term_of(of->x)}, &product));
  check(okl_array_apply(OKL_OP_ADD, 2, (okl_term[]){okl_term_of(product), okl_term_of(of->z)}, &sum));
  check(okl_array_assign(NULL, of->y, okl_term_of(sum)));
  okl_array_free(sum);
  okl_array_free(product);
}

static void evaluate_anew(const operands *of) {
  okl_array *result;
  check(okl_array_cast(okl_term_of(of->lazy), OKL_DOUBLE, &result));
  check(okl_array_evaluate(result));
  okl_array_free(result);
}

static void time_overheads(okl_device *device) {
  operands of = new_operands(device, 1, 8);
  check(okl_kernel_from_string(
      device,
      "@kernel void axpy(long n, double a, const double *x, const double *z, double *y) {\n"
      "  for (long i = 0; i < n; ++i; @tile(256, @outer, @inner)) y[i] = a * x[i] + z[i];\n}",
      "axpy", NULL, &of.kernel));
  okl_array *arrays[] = {of.x, of.z, of.y};
  for (int i = 0; i < 3; ++i) check(okl_array_memory(arrays[i], OKL_ARRAY_WRITE, &of.memories[i]));
  check(okl_formula(&of.lazy, "a * x + z", a, of.x, of.z));
  printf("\nOn 8 elements, in microseconds:\n");
  printf("%-44s %.3f\n", "okl_launch of a kernel written by hand", time_runs(device, launch_kernel, &of));
  printf("%-44s %.3f\n", "okl_compute", time_runs(device, compute_axpy, &of));
  printf("%-44s %.3f\n", "The same, with a new subscript each time", time_runs(device, compute_unseen, &of));
  printf("%-44s %.3f\n", "okl_array_assign of a lazy array", time_runs(device, assign_lazy, &of));
  printf("%-44s %.3f\n", "The same, with two okl_array_apply first",
         time_runs(device, build_and_assign, &of));
  printf("%-44s %.3f\n", "okl_array_evaluate, into new memory", time_runs(device, evaluate_anew, &of));
  free_operands(&of);
}

int main(int argc, char **argv) {
  okl_device *device;
  check(okl_device_open(argc > 1 ? argv[1] : NULL, &device));
  printf("%-12s %10s %10s  (microseconds)\n", okl_device_describe(device).mode, "1,000", "10 million");
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i)
    if (argc < 3 || strstr(argv[2], cases[i].name)) time_case(device, i);
  time_overheads(device);
  okl_device_free(device);
  return 0;
}
