/* Solves -laplace(u) = f in the unit cube, with u = 0 on its faces, by conjugate gradients on curved spectral
 * elements. f is made from a known u, so the error can be measured. Usage: poisson [DEVICE] */
#include "example.h"
#include "hex_mesh.h"

#include <math.h>

enum { SIDE = 6, LANES = 64, PER_LANE = 64, MAX_ITERATIONS = 2000 };
static const double tolerance = 1e-10; /* Of the residual, relative to the first. */

typedef struct solver {
  const hex_mesh *mesh;
  okl_device *device;
  okl_kernel *stiffness, *assemble, *axpby, *partial_dots;
  okl_memory *unknown, *metric, *derivative, *start, *node; /* The mesh's arrays. */
  okl_memory *local, *partials;                             /* Scratch. */
  double *host_partials;
} solver;

static double exact_solution(const double *x) { return sin(PI * x[0]) * sin(2 * PI * x[1]) * sin(PI * x[2]); }
static double forcing(const double *x) { return 6 * PI * PI * exact_solution(x); }

static okl_kernel *build(okl_device *device, const char *name) {
  char properties[100];
  snprintf(properties, sizeof properties, "{defines: {N: %d, LANES: %d, PER_LANE: %d}}", EDGE_NODES, LANES,
           PER_LANE);
  okl_kernel *kernel;
  check(okl_kernel_from_file(device, KERNEL_DIR "/poisson.okl", name, properties, &kernel));
  return kernel;
}

static solver solver_new(okl_device *device, const hex_mesh *mesh) {
  size_t nodes = mesh->nodes, blocks = (mesh->unknowns + LANES * PER_LANE - 1) / (LANES * PER_LANE);
  return (solver){
      .mesh = mesh,
      .device = device,
      .stiffness = build(device, "element_stiffness"),
      .assemble = build(device, "assemble"),
      .axpby = build(device, "axpby"),
      .partial_dots = build(device, "partial_dots"),
      .unknown = device_array(device, OKL_INT32, nodes, mesh->unknown),
      .metric = device_array(device, OKL_DOUBLE, 6 * nodes, mesh->metric),
      .derivative = device_array(device, OKL_DOUBLE, EDGE_NODES * EDGE_NODES, mesh->derivative),
      .start = device_array(device, OKL_INT32, mesh->unknowns + 1, mesh->start),
      .node = device_array(device, OKL_INT32, nodes, mesh->node),
      .local = device_array(device, OKL_DOUBLE, nodes, NULL),
      .partials = device_array(device, OKL_DOUBLE, blocks, NULL),
      .host_partials = zeros(blocks, sizeof(double)),
  };
}

static void solver_free(solver *s) {
  okl_kernel *kernels[] = {s->stiffness, s->assemble, s->axpby, s->partial_dots};
  okl_memory *arrays[] = {s->unknown, s->metric, s->derivative, s->start, s->node, s->local, s->partials};
  for (size_t i = 0; i < sizeof kernels / sizeof(okl_kernel *); ++i) okl_kernel_free(kernels[i]);
  for (size_t i = 0; i < sizeof arrays / sizeof(okl_memory *); ++i) okl_memory_free(arrays[i]);
  free(s->host_partials);
}

/* out = A u, where A is never formed. */
static void apply_operator(const solver *s, const okl_memory *u, okl_memory *out) {
  check(okl_launch(s->stiffness, s->mesh->elements, s->unknown, s->metric, s->derivative, u, s->local));
  check(okl_launch(s->assemble, s->mesh->unknowns, s->start, s->node, s->local, out));
}

/* y = a x + b y */
static void axpby(const solver *s, double a, const okl_memory *x, double b, okl_memory *y) {
  check(okl_launch(s->axpby, s->mesh->unknowns, a, x, b, y));
}

static double dot(const solver *s, const okl_memory *x, const okl_memory *y) {
  check(okl_launch(s->partial_dots, s->mesh->unknowns, x, y, s->partials));
  check(okl_memory_read(s->partials, 0, OKL_ALL, s->host_partials));
  double sum = 0;
  for (size_t i = 0; i < okl_memory_count(s->partials); ++i) sum += s->host_partials[i];
  return sum;
}

typedef struct effort {
  int iterations;
  double seconds_each;
} effort;

/* Solves A u = b. `solution` starts as zeros. */
static effort conjugate_gradients(const solver *s, const double *b, double *solution) {
  size_t n = s->mesh->unknowns;
  okl_memory *u = device_array(s->device, OKL_DOUBLE, n, solution);
  okl_memory *residual = device_array(s->device, OKL_DOUBLE, n, b);
  okl_memory *direction = device_array(s->device, OKL_DOUBLE, n, b);
  okl_memory *product = device_array(s->device, OKL_DOUBLE, n, NULL);

  int iterations = 0;
  double norm = dot(s, residual, residual), goal = tolerance * tolerance * norm, start = 0;
  while (norm > goal && iterations < MAX_ITERATIONS) {
    apply_operator(s, direction, product);
    double step = norm / dot(s, direction, product), previous = norm;
    axpby(s, step, direction, 1, u);
    axpby(s, -step, product, 1, residual);
    norm = dot(s, residual, residual);
    axpby(s, 1, residual, norm / previous, direction);
    if (++iterations == 1) start = seconds(s->device); /* First launches may wait for the compiler. */
  }
  effort spent = {iterations, (seconds(s->device) - start) / (iterations - 1)};

  check(okl_memory_read(u, 0, OKL_ALL, solution));
  okl_memory_free(u);
  okl_memory_free(residual);
  okl_memory_free(direction);
  okl_memory_free(product);
  return spent;
}

static double l2_error(const hex_mesh *mesh, const double *solution) {
  double sum = 0;
  for (int i = 0; i < mesh->nodes; ++i)
    if (mesh->unknown[i] >= 0)
      sum += mesh->mass[i] * pow(solution[mesh->unknown[i]] - exact_solution(mesh->position[i]), 2);
  return sqrt(sum);
}

int main(int argc, char **argv) {
  hex_mesh mesh = hex_mesh_new(SIDE);
  double *load = zeros(mesh.unknowns, sizeof *load), *solution = zeros(mesh.unknowns, sizeof *solution);
  for (int i = 0; i < mesh.nodes; ++i)
    if (mesh.unknown[i] >= 0) load[mesh.unknown[i]] += mesh.mass[i] * forcing(mesh.position[i]);

  okl_device *device = open_device(argc, argv);
  printf("problem: Poisson on %d curved hexahedra of degree %d, %d unknowns\n", mesh.elements, DEGREE,
         mesh.unknowns);
  solver s = solver_new(device, &mesh);
  effort spent = conjugate_gradients(&s, load, solution);

  double error = l2_error(&mesh, solution);
  double flops = (12.0 * EDGE_NODES + 15) * mesh.nodes + 10.0 * mesh.unknowns;
  printf("result:  after %d CG iterations the L2 error is %.2e\n", spent.iterations, error);
  printf("speed:   %.3f ms an iteration, %.1f GFLOP/s\n", 1e3 * spent.seconds_each,
         1e-9 * flops / spent.seconds_each);

  solver_free(&s);
  okl_device_free(device);
  hex_mesh_free(&mesh);
  free(load);
  free(solution);
  return verdict(spent.iterations < MAX_ITERATIONS && error < 1e-8);
}
