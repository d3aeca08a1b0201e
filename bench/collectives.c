/* Times collectives against what one writes by hand with @shared. Usage: collectives-speed [DEVICE
 * [PROPERTIES]] */
#include "bench/timing.h"

enum { ROUNDS = 9, LANES = 256, IN_CACHE = 1 << 15, IN_MEMORY = 1 << 23 };

typedef struct trial {
  const char *name, *type;
  const char *combined; /* Of `a` and `b`. */
  const char *block;
} trial;

#define EACH_LANE "for (int t = 0; t < 256; ++t; @inner) "
#define COLLECTIVE(call) EACH_LANE "out[t] = " call ";"
#define DOUBLING(length)                                                                                     \
  "@shared T s[2][" length "]; int from = 0;" EACH_LANE "s[0][t] = in[t];"                                   \
  "for (int gap = 1; gap < 256; gap *= 2, from = 1 - from)" EACH_LANE                                        \
  "s[1 - from][t] = t >= gap ? combine(s[from][t - gap], s[from][t]) : s[from][t];" EACH_LANE                \
  "out[t] = s[from][t];"
#define THROUGH_SHARED(source)                                                                               \
  "@shared T s[256];" EACH_LANE "s[t] = in[t];" EACH_LANE "out[t] = s[" source "];"
#define AFFINE "float2(a.x * b.x, b.x * a.y + b.y)"

static const trial trials[] = {
    {"sum, by hand", "float", "a + b", DOUBLING("256")},
    {"sum, by hand, sized at the launch", "float", "a + b", DOUBLING("lanes")},
    {"@inclusive_scan(+)", "float", "a + b", COLLECTIVE("@inclusive_scan(+, in[t])")},
    {"@inclusive_scan(combine)", "float", "a + b", COLLECTIVE("@inclusive_scan(combine, in[t])")},
    {"sum, by hand", "double", "a + b", DOUBLING("256")},
    {"@inclusive_scan(+)", "double", "a + b", COLLECTIVE("@inclusive_scan(+, in[t])")},
    {"sum, by hand", "int", "a + b", DOUBLING("256")},
    {"@exclusive_scan(+)", "int", "a + b", COLLECTIVE("@exclusive_scan(+, in[t])")},
    {"recurrence, by hand", "float2", AFFINE, DOUBLING("256")},
    {"@inclusive_scan(combine)", "float2", AFFINE, COLLECTIVE("@inclusive_scan(combine, in[t])")},
    {"neighbour, by hand", "float", "a", THROUGH_SHARED("min(t + 1, 255)")},
    {"@shuffle(t + 1)", "float", "a", COLLECTIVE("@shuffle(in[t], t + 1)")},
    {"partner, by hand", "float", "a", THROUGH_SHARED("t ^ 4")},
    {"@shuffle(t ^ 4)", "float", "a", COLLECTIVE("@shuffle(in[t], t ^ 4)")},
    {"last lane, by hand", "float", "a", THROUGH_SHARED("255")},
    {"@broadcast(255)", "float", "a", COLLECTIVE("@broadcast(in[t], 255)")}};

static double microseconds(okl_kernel *kernel, int count, okl_memory *x, okl_memory *y) {
  int launches = count > IN_CACHE ? 1 : 100, blocks = count / LANES;
  double seconds[ROUNDS];
  for (int round = 0; round < ROUNDS; ++round) {
    double start = now();
    for (int i = 0; i < launches; ++i) check(okl_launch(kernel, blocks, LANES, x, y));
    check(okl_device_finish(okl_kernel_device(kernel)));
    seconds[round] = (now() - start) / launches;
  }
  return 1e6 * median(seconds, ROUNDS);
}

int main(int argc, char **argv) {
  okl_device *device;
  okl_memory *x, *y;
  check(okl_device_open(argc > 1 ? argv[1] : NULL, &device));
  check(okl_memory_new(device, IN_MEMORY * sizeof(double), NULL, &x));
  check(okl_memory_new(device, IN_MEMORY * sizeof(double), NULL, &y));
  check(okl_memory_fill(x, 0, OKL_ALL, "\0"));
  printf("%-34s %-7s %8d %8d elements, in microseconds\n", "", "", IN_CACHE, IN_MEMORY);
  for (const trial *test = trials; test < trials + sizeof trials / sizeof *trials; ++test) {
    char source[1024];
    snprintf(source, sizeof source,
             "typedef %s T; T combine(T a, T b) { return %s; }"
             "@kernel void run(int blocks, int lanes, const T *x, T *y) {"
             "  for (int b = 0; b < blocks; ++b; @outer) { const T *in = x + 256 * b; T *out = y + 256 * b; "
             "%s } }",
             test->type, test->combined, test->block);
    okl_kernel *kernel;
    check(okl_kernel_from_string(device, source, "run", argc > 2 ? argv[2] : NULL, &kernel));
    double small = microseconds(kernel, IN_CACHE, x, y), large = microseconds(kernel, IN_MEMORY, x, y);
    printf("%-34s %-7s %8.1f %8.0f\n", test->name, test->type, small, large);
    okl_kernel_free(kernel);
  }
  okl_memory_free(x);
  okl_memory_free(y);
  okl_device_free(device);
  return 0;
}
