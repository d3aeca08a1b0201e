/* Our declarations of OpenCL 1.2, so that building needs no SDK. Handles are `void *`. tests/gpu_headers.c
 * holds them against Khronos's own. */
#ifndef OKL_OPENCL_API_H
#define OKL_OPENCL_API_H

#include <stddef.h>
#include <stdint.h>

/* clang-format off */

#define OKL_CL_QUERY uint32_t name, size_t bytes, void *value, size_t *needed
#define OKL_CL_EVENTS uint32_t wait_count, void *const *waits, void **event

/* X(result, name, parameters) */
#define OKL_CL_FUNCTIONS(X) \
  X(int, clGetPlatformIDs, (uint32_t room, void **platforms, uint32_t *count)) \
  X(int, clGetPlatformInfo, (void *platform, OKL_CL_QUERY)) \
  X(int, clGetDeviceIDs, (void *platform, uint64_t type, uint32_t room, void **devices, uint32_t *count)) \
  X(int, clGetDeviceInfo, (void *device, OKL_CL_QUERY)) \
  X(void *, clCreateContext, \
    (const intptr_t *properties, uint32_t count, void *const *devices, void *notify, void *data, int *error)) \
  X(int, clRetainContext, (void *context)) \
  X(int, clReleaseContext, (void *context)) \
  X(void *, clCreateCommandQueue, (void *context, void *device, uint64_t properties, int *error)) \
  X(int, clGetCommandQueueInfo, (void *queue, OKL_CL_QUERY)) \
  X(int, clRetainCommandQueue, (void *queue)) \
  X(int, clReleaseCommandQueue, (void *queue)) \
  X(int, clFlush, (void *queue)) \
  X(int, clFinish, (void *queue)) \
  X(int, clEnqueueMarkerWithWaitList, (void *queue, OKL_CL_EVENTS)) \
  X(int, clEnqueueBarrierWithWaitList, (void *queue, OKL_CL_EVENTS)) \
  X(int, clWaitForEvents, (uint32_t count, void *const *events)) \
  X(int, clGetEventProfilingInfo, (void *event, OKL_CL_QUERY)) \
  X(int, clReleaseEvent, (void *event)) \
  X(void *, clCreateBuffer, (void *context, uint64_t flags, size_t bytes, void *host, int *error)) \
  X(void *, clCreateSubBuffer, (void *buffer, uint64_t flags, uint32_t kind, const void *region, int *error)) \
  X(int, clGetMemObjectInfo, (void *buffer, OKL_CL_QUERY)) \
  X(int, clReleaseMemObject, (void *buffer)) \
  X(void *, clEnqueueMapBuffer, \
    (void *queue, void *buffer, uint32_t wait, uint64_t flags, size_t offset, size_t bytes, OKL_CL_EVENTS, int *error)) \
  X(int, clEnqueueUnmapMemObject, (void *queue, void *buffer, void *host, OKL_CL_EVENTS)) \
  X(int, clEnqueueWriteBuffer, \
    (void *queue, void *to, uint32_t wait, size_t offset, size_t bytes, const void *from, OKL_CL_EVENTS)) \
  X(int, clEnqueueReadBuffer, \
    (void *queue, void *from, uint32_t wait, size_t offset, size_t bytes, void *to, OKL_CL_EVENTS)) \
  X(int, clEnqueueCopyBuffer, \
    (void *queue, void *from, void *to, size_t from_offset, size_t to_offset, size_t bytes, OKL_CL_EVENTS)) \
  X(int, clEnqueueFillBuffer, \
    (void *queue, void *to, const void *element, size_t element_bytes, size_t offset, size_t bytes, OKL_CL_EVENTS)) \
  X(void *, clCreateProgramWithSource, \
    (void *context, uint32_t count, const char **texts, const size_t *lengths, int *error)) \
  X(void *, clCreateProgramWithBinary, \
    (void *context, uint32_t count, void *const *devices, const size_t *lengths, const unsigned char **binaries, \
     int *statuses, int *error)) \
  X(int, clBuildProgram, \
    (void *program, uint32_t count, void *const *devices, const char *options, void *notify, void *data)) \
  X(int, clGetProgramInfo, (void *program, OKL_CL_QUERY)) \
  X(int, clGetProgramBuildInfo, (void *program, void *device, OKL_CL_QUERY)) \
  X(int, clReleaseProgram, (void *program)) \
  X(void *, clCreateKernel, (void *program, const char *name, int *error)) \
  X(int, clGetKernelInfo, (void *kernel, OKL_CL_QUERY)) \
  X(int, clGetKernelWorkGroupInfo, (void *kernel, void *device, OKL_CL_QUERY)) \
  X(int, clSetKernelArg, (void *kernel, uint32_t index, size_t bytes, const void *value)) \
  X(int, clReleaseKernel, (void *kernel)) \
  X(int, clEnqueueNDRangeKernel, \
    (void *queue, void *kernel, uint32_t axes, const size_t *offset, const size_t *global, const size_t *local, \
     OKL_CL_EVENTS))

/* X(name, value). Each name gets OKL_ in front. */
#define OKL_CL_CONSTANTS(X) \
  X(CL_PLATFORM_VERSION, 0x901) X(CL_PLATFORM_NAME, 0x902) \
  X(CL_DEVICE_TYPE, 0x1000) X(CL_DEVICE_TYPE_GPU, 4) X(CL_DEVICE_TYPE_ALL, 0xffffffff) \
  X(CL_DEVICE_MAX_WORK_GROUP_SIZE, 0x1004) X(CL_DEVICE_MAX_WORK_ITEM_SIZES, 0x1005) \
  X(CL_DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010) X(CL_DEVICE_MEM_BASE_ADDR_ALIGN, 0x1019) \
  X(CL_DEVICE_SINGLE_FP_CONFIG, 0x101b) X(CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, 0x80) \
  X(CL_DEVICE_GLOBAL_MEM_SIZE, 0x101f) X(CL_DEVICE_LOCAL_MEM_SIZE, 0x1023) X(CL_DEVICE_NAME, 0x102b) \
  X(CL_DRIVER_VERSION, 0x102d) X(CL_DEVICE_VERSION, 0x102f) X(CL_DEVICE_PLATFORM, 0x1031) \
  X(CL_DEVICE_HOST_UNIFIED_MEMORY, 0x1035) X(CL_DEVICE_OPENCL_C_VERSION, 0x103d) \
  X(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, 0x1069) \
  X(CL_CONTEXT_PLATFORM, 0x1084) X(CL_QUEUE_PROFILING_ENABLE, 2) X(CL_PROFILING_COMMAND_END, 0x1283) \
  X(CL_QUEUE_CONTEXT, 0x1090) X(CL_QUEUE_DEVICE, 0x1091) X(CL_QUEUE_PROPERTIES, 0x1093) \
  X(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 1) \
  X(CL_MEM_READ_WRITE, 1) X(CL_MEM_ALLOC_HOST_PTR, 0x10) X(CL_MEM_COPY_HOST_PTR, 0x20) X(CL_MEM_SIZE, 0x1102) \
  X(CL_MEM_MAP_COUNT, 0x1104) \
  X(CL_MAP_READ, 1) X(CL_MAP_WRITE, 2) X(CL_BUFFER_CREATE_TYPE_REGION, 0x1220) \
  X(CL_PROGRAM_NUM_DEVICES, 0x1162) X(CL_PROGRAM_BINARY_SIZES, 0x1165) X(CL_PROGRAM_BINARIES, 0x1166) \
  X(CL_PROGRAM_BUILD_LOG, 0x1183) X(CL_KERNEL_NUM_ARGS, 0x1191) X(CL_KERNEL_WORK_GROUP_SIZE, 0x11b0)

/* Those that our calls can give. OpenCL has no call that names them. */
#define OKL_CL_ERRORS(X) \
  X(CL_DEVICE_NOT_FOUND, -1) X(CL_DEVICE_NOT_AVAILABLE, -2) X(CL_COMPILER_NOT_AVAILABLE, -3) \
  X(CL_MEM_OBJECT_ALLOCATION_FAILURE, -4) X(CL_OUT_OF_RESOURCES, -5) X(CL_OUT_OF_HOST_MEMORY, -6) \
  X(CL_PROFILING_INFO_NOT_AVAILABLE, -7) X(CL_MEM_COPY_OVERLAP, -8) X(CL_BUILD_PROGRAM_FAILURE, -11) \
  X(CL_MAP_FAILURE, -12) X(CL_MISALIGNED_SUB_BUFFER_OFFSET, -13) \
  X(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, -14) X(CL_INVALID_VALUE, -30) X(CL_INVALID_PLATFORM, -32) \
  X(CL_INVALID_DEVICE, -33) X(CL_INVALID_CONTEXT, -34) X(CL_INVALID_COMMAND_QUEUE, -36) \
  X(CL_INVALID_MEM_OBJECT, -38) X(CL_INVALID_BINARY, -42) X(CL_INVALID_BUILD_OPTIONS, -43) \
  X(CL_INVALID_PROGRAM_EXECUTABLE, -45) X(CL_INVALID_KERNEL_NAME, -46) X(CL_INVALID_ARG_INDEX, -49) \
  X(CL_INVALID_ARG_VALUE, -50) X(CL_INVALID_ARG_SIZE, -51) X(CL_INVALID_KERNEL_ARGS, -52) \
  X(CL_INVALID_WORK_GROUP_SIZE, -54) X(CL_INVALID_WORK_ITEM_SIZE, -55) X(CL_INVALID_EVENT, -58) \
  X(CL_INVALID_OPERATION, -59) X(CL_INVALID_BUFFER_SIZE, -61) X(CL_INVALID_GLOBAL_WORK_SIZE, -63) \
  X(CL_PLATFORM_NOT_FOUND_KHR, -1001)

/* clang-format on */

#define OKL_CL_MEMBER(result, name, parameters) result(*name) parameters;
#define OKL_CL_CONSTANT(name, value) OKL_##name = (int)(value),

typedef struct okl_cl_api {
  OKL_CL_FUNCTIONS(OKL_CL_MEMBER)
} okl_cl_api;

enum { OKL_CL_CONSTANTS(OKL_CL_CONSTANT) OKL_CL_ERRORS(OKL_CL_CONSTANT) };

#endif
