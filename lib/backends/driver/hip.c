/* HIP: the runtime of ROCm 6 and later, and hiprtc. */
#include "lib/backends/driver/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

static okl_driver_state driver;
static okl_rtc_state hiprtc;
static struct {
  OKL_HIP_FUNCTIONS(OKL_OWN_MEMBER)
  OKL_HIP_6_FUNCTIONS(OKL_OWN_MEMBER)
} own;

#define IMPORT_DRIVER(name, cuda, hip, parameters) {#hip, &driver.api.name},
#define IMPORT_RTC(name, cuda, hip, parameters) {#hip, &hiprtc.api.name},
#define IMPORT_OWN(result, name, parameters) {#name, &own.name},

/* ---- hiprtc ---- */

static const okl_option understood[] = {
    {"-mllvm", OKL_REPEATED_SETTING, false},
    {"-ffp-contract", OKL_SETTING, false},
    {"--gpu-max-threads-per-block", OKL_SETTING, false},
    {"-funsafe-math-optimizations", OKL_SWITCH, false},
    {"-fgpu-flush-denormals-to-zero", OKL_SWITCH, false},
    {"-fno-unroll-loops", OKL_SWITCH, false},
    {"-munsafe-fp-atomics", OKL_SWITCH, false},
    {"-mwavefrontsize64", OKL_SWITCH, false},
    {"-mcumode", OKL_SWITCH, false},
    {"-std", OKL_SETTING, true},
    {0},
};

typedef struct metadata {
  uint64_t handle;
} metadata; /* amd_comgr_metadata_node_t */

/* Of the code object manager that hiprtc loaded for its first program. */
static struct {
  int (*describe)(const char *isa, metadata *out);
  int (*destroy)(metadata found);
} manager;

static void find_manager(void) {
  void *library = dlopen("libamd_comgr.so.3", RTLD_LAZY | RTLD_NOLOAD)
                      ?: dlopen("libamd_comgr.so.2", RTLD_LAZY | RTLD_NOLOAD);
  if (!library) return;
  manager.describe = (__typeof__(manager.describe))dlsym(library, "amd_comgr_get_isa_metadata");
  manager.destroy = (__typeof__(manager.destroy))dlsym(library, "amd_comgr_destroy_metadata");
}

/* hiprtc crashes on an architecture that its manager lacks. */
static bool lacks_arch(const char *arch) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_manager);
  if (!manager.describe || !manager.destroy) return false;
  char isa[OKL_NAME_BYTES];
  snprintf(isa, sizeof isa, "amdgcn-amd-amdhsa--%s", arch);
  metadata found;
  if (manager.describe(isa, &found) != 0) return true;
  manager.destroy(found);
  return false;
}

static const okl_rtc rtc = {
    .library = {"hiprtc", {"libhiprtc.so.7", "libhiprtc.so.6"}, &okl_rocm_toolkit},
    .imports = (const okl_import[]){OKL_RTC_FUNCTIONS(IMPORT_RTC){0}},
    .state = &hiprtc,
    .source_name = "kernel.hip",
    .binary_suffix = ".hsaco",
    .arch_option = "--offload-arch=",
    .arch_prefix = "gfx",
    .arch_example = "gfx90a",
    .options = {.generated = "-O3 -w -std=c++17 -fno-strict-aliasing",
                .native = "-O3",
                .exact_math = "-ffp-contract=off -fhip-fp32-correctly-rounded-divide-sqrt "
                              "-fno-gpu-flush-denormals-to-zero",
                /* Infinities and NaNs keep their meaning, as on the other back ends. */
                .fast_math = "-ffp-contract=fast -funsafe-math-optimizations "
                             "-fno-hip-fp32-correctly-rounded-divide-sqrt",
                .debug = "-O0 -g",
                .line_tables = "-gline-tables-only",
                .understood = understood},
    .lacks_arch = lacks_arch,
};

/* ---- The runtime ---- */

static void explain(int error, const char **name, const char **text) {
  *name = own.hipGetErrorName(error);
  *text = own.hipGetErrorString(error);
}

/* Without the settings of XNACK and ECC that follow the name: code that names neither runs under all. */
static int get_arch(int device, char arch[OKL_NAME_BYTES]) {
  okl_hip_properties properties = {0};
  int error = own.hipGetDevicePropertiesR0600(&properties, device);
  snprintf(arch, OKL_NAME_BYTES, "%.*s", (int)strcspn(properties.arch, ":"), properties.arch);
  return error;
}

/* HIP has only a current device. Its number plus one serves as the context. */
static int get_context(int device, void **context) {
  *context = (void *)((intptr_t)device + 1);
  return 0;
}

static int get_current(void **context) {
  int device, error = own.hipGetDevice(&device);
  return error ? error : get_context(device, context);
}

static int set_current(void *context) { return own.hipSetDevice((int)((intptr_t)context - 1)); }

static int copy(okl_address to, okl_address from, size_t bytes, void *stream) {
  return own.hipMemcpyAsync(to, from, bytes, OKL_hipMemcpyDefault, stream);
}

/* The runtime takes a module's function where the header speaks of a host function's address. */
static okl_hip_kernel_node kernel_node(const okl_work *work) {
  return (okl_hip_kernel_node){work->lanes,       NULL, work->function, work->blocks, work->arguments,
                               work->shared_bytes};
}

static okl_hip_fill_node fill_node(const okl_work *work) {
  return (okl_hip_fill_node){work->to, work->value_bytes, .height = 1, .value = work->value,
                             .count = work->count};
}

static int add_node(OKL_NEW_NODE, const okl_work *work, void *context) {
  (void)context;
  okl_hip_kernel_node kernel = kernel_node(work);
  if (work->kind == OKL_WORK_LAUNCH) return own.hipGraphAddKernelNode(node, graph, earlier, count, &kernel);
  okl_hip_fill_node fill = fill_node(work);
  if (work->kind == OKL_WORK_FILL) return own.hipGraphAddMemsetNode(node, graph, earlier, count, &fill);
  return own.hipGraphAddMemcpyNode1D(node, graph, earlier, count, work->to, work->from, work->count,
                                     OKL_hipMemcpyDefault);
}

static int set_node(OKL_OLD_NODE, const okl_work *work, void *context) {
  (void)context;
  okl_hip_kernel_node kernel = kernel_node(work);
  if (work->kind == OKL_WORK_LAUNCH) return own.hipGraphExecKernelNodeSetParams(executable, node, &kernel);
  okl_hip_fill_node fill = fill_node(work);
  if (work->kind == OKL_WORK_FILL) return own.hipGraphExecMemsetNodeSetParams(executable, node, &fill);
  return own.hipGraphExecMemcpyNodeSetParams1D(executable, node, work->to, work->from, work->count,
                                               OKL_hipMemcpyDefault);
}

static const okl_vendor hip = {
    .name = "HIP",
    .library = {"the HIP runtime", {"libamdhip64.so.7", "libamdhip64.so.6"}, &okl_rocm_toolkit},
    .imports = (const okl_import[]){OKL_DRIVER_FUNCTIONS(IMPORT_DRIVER) OKL_HIP_FUNCTIONS(IMPORT_OWN)
                                        OKL_HIP_6_FUNCTIONS(IMPORT_OWN){0}},
    .state = &driver,
    .block_lanes = OKL_hipDeviceAttributeMaxThreadsPerBlock,
    .lanes_x = OKL_hipDeviceAttributeMaxBlockDimX,
    .blocks_x = OKL_hipDeviceAttributeMaxGridDimX,
    .shared_bytes = OKL_hipDeviceAttributeMaxSharedMemoryPerBlock,
    .span = UINT32_MAX,
    .explain = explain,
    .get_arch = get_arch,
    .get_context = get_context,
    .get_current = get_current,
    .set_current = set_current,
    .copy = copy,
    .add_node = add_node,
    .set_node = set_node,
    .most_updates = 4096, /* From ROCm 6.1, each takes device memory that only destroying the graph frees. */
};

OKL_DEFINE_DRIVER_BACKEND(okl_hip_backend, hip, rtc);
