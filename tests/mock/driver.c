/* The stand-in's functions, each exported under both vendors' names. */
#include "tests/mock/driver.h"

#include "lib/backends/driver/api.h"

#include <elf.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = 1, INVALID_DEVICE = 101, INVALID_IMAGE = 200, INVALID_CONTEXT = 201 };
enum { STATIC_SHARED_BYTES = 48 << 10 };

static _Thread_local int current = -1;
static int *current_device(void) { return &current; }
mock_driver mock = {.current_device = current_device};

/* A stream, event, module or allocation. A module is also each of its functions. */
typedef struct object {
  int device, allowed_shared_bytes;
  size_t bytes;
  _Alignas(16) char data[];
} object;

static int refuse(int error) {
  ++mock.refusals;
  return error;
}
/* NULL is the current device's null stream. */
static int check(const object *o) {
  return current < 0 || (o && o->device != current) ? refuse(INVALID_CONTEXT) : 0;
}

static int make(void **out, size_t bytes) {
  int error = check(NULL);
  if (error) return error;
  object *o = bytes <= MOCK_MEMORY_BYTES ? malloc(sizeof *o + bytes) : NULL;
  if (!o) return OKL_DRIVER_NO_MEMORY;
  *o = (object){current, STATIC_SHARED_BYTES, bytes};
  memset(o->data, 0xa5, bytes);
  ++mock.live_objects;
  *out = o;
  return 0;
}

static int destroy(void *o) {
  int error = check(o);
  if (error) return error;
  free(o);
  --mock.live_objects;
  return 0;
}

static int wait_for(void *o) {
  ++mock.waits;
  return check(o) ? INVALID_CONTEXT : mock.wait_error;
}
static void *pointer(okl_address address) { return (void *)(uintptr_t)address; }

/* ---- Devices ---- */

static int initialize(unsigned flags) { return flags ? refuse(INVALID_VALUE) : mock.start_error; }
static int count_devices(int *count) {
  *count = MOCK_DEVICES;
  return 0;
}
static int get_device(int *device, int number) {
  *device = number;
  return number >= 0 && number < MOCK_DEVICES ? 0 : INVALID_DEVICE;
}
static int get_name(char *name, int bytes, int device) {
  return snprintf(name, (size_t)bytes, "Mock %d", device) < 0;
}
static int get_memory_bytes(size_t *bytes, int device) {
  *bytes = MOCK_MEMORY_BYTES;
  return get_device(&device, device);
}
static int finish_device(void) { return wait_for(NULL); }

static int get_attribute(int *value, int attribute, int device) {
  static const int values[] = {
#ifdef MOCK_HIP
      [OKL_hipDeviceAttributeMaxThreadsPerBlock] = 1024,
      [OKL_hipDeviceAttributeMaxBlockDimX] = 1024,
      1024,
      64,
      [OKL_hipDeviceAttributeMaxGridDimX] = INT32_MAX,
      UINT16_MAX,
      UINT16_MAX,
      [OKL_hipDeviceAttributeMaxSharedMemoryPerBlock] = MOCK_SHARED_BYTES,
#else
      [OKL_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 1024,
      [OKL_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X] = 1024,
      1024,
      64,
      [OKL_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X] = INT32_MAX,
      UINT16_MAX,
      UINT16_MAX,
      [OKL_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = 9,
      [OKL_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = MOCK_SHARED_BYTES,
#endif
  };
  *value = values[attribute];
  return get_device(&device, device);
}

/* ---- Streams and events ---- */

static int create_stream(void **stream, unsigned flags) {
  mock.nonblocking_streams += flags == OKL_DRIVER_NONBLOCKING;
  return make(stream, 0);
}
static int destroy_stream(void *stream) { return destroy(stream); }
static int finish_stream(void *stream) { return wait_for(stream); }
static int create_event(void **event, unsigned flags) {
  return flags ? refuse(INVALID_VALUE) : make(event, 0);
}
static int destroy_event(void *event) { return destroy(event); }
static int record_event(void *event, void *stream) { return check(event) | check(stream); }
static int follow_event(void *stream, void *event, unsigned flags) {
  ++mock.follows;
  return (int)flags | record_event(event, stream);
}
static int wait_for_event(void *event) { return wait_for(event); }
static int time_between(float *milliseconds, void *start, void *end) {
  *milliseconds = 250;
  return check(start) | check(end);
}

/* ---- Memory ---- */

static int allocate(okl_address *address, size_t bytes) {
  void *o;
  int error = make(&o, bytes);
  if (!error) *address = (uintptr_t)((object *)o)->data;
  return error;
}
static int allocate_unified(okl_address *address, size_t bytes, unsigned flags) {
  return flags ? allocate(address, bytes) : refuse(INVALID_VALUE);
}
static int allocate_pinned(void **host, size_t bytes, unsigned flags) {
  okl_address address = 0;
  int error = allocate_unified(&address, bytes, flags);
  *host = pointer(address);
  return error;
}
static int release(okl_address address) { return destroy(pointer(address - offsetof(object, data))); }
static int release_pinned(void *host) { return release((uintptr_t)host); }

static int fill(okl_address to, const void *value, size_t bytes, size_t count, void *stream) {
  if (to % bytes) return refuse(INVALID_VALUE);
  for (size_t i = 0; i < count; ++i) memcpy(pointer(to + i * bytes), value, bytes);
  return check(stream);
}
static int fill8(okl_address to, uint8_t value, size_t count, void *stream) {
  return fill(to, &value, 1, count, stream);
}
static int fill16(okl_address to, uint16_t value, size_t count, void *stream) {
  return fill(to, &value, 2, count, stream);
}
static int fill32(okl_address to, uint32_t value, size_t count, void *stream) {
  return fill(to, &value, 4, count, stream);
}

static int copy(okl_address to, okl_address from, size_t bytes, void *stream) {
  if (to - from < bytes || from - to < bytes) return refuse(INVALID_VALUE);
  memcpy(pointer(to), pointer(from), bytes);
  return check(stream);
}

/* ---- Kernels ---- */

static int load_module(void **module, const void *binary) {
  const Elf64_Ehdr *header = binary;
  if ((uintptr_t)binary % _Alignof(Elf64_Ehdr) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
    return refuse(INVALID_IMAGE);
  int error = make(module, header->e_shoff); /* The symbols' names come before the table of sections. */
  if (!error) memcpy(((object *)*module)->data, binary, header->e_shoff);
  return error;
}
static int unload_module(void *module) { return destroy(module); }
static int get_function(void **function, void *module, const char *name) {
  const object *o = *function = module;
  return memmem(o->data, o->bytes, name, strlen(name) + 1) ? check(o) : OKL_DRIVER_NOT_FOUND;
}
static int get_function_attribute(int *value, int attribute, void *function) {
  *value = 512;
  return attribute == OKL_DRIVER_FUNCTION_LANES ? check(function) : refuse(INVALID_VALUE);
}

static int launch(void *function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z, unsigned lanes_x,
                  unsigned lanes_y, unsigned lanes_z, unsigned shared_bytes, void *stream, void **arguments,
                  void **extra) {
  if (extra || (int)shared_bytes > ((object *)function)->allowed_shared_bytes) return refuse(INVALID_VALUE);
  if (mock.launch_error) return mock.launch_error;
  int number = mock.launch_count++;
  if (number < MOCK_LAUNCHES) {
    mock_launch *seen = &mock.launches[number];
    *seen = (mock_launch){
        current, {blocks_x, blocks_y, blocks_z}, {lanes_x, lanes_y, lanes_z}, shared_bytes, stream, {0}};
    for (int i = 0; i < mock.argument_count; ++i) memcpy(&seen->arguments[i], arguments[i], sizeof(int64_t));
  }
  return check(function) | check(stream);
}

/* ---- Graphs. Each is a chain, and an executable one is a copy. ---- */

enum { MOST_NODES = 16 };

/* A launch if it has a function, a fill if its value has bytes, and otherwise a copy. */
typedef struct task {
  void *function;
  okl_dimensions blocks, lanes;
  unsigned shared_bytes, value, value_bytes;
  int64_t arguments[MOCK_ARGUMENTS];
  okl_address to, from;
  size_t count;
} task;

typedef struct chain {
  const task *originals; /* Of an executable graph. */
  size_t count;
  task nodes[MOST_NODES];
} chain;

static chain *chain_of(void *graph) { return (chain *)((object *)graph)->data; }

static int create_graph(void **graph, unsigned flags) {
  int error = flags ? refuse(INVALID_VALUE) : make(graph, sizeof(chain));
  if (!error) *chain_of(*graph) = (chain){0};
  return error;
}
static int destroy_graph(void *graph) {
  return chain_of(graph)->originals ? refuse(INVALID_VALUE) : destroy(graph);
}

static int instantiate(void **executable, void *graph, unsigned long long flags) {
  int error = mock.instantiate_error ? mock.instantiate_error : create_graph(executable, (unsigned)flags);
  if (error) return error;
  *chain_of(*executable) = *chain_of(graph);
  chain_of(*executable)->originals = chain_of(graph)->nodes;
  ++mock.instantiations;
  return check(graph);
}
static int destroy_executable(void *executable) {
  return chain_of(executable)->originals ? destroy(executable) : refuse(INVALID_VALUE);
}

static int run_node(task *n, void *stream) {
  if (n->value_bytes) return fill(n->to, &n->value, n->value_bytes, n->count, stream);
  if (!n->function) return copy(n->to, n->from, n->count, stream);
  void *arguments[MOCK_ARGUMENTS];
  for (int i = 0; i < MOCK_ARGUMENTS; ++i) arguments[i] = &n->arguments[i];
  return launch(n->function, n->blocks.x, n->blocks.y, n->blocks.z, n->lanes.x, n->lanes.y, n->lanes.z,
                n->shared_bytes, stream, arguments, NULL);
}

static int launch_graph(void *executable, void *stream) {
  chain *c = chain_of(executable);
  int error = c->originals ? check(executable) : refuse(INVALID_VALUE);
  for (size_t i = 0; !error && i < c->count; ++i) error = run_node(&c->nodes[i], stream);
  ++mock.graph_launches;
  return error;
}

static task kernel_node(void *function, okl_dimensions blocks, okl_dimensions lanes, unsigned shared_bytes,
                        void **arguments) {
  task n = {function, blocks, lanes, .shared_bytes = shared_bytes};
  for (int i = 0; i < mock.argument_count; ++i) memcpy(&n.arguments[i], arguments[i], sizeof(int64_t));
  return n;
}
static task fill_node(okl_address to, unsigned value, unsigned value_bytes, size_t count) {
  return (task){.to = to, .value = value, .value_bytes = value_bytes, .count = count};
}
static task copy_node(okl_address to, okl_address from, size_t bytes) {
  return (task){.to = to, .from = from, .count = bytes};
}
static bool is_empty(task n) { return n.function ? !n.blocks.x || !n.lanes.x : !n.count; }

static int add_node(void **out, void *graph, void *const *earlier, size_t count, task n) {
  chain *c = chain_of(graph);
  bool follows_last = c->count ? count == 1 && *earlier == &c->nodes[c->count - 1] : count == 0;
  if (!follows_last || c->count == MOST_NODES || is_empty(n)) return refuse(INVALID_VALUE);
  *out = &c->nodes[c->count];
  c->nodes[c->count++] = n;
  return check(graph);
}

static int set_node(void *executable, const task *original, task n) {
  chain *c = chain_of(executable);
  size_t at = (size_t)(original - c->originals);
  if (at >= c->count || !original->function != !n.function || is_empty(n)) return refuse(INVALID_VALUE);
  if (mock.update_error) return mock.update_error;
  c->nodes[at] = n;
  ++mock.node_updates;
  return check(executable);
}

static const char *name_of(int error) {
  return error == OKL_DRIVER_NO_MEMORY ? "MOCK_NO_MEMORY" : "MOCK_ERROR";
}
static const char *text_of(int error) {
  return error == MOCK_ILLEGAL_ADDRESS ? "an illegal address" : "the vendor's words";
}

/* ---- The vendors' names ---- */

#define DECLARE_OWN(result, name, parameters) result name parameters;
/* From either vendor's `work`. */
#define KERNEL_NODE                                                                                          \
  kernel_node(work->function, work->blocks, work->lanes, work->shared_bytes, work->arguments)
#define FILL_NODE fill_node(work->to, work->value, work->value_bytes, work->count * work->height)

#ifdef MOCK_HIP
#define EXPORT(name, cuda, hip, parameters) int hip parameters __attribute__((alias(#name)));
OKL_HIP_FUNCTIONS(DECLARE_OWN)
OKL_HIP_6_FUNCTIONS(DECLARE_OWN)

const char *hipGetErrorName(int error) { return name_of(error); }
const char *hipGetErrorString(int error) { return text_of(error); }
/* A thread starts on the first device. */
int hipGetDevice(int *device) {
  *device = current = current < 0 ? 0 : current;
  return 0;
}
int hipSetDevice(int device) { return get_device(&current, device); }
int hipMemcpyAsync(okl_address to, okl_address from, size_t bytes, int kind, void *stream) {
  return kind == OKL_hipMemcpyDefault ? copy(to, from, bytes, stream) : refuse(INVALID_VALUE);
}
int hipGetDevicePropertiesR0600(okl_hip_properties *properties, int device) {
  strcpy(properties->arch, "gfx90a:sramecc+:xnack-");
  return get_device(&device, device);
}

#define COPY_NODE copy_node(to, from, kind == OKL_hipMemcpyDefault ? bytes : 0)
int hipGraphAddKernelNode(OKL_NEW_NODE, const okl_hip_kernel_node *work) {
  return add_node(node, graph, earlier, count, KERNEL_NODE);
}
int hipGraphAddMemcpyNode1D(OKL_NEW_NODE, okl_address to, okl_address from, size_t bytes, int kind) {
  return add_node(node, graph, earlier, count, COPY_NODE);
}
int hipGraphAddMemsetNode(OKL_NEW_NODE, const okl_hip_fill_node *work) {
  return add_node(node, graph, earlier, count, FILL_NODE);
}
int hipGraphExecKernelNodeSetParams(OKL_OLD_NODE, const okl_hip_kernel_node *work) {
  return set_node(executable, node, KERNEL_NODE);
}
int hipGraphExecMemcpyNodeSetParams1D(OKL_OLD_NODE, okl_address to, okl_address from, size_t bytes,
                                      int kind) {
  return set_node(executable, node, COPY_NODE);
}
int hipGraphExecMemsetNodeSetParams(OKL_OLD_NODE, const okl_hip_fill_node *work) {
  return set_node(executable, node, FILL_NODE);
}
#else
#define EXPORT(name, cuda, hip, parameters) int cuda parameters __attribute__((alias(#name)));
OKL_CUDA_FUNCTIONS(DECLARE_OWN)
OKL_CUDA_12_4_FUNCTIONS(DECLARE_OWN)
static char contexts[MOCK_DEVICES];

int cuGetErrorName(int error, const char **name) {
  *name = name_of(error);
  return 0;
}
int cuGetErrorString(int error, const char **text) {
  *text = text_of(error);
  return 0;
}
int cuDevicePrimaryCtxRetain(void **context, int device) {
  *context = &contexts[device];
  return 0;
}
int cuCtxGetCurrent(void **context) {
  *context = current < 0 ? NULL : &contexts[current];
  return 0;
}
int cuCtxSetCurrent(void *context) {
  current = context ? (int)((char *)context - contexts) : -1;
  return 0;
}
int cuMemcpyAsync(okl_address to, okl_address from, size_t bytes, void *stream) {
  return copy(to, from, bytes, stream);
}
int cuFuncSetAttribute(void *function, int attribute, int value) {
  if (attribute != OKL_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return refuse(INVALID_VALUE);
  ((object *)function)->allowed_shared_bytes = value;
  return check(function);
}
int cuFuncGetParamInfo(void *function, size_t index, size_t *offset, size_t *bytes) {
  *offset = index * (*bytes = sizeof(int64_t));
  return index < (size_t)mock.argument_count ? check(function) : INVALID_VALUE;
}

#define COPY_NODE copy_node(work->to.address, work->from.address, work->bytes * work->height * work->depth)
static int check_context(void *context) {
  return context == &contexts[current] ? 0 : refuse(INVALID_CONTEXT);
}
int cuGraphAddKernelNode_v2(OKL_NEW_NODE, const okl_cuda_kernel_node *work) {
  return add_node(node, graph, earlier, count, KERNEL_NODE);
}
int cuGraphAddMemcpyNode(OKL_NEW_NODE, const okl_cuda_copy_node *work, void *context) {
  return check_context(context) | add_node(node, graph, earlier, count, COPY_NODE);
}
int cuGraphAddMemsetNode(OKL_NEW_NODE, const okl_cuda_fill_node *work, void *context) {
  return check_context(context) | add_node(node, graph, earlier, count, FILL_NODE);
}
int cuGraphExecKernelNodeSetParams_v2(OKL_OLD_NODE, const okl_cuda_kernel_node *work) {
  return set_node(executable, node, KERNEL_NODE);
}
int cuGraphExecMemcpyNodeSetParams(OKL_OLD_NODE, const okl_cuda_copy_node *work, void *context) {
  return check_context(context) | set_node(executable, node, COPY_NODE);
}
int cuGraphExecMemsetNodeSetParams(OKL_OLD_NODE, const okl_cuda_fill_node *work, void *context) {
  return check_context(context) | set_node(executable, node, FILL_NODE);
}
#endif

OKL_DRIVER_FUNCTIONS(EXPORT)
