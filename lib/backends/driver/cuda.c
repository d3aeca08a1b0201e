/* CUDA: its driver interface, on each device's primary context, and NVRTC. */
#include "lib/backends/driver/driver.h"

#include <dlfcn.h>
#include <stdio.h>

static okl_driver_state driver;
static okl_rtc_state nvrtc;
static struct {
  OKL_CUDA_FUNCTIONS(OKL_OWN_MEMBER)
  OKL_CUDA_12_4_FUNCTIONS(OKL_OWN_MEMBER)
} own;

#define IMPORT_DRIVER(name, cuda, hip, parameters) {#cuda, &driver.api.name},
#define IMPORT_RTC(name, cuda, hip, parameters) {#cuda, &nvrtc.api.name},
#define IMPORT_OWN(result, name, parameters) {#name, &own.name},

/* ---- NVRTC ---- */

/* NVRTC asks the loader for this file by name, which fails unless its folder is on the loader's path. */
static void load_builtins(void) {
  char path[PATH_MAX + OKL_NAME_BYTES];
  snprintf(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d", (int)(strrchr(nvrtc.path, '/') - nvrtc.path),
           nvrtc.path, nvrtc.major, nvrtc.minor);
  dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

static int add_shortcuts(bool is_native, const char **options) {
  int version = 100 * nvrtc.major + nvrtc.minor, count = 0;
  /* Leaves out the declarations of textures and of the runtime, which take most of a small kernel's time. */
  if (version >= 1204 && !is_native) options[count++] = "-minimal";
  /* Its own cache would repeat ours, and starts the driver. */
  if (version >= 1209) options[count++] = "-no-cache";
  return count;
}

/* Turns `file(12): error` into `file:12: error`, as all our other messages have it. */
static void tidy_log(char *log) {
  char *out = log;
  for (const char *in = log; *in;) {
    size_t digits = *in == '(' ? strspn(in + 1, "0123456789") : 0;
    if (digits && strncmp(in + 1 + digits, "): ", 3) == 0) {
      *out++ = ':';
      out = (char *)memmove(out, in + 1, digits) + digits;
      in += digits + 2;
    } else *out++ = *in++;
  }
  *out = '\0';
}

static const okl_option understood[] = {
    {"-Xptxas", OKL_REPEATED_SETTING, false},
    {"-ptxas-options", OKL_REPEATED_SETTING, false},
    {"-maxrregcount", OKL_SETTING, false},
    {"-fmad", OKL_SETTING, false},
    {"-ftz", OKL_SETTING, false},
    {"-prec-div", OKL_SETTING, false},
    {"-prec-sqrt", OKL_SETTING, false},
    {"-extra-device-vectorization", OKL_SWITCH, false},
    {"-restrict", OKL_SWITCH, false},
    {"-std", OKL_SETTING, true},
    {0},
};

static const okl_rtc rtc = {
    .library = {"NVRTC", {"libnvrtc.so.13", "libnvrtc.so.12"}, &okl_cuda_toolkit},
    .imports = (const okl_import[]){OKL_RTC_FUNCTIONS(IMPORT_RTC){0}},
    .state = &nvrtc,
    .source_name = "kernel.cu",
    .binary_suffix = ".cubin",
    .arch_option = "-arch=",
    .arch_prefix = "sm_",
    .arch_example = "sm_90",
    .options = {.generated = "-w -std=c++20",
                .native = "-default-device",
                .exact_math = "-fmad=false", /* Division, roots and denormals are IEEE's by default. */
                .fast_math = "-use_fast_math",
                .debug = "-G",
                .line_tables = "-lineinfo",
                .understood = understood},
    .finish_loading = load_builtins,
    .add_shortcuts = add_shortcuts,
    .tidy_log = tidy_log,
};

/* ---- The driver ---- */

static void explain(int error, const char **name, const char **text) {
  const char *found;
  if (own.cuGetErrorName(error, &found) == 0) *name = found;
  if (own.cuGetErrorString(error, &found) == 0) *text = found;
}

static int get_arch(int device, char arch[OKL_NAME_BYTES]) {
  int major = 0, minor = 0;
  int error = driver.api.get_attribute(&major, OKL_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  if (!error)
    error = driver.api.get_attribute(&minor, OKL_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  snprintf(arch, OKL_NAME_BYTES, "sm_%d%d", major, minor);
  return error;
}

static int get_context(int device, void **context) { return own.cuDevicePrimaryCtxRetain(context, device); }
static int get_current(void **context) { return own.cuCtxGetCurrent(context); }
static int set_current(void *context) { return own.cuCtxSetCurrent(context); }

static int copy_bytes(okl_address to, okl_address from, size_t bytes, void *stream) {
  return own.cuMemcpyAsync(to, from, bytes, stream);
}

/* A block gets more than 48 KiB only on request. */
static int allow_shared(void *function, size_t bytes) {
  return own.cuFuncSetAttribute(function, OKL_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)bytes);
}

static int list_parameters(void *function, uint16_t *bytes) {
  enum { PAST_THE_LAST = OKL_CUDA_ERROR_INVALID_VALUE };
  if (!own.cuFuncGetParamInfo) return -1;
  for (int count = 0;; ++count) {
    size_t offset, size;
    int error = own.cuFuncGetParamInfo(function, (size_t)count, &offset, &size);
    if (error) return error == PAST_THE_LAST ? count : -1;
    if (count < OKL_MAX_PARAMETERS) bytes[count] = (uint16_t)size;
  }
}

static okl_cuda_kernel_node kernel_node(const okl_work *work) {
  return (okl_cuda_kernel_node){work->function, work->blocks, work->lanes, work->shared_bytes,
                                .arguments = work->arguments};
}

static okl_cuda_copy_node copy_node(const okl_work *work) {
  return (okl_cuda_copy_node){.from = {.memory_type = OKL_CU_MEMORYTYPE_DEVICE, .address = work->from},
                              .to = {.memory_type = OKL_CU_MEMORYTYPE_DEVICE, .address = work->to},
                              .bytes = work->count,
                              .height = 1,
                              .depth = 1};
}

static okl_cuda_fill_node fill_node(const okl_work *work) {
  return (okl_cuda_fill_node){work->to, 0, work->value, work->value_bytes, work->count, .height = 1};
}

static int add_node(OKL_NEW_NODE, const okl_work *work, void *context) {
  okl_cuda_kernel_node kernel = kernel_node(work);
  if (work->kind == OKL_WORK_LAUNCH) return own.cuGraphAddKernelNode_v2(node, graph, earlier, count, &kernel);
  okl_cuda_copy_node copy = copy_node(work);
  if (work->kind == OKL_WORK_COPY)
    return own.cuGraphAddMemcpyNode(node, graph, earlier, count, &copy, context);
  okl_cuda_fill_node fill = fill_node(work);
  return own.cuGraphAddMemsetNode(node, graph, earlier, count, &fill, context);
}

static int set_node(OKL_OLD_NODE, const okl_work *work, void *context) {
  okl_cuda_kernel_node kernel = kernel_node(work);
  if (work->kind == OKL_WORK_LAUNCH) return own.cuGraphExecKernelNodeSetParams_v2(executable, node, &kernel);
  okl_cuda_copy_node copy = copy_node(work);
  if (work->kind == OKL_WORK_COPY)
    return own.cuGraphExecMemcpyNodeSetParams(executable, node, &copy, context);
  okl_cuda_fill_node fill = fill_node(work);
  return own.cuGraphExecMemsetNodeSetParams(executable, node, &fill, context);
}

static const okl_vendor cuda = {
    .name = "CUDA",
    .library = {"the CUDA driver", {"libcuda.so.1"}, NULL},
    .imports = (const okl_import[]){OKL_DRIVER_FUNCTIONS(IMPORT_DRIVER) OKL_CUDA_FUNCTIONS(IMPORT_OWN){0}},
    .optional_imports = (const okl_import[]){OKL_CUDA_12_4_FUNCTIONS(IMPORT_OWN){0}},
    .state = &driver,
    .block_lanes = OKL_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
    .lanes_x = OKL_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
    .blocks_x = OKL_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
    .shared_bytes = OKL_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
    .span = INT64_MAX,
    .explain = explain,
    .get_arch = get_arch,
    .get_context = get_context,
    .get_current = get_current,
    .set_current = set_current,
    .shows_contexts = true,
    .copy = copy_bytes,
    .add_node = add_node,
    .set_node = set_node,
    .allow_shared = allow_shared,
    .list_parameters = list_parameters,
};

OKL_DEFINE_DRIVER_BACKEND(okl_cuda_backend, cuda, rtc);
