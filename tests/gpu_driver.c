/* What libokl asks of the CUDA and HIP drivers, seen by a stand-in for each. */
#include "tests/mock/driver.h"
#include "tests/support/support.h"

#include <criterion/parameterized.h>
#include <dlfcn.h>
#include <okl/graph.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct vendor {
  char mode[8], library[32], arch[8];
} vendor;
static vendor vendors[] = {{"CUDA", "libcuda.so.1", "sm_90"}, {"HIP", "libamdhip64.so.6", "gfx90a"}};

/* A test that runs once for each vendor `v`, and must leave the driver clean. */
#define VendorTest(name)                                                                                     \
  ParameterizedTestParameters(gpu_driver, name) {                                                            \
    return cr_make_param_array(vendor, vendors, COUNT_OF(vendors));                                          \
  }                                                                                                          \
  static void name(const vendor *v);                                                                         \
  ParameterizedTest(vendor *v, gpu_driver, name) {                                                           \
    name(v);                                                                                                 \
    expect_clean_end();                                                                                      \
  }                                                                                                          \
  static void name(const vendor *v)

static mock_driver *mock;
static okl_device *devices[MOCK_DEVICES];

static void load_mock(const vendor *v) {
  void *library = dlopen(built_file(format_text("tests/mock/%s", v->library)), RTLD_NOW);
  cr_assert_not_null(library, "%s", dlerror());
  mock = dlsym(library, "mock");
}

static void open_devices(const vendor *v) {
  load_mock(v);
  for (int i = 0; i < MOCK_DEVICES; ++i)
    assert_ok(okl_device_open(format_text("mode: '%s', device_id: %d", v->mode, i), &devices[i]));
}

static void expect_clean_end(void) {
  for (int i = 0; i < MOCK_DEVICES; ++i) okl_device_free(devices[i]);
  cr_expect(mock->live_objects == 0, "%d objects were not released", mock->live_objects);
  cr_expect(mock->refusals == 0, "%d calls were refused", mock->refusals);
}

static okl_memory *new_memory(okl_device *device, size_t bytes, const char *properties) {
  okl_json *json;
  okl_memory *memory;
  assert_ok(okl_json_parse(properties, &json));
  assert_ok(okl_memory_new_typed(device, OKL_BYTE, bytes, NULL, json, &memory));
  okl_json_free(json);
  return memory;
}

static okl_kernel *build_rows(const vendor *v) {
  require_compiler(v->mode);
  open_devices(v);
  return build_kernel(devices[1],
                      "@kernel void run(long *x, long columns, long rows, long lanes) {\n"
                      "  for (long j = 0; j < rows; ++j; @outer)\n"
                      "    for (long i = 0; i < columns; ++i; @outer)\n"
                      "      for (long t = 0; t < lanes; ++t; @inner) x[t] = i + j;\n"
                      "}\n",
                      NULL);
}

VendorTest(a_gpu_is_the_best_device_and_describes_itself) {
  if (strcmp(v->mode, "HIP") == 0 && okl_device_count("CUDA")) cr_skip_test("this machine has a CUDA device");
  load_mock(v);
  cr_expect_eq(okl_device_count(v->mode), MOCK_DEVICES);
  assert_ok(okl_device_open(NULL, &devices[0]));
  okl_device_info info = okl_device_describe(devices[0]);
  cr_expect_str_eq(info.mode, v->mode);
  cr_expect_str_eq(info.arch, v->arch);
  cr_expect_eq(info.memory_bytes, MOCK_MEMORY_BYTES);
  cr_expect(info.separate_memory);
}

VendorTest(a_driver_that_cannot_start_gives_its_reason) {
  load_mock(v);
  mock->start_error = 100;
  expect_error(okl_device_open(v->mode, &devices[0]), OKL_ERROR_DEVICE,
               "the vendor's words (MOCK_ERROR, 100)");
}

VendorTest(a_bad_device_number_and_exhausted_memory_give_the_vendors_words) {
  open_devices(v);
  okl_device *device;
  okl_memory *memory;
  expect_error(okl_device_open(format_text("mode: '%s', device_id: 2", v->mode), &device), OKL_ERROR_DEVICE,
               "device_id 2 (it has 2 devices): the vendor's words");
  expect_error(okl_memory_new(devices[1], 1 << 30, NULL, &memory), OKL_ERROR_NO_MEMORY, "1073741824 bytes");
  expect_contains(okl_error_message(), "MOCK_NO_MEMORY");
}

static void *use_second_device(void *unused) {
  okl_memory_free(new_memory(devices[1], 8, ""));
  return unused;
}

VendorTest(the_applications_current_device_is_left_alone) {
  open_devices(v);
  cr_expect_eq(*mock->current_device(), 0, "a thread with no context keeps the first that it uses");
  use_second_device(NULL);
  cr_expect_eq(*mock->current_device(), 0);
  *mock->current_device() = 1;
  assert_ok(okl_device_finish(devices[0]));
  cr_expect_eq(*mock->current_device(), 1);
  pthread_t thread;
  cr_assert_eq(pthread_create(&thread, NULL, use_second_device, NULL), 0);
  pthread_join(thread, NULL);
}

VendorTest(memory_of_each_kind_is_copied_between_devices) {
  open_devices(v);
  okl_memory *chain[] = {new_memory(devices[0], 6, ""), new_memory(devices[1], 6, ""),
                         new_memory(devices[1], 6, "host: true"), new_memory(devices[0], 6, "unified: true")};
  assert_ok(okl_memory_write(chain[0], 0, OKL_ALL, "bytes"));
  for (int i = 1; i < 4; ++i) assert_ok(okl_memory_copy(chain[i], 0, chain[i - 1], 0, OKL_ALL));
  cr_expect_null(okl_memory_host(chain[1]));
  cr_expect_str_eq(okl_memory_host(chain[2]), "bytes");
  cr_expect_str_eq(okl_memory_host(chain[3]), "bytes");
  for (int i = 0; i < 4; ++i) okl_memory_free(chain[i]);
}

VendorTest(elements_of_any_size_are_filled_at_any_offset) {
  open_devices(v);
  expect_fills(devices[1]);
}

VendorTest(a_fill_with_doubles_does_not_wait) {
  open_devices(v);
  okl_memory *memory;
  assert_ok(okl_memory_new_typed(devices[1], OKL_DOUBLE, 3, NULL, NULL, &memory));
  mock->waits = 0;
  assert_ok(okl_stream_fill(NULL, memory, 0, OKL_ALL, &(double){0.1}));
  cr_expect_eq(mock->waits, 0);
  double found[3];
  assert_ok(okl_memory_read(memory, 0, OKL_ALL, found));
  cr_expect_arr_eq(found, LIST(double, 0.1, 0.1, 0.1), sizeof found);
  okl_memory_free(memory);
}

VendorTest(streams_and_events_belong_to_their_device) {
  open_devices(v);
  okl_json *nonblocking;
  okl_stream *stream;
  okl_event *start, *end;
  double seconds;
  assert_ok(okl_json_parse("nonblocking: true", &nonblocking));
  assert_ok(okl_stream_new(devices[1], nonblocking, &stream));
  assert_ok(okl_event_record(okl_device_stream(devices[1]), &start));
  assert_ok(okl_stream_follow(stream, start));
  assert_ok(okl_event_record(stream, &end));
  assert_ok(okl_event_seconds(start, end, &seconds));
  cr_expect_eq(seconds, 0.25);
  cr_expect_eq(mock->nonblocking_streams, 1);
  okl_event_free(start);
  okl_event_free(end);
  okl_stream_free(stream);
  okl_json_free(nonblocking);
}

VendorTest(a_blocking_copy_follows_only_the_blocking_streams) {
  open_devices(v);
  okl_json *nonblocking;
  okl_stream *streams[2];
  okl_memory *x = new_memory(devices[1], 2, ""), *pinned = new_memory(devices[1], 2, "host: true");
  assert_ok(okl_json_parse("nonblocking: true", &nonblocking));
  assert_ok(okl_stream_new(devices[1], nonblocking, &streams[0]));
  assert_ok(okl_memory_write(x, 0, 2, "a"));
  assert_ok(okl_stream_new(devices[1], NULL, &streams[1]));
  assert_ok(okl_stream_write(NULL, x, 0, 2, "a"));
  assert_ok(okl_memory_write(pinned, 0, 2, "a"));
  cr_expect_eq(mock->follows, 0);
  assert_ok(okl_memory_write(x, 0, 2, "a"));
  cr_expect_eq(mock->follows, 1);
  assert_ok(okl_memory_copy(x, 0, x, 1, 1));
  cr_expect_eq(mock->follows, 3, "a copy that does not wait must also hold back the other stream");
  for (int i = 0; i < 2; ++i) okl_stream_free(streams[i]);
  okl_memory_free(x);
  okl_memory_free(pinned);
  okl_json_free(nonblocking);
}

VendorTest(a_wrapped_device_shares_memory_with_the_original) {
  okl_kernel *kernel = build_rows(v);
  okl_device *wrapped;
  assert_ok(okl_device_wrap(v->mode, okl_device_unwrap(devices[1]), &wrapped));
  okl_memory *x = new_memory(wrapped, 8, ""), *foreign = new_memory(devices[0], 8, "");
  assert_ok(okl_launch(kernel, x, 1, 1, 1));
  expect_error(okl_launch(kernel, foreign, 1, 1, 1), OKL_ERROR_ARGUMENT, "another device");
  okl_memory_free(x);
  okl_memory_free(foreign);
  okl_device_free(wrapped);
  okl_kernel_free(kernel);
}

VendorTest(a_launch_reaches_the_driver_on_its_stream_without_waiting) {
  require_compiler(v->mode);
  open_devices(v);
  okl_kernel *kernel = build_kernel(devices[1],
                                    "@kernel void run(long *x) {\n"
                                    "  for (int j = 0; j < 70000; ++j; @outer)\n"
                                    "    for (int i = 0; i < 5; ++i; @outer)\n"
                                    "      for (int t = 0; t < 3; ++t; @inner) x[t] = i + j;\n"
                                    "}\n",
                                    NULL);
  okl_memory *whole = new_memory(devices[1], 64, ""), *x;
  assert_ok(okl_memory_slice(whole, 16, OKL_ALL, &x));
  int waits = mock->waits;
  mock->argument_count = 4;
  assert_ok(okl_launch(kernel, x));
  const mock_launch *seen = mock->launches;
  cr_expect(mock->launch_count == 2 && mock->waits == waits && seen->device == 1);
  cr_expect_arr_eq(seen->blocks, LIST(unsigned, 5, 65535, 1), sizeof seen->blocks);
  cr_expect_arr_eq(seen->lanes, LIST(unsigned, 3, 1, 1), sizeof seen->lanes);
  cr_expect_eq(seen->stream, okl_stream_unwrap(okl_device_stream(devices[1])));
  int64_t address = (intptr_t)okl_memory_address(whole) + 16;
  cr_expect_arr_eq(seen[0].arguments, LIST(int64_t, address, 0, 0, 0), sizeof(int64_t[4]));
  cr_expect_arr_eq(seen[1].arguments, LIST(int64_t, address, 0, 65535, 0), sizeof(int64_t[4]));
  okl_memory_free(x);
  okl_memory_free(whole);
  okl_kernel_free(kernel);
}

VendorTest(a_grid_past_the_limits_is_covered_once) {
  okl_kernel *kernel = build_rows(v);
  const int64_t columns = 3000000000, rows = 70000;
  assert_ok(okl_launch(kernel, NULL, columns, rows, 4));
  int64_t blocks = 0;
  cr_assert_leq(mock->launch_count, MOCK_LAUNCHES);
  for (const mock_launch *seen = mock->launches; seen < mock->launches + mock->launch_count; ++seen) {
    cr_expect(seen->blocks[0] <= INT32_MAX && seen->blocks[1] <= UINT16_MAX);
    if (strcmp(v->mode, "HIP") == 0) cr_expect_leq(4 * (int64_t)seen->blocks[0], UINT32_MAX);
    blocks += (int64_t)seen->blocks[0] * seen->blocks[1];
  }
  cr_expect_eq(blocks, columns * rows);
  okl_kernel_free(kernel);
}

VendorTest(a_failed_launch_names_the_kernel) {
  okl_kernel *kernel = build_rows(v);
  expect_error(okl_launch(kernel, NULL, 1, 1, 2000), OKL_ERROR_LAUNCH,
               "2000 lanes, but the device allows 1024");
  expect_error(okl_launch(kernel, NULL, 1, 1, 600), OKL_ERROR_LAUNCH, "600 lanes, but its registers");
  mock->launch_error = 701;
  expect_error(okl_launch(kernel, NULL, 1, 1, 1), OKL_ERROR_DEVICE,
               "launch kernel 'run': the vendor's words");
  mock->launch_error = 0;
  assert_ok(okl_launch(kernel, NULL, 1, 1, 1));
  okl_kernel_free(kernel);
  mock->wait_error = MOCK_ILLEGAL_ADDRESS;
  expect_error(okl_device_finish(devices[1]), OKL_ERROR_DEVICE, "an illegal address");
  expect_contains(okl_error_message(), "last launched kernel 'run'");
}

Test(gpu_driver, cuda_asks_for_large_shared_storage) {
  require_compiler("CUDA");
  open_devices(&vendors[0]);
  okl_kernel *kernel = build_kernel(devices[0], shared_kernel(80000), NULL);
  assert_ok(okl_launch(kernel, NULL));
  cr_expect_eq(mock->launches->shared_bytes, 80000);
  okl_kernel_free(kernel);
  expect_error(okl_kernel_from_string(devices[0], shared_kernel(120000), "run", NULL, &kernel),
               OKL_ERROR_DEVICE, "120000 bytes of @shared storage, but a block on Mock 0 can have 100000");
  expect_clean_end();
}

VendorTest(a_launch_asks_for_the_shared_storage_that_its_arguments_need) {
  require_compiler(v->mode);
  open_devices(v);
  okl_kernel *kernel =
      build_kernel(devices[0],
                   "@kernel void run(int n, int *x) {\n"
                   "  for (int b = 0; b < 1; ++b; @outer) {\n"
                   "    @shared char fixed[8], first[n];\n"
                   "    @shared int second[n];\n"
                   "    for (int t = 0; t < 8; ++t; @inner) second[t] = first[t] = fixed[t] = x[t];\n"
                   "    for (int t = 0; t < 8; ++t; @inner) x[t] = second[7] + first[7] + fixed[7];\n"
                   "  }\n"
                   "}\n",
                   NULL);
  int n = strcmp(v->mode, "CUDA") == 0 ? 16000
                                       : 8000; /* Only CUDA can be asked for more than it grants anyway. */
  assert_ok(okl_launch(kernel, n, NULL));
  cr_expect_eq(mock->launches->shared_bytes, 16 + 5U * n);
  expect_error(okl_launch(kernel, 20000, NULL), OKL_ERROR_LAUNCH,
               "needs 100016 bytes of @shared storage, but the device allows 100000");
  okl_kernel_free(kernel);
}

VendorTest(a_native_kernel_whose_header_changed_during_its_compile_is_not_cached) {
  use_mock_compilers();
  open_devices(v);
  cr_assert_eq(chdir(test_path("")), 0);
  write_test_file("value.h", "#define V 1\n");
  write_test_file("during-compile.h", "#define V 2\n");
  for (int is_settled = 0; is_settled <= 1; ++is_settled) {
    okl_kernel *kernel = build_kernel(
        devices[0], "#include \"value.h\"\nextern \"C\" __global__ void run() {}", "okl: {enabled: false}");
    cr_expect_eq(*okl_kernel_binary_path(kernel) != '\0', is_settled);
    okl_kernel_free(kernel);
  }
}

VendorTest(a_native_kernel_gets_its_arguments_and_sizes_as_given) {
  require_compiler(v->mode);
  open_devices(v);
  const char *source = "extern \"C\" __global__ void run(long n, long *x) { x[threadIdx.x] = n; }";
  mock->argument_count = 2;
  okl_kernel *kernel = build_kernel(devices[0], source, "okl: {enabled: false}");
  okl_launch_size size = {{2, 3, 4}, {5, 6, 7}};
  assert_ok(okl_launch_sized(NULL, &size, kernel, 42L, NULL));
  cr_expect_arr_eq(mock->launches->blocks, LIST(unsigned, 2, 3, 4), sizeof(unsigned[3]));
  cr_expect_arr_eq(mock->launches->lanes, LIST(unsigned, 5, 6, 7), sizeof(unsigned[3]));
  cr_expect_arr_eq(mock->launches->arguments, LIST(int64_t, 42, 0), sizeof(int64_t[2]));
  if (strcmp(v->mode, "CUDA") == 0) {
    expect_error(okl_launch_sized(NULL, &size, kernel, 42L), OKL_ERROR_ARGUMENT,
                 "takes 2 arguments but was given 1");
    expect_error(okl_launch_sized(NULL, &size, kernel, 42, NULL), OKL_ERROR_ARGUMENT,
                 "8 bytes but was given 4");
  }
  size.blocks[1] = 70000;
  expect_error(okl_launch_sized(NULL, &size, kernel, 42L, NULL), OKL_ERROR_LAUNCH,
               "70000 blocks along axis 1, but the device allows 65535");
  okl_kernel_free(kernel);
  expect_error(okl_kernel_from_string(devices[0], source, "walk", "okl: {enabled: false}", &kernel),
               OKL_ERROR_SOURCE, "no extern \"C\" __global__ function named 'walk'");
}

/* ---- Graphs ---- */

/* Launch, fill, copy, launch; and then, past a read, one more launch. */
static okl_graph *record_rows(const vendor *v, okl_memory *memories[2], int *host) {
  use_mock_compilers();
  okl_kernel *kernel = build_rows(v);
  mock->argument_count = 4;
  okl_memory *x = memories[0] = new_memory(devices[1], 64, ""),
             *y = memories[1] = new_memory(devices[1], 64, "");
  okl_graph *graph;
  assert_ok(okl_graph_begin(okl_device_stream(devices[1]), &graph));
  assert_ok(okl_launch(kernel, x, 3, okl_named("rows", 2), okl_named("lanes", 8)));
  assert_ok(okl_memory_fill(x, 0, OKL_ALL, &(char){1}));
  assert_ok(okl_memory_copy(y, 4, x, 0, 4));
  assert_ok(okl_launch(kernel, y, 5, 1, 16));
  assert_ok(okl_stream_read(NULL, y, 4, 4, host));
  assert_ok(okl_launch(kernel, y, 7, 1, 16));
  assert_ok(okl_graph_end(graph));
  okl_kernel_free(kernel);
  cr_expect(mock->launch_count == 0);
  return graph;
}

static void expect_replay(okl_graph *graph, int launches, int graph_launches) {
  mock->launch_count = mock->graph_launches = 0;
  assert_ok(okl_graph_replay(graph));
  cr_expect(mock->launch_count == launches, "%d launches, not %d", mock->launch_count, launches);
  cr_expect(mock->graph_launches == graph_launches, "%d of graphs, not %d", mock->graph_launches,
            graph_launches);
}

static void free_rows(okl_graph *graph, okl_memory *memories[2]) {
  okl_memory_free(memories[0]);
  okl_memory_free(memories[1]);
  okl_graph_free(graph);
}

static bool has_argument(const mock_launch *launch, const okl_memory *memory) {
  for (int i = 0; i < mock->argument_count; ++i)
    if (launch->arguments[i] == (intptr_t)okl_memory_address(memory)) return true;
  return false;
}

VendorTest(a_graph_is_instantiated_once_and_only_changed_nodes_are_updated) {
  okl_memory *memories[2];
  int host = 0;
  okl_graph *graph = record_rows(v, memories, &host);
  int waits = mock->waits;
  expect_replay(graph, 3, 1);
  cr_expect_eq(host, 0x01010101);
  cr_expect_eq(mock->launches[1].blocks[0], 5);
  cr_expect_eq(mock->launches[1].stream, okl_stream_unwrap(okl_device_stream(devices[1])));

  assert_ok(okl_graph_set(graph, "rows", 9));
  assert_ok(okl_graph_set(graph, "lanes", 32));
  expect_replay(graph, 3, 1);
  cr_expect(mock->node_updates == 1);
  cr_expect_arr_eq(mock->launches[0].blocks, LIST(unsigned, 3, 9, 1), 3 * sizeof(unsigned));
  cr_expect_eq(mock->launches[0].lanes[0], 32);

  assert_ok(okl_graph_swap(graph, memories[0], memories[1]));
  expect_replay(graph, 3, 1);
  cr_expect(mock->node_updates == 5 && mock->instantiations == 1 && mock->waits == waits);
  cr_expect(has_argument(&mock->launches[0], memories[1]) && has_argument(&mock->launches[1], memories[0]));
  cr_expect_eq(count_other_than(memories[1], 0x01010101), 0);
  free_rows(graph, memories);
}

static void expect_plain_replays_and_then_a_graph(okl_graph *graph, int launches) {
  for (int i = 0; i < 32; ++i) expect_replay(graph, launches, 0);
  expect_replay(graph, launches, 1);
}

VendorTest(a_graph_whose_nodes_no_longer_fit_is_built_again_once_it_is_steady) {
  okl_memory *memories[2];
  int host;
  okl_graph *graph = record_rows(v, memories, &host);
  expect_replay(graph, 3, 1);
  assert_ok(okl_graph_set(graph, "rows", 0));
  expect_plain_replays_and_then_a_graph(graph, 2);
  assert_ok(okl_graph_set(graph, "rows", UINT16_MAX + 1)); /* Two pieces. */
  expect_plain_replays_and_then_a_graph(graph, 4);
  assert_ok(okl_graph_set(graph, "rows", 1));
  expect_plain_replays_and_then_a_graph(graph, 3);
  mock->update_error = 1;
  assert_ok(okl_graph_set(graph, "rows", 2));
  expect_plain_replays_and_then_a_graph(graph, 3);
  cr_expect_eq(mock->launches[0].blocks[1], 2);

  mock->update_error = mock->instantiations = 0;
  for (int i = 0; i < 5000; ++i) {
    assert_ok(okl_graph_set(graph, "rows", 1 + i % 2));
    assert_ok(okl_graph_replay(graph));
  }
  cr_expect(mock->instantiations == (strcmp(v->mode, "HIP") == 0), "HIP's updates take memory");
  free_rows(graph, memories);
}

VendorTest(a_graph_that_fails_gives_the_cause_and_stays_usable) {
  okl_memory *memories[2];
  int host;
  okl_graph *graph = record_rows(v, memories, &host);
  mock->instantiate_error = 1;
  expect_error(okl_graph_replay(graph), OKL_ERROR_DEVICE, "cannot instantiate a graph: the vendor's words");
  mock->instantiate_error = 0;
  expect_replay(graph, 3, 1);
  assert_ok(okl_graph_set(graph, "lanes", 2000));
  expect_error(okl_graph_replay(graph), OKL_ERROR_LAUNCH, "kernel 'run' needs blocks of 2000 lanes");
  assert_ok(okl_graph_set(graph, "lanes", 20));
  expect_replay(graph, 3, 1);
  cr_expect_eq(mock->launches[0].lanes[0], 20);
  free_rows(graph, memories);
}

/* ---- Profiles ---- */

VendorTest(profiling_waits_for_nothing_until_it_is_far_ahead_and_holds_few_events) {
  setenv("OKL_PROFILE", "1", 1);
  use_mock_compilers();
  okl_kernel *kernel = build_rows(v);
  int waits = mock->waits, objects = mock->live_objects;
  for (int i = 0; i < 2000; ++i) assert_ok(okl_launch(kernel, NULL, 1, 1, 1));
  cr_expect(mock->waits == waits && mock->follows == 0);
  for (int i = 0; i < 8000; ++i) assert_ok(okl_launch(kernel, NULL, 1, 1, 1));
  cr_expect(mock->live_objects - objects <= 4097);
  okl_kernel_free(kernel);
  cr_assert_not_null(freopen("/dev/null", "w", stderr)); /* For the table. */
}
