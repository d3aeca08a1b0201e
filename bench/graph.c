/* graph [MODE [LAUNCHES]]: a time step of LAUNCHES kernels, launched one by one and replayed as a graph, with
 * nothing changed and with every launch's arguments changed. */
#include "bench/timing.h"

#include <okl/graph.h>

enum { ROUNDS = 15, LARGEST = 1 << 18 };
static const double round_seconds = 0.005;

static const char source[] =
    "@kernel void relax(const int n, const double a, const double *x, double *y) {\n"
    "  for (int i = 0; i < n; ++i; @tile(256, @outer, @inner)) y[i] = a * x[i] + 1;\n"
    "}\n";

typedef struct trial {
  okl_device *device;
  okl_kernel *kernel;
  okl_memory *x, *y;
  okl_graph *graph;
  int n, launches;
} trial;

static void launch(const trial *t, long step) {
  for (int i = 0; i < t->launches; ++i)
    check(okl_launch(t->kernel, t->n, step % 2 ? 0.5 : 0.25, i % 2 ? t->y : t->x, i % 2 ? t->x : t->y));
}

static void replay(const trial *t, long step) {
  (void)step;
  check(okl_graph_replay(t->graph));
}

static void set_and_replay(const trial *t, long step) {
  check(okl_graph_set(t->graph, "a", step % 2 ? 0.5 : 0.25));
  check(okl_graph_replay(t->graph));
}

static void resize_and_replay(const trial *t, long step) {
  check(okl_graph_set(t->graph, "n", t->n + (int)(step % 2)));
  check(okl_graph_replay(t->graph));
}

static void swap_and_replay(const trial *t, long step) {
  check(okl_graph_swap(t->graph, t->x, t->y));
  replay(t, step);
}

typedef void way(const trial *t, long step);
static way *const ways[] = {launch, replay, set_and_replay, swap_and_replay, resize_and_replay};
enum { WAYS = sizeof ways / sizeof *ways };

static double seconds_for(const trial *t, way *run, long steps) {
  double start = now();
  for (long step = 0; step < steps; ++step) run(t, step);
  check(okl_device_finish(t->device));
  return now() - start;
}

static void record(trial *t) {
  check(okl_graph_begin(okl_device_stream(t->device), &t->graph));
  for (int i = 0; i < t->launches; ++i)
    check(okl_launch(t->kernel, okl_named("n", t->n), okl_named("a", 0.5), i % 2 ? t->y : t->x,
                     i % 2 ? t->x : t->y));
  check(okl_graph_end(t->graph));
}

/* The ways take turns, so that a slow spell of the machine meets them all. */
static void compare(trial *t) {
  record(t);
  long steps = 2;
  while (seconds_for(t, launch, steps) < round_seconds) steps *= 2;
  double times[WAYS][ROUNDS];
  for (int round = 0; round < ROUNDS; ++round)
    for (int i = 0; i < WAYS; ++i) {
      check(okl_graph_set(t->graph, "n", t->n));
      times[i][round] = seconds_for(t, ways[i], steps) / (double)steps / t->launches;
    }
  printf("%8d", t->n);
  for (int i = 0; i < WAYS; ++i) printf(" %10.1f", 1e9 * median(times[i], ROUNDS));
  printf("\n");
  okl_graph_free(t->graph);
}

int main(int count, char **words) {
  trial t = {.launches = count > 2 ? (int)strtol(words[2], NULL, 10) : 16};
  if (count > 3 || t.launches <= 0) errx(1, "usage: graph [MODE [LAUNCHES]]");
  check(okl_device_open(count > 1 ? words[1] : "OpenMP", &t.device));
  check(okl_kernel_from_string(t.device, source, "relax", NULL, &t.kernel));
  check(okl_memory_new_typed(t.device, OKL_DOUBLE, LARGEST + 1, NULL, NULL, &t.x));
  check(okl_memory_new_typed(t.device, OKL_DOUBLE, LARGEST + 1, NULL, NULL, &t.y));
  t.n = LARGEST;
  for (double start = now(); now() - start < 0.1;) seconds_for(&t, launch, 1);

  printf("ns a launch, in the median of %d rounds\n%8s %10s %10s %10s %10s %10s\n", ROUNDS, "n", "launch",
         "replay", "set", "swap", "resize");
  static const int sizes[] = {1, 1 << 10, 1 << 14, 1 << 15, 1 << 16, LARGEST};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; ++i) {
    t.n = sizes[i];
    compare(&t);
  }
  okl_kernel_free(t.kernel);
  okl_memory_free(t.x);
  okl_memory_free(t.y);
  okl_device_free(t.device);
  return EXIT_SUCCESS;
}
