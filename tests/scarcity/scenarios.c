/* The scenarios. Each checks its results, since a call that succeeds in a shortage must still be right. */
#include "tests/scarcity/scenarios.h"

#include "okl/array.h"
#include "okl/bundle.h"
#include "okl/graph.h"
#include "okl/tune.h"
#include "tests/support/ranks.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *mode_of(const okl_device *device) { return okl_device_describe(device).mode; }
static bool is_cpu(const okl_device *device) { return !okl_device_describe(device).separate_memory; }

/* Allocates nothing, and leaves alone a file that is there. */
static void provide_file(const char *path, const char *text) {
  int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
  if (file >= 0) require(write(file, text, strlen(text)) > 0 && close(file) == 0);
}

/* ---- Values and devices ---- */

static void edit_json(okl_device *device) {
  (void)device;
  okl_json *json, *copy, *layer, *list, *item;
  char *text;
  step(okl_json_parse("a: [1, 0x10, 'two'], b: {c: 2.5f, d: null}, // A comment.\n", &json));
  step(okl_json_new(OKL_JSON_OBJECT, &layer));
  step(okl_json_set_boolean(layer, "b/yes", true));
  step(okl_json_set_string(layer, "b/d", "text"));
  step(okl_json_set_integer(layer, "e/f", 7));
  step(okl_json_set_real(layer, "e/f", 0.5));
  step(okl_json_set_scalar(layer, "e/g", OKL_INT64, &(int64_t){3}));
  step(okl_json_set_empty(layer, "h", OKL_JSON_STRING));
  step(okl_json_make(layer, "i/list", &list));
  step(okl_json_insert(list, 0, &item));
  step(okl_json_set(item, NULL, okl_json_find(json, "a")));
  step(okl_json_merge(json, layer));
  step(okl_json_write(json, "written.json"));
  okl_json_free(json);
  step(okl_json_read("written.json", &json));
  step(okl_json_copy(json, &copy));
  step(okl_json_print(copy, 0, &text));
  require(strcmp(text, "{\"a\": [1, 0x10, \"two\"], \"b\": {\"c\": 2.5f, \"d\": \"text\", \"yes\": true}, "
                       "\"e\": {\"f\": 5.0000000000000000e-01, \"g\": 3L}, \"h\": \"\", "
                       "\"i\": {\"list\": [[1, 0x10, \"two\"]]}}") == 0);
  free(text);
  enum { WIDE_INDENT = 20000 };
  step(okl_json_print(okl_json_find(copy, "a"), WIDE_INDENT, &text));
  require(strlen(text) == 3 * WIDE_INDENT + strlen("[\n1,\n0x10,\n\"two\"\n]"));
  free(text);
  okl_json_free(copy);
  okl_json_free(layer);
  okl_json_free(json);
}

static void open_devices(okl_device *device) {
  okl_device *opened[3];
  okl_json *own, *layered;
  okl_hardware hardware;
  char *texts[3];
  step(okl_json_parse("kernel: {defines: {A: 1}}", &own));
  step(okl_json_set_string(own, "mode", mode_of(device)));
  step(okl_device_open(mode_of(device), &opened[0]));
  step(okl_device_open_json(own, &opened[1]));
  step(okl_device_wrap(mode_of(device), okl_device_unwrap(device), &opened[2]));
  step(okl_device_layer(opened[1], "kernel", own, &layered));
  require(okl_json_integer(okl_json_find(layered, "defines/A"), 0) == 1);
  step(okl_hardware_at(mode_of(device), 0, &hardware));
  step(okl_describe_compiler(mode_of(device), &texts[0]));
  step(okl_add_library_folder("library", "/its/folder"));
  step(okl_path_expand("occa://library/file", &texts[1]));
  require(strcmp(texts[1], "/its/folder/file") == 0);
  step(okl_set_cache_folder("/chosen"));
  step(okl_get_cache_folder(&texts[2]));
  require(strcmp(texts[2], "/chosen") == 0);
  step(okl_set_cache_folder(NULL));
  for (int i = 0; i < 3; ++i) {
    okl_device_free(opened[i]);
    free(texts[i]);
  }
  okl_json_free(layered);
  okl_json_free(own);
}

/* ---- Memory ---- */

static void require_text(const okl_memory *memory, const char *expected) {
  char found[16] = {0};
  step(okl_memory_read(memory, 0, strlen(expected), found));
  require(strcmp(found, expected) == 0);
}

static void move_memory(okl_device *device) {
  okl_json *properties;
  okl_stream *stream, *same;
  okl_event *start, *end;
  okl_memory *whole, *pinned, *wrapped, *part, *triples;
  char last;
  step(okl_json_parse("host: true", &properties));
  step(okl_stream_new(device, NULL, &stream));
  step(okl_stream_wrap(device, okl_stream_unwrap(stream), &same));
  step(okl_event_record(stream, &start));
  step(okl_memory_new(device, 8, "abcdefgh", &whole));
  step(okl_memory_new_typed(device, OKL_INT8, 8, "--------", properties, &pinned));
  step(okl_memory_wrap(device, OKL_BYTE, 8, okl_memory_address(whole), &wrapped));
  step(okl_memory_slice(whole, 2, 6, &part));
  step(okl_memory_cast(part, okl_tuple(OKL_BYTE, 3), &triples));
  step(okl_memory_fill(triples, 0, OKL_ALL, "xyz"));
  step(okl_memory_write(wrapped, 0, 1, "A"));
  step(okl_stream_copy(stream, whole, 1, whole, 0, 4));
  step(okl_stream_write(stream, whole, 7, 1, "Z"));
  step(okl_stream_fill(stream, whole, 5, 1, "!"));
  step(okl_stream_read(stream, whole, 7, 1, &last));
  step(okl_event_record(stream, &end));
  step(okl_stream_follow(same, end));
  step(okl_event_seconds(start, end, &(double){0}));
  step(okl_memory_copy(pinned, 0, whole, 0, OKL_ALL));
  require_text(pinned, "AAbxy!yZ");
  require(last == 'Z');
  okl_memory *memories[] = {whole, pinned, wrapped, part, triples};
  for (int i = 0; i < 5; ++i) okl_memory_free(memories[i]);
  okl_event_free(start);
  okl_event_free(end);
  okl_stream_free(same);
  okl_stream_free(stream);
  okl_json_free(properties);
  require(okl_device_describe(device).allocated_bytes == 0);
}

static void use_pool(okl_device *device) {
  okl_pool *pool;
  okl_stream *stream;
  okl_memory *first, *second, *third;
  step(okl_pool_new(device, NULL, &pool));
  step(okl_stream_new(device, NULL, &stream));
  step(okl_pool_set_alignment(pool, 64));
  step(okl_pool_resize(pool, 128));
  step(okl_pool_reserve(pool, NULL, OKL_BYTE, 4, &first));
  step(okl_pool_reserve(pool, stream, OKL_BYTE, 4, &second));
  step(okl_memory_write(second, 0, 4, "kept"));
  okl_memory_free(first);
  step(okl_pool_reserve(pool, stream, OKL_BYTE, 60, &first));
  step(okl_pool_reserve(pool, NULL, OKL_BYTE, 100, &third));
  step(okl_memory_fill(first, 0, OKL_ALL, "-"));
  require_text(second, "kept");
  require(okl_pool_describe(pool).reserved_bytes == 256);
  okl_pool_free(pool);
  okl_memory *memories[] = {first, second, third};
  for (int i = 0; i < 3; ++i) okl_memory_free(memories[i]);
  okl_stream_free(stream);
  require(okl_device_describe(device).allocated_bytes == 0);
}

/* ---- Kernels ---- */

/* On a CPU its array needs the thread's scratch. */
static const char source[] = "#if __has_include(\"value.h\")\n#include \"value.h\"\n#endif\n"
                             "@kernel void run(const int n, int *x) {\n"
                             "  for (int b = 0; b < n; ++b; @outer) {\n"
                             "    @shared int s[20000];\n"
                             "    for (int t = 0; t < 8; ++t; @inner) s[t] = VALUE + t;\n"
                             "    for (int t = 0; t < 8; ++t; @inner) if (t == 7) x[b] = s[7 - t];\n"
                             "  }\n"
                             "}\n";

static const char native_source[] = "#include \"value.h\"\n"
                                    "#ifdef __cplusplus\n"
                                    "extern \"C\" __global__\n"
                                    "#endif\n"
                                    "void run(const int *n, int *x) { *x = VALUE; }\n";

static const char *provide_source(bool is_native) {
  const char *path = is_native ? "k.c" : "k.okl";
  provide_file("value.h", "#define VALUE (N + 1)\n");
  provide_file(path, is_native ? native_source : source);
  return path;
}

/* A stand-in driver runs nothing, and takes only native kernels with no parameters. */
static okl_status launch(const okl_kernel *kernel, int n) {
  okl_device *device = okl_kernel_device(kernel);
  if (!is_cpu(device))
    return okl_kernel_is_native(kernel)
               ? okl_launch_array_on(NULL, &(okl_launch_size){{1, 1, 1}, {1, 1, 1}}, kernel, 0, NULL)
               : okl_launch(kernel, 1, NULL);
  int found = -1;
  okl_memory *x;
  okl_status status = okl_memory_wrap(device, OKL_INT32, 1, &found, &x);
  if (status == OKL_OK) status = okl_launch(kernel, 1, x);
  okl_memory_free(x);
  require(status != OKL_OK || found == n + 1);
  return status;
}

static okl_status build_and_launch(okl_device *device, bool is_native, int n) {
  char properties[128];
  snprintf(properties, sizeof properties, "defines: {N: %d}, okl: {enabled: %s}, compiler_language: 'c'", n,
           is_native ? "false" : "true");
  okl_kernel *kernel;
  okl_status status = okl_kernel_from_file(device, provide_source(is_native), "run", properties, &kernel);
  require(!kernel == (status != OKL_OK));
  if (status == OKL_OK) status = launch(kernel, n);
  okl_kernel_free(kernel);
  return status;
}

static int fresh_number(void) {
  static int last;
  return ++last;
}

static void build_warm(okl_device *device) { step(build_and_launch(device, false, 0)); }
static void build_native_warm(okl_device *device) { step(build_and_launch(device, true, 0)); }
/* The next run shows that a failure did no harm; another try here would double the compiles. */
static void build_cold(okl_device *device) { attempt(build_and_launch(device, false, fresh_number())); }
static void build_native_cold(okl_device *device) { attempt(build_and_launch(device, true, fresh_number())); }

static okl_status tune_in_place(okl_device *device, const char *properties) {
  int kept = -1;
  okl_memory *x;
  okl_kernel *kernel = NULL;
  okl_tuning *report = NULL;
  okl_status status = okl_memory_wrap(device, OKL_INT32, 1, &kept, &x);
  const okl_argument arguments[] = {okl_arg(1), okl_arg(x)};
  if (status == OKL_OK)
    status = okl_tune_file(device, provide_source(false), "run", properties, 2, arguments, &kernel, &report);
  require(kept == -1 && !kernel == (status != OKL_OK) && !report == !kernel);
  okl_tuning_free(report);
  okl_kernel_free(kernel);
  okl_memory_free(x);
  return status;
}

static void tune(okl_device *device) {
  attempt(tune_in_place(device, "tune: {defines: {N: 0}, when: 'always', progress: false}"));
}

static void precompile(okl_device *device) {
  okl_json *properties;
  char *path, hash[33];
  step(okl_json_parse("defines: {N: 0}", &properties));
  if (!is_cpu(device)) step(okl_json_set_string(properties, "arch", okl_device_describe(device).arch));
  okl_input input = {.path = provide_source(false)};
  step(okl_kernel_precompile(mode_of(device), input, "run", properties, &path));
  step(okl_device_precompile(device, input, NULL, properties, hash));
  require(access(path, R_OK) == 0);
  free(path);
  okl_json_free(properties);
}

/* The second source nests so deeply that the compiler starts again on a thread. */
static void translate(okl_device *device) {
  enum { DEPTH = 300 };
  char opening[DEPTH + 1] = {0}, closing[DEPTH + 1] = {0}, deep[2 * DEPTH + sizeof source + 32];
  snprintf(deep, sizeof deep, "#define N %s1%s\n%s", (char *)memset(opening, '(', DEPTH),
           (char *)memset(closing, ')', DEPTH), source);
  const char *texts[] = {"@kernel void run() { for (int i = 0; i < 8; ++i; @tile(8, @outer, @inner)); }",
                         deep};
  provide_source(false);
  for (int i = 0; i < 2; ++i) {
    okl_listing *listing;
    step(okl_listing_new(mode_of(device), (okl_input){.text = texts[i]}, NULL, NULL, &listing));
    require(strstr(listing->source, "okl_run_0"));
    okl_listing_free(listing);
  }
}

/* ---- The cache ---- */

static void count_intact(const okl_cache_item *item, void *count) {
  require(item->is_intact);
  ++*(int *)count;
}

static okl_status count_entries(int *count) {
  *count = 0;
  return okl_cache_visit(NULL, count_intact, count);
}

static void look_after_cache(okl_device *device) {
  int count;
  build_warm(device);
  step(count_entries(&count));
  step(okl_cache_clear());
  step(count_entries(&count));
  require(count == 0);
}

/* ---- Bundles and teams ---- */

static void use_bundle(okl_device *device) {
  okl_bundle *made, *copy;
  okl_kernel *native, *fetched;
  okl_json *properties;
  void *bytes;
  size_t length;
  step(okl_json_parse("defines: {N: 0}", &properties));
  step(okl_kernel_from_file(device, provide_source(true), "run", "defines: {N: 1}, okl: {enabled: false}",
                            &native));
  step(okl_bundle_new(&made));
  step(okl_bundle_add_source(made, mode_of(device), (okl_input){.path = provide_source(false)}, "run",
                             properties));
  step(okl_bundle_compile_on(made, device));
  step(okl_bundle_add(made, native));
  step(okl_bundle_to_bytes(made, &bytes, &length));
  step(okl_bundle_from_bytes(bytes, length, &copy));
  step(okl_bundle_merge(copy, made));
  step(okl_bundle_kernel(copy, device, "run", "defines: {N: 0}", &fetched));
  step(launch(fetched, 0));
  okl_kernel_free(native);
  okl_kernel_free(fetched);
  okl_bundle_free(made);
  okl_bundle_free(copy);
  okl_json_free(properties);
  free(bytes);
}

/* The first run records the kernel and attaches the record, which serves the rest. */
static void build_from_record(okl_device *device) {
  if (!getenv("OKL_RECORD")) {
    setenv("OKL_RECORD", "record", 1);
    build_warm(device);
    setenv("OKL_BUNDLES", "record", 1);
  }
  okl_bundle *bundle;
  build_warm(device);
  step(okl_bundle_open("record", &bundle));
  step(okl_bundle_save(bundle, "/dev/null"));
  okl_bundle_free(bundle);
}

static void count_binaries(const okl_bundle_item *item, void *count) {
  *(int *)count += item->binary_bytes > 0;
}

static okl_status count_in_bundle(okl_bundle *bundle, int *count) {
  *count = 0;
  return okl_bundle_visit(bundle, count_binaries, count);
}

static void attach_bundle(okl_device *device) {
  okl_json *properties;
  okl_bundle *bundle;
  int count;
  step(okl_json_parse("defines: {N: 0}", &properties));
  step(okl_bundle_new(&bundle));
  step(okl_bundle_add_source(bundle, mode_of(device), (okl_input){.path = provide_source(false)}, "run",
                             properties));
  step(okl_bundle_compile(bundle, mode_of(device),
                          is_cpu(device) ? "native" : okl_device_describe(device).arch));
  step(count_in_bundle(bundle, &count));
  require(count == 1);
  static bool is_attached; /* An attachment is for good, so each further one would count as a leak. */
  if (!is_attached) step(okl_bundle_attach(bundle));
  is_attached = true;
  build_warm(device);
  okl_bundle_free(bundle);
  okl_json_free(properties);
}

enum { TEAM_SIZE = 4 };
static okl_device *team_device;
static okl_status outcomes[TEAM_SIZE];

static void build_as_rank(const okl_team *team) {
  okl_kernel *kernel;
  okl_wanted_kernel wanted = {{.path = "k.okl"}, "run", "defines: {N: 0}"};
  bool wants_it = team->rank == 1 || team->rank == 3;
  okl_status status = outcomes[team->rank] = okl_team_build(team, team_device, wants_it, &wanted, &kernel);
  require(status == OKL_OK || strcasestr(okl_error_message(), "memory"));
  if (wants_it) okl_kernel_free(kernel);
  okl_set_message("%s", "none");
}

static okl_status build_as_team(void) {
  run_ranks(TEAM_SIZE, build_as_rank);
  for (int i = 1; i < TEAM_SIZE; ++i) require(outcomes[i] == outcomes[0]);
  if (outcomes[0] != OKL_OK) okl_set_message("%s", "each rank has blamed memory");
  return outcomes[0];
}

static void use_team(okl_device *device) {
  team_device = device;
  provide_source(false);
  step(build_as_team());
}

static void use_graph(okl_device *device) {
  okl_kernel *kernel;
  okl_memory *x, *y;
  okl_graph *graph;
  step(okl_kernel_from_string(
      device,
      "@kernel void add(int passes, int2 by, int *x) {\n"
      "  for (int p = 0; p < passes; ++p)\n"
      "    for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner)) @reduce x[0] += by.y;\n"
      "}\n",
      "add", NULL, &kernel));
  step(okl_memory_new(device, 4, NULL, &x));
  step(okl_memory_new(device, 4, NULL, &y));
  step(okl_graph_begin(okl_device_stream(device), &graph));
  step(okl_memory_fill(x, 0, OKL_ALL, "a"));
  step(okl_launch(kernel, okl_named("passes", 1), okl_arg_bytes(&(int64_t){(int64_t)1 << 32}, 8), x));
  step(okl_memory_copy(y, 0, x, 0, OKL_ALL));
  step(okl_graph_end(graph));
  step(okl_graph_replay(graph));
  require_text(y, is_cpu(device) ? "baaa" : "aaaa");
  step(okl_graph_set(graph, "passes", 3));
  step(okl_graph_replay(graph));
  require_text(y, is_cpu(device) ? "daaa" : "aaaa");
  okl_graph_free(graph);
  okl_memory_free(x);
  okl_memory_free(y);
  okl_kernel_free(kernel);
}

/* ---- Arrays ---- */

static void use_arrays(okl_device *device) {
  okl_array *x, *lazy, *view, *mirror;
  double total;
  char *text;
  step(okl_array_from(device, OKL_DOUBLE, OKL_SHAPE(2), (double[]){1, 2}, &x));
  step(okl_formula(&lazy, "concatenate((x[::-1], x))", x));
  step(okl_array_hold(lazy));
  step(okl_array_flip(lazy, OKL_ALL_AXES, &view));
  for (int i = 0; i < 2; ++i) step(okl_compute("total = x[1] - mean(x)", &total, x));
  require(total == 0.5);
  step(okl_array_write(x, OKL_DOUBLE, (double[]){0, 0}));
  step(okl_array_mirror(view, &mirror));
  step(okl_array_print(mirror, &text));
  require(strcmp(text, "[2. 1. 1. 2.]") == 0);
  free(text);
  okl_array_free(mirror);
  okl_array_free(view);
  okl_array_free(lazy);
  okl_array_free(x);
}

const scenario scenarios[] = {
    {"arrays", use_arrays},
    {"bundle", use_bundle},
    {"attach", attach_bundle},
    {"record", build_from_record},
    {"team", use_team},
    {"json", edit_json},
    {"devices", open_devices},
    {"memory", move_memory},
    {"pool", use_pool},
    {"translate", translate},
    {"warm", build_warm},
    {"cold", build_cold},
    {"native-warm", build_native_warm},
    {"native-cold", build_native_cold},
    {"precompile", precompile},
    {"graph", use_graph},
    {"tune", tune},
    {"cache", look_after_cache},
    {0},
};
