/* Graphs: recording, replaying, and changing arguments. tests/gpu_driver.c has what CUDA and HIP see of them.
 */
#include "tests/support/support.h"

#include <dlfcn.h>
#include <okl/graph.h>
#include <stdio.h>
#include <stdlib.h>

TestSuite(graphs, .timeout = 300);

/* Each element depends on far ones, so a step that starts early or ends late shows. The host-side loop runs
 * `passes` nests, and what they get for `shift` is computed on the host. */
static const char mix_source[] =
    "@kernel void run(int n, int passes, unsigned a, const unsigned *x, unsigned *y) {\n"
    "  for (int pass = 0; pass < passes; ++pass) {\n"
    "    const unsigned shift = 60 / (5 + passes) + pass;\n"
    "    for (int i = 0; i < n; ++i; @tile(64, @outer, @inner)) y[i] = 3 * y[i] + a * x[n - 1 - i] + shift;\n"
    "  }\n"
    "}\n";

static void mix(int n, int passes, unsigned a, const unsigned *x, unsigned *y) {
  for (int pass = 0; pass < passes; ++pass)
    for (int i = 0; i < n; ++i) y[i] = 3 * y[i] + a * x[n - 1 - i] + (unsigned)(60 / (5 + passes) + pass);
}

static okl_graph *begin(okl_device *device) {
  okl_graph *graph;
  assert_ok(okl_graph_begin(okl_device_stream(device), &graph));
  return graph;
}

/* ---- Random graphs, against the same calls on the host ---- */

enum { ARRAYS = 3, COUNT = 50000, CALLS = 12, NAMES = 2 };

typedef struct call {
  enum { LAUNCH, COPY, FILL } kind;
  int to, from; /* Arrays. */
  int offset, count;
  int name; /* NAMES for none. */
} call;

typedef struct trial {
  uint64_t seed;
  okl_kernel *kernel;
  okl_memory *memories[ARRAYS];
  unsigned host[ARRAYS][COUNT], found[COUNT];
  call calls[CALLS];
  int n[NAMES], passes[NAMES];
  unsigned a;
} trial;

static int below(trial *t, int limit) {
  t->seed = t->seed * 6364136223846793005u + 1442695040888963407u;
  return (int)((t->seed >> 33) % (unsigned)limit);
}

static int any_count(trial *t) {
  const int counts[] = {0, 1, 1 + below(t, 200), COUNT - 100 - below(t, 200), COUNT - 100};
  return counts[below(t, COUNT_OF(counts))];
}

static const char *const sizes[NAMES] = {"n", "m"}, *const rounds[NAMES] = {"passes", "sweeps"};

static void record_call(const trial *t, const call *c) {
  okl_memory *part, *from = t->memories[c->from];
  assert_ok(okl_memory_slice(t->memories[c->to], (size_t)c->offset, OKL_ALL, &part));
  if (c->kind == FILL) assert_ok(okl_memory_fill(part, 0, (size_t)c->count, &c->offset));
  else if (c->kind == COPY) assert_ok(okl_stream_copy(NULL, part, 0, from, 0, (size_t)c->count));
  else if (c->name == NAMES) assert_ok(okl_launch(t->kernel, c->count, 1, 7, from, part));
  else
    assert_ok(okl_launch(t->kernel, okl_named(sizes[c->name], t->n[c->name]),
                         okl_named(rounds[c->name], t->passes[c->name]), okl_named("a", t->a), from, part));
  okl_memory_free(part);
}

static void imitate_call(trial *t, const call *c) {
  unsigned *to = t->host[c->to] + c->offset, *from = t->host[c->from];
  if (c->kind == FILL)
    for (int i = 0; i < c->count; ++i) to[i] = (unsigned)c->offset;
  else if (c->kind == COPY) memmove(to, from, (size_t)c->count * sizeof *to);
  else if (c->name == NAMES) mix(c->count, 1, 7, from, to);
  else mix(t->n[c->name], t->passes[c->name], t->a, from, to);
}

/* The first calls have every name and array. Only a copy may overlap itself. */
static call any_call(trial *t, int index) {
  call c = {
      .to = index % ARRAYS, .offset = below(t, 100), .count = any_count(t), .name = index % (NAMES + 1)};
  if (index > NAMES) {
    c.to = below(t, ARRAYS);
    c.kind = below(t, 2) ? LAUNCH : below(t, 3) ? COPY : FILL;
  }
  c.from = (c.to + 1 + below(t, c.kind == COPY ? ARRAYS : ARRAYS - 1)) % ARRAYS;
  return c;
}

static int swapped(int array, int a, int b) { return array == a ? b : array == b ? a : array; }

static void change(trial *t, okl_graph *graph) {
  int name = below(t, NAMES), a = below(t, ARRAYS), b = below(t, ARRAYS);
  if (!below(t, 3)) assert_ok(okl_graph_set(graph, sizes[name], t->n[name] = any_count(t)));
  if (!below(t, 3)) assert_ok(okl_graph_set(graph, rounds[name], t->passes[name] = below(t, 4)));
  if (!below(t, 2)) assert_ok(okl_graph_set(graph, "a", t->a = (unsigned)below(t, 1000)));
  if (below(t, 2)) return;
  assert_ok(okl_graph_swap(graph, t->memories[a], t->memories[b]));
  for (call *c = t->calls; c < t->calls + CALLS; ++c) {
    c->to = swapped(c->to, a, b);
    c->from = swapped(c->from, a, b);
  }
}

static void try_graph(trial *t, okl_device *device) {
  uint64_t seed = t->seed;
  okl_graph *graph = begin(device);
  for (int i = 0; i < CALLS; ++i) {
    t->calls[i] = any_call(t, i);
    record_call(t, &t->calls[i]);
  }
  assert_ok(okl_graph_end(graph));
  for (int replay = 0; replay < 6; ++replay) {
    assert_ok(okl_graph_replay(graph));
    for (int i = 0; i < CALLS; ++i) imitate_call(t, &t->calls[i]);
    change(t, graph);
  }
  okl_graph_free(graph);
  for (int i = 0; i < ARRAYS; ++i) {
    assert_ok(okl_memory_read(t->memories[i], 0, OKL_ALL, t->found));
    cr_assert(memcmp(t->found, t->host[i], sizeof t->found) == 0, "in %s from the seed %llu",
              okl_device_describe(device).mode, (unsigned long long)seed);
  }
}

/* TEST_GRAPHS sets how many. */
static void try_graphs(okl_device *device) {
  static trial t;
  t = (trial){
      .seed = 1, .kernel = build_kernel(device, mix_source, NULL), .n = {COUNT / 2, 5}, .passes = {1, 2}};
  for (int i = 0; i < ARRAYS; ++i) t.memories[i] = guarded_memory(device, OKL_UINT32, COUNT, NULL);
  okl_memory_free(
      filled_ints(device, 1 << 20, 0, NULL)); /* Starts the team, which short launches would not. */
  const char *asked = getenv("TEST_GRAPHS");
  for (long left = asked ? strtol(asked, NULL, 10) : 4; left > 0; --left) try_graph(&t, device);
  for (int i = 0; i < ARRAYS; ++i) okl_memory_free(t.memories[i]);
  okl_kernel_free(t.kernel);
}

Test(graphs, random_ones_agree_with_the_host_through_changes) { for_each_device(device) try_graphs(device); }

/* The OpenMP run time is libokl's, and has read its variables by now. */
Test(graphs, a_team_of_many_more_threads_than_cores_keeps_the_steps_in_order) {
  void (*set_threads)(int) = (void (*)(int))dlsym(RTLD_DEFAULT, "omp_set_num_threads");
  if (!set_threads || !is_tested("OpenMP")) cr_skip_test("OpenMP mode is not tested");
  set_threads(131);
  okl_device *device;
  assert_ok(okl_device_open("OpenMP", &device));
  try_graphs(device);
  okl_device_free(device);
}

/* ---- Recording ---- */

static const char put_source[] = "typedef struct { int first, second; } pair;\n"
                                 "@kernel void run(int n, char small, pair p, int *x) {\n"
                                 "  const pair turned = {p.second, p.first / n};\n"
                                 "  for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner))\n"
                                 "    if (x) x[0] += small + 10 * p.first + 100 * turned.first;\n"
                                 "}\n";
#define PAIR(first, second) okl_arg_bytes(LIST(int, first, second), 2 * sizeof(int))

Test(graphs, calls_run_only_in_replays_and_outlive_their_handles) {
  for (int i = 0; okl_mode_at(i); ++i) {
    if (!is_tested(okl_mode_at(i))) continue;
    okl_device *device;
    okl_stream *stream;
    okl_pool *pool;
    okl_memory *x, *spare;
    okl_graph *graph;
    int in = 0, out = -1, pair[] = {2, 3};
    assert_ok(okl_device_open(okl_mode_at(i), &device));
    assert_ok(okl_stream_new(device, NULL, &stream));
    assert_ok(okl_pool_new(device, NULL, &pool));
    assert_ok(okl_graph_begin(stream, &graph));
    okl_kernel *kernel = build_kernel(device, put_source, NULL);
    assert_ok(okl_pool_reserve(pool, stream, OKL_INT32, 1, &x));
    assert_ok(okl_stream_write(stream, x, 0, 1, &in));
    assert_ok(okl_launch_on(stream, kernel, 1, 1, okl_arg_bytes(pair, sizeof pair), x));
    assert_ok(okl_stream_read(stream, x, 0, 1, &out));
    pair[0] = pair[1] = 9;
    const void *address = okl_memory_unwrap(x, NULL);
    okl_memory_free(x);
    assert_ok(okl_pool_reserve(pool, stream, OKL_INT32, 1, &spare));
    cr_expect_neq(okl_memory_unwrap(spare, NULL), address);
    okl_memory_free(spare);
    assert_ok(okl_graph_end(graph));
    okl_kernel_free(kernel);
    okl_pool_free(pool);
    okl_stream_free(stream);
    okl_device_free(device);
    cr_expect_eq(out, -1);
    in = 4000;
    assert_ok(okl_graph_replay(graph));
    okl_graph_free(graph);
    cr_expect_eq(out, 4321);
  }
}

Test(graphs, names_change_structs_and_memories_and_a_bad_value_changes_nothing) {
  for_each_device(device) {
    okl_kernel *kernel = build_kernel(device, put_source, NULL);
    okl_memory *x = filled_ints(device, 1, 0, NULL), *y = filled_ints(device, 2, 0, NULL);
    okl_memory *reals = guarded_memory(device, OKL_FLOAT, 1, NULL);
    assert_ok(okl_launch(kernel, okl_named("n", 1), 1, okl_named("p", PAIR(0, 0)), okl_named("x", x)));
    expect_error(okl_launch(kernel, okl_named("n", 1), okl_named("s", 300), PAIR(0, 0), x),
                 OKL_ERROR_ARGUMENT, "'small', is char but was given the number 300");
    okl_graph *graph = begin(device);
    assert_ok(okl_launch(kernel, 1, okl_named("n", 2), PAIR(0, 0), x));
    assert_ok(okl_launch(kernel, okl_named("n", 2), 0, okl_named("p", PAIR(1, 1)), okl_named("out", NULL)));
    expect_error(okl_launch(kernel, okl_named("k", 1), okl_named("n", 3), PAIR(0, 0), x), OKL_ERROR_ARGUMENT,
                 "cannot record 'n' with two values");
    expect_error(okl_launch(kernel, 0, 0, PAIR(0, 0), x), OKL_ERROR_LAUNCH, ":3:");
    expect_error(okl_launch(kernel, 1, 0, PAIR(0, 0), reals), OKL_ERROR_ARGUMENT, "memory of float");
    expect_error(okl_launch(kernel, okl_named("", 1), 0, PAIR(0, 0), x), OKL_ERROR_ARGUMENT,
                 "name is NULL or empty");
    assert_ok(okl_graph_end(graph));

    expect_error(okl_graph_set(graph, "k", 1), OKL_ERROR_ARGUMENT,
                 "no argument named 'k'; it has 'out', 'p', 'n'");
    expect_error(okl_graph_set(graph, "n", 300), OKL_ERROR_ARGUMENT,
                 "cannot set 'n': kernel 'run': parameter 2");
    expect_error(okl_graph_set(graph, "out", reals), OKL_ERROR_ARGUMENT, "memory of float");
    assert_ok(okl_graph_replay(graph));
    cr_expect_eq(count_other_than(x, 1 + 2), 0);
    assert_ok(okl_graph_set(graph, "n", 0));
    expect_error(okl_graph_replay(graph), OKL_ERROR_LAUNCH, "division by zero");
    assert_ok(okl_graph_set(graph, "n", 4.0));
    assert_ok(okl_graph_set(graph, "p", PAIR(5, 6)));
    assert_ok(okl_graph_set(graph, "out", y));
    assert_ok(okl_graph_replay(graph));
    cr_expect_eq(count_other_than(x, 1 + 2 + 4), 0);
    cr_expect_eq(count_other_than(y, 650), 1);
    okl_memory_free(y);
    assert_ok(okl_graph_replay(graph));
    okl_graph_free(graph);
    okl_memory_free(x);
    okl_memory_free(reals);
    okl_kernel_free(kernel);
  }
}

#define expect_unrecorded(call, words)                                                                       \
  expect_error(call, OKL_ERROR_UNSUPPORTED, "cannot " words " while the stream is being recorded")

Test(graphs, what_would_wait_is_refused_and_other_streams_go_on) {
  for_each_device(device) {
    okl_stream *stream = okl_device_stream(device), *other;
    okl_event *event, *none;
    okl_graph *earlier = begin(device), *second;
    assert_ok(okl_graph_end(earlier));
    assert_ok(okl_graph_replay(earlier));
    assert_ok(okl_stream_new(device, NULL, &other));
    assert_ok(okl_event_record(other, &event));
    okl_memory *pinned = filled_ints(device, 1, 0, "host: true"),
               *far = filled_ints(serial_device(), 1, 0, NULL);

    okl_graph *graph = begin(device);
    okl_memory *x;
    int value = 5;
    assert_ok(okl_memory_new_typed(device, OKL_INT32, 1, &value, NULL, &x));
    expect_error(okl_graph_replay(graph), OKL_ERROR_ARGUMENT, "cannot replay a graph before okl_graph_end");
    assert_ok(okl_stream_copy(NULL, pinned, 0, x, 0, 1));
    assert_ok(okl_stream_fill(other, x, 0, 1, &(int){6}));
    assert_ok(okl_stream_finish(other));
    assert_ok(okl_graph_end(graph));
    expect_error(okl_graph_end(graph), OKL_ERROR_ARGUMENT, "has already ended");
    assert_ok(okl_graph_replay(graph));
    cr_expect_eq(count_other_than(pinned, 6), 0);

    okl_graph *spoilt = begin(device);
    expect_unrecorded(okl_memory_read(x, 0, 1, &value), "read and wait (okl_stream_read does not)");
    expect_unrecorded(okl_memory_write(x, 0, 1, &value), "write and wait (okl_stream_write does not)");
    expect_unrecorded(okl_memory_copy(pinned, 0, x, 0, 1),
                      "copy pinned memory and wait (okl_stream_copy does not)");
    if (device != serial_device())
      expect_unrecorded(okl_memory_copy(far, 0, x, 0, 1), "copy between devices");
    expect_unrecorded(okl_stream_finish(stream), "finish a stream");
    expect_unrecorded(okl_device_finish(device), "finish a device");
    expect_unrecorded(okl_event_record(stream, &none), "record an event");
    expect_unrecorded(okl_stream_follow(stream, event), "follow an event");
    expect_unrecorded(okl_graph_begin(stream, &second), "begin another graph");
    expect_unrecorded(okl_graph_replay(earlier), "replay a graph");
    expect_error(okl_graph_end(spoilt), OKL_ERROR_UNSUPPORTED, "during whose recording a call tried to read");
    expect_error(okl_graph_replay(spoilt), OKL_ERROR_UNSUPPORTED, "cannot replay a graph during whose");
    okl_graph_free(spoilt);

    okl_graph_free(begin(device));
    assert_ok(okl_stream_finish(stream));
    okl_graph_free(graph);
    okl_graph_free(earlier);
    okl_memory_free(x);
    okl_memory_free(pinned);
    okl_memory_free(far);
    okl_event_free(event);
    okl_stream_free(other);
  }
  expect_error(okl_graph_replay(NULL), OKL_ERROR_ARGUMENT, "cannot replay a graph that is NULL");
}

Test(graphs, only_memories_that_are_alike_and_apart_are_swapped) {
  okl_device *device = serial_device();
  okl_memory *whole = filled_ints(device, 6, 0, NULL), *parts[4], *reals;
  const size_t starts[] = {0, 1, 2, 4};
  for (int i = 0; i < 4; ++i) assert_ok(okl_memory_slice(whole, starts[i], 2, &parts[i]));
  assert_ok(okl_memory_cast(parts[2], OKL_FLOAT, &reals));
  okl_graph *graph = begin(device);
  assert_ok(okl_memory_fill(parts[0], 1, 1, &(int){7}));
  assert_ok(okl_graph_end(graph));
  expect_error(okl_graph_swap(graph, parts[0], whole), OKL_ERROR_ARGUMENT, "of 2 and 6 elements");
  expect_error(okl_graph_swap(graph, parts[0], reals), OKL_ERROR_ARGUMENT, "different element types");
  expect_error(okl_graph_swap(graph, parts[0], parts[1]), OKL_ERROR_ARGUMENT, "that overlap");
  expect_error(okl_graph_swap(graph, parts[2], parts[3]), OKL_ERROR_ARGUMENT, "the graph uses neither");
  assert_ok(okl_graph_swap(graph, parts[3], parts[0]));
  assert_ok(okl_graph_replay(graph));
  cr_expect_arr_eq(okl_memory_host(whole), LIST(int, 0, 0, 0, 0, 0, 7), 6 * sizeof(int));
  okl_graph_free(graph);
  for (int i = 0; i < 4; ++i) okl_memory_free(parts[i]);
  okl_memory_free(reals);
  okl_memory_free(whole);
}

/* ---- Kernels that are more than their entries ---- */

Test(graphs, host_code_prints_at_each_replay_and_may_loop_for_long) {
  okl_device *device = serial_device();
  okl_kernel *kernel = build_kernel(device, mix_source, NULL);
  okl_kernel *talker = build_kernel(device,
                                    "@kernel void run(int step) {\n"
                                    "  printf(\"step %d\\n\", step);\n"
                                    "  for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner)) {}\n"
                                    "}\n",
                                    NULL);
  unsigned one = 1, expected = 0;
  okl_memory *x = guarded_memory(device, OKL_UINT32, 1, &one),
             *y = guarded_memory(device, OKL_UINT32, 1, NULL);
  cr_assert_not_null(freopen(test_path("output"), "w", stdout));
  okl_graph *graph = begin(device);
  assert_ok(okl_launch(talker, okl_named("passes", 1)));
  assert_ok(okl_launch(kernel, 1, okl_named("passes", 1), 2, x, y));
  assert_ok(okl_graph_end(graph));
  for (int i = 0; i < 4; ++i) {
    int passes = LIST(int, 2, 10000, 3, 3)[i];
    if (i < 3) assert_ok(okl_graph_set(graph, "passes", passes));
    assert_ok(okl_graph_replay(graph));
    mix(1, passes, 2, &one, &expected);
    cr_expect_eq(*(unsigned *)okl_memory_host(y), expected);
  }
  fflush(stdout);
  cr_expect_str_eq(shell(0, "cat output"), "step 2\nstep 10000\nstep 3\nstep 3\n");
  okl_graph_free(graph);
  okl_memory_free(x);
  okl_memory_free(y);
  okl_kernel_free(talker);
  okl_kernel_free(kernel);
}

/* Blocks reverse their `width` elements, and the launch sums each element times its place. */
Test(graphs, reductions_variants_and_shared_sizes_follow_their_arguments) {
  const char *source =
      "@kernel void run(int blocks, @specialize int width, const int *x, long *total) {\n"
      "  for (int b = 0; b < blocks; ++b; @outer) {\n"
      "    @shared int turned[width];\n"
      "    for (int t = 0; t < width; ++t; @inner) turned[width - 1 - t] = x[b * width + t];\n"
      "    for (int t = 0; t < width; ++t; @inner) @reduce total[0] += (long)t * turned[t];\n"
      "  }\n"
      "}\n";
  static int values[COUNT];
  for (int i = 0; i < COUNT; ++i) values[i] = i;
  for_each_device(device) {
    okl_kernel *kernel = build_kernel(device, source, "okl: {max_variants: 1}");
    okl_memory *x = guarded_memory(device, OKL_INT32, COUNT, values),
               *total = guarded_memory(device, OKL_INT64, 1, NULL);
    okl_graph *graph = begin(device);
    assert_ok(okl_memory_fill(total, 0, 1, &(long){0}));
    for (int i = 0; i < 2; ++i)
      assert_ok(okl_launch(kernel, okl_named("blocks", 1), okl_named("width", 8), x, total));
    assert_ok(okl_graph_end(graph));
    const int shapes[][2] = {{3, 8}, {700, 64}, {0, 64}, {2, 5}, {6000, 8}};
    for (size_t i = 0; i < COUNT_OF(shapes); ++i) {
      long blocks = shapes[i][0], width = shapes[i][1], expected = 0, found;
      for (long at = 0; at < blocks * width; ++at) expected += 2 * (width - 1 - at % width) * at;
      assert_ok(okl_graph_set(graph, "blocks", blocks));
      assert_ok(okl_graph_set(graph, "width", width));
      assert_ok(okl_graph_replay(graph));
      assert_ok(okl_memory_read(total, 0, 1, &found));
      cr_expect_eq(found, expected, "%ld blocks of %ld in %s", blocks, width,
                   okl_device_describe(device).mode);
    }
    okl_graph_free(graph);
    okl_memory_free(x);
    okl_memory_free(total);
    okl_kernel_free(kernel);
  }
}

Test(graphs, check_mode_sees_the_arguments_of_each_replay) {
  okl_kernel *kernel = build_kernel(serial_device(), mix_source, "okl: {check: true}");
  okl_memory *x = filled_ints(serial_device(), 8, 0, NULL), *y = filled_ints(serial_device(), 8, 0, NULL),
             *half;
  assert_ok(okl_memory_slice(y, 0, 4, &half));
  okl_graph *graph = begin(serial_device());
  assert_ok(okl_launch(kernel, 8, 1, 1, x, okl_named("y", y)));
  assert_ok(okl_graph_end(graph));
  assert_ok(okl_graph_replay(graph));
  assert_ok(okl_graph_set(graph, "y", half));
  okl_memory_free(half);
  expect_error(okl_graph_replay(graph), OKL_ERROR_LAUNCH, "out of bounds");
  okl_graph_free(graph);
  okl_memory_free(x);
  okl_memory_free(y);
  okl_kernel_free(kernel);
}

static const char *native_source(okl_device *device) {
  okl_device_info info = okl_device_describe(device);
  if (!info.separate_memory) return "void run(const int *value, int *x) { *x += *value; }";
  if (strcmp(info.mode, "dpcpp") == 0)
    return "#include <sycl/sycl.hpp>\n"
           "extern \"C\" void run(sycl::queue *queue, sycl::nd_range<3> *range, int &value, int *x) {\n"
           "  queue->parallel_for(*range, [=](sycl::nd_item<3>) { *x += value; });\n"
           "}\n";
  return strcmp(info.mode, "OpenCL") == 0
             ? "__kernel void run(int value, __global int *x) { *x += value; }"
             : "extern \"C\" __global__ void run(int value, int *x) { *x += value; }";
}

Test(graphs, native_kernels_keep_the_types_of_their_arguments) {
  for_each_device(device) {
    okl_kernel *kernel =
        build_kernel(device, native_source(device), "okl: {enabled: false}, compiler_language: 'C'");
    okl_memory *x = filled_ints(device, 1, 0, NULL), *y = filled_ints(device, 1, 0, NULL);
    okl_launch_size one = {{1, 1, 1}, {1, 1, 1}}, none = {{0, 1, 1}, {1, 1, 1}};
    assert_ok(okl_launch_sized(NULL, &one, kernel, okl_named("value", 100), x));
    okl_graph *graph = begin(device);
    assert_ok(okl_launch_sized(NULL, &one, kernel, okl_named("value", 1), x));
    assert_ok(okl_launch_sized(NULL, &none, kernel, 1000, x));
    assert_ok(okl_graph_end(graph));
    assert_ok(okl_graph_replay(graph));
    expect_error(okl_graph_set(graph, "value", 2.0), OKL_ERROR_ARGUMENT, "argument 1 must keep the type");
    assert_ok(okl_graph_set(graph, "value", 20));
    assert_ok(okl_graph_swap(graph, x, y));
    assert_ok(okl_graph_replay(graph));
    cr_expect_eq(count_other_than(x, 101) + count_other_than(y, 20), 0);
    okl_graph_free(graph);
    okl_memory_free(x);
    okl_memory_free(y);
    okl_kernel_free(kernel);
  }
}
