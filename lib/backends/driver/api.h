/* Our declarations of CUDA's driver interface, HIP's runtime, NVRTC and hiprtc, so that building needs no
 * SDK. Handles are `void *`, and enumerations `int`. tests/gpu_headers.c holds them against the vendors' own.
 */
#ifndef OKL_DRIVER_API_H
#define OKL_DRIVER_API_H

#include <stddef.h>
#include <stdint.h>

typedef uint64_t okl_address; /* On a device. */

/* clang-format off */

/* What both vendors have in the same form: X(our name, CUDA's, HIP's, parameters). Each returns 0 or an error. */
#define OKL_DRIVER_FUNCTIONS(X) \
  X(initialize, cuInit, hipInit, (unsigned flags)) \
  X(count_devices, cuDeviceGetCount, hipGetDeviceCount, (int *count)) \
  X(get_device, cuDeviceGet, hipDeviceGet, (int *device, int number)) \
  X(get_name, cuDeviceGetName, hipDeviceGetName, (char *name, int bytes, int device)) \
  X(get_memory_bytes, cuDeviceTotalMem_v2, hipDeviceTotalMem, (size_t *bytes, int device)) \
  X(get_attribute, cuDeviceGetAttribute, hipDeviceGetAttribute, (int *value, int attribute, int device)) \
  X(finish_device, cuCtxSynchronize, hipDeviceSynchronize, (void)) \
  X(create_stream, cuStreamCreate, hipStreamCreateWithFlags, (void **stream, unsigned flags)) \
  X(destroy_stream, cuStreamDestroy_v2, hipStreamDestroy, (void *stream)) \
  X(finish_stream, cuStreamSynchronize, hipStreamSynchronize, (void *stream)) \
  X(follow_event, cuStreamWaitEvent, hipStreamWaitEvent, (void *stream, void *event, unsigned flags)) \
  X(create_event, cuEventCreate, hipEventCreateWithFlags, (void **event, unsigned flags)) \
  X(destroy_event, cuEventDestroy_v2, hipEventDestroy, (void *event)) \
  X(record_event, cuEventRecord, hipEventRecord, (void *event, void *stream)) \
  X(wait_for_event, cuEventSynchronize, hipEventSynchronize, (void *event)) \
  X(time_between, cuEventElapsedTime, hipEventElapsedTime, (float *milliseconds, void *start, void *end)) \
  X(allocate, cuMemAlloc_v2, hipMalloc, (okl_address *address, size_t bytes)) \
  X(allocate_unified, cuMemAllocManaged, hipMallocManaged, (okl_address *address, size_t bytes, unsigned flags)) \
  X(allocate_pinned, cuMemHostAlloc, hipHostMalloc, (void **host, size_t bytes, unsigned flags)) \
  X(release, cuMemFree_v2, hipFree, (okl_address address)) \
  X(release_pinned, cuMemFreeHost, hipHostFree, (void *host)) \
  X(fill8, cuMemsetD8Async, hipMemsetD8Async, (okl_address to, uint8_t value, size_t count, void *stream)) \
  X(fill16, cuMemsetD16Async, hipMemsetD16Async, (okl_address to, uint16_t value, size_t count, void *stream)) \
  X(fill32, cuMemsetD32Async, hipMemsetD32Async, (okl_address to, uint32_t value, size_t count, void *stream)) \
  X(load_module, cuModuleLoadData, hipModuleLoadData, (void **module, const void *binary)) \
  X(unload_module, cuModuleUnload, hipModuleUnload, (void *module)) \
  X(get_function, cuModuleGetFunction, hipModuleGetFunction, (void **function, void *module, const char *name)) \
  X(get_function_attribute, cuFuncGetAttribute, hipFuncGetAttribute, (int *value, int attribute, void *function)) \
  X(launch, cuLaunchKernel, hipModuleLaunchKernel, \
    (void *function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z, unsigned lanes_x, unsigned lanes_y, \
     unsigned lanes_z, unsigned shared_bytes, void *stream, void **arguments, void **extra)) \
  X(create_graph, cuGraphCreate, hipGraphCreate, (void **graph, unsigned flags)) \
  X(destroy_graph, cuGraphDestroy, hipGraphDestroy, (void *graph)) \
  X(instantiate, cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags, \
    (void **executable, void *graph, unsigned long long flags)) \
  X(destroy_executable, cuGraphExecDestroy, hipGraphExecDestroy, (void *executable)) \
  X(launch_graph, cuGraphLaunch, hipGraphLaunch, (void *executable, void *stream))

#define OKL_RTC_FUNCTIONS(X) \
  X(get_version, nvrtcVersion, hiprtcVersion, (int *major, int *minor)) \
  X(create, nvrtcCreateProgram, hiprtcCreateProgram, \
    (void **program, const char *source, const char *name, int headers, const char **texts, const char **names)) \
  X(destroy, nvrtcDestroyProgram, hiprtcDestroyProgram, (void **program)) \
  X(compile, nvrtcCompileProgram, hiprtcCompileProgram, (void *program, int count, const char **options)) \
  X(get_log_bytes, nvrtcGetProgramLogSize, hiprtcGetProgramLogSize, (void *program, size_t *bytes)) \
  X(get_log, nvrtcGetProgramLog, hiprtcGetProgramLog, (void *program, char *log)) \
  X(get_binary_bytes, nvrtcGetCUBINSize, hiprtcGetCodeSize, (void *program, size_t *bytes)) \
  X(get_binary, nvrtcGetCUBIN, hiprtcGetCode, (void *program, char *binary))

/* X(our name, CUDA's, HIP's, value) */
#define OKL_DRIVER_CONSTANTS(X) \
  X(OKL_DRIVER_NO_MEMORY, CUDA_ERROR_OUT_OF_MEMORY, hipErrorOutOfMemory, 2) \
  X(OKL_RTC_NO_MEMORY, NVRTC_ERROR_OUT_OF_MEMORY, HIPRTC_ERROR_OUT_OF_MEMORY, 1) \
  X(OKL_DRIVER_NOT_FOUND, CUDA_ERROR_NOT_FOUND, hipErrorNotFound, 500) \
  X(OKL_DRIVER_NONBLOCKING, CU_STREAM_NON_BLOCKING, hipStreamNonBlocking, 1) \
  X(OKL_DRIVER_PORTABLE, CU_MEMHOSTALLOC_PORTABLE, hipHostMallocPortable, 1) \
  X(OKL_DRIVER_MAPPED, CU_MEMHOSTALLOC_DEVICEMAP, hipHostMallocMapped, 2) \
  X(OKL_DRIVER_ATTACH_GLOBAL, CU_MEM_ATTACH_GLOBAL, hipMemAttachGlobal, 1) \
  X(OKL_DRIVER_ATTACH_HOST, CU_MEM_ATTACH_HOST, hipMemAttachHost, 2) \
  X(OKL_DRIVER_FUNCTION_LANES, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)

/* The first parameters of the calls that add a node after `count` others, and that change one. */
#define OKL_NEW_NODE void **node, void *graph, void *const *earlier, size_t count
#define OKL_OLD_NODE void *executable, void *node

/* What only one has: X(result, name, parameters) and X(name, value). A constant's name gets OKL_ in front. */
#define OKL_CUDA_FUNCTIONS(X) \
  X(int, cuGetErrorName, (int error, const char **name)) \
  X(int, cuGetErrorString, (int error, const char **text)) \
  X(int, cuDevicePrimaryCtxRetain, (void **context, int device)) \
  X(int, cuCtxGetCurrent, (void **context)) \
  X(int, cuCtxSetCurrent, (void *context)) \
  X(int, cuMemcpyAsync, (okl_address to, okl_address from, size_t bytes, void *stream)) \
  X(int, cuFuncSetAttribute, (void *function, int attribute, int value)) \
  X(int, cuGraphAddKernelNode_v2, (OKL_NEW_NODE, const okl_cuda_kernel_node *work)) \
  X(int, cuGraphAddMemcpyNode, (OKL_NEW_NODE, const okl_cuda_copy_node *work, void *context)) \
  X(int, cuGraphAddMemsetNode, (OKL_NEW_NODE, const okl_cuda_fill_node *work, void *context)) \
  X(int, cuGraphExecKernelNodeSetParams_v2, (OKL_OLD_NODE, const okl_cuda_kernel_node *work)) \
  X(int, cuGraphExecMemcpyNodeSetParams, (OKL_OLD_NODE, const okl_cuda_copy_node *work, void *context)) \
  X(int, cuGraphExecMemsetNodeSetParams, (OKL_OLD_NODE, const okl_cuda_fill_node *work, void *context))
#define OKL_CUDA_12_4_FUNCTIONS(X) \
  X(int, cuFuncGetParamInfo, (void *function, size_t index, size_t *offset, size_t *bytes))

#define OKL_CUDA_CONSTANTS(X) \
  X(CUDA_ERROR_INVALID_VALUE, 1) \
  X(CU_MEMORYTYPE_DEVICE, 2) \
  X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1) \
  X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2) \
  X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5) \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
  X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)

#define OKL_HIP_FUNCTIONS(X) \
  X(const char *, hipGetErrorName, (int error)) \
  X(const char *, hipGetErrorString, (int error)) \
  X(int, hipGetDevice, (int *device)) \
  X(int, hipSetDevice, (int device)) \
  X(int, hipMemcpyAsync, (okl_address to, okl_address from, size_t bytes, int kind, void *stream)) \
  X(int, hipGraphAddKernelNode, (OKL_NEW_NODE, const okl_hip_kernel_node *work)) \
  X(int, hipGraphAddMemcpyNode1D, (OKL_NEW_NODE, okl_address to, okl_address from, size_t bytes, int kind)) \
  X(int, hipGraphAddMemsetNode, (OKL_NEW_NODE, const okl_hip_fill_node *work)) \
  X(int, hipGraphExecKernelNodeSetParams, (OKL_OLD_NODE, const okl_hip_kernel_node *work)) \
  X(int, hipGraphExecMemcpyNodeSetParams1D, (OKL_OLD_NODE, okl_address to, okl_address from, size_t bytes, int kind)) \
  X(int, hipGraphExecMemsetNodeSetParams, (OKL_OLD_NODE, const okl_hip_fill_node *work))
#define OKL_HIP_6_FUNCTIONS(X) \
  X(int, hipGetDevicePropertiesR0600, (okl_hip_properties *properties, int device))

#define OKL_HIP_CONSTANTS(X) \
  X(hipDeviceAttributeMaxBlockDimX, 26) \
  X(hipDeviceAttributeMaxGridDimX, 29) \
  X(hipDeviceAttributeMaxThreadsPerBlock, 56) \
  X(hipDeviceAttributeMaxSharedMemoryPerBlock, 74) \
  X(hipMemcpyDefault, 4)

/* clang-format on */

typedef struct okl_dimensions {
  unsigned x, y, z;
} okl_dimensions;

/* CUDA_KERNEL_NODE_PARAMS_v2 */
typedef struct okl_cuda_kernel_node {
  void *function;
  okl_dimensions blocks, lanes;
  unsigned shared_bytes;
  void **arguments, **extra, *kernel, *context;
} okl_cuda_kernel_node;

/* CUDA_MEMCPY3D_v2 */
typedef struct okl_cuda_copy_node {
  struct {
    size_t x, y, z, level;
    int memory_type;
    void *host;
    okl_address address;
    void *array, *reserved;
    size_t pitch, height;
  } from, to;
  size_t bytes, height, depth;
} okl_cuda_copy_node;

/* CUDA_MEMSET_NODE_PARAMS_v1 */
typedef struct okl_cuda_fill_node {
  okl_address to;
  size_t pitch;
  unsigned value, value_bytes;
  size_t count, height;
} okl_cuda_fill_node;

/* hipKernelNodeParams */
typedef struct okl_hip_kernel_node {
  okl_dimensions lanes;
  void **extra, *function;
  okl_dimensions blocks;
  void **arguments;
  unsigned shared_bytes;
} okl_hip_kernel_node;

/* hipMemsetParams */
typedef struct okl_hip_fill_node {
  okl_address to;
  unsigned value_bytes;
  size_t height, pitch;
  unsigned value;
  size_t count;
} okl_hip_fill_node;

/* hipDeviceProp_tR0600 */
typedef struct okl_hip_properties {
  _Alignas(8) char before[1160];
  char arch[256]; /* "gfx90a:sramecc+:xnack-" */
  char after[56];
} okl_hip_properties;

#define OKL_SHARED_MEMBER(name, cuda, hip, parameters) int(*name) parameters;
#define OKL_SHARED_CONSTANT(name, cuda, hip, value) name = (value),
#define OKL_OWN_MEMBER(result, name, parameters) result(*name) parameters;
#define OKL_OWN_CONSTANT(name, value) OKL_##name = (value),

typedef struct okl_driver_api {
  OKL_DRIVER_FUNCTIONS(OKL_SHARED_MEMBER)
} okl_driver_api;

typedef struct okl_rtc_api {
  OKL_RTC_FUNCTIONS(OKL_SHARED_MEMBER)
} okl_rtc_api;

enum { OKL_DRIVER_CONSTANTS(OKL_SHARED_CONSTANT) };
enum { OKL_CUDA_CONSTANTS(OKL_OWN_CONSTANT) OKL_HIP_CONSTANTS(OKL_OWN_CONSTANT) };

#endif
