/* Heats one end of a rod, first by launching each time step and then by replaying it as a graph. Both must
 * give the same bits. Run it with OKL_PROFILE=1 to see where the time goes. Usage: heat [DEVICE] */
#include "example.h"

#include <okl/graph.h>

enum { CELLS = 40000, STEPS = 150 };
static const double dt = 0.01, diffusion = 0.25;

typedef struct rod {
  okl_kernel *stage, *add_heat;
  okl_memory *u, *middle, *next, *total;
} rod;

/* The midpoint rule. Outside a recording, okl_named is just its value. */
static void advance(const rod *r, double t) {
  check(okl_launch(r->stage, CELLS, okl_named("t", t), diffusion / 2, r->u, r->u, r->middle));
  check(okl_launch(r->stage, CELLS, okl_named("midway", t + dt / 2), diffusion, r->u, r->middle, r->next));
  check(okl_launch(r->add_heat, CELLS, r->next, r->total));
}

static void launch_steps(rod r) {
  for (int step = 0; step < STEPS; ++step) {
    advance(&r, step * dt);
    r = (rod){r.stage, r.add_heat, .u = r.next, .middle = r.middle, .next = r.u, .total = r.total};
  }
}

static void replay_steps(rod r) {
  okl_graph *graph;
  check(okl_graph_begin(okl_device_stream(okl_memory_device(r.u)), &graph));
  advance(&r, 0);
  check(okl_graph_end(graph));
  for (int step = 0; step < STEPS; ++step) {
    double t = step * dt;
    check(okl_graph_set(graph, "t", t));
    check(okl_graph_set(graph, "midway", t + dt / 2));
    check(okl_graph_replay(graph));
    check(okl_graph_swap(graph, r.u, r.next));
  }
  okl_graph_free(graph);
}

/* Starts from a cold rod. Returns the heat, summed over time, and sets the seconds that a step took. */
static double simulate(rod r, void (*run_steps)(rod), double *each) {
  okl_device *device = okl_memory_device(r.u);
  double heat = 0;
  check(okl_memory_fill(r.u, 0, OKL_ALL, &heat));
  check(okl_memory_fill(r.total, 0, OKL_ALL, &heat));
  double start = seconds(device);
  run_steps(r);
  *each = (seconds(device) - start) / STEPS;
  check(okl_memory_read(r.total, 0, 1, &heat));
  return heat;
}

int main(int argc, char **argv) {
  okl_device *device = open_device(argc, argv);
  rod r = {.u = device_array(device, OKL_DOUBLE, CELLS, NULL),
           .middle = device_array(device, OKL_DOUBLE, CELLS, NULL),
           .next = device_array(device, OKL_DOUBLE, CELLS, NULL),
           .total = device_array(device, OKL_DOUBLE, 1, NULL)};
  check(okl_kernel_from_file(device, KERNEL_DIR "/heat.okl", "stage", NULL, &r.stage));
  check(okl_kernel_from_file(device, KERNEL_DIR "/heat.okl", "add_heat", NULL, &r.add_heat));

  double launching, replaying;
  simulate(r, launch_steps,
           &launching); /* The first launches wait for the compiler, and start the threads. */
  double launched = simulate(r, launch_steps, &launching), replayed = simulate(r, replay_steps, &replaying);
  printf("result:  the heat over %d steps is %.17g launched and %.17g replayed\n", STEPS, launched, replayed);
  printf("speed:   %.1f us a step launched, %.1f replayed\n", 1e6 * launching, 1e6 * replaying);

  okl_kernel_free(r.stage);
  okl_kernel_free(r.add_heat);
  okl_memory_free(r.u);
  okl_memory_free(r.middle);
  okl_memory_free(r.next);
  okl_memory_free(r.total);
  okl_device_free(device);
  return verdict(launched > 0 && launched == replayed);
}
